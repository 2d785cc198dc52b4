"""Telling which data set a path holds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data import cifar, idx
from torch_impl.data.contents import SPLIT_WORDS, Contents, listed
from torch_impl.data.image_folders import is_image, read_image_folders
from torch_impl.data.npz import read_npz, read_npz_files
from torch_impl.data.tree import Tree, Unreadable

SEARCH_DEPTH = 3  # as in data/MNIST/raw
EXPECTED = "IDX files, CIFAR-10's batches or archive, an .npz file, or a folder of images by class"
_TAR = (".tar.gz", ".tgz", ".tar")
_CIFAR_ARCHIVE = re.compile(r"cifar-?10(?!0).*\.(tar\.gz|tgz|tar)", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    """A data set within a folder."""

    home: Path
    files: list[Path]
    read: Callable[[], Contents]


def read_path(path: Path) -> Contents:
    if path.is_dir():
        return _read_folder(Tree(path))
    path.stat()  # so that the system says why, if it is not there
    if not path.is_file():
        raise InputError("it is neither a plain file nor a folder")
    return _read_file(path)


def _read_file(file: Path) -> Contents:
    name = file.name.lower()
    if name.endswith(".npz"):
        return read_npz(file)
    if name.endswith(_TAR):
        return cifar.read_cifar_archive(file)
    if not (idx.FILE_NAME.fullmatch(file.name) or cifar.FILE_NAME.fullmatch(file.name)):
        fix = "unpack it, or give" if name.endswith((".zip", ".7z", ".rar", ".xz")) else "give"
        raise InputError(f"it is not a kind of file that is read; {fix} {EXPECTED}")
    file = file.absolute()
    tree = Tree(_home(file))
    for candidate in _loose_sets(tree, depth=1):
        if file in candidate.files:
            contents = candidate.read()
            contents.notes.insert(0, f"{file.name} is read with the other files of its set")
            return contents
    raise InputError("it is hidden; rename it")


def _read_folder(tree: Tree) -> Contents:
    listing = tree.listing(tree.root)
    if not listing.files and not listing.folders:
        raise InputError("the folder is empty")
    candidates = _loose_sets(tree, SEARCH_DEPTH)
    if here := [candidate for candidate in candidates if candidate.home == tree.root]:
        return _only(here, tree).read()
    unpacked = any(cifar.FILE_NAME.fullmatch(found.files[0].name) for found in candidates)
    if not unpacked:  # torchvision keeps the archive beside what it unpacked
        for file in listing.files:
            if _CIFAR_ARCHIVE.fullmatch(file.name):
                candidates.append(_whole_file(file, cifar.read_cifar_archive))
    pictured = {file.parent for file in _files(tree, tree.root, SEARCH_DEPTH + 1) if is_image(file)}
    if len(pictured - {tree.root}) > 1:
        if candidates:
            raise InputError(
                f"it holds both folders of images and {tree.name(candidates[0].files[0])}; "
                "give the path of one data set"
            )
        return read_image_folders(tree)
    candidates += _npz_sets(tree)
    if candidates:
        return _only(candidates, tree).read()
    if pictured:
        return read_image_folders(tree)
    names = listed(path.name for path in listing.folders + listing.files)
    raise InputError(f"no data set is among {names}; give {EXPECTED}")


def _only(candidates: list[Candidate], tree: Tree) -> Candidate:
    if len(candidates) > 1:
        homes = [tree.root, *(candidate.home for candidate in candidates)]
        names = [  # the folder where that tells them apart, else a file
            tree.name(each.home if homes.count(each.home) == 1 else each.files[0])
            for each in candidates
        ]
        raise InputError(f"it holds several data sets; give the path of one: {listed(names)}")
    return candidates[0]


def _files(tree: Tree, folder: Path, depth: int) -> Iterator[Path]:
    listing = tree.listing(folder)
    yield from listing.files
    for inner in listing.folders if depth else ():
        with suppress(Unreadable):
            yield from _files(tree, inner, depth - 1)


def _home(file: Path) -> Path:
    """Kaggle puts each IDX file in a folder of the same name."""
    return file.parent.parent if idx.FILE_NAME.fullmatch(file.parent.name) else file.parent


def _loose_sets(tree: Tree, depth: int) -> list[Candidate]:
    """The sets that consist of several files with standard names."""
    groups: dict[tuple[Path, Callable[..., Contents], str], list[Path]] = defaultdict(list)
    for file in _files(tree, tree.root, depth):
        if match := idx.FILE_NAME.fullmatch(file.name):
            groups[_home(file), idx.read_idx, match["prefix"]].append(file)
        elif match := cifar.FILE_NAME.fullmatch(file.name):
            groups[file.parent, cifar.read_cifar, match["binary"] or ""].append(file)
    return [
        Candidate(home, files, partial(_read_loose, reader, files, tree))
        for (home, reader, _), files in groups.items()
    ]


def _read_loose(reader: Callable[..., Contents], files: list[Path], tree: Tree) -> Contents:
    for file in files:
        if not file.is_file():  # opening a pipe would wait for ever
            raise InputError(f"{tree.name(file)} is a broken link, or not a plain file")
    return reader(files, tree.root)


def _npz_sets(tree: Tree) -> list[Candidate]:
    listing = tree.listing(tree.root)
    files = [file for file in listing.files if file.suffix.lower() == ".npz" and file.is_file()]
    by_split = {SPLIT_WORDS.get(file.stem.lower(), ""): file for file in files}
    if 1 < len(files) == len(by_split) and "" not in by_split:
        return [Candidate(tree.root, files, partial(read_npz_files, by_split))]
    return [_whole_file(file, read_npz) for file in files]


def _whole_file(file: Path, reader: Callable[[Path], Contents]) -> Candidate:
    def read() -> Contents:
        with reading(file.name):
            return reader(file)

    return Candidate(file.parent, [file], read)
