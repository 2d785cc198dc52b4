"""Telling which data set a path holds."""

import re
from collections import defaultdict
from pathlib import Path

from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data import cifar, idx, tables
from torch_impl.data.contents import SPLIT_WORDS, Contents, listed
from torch_impl.data.image_folders import is_image, read_image_folders
from torch_impl.data.npz import meaning_of, read_npy_files, read_npz, read_npz_files
from torch_impl.data.tree import TOP, Tree

SEARCH_DEPTH = 3  # as in data/MNIST/raw
EXPECTED = (
    "IDX files, CIFAR-10's batches or archive, an .npz or .csv file, or a folder with X.npy and "
    "y.npy or with images by class"
)
_TAR = (".tar.gz", ".tgz", ".tar")
_CIFAR_ARCHIVE = re.compile(r"cifar-?10(?!0).*\.(tar\.gz|tgz|tar)", re.IGNORECASE)


def read_path(path: Path) -> Contents:
    if path.is_dir():
        return _read_folder(Tree(path))
    path.stat()  # so that the system says why, if it is not there
    if not path.is_file():
        raise InputError("it is neither a plain file nor a folder")
    if path.name.lower().endswith((".npz", *_TAR)):
        return _read_archive(path)
    if path.suffix.lower() in tables.SUFFIXES:
        return _read_tables([path])
    if path.suffix.lower() == ".npy" and meaning_of(path.stem):
        contents = read_npy_files(_files_in(Tree(path.parent), ".npy"))
        contents.notes.insert(0, f"{path.name} is read with the other files of its set")
        return contents
    if not _set_of(path):
        packed = path.name.lower().endswith((".zip", ".7z", ".rar", ".xz"))
        fix = "unpack it, or give" if packed else "give"
        raise InputError(f"it is not a kind of file that is read; {fix} {EXPECTED}")
    root = _home(path.absolute())
    for files in _loose_sets(Tree(root), depth=1):
        if path.absolute().relative_to(root) in files:
            contents = read_set(root, files)
            contents.notes.insert(0, f"{path.name} is read with the other files of its set")
            return contents
    raise InputError("it is hidden; rename it")


def read_set(root: Path, files: list[Path]) -> Contents:
    """The data set that these files under `root` make up."""
    for file in files:
        if not (root / file).is_file():  # opening a pipe would wait for ever
            raise InputError(f"{file} is a broken link, or not a plain file")
    if idx.FILE_NAME.fullmatch(files[0].name):
        return idx.read_idx(root, files)
    if cifar.FILE_NAME.fullmatch(files[0].name):
        return cifar.read_cifar(root, files)
    if files[0].suffix.lower() == ".npy":
        return read_npy_files([root / file for file in files])
    if files[0].suffix.lower() in tables.SUFFIXES:
        return _read_tables([root / file for file in files])
    if len(files) > 1:
        return read_npz_files({SPLIT_WORDS[file.stem.lower()]: root / file for file in files})
    with reading(files[0]):
        return _read_archive(root / files[0])


def _read_archive(file: Path) -> Contents:
    return read_npz(file) if file.name.lower().endswith(".npz") else cifar.read_cifar_archive(file)


def _read_folder(tree: Tree) -> Contents:
    files, folders = tree.listing(TOP)
    if not files and not folders:
        raise InputError("the folder is empty")
    sets = _loose_sets(tree, SEARCH_DEPTH)
    if here := [found for found in sets if _home(found[0]) == TOP]:
        return read_set(tree.root, _only(here))
    # torchvision keeps the archive beside what it unpacked.
    if not any(cifar.FILE_NAME.fullmatch(found[0].name) for found in sets):
        sets += [[file] for file in files if _CIFAR_ARCHIVE.fullmatch(file.name)]
    pictured = {file.parent for file in tree.search(SEARCH_DEPTH + 1) if is_image(file)}
    if len(pictured - {TOP}) < 2:
        sets += _npz_sets(tree) + ([] if sets else _npy_or_table_set(tree))
    elif sets:
        raise InputError(
            f"it holds both folders of images and {sets[0][0]}; give the path of one data set"
        )
    if sets:
        return read_set(tree.root, _only(sets))
    if pictured:
        return read_image_folders(tree)
    raise InputError(f"no data set is among {listed(folders + files)}; give {EXPECTED}")


def _files_in(tree: Tree, *suffixes: str) -> list[Path]:
    files = (tree.root / file for file in tree.listing(TOP).files)
    return [file for file in files if file.suffix.lower() in suffixes and file.is_file()]


def _read_tables(files: list[Path]) -> Contents:
    by_split = {tables.split_in_name(file) or "train": file for file in files}
    if len(files) > 1 and (len(by_split) < len(files) or not all(map(tables.split_in_name, files))):
        names = listed(file.name for file in files)
        raise InputError(f"it holds several data sets; give the path of one: {names}")
    return tables.read_tables(by_split)


def _only(sets: list[list[Path]]) -> list[Path]:
    if len(sets) > 1:
        homes = [TOP, *(_home(files[0]) for files in sets)]
        # The folder where that tells them apart, else a file.
        names = (_home(first) if homes.count(_home(first)) == 1 else first for first, *_ in sets)
        raise InputError(f"it holds several data sets; give the path of one: {listed(names)}")
    return sets[0]


def _home(file: Path) -> Path:
    """Kaggle puts each IDX file in a folder of the same name."""
    in_own_folder = all(idx.FILE_NAME.fullmatch(each.name) for each in (file, file.parent))
    return file.parent.parent if in_own_folder else file.parent


def _set_of(file: Path) -> tuple[str, str] | None:
    """What the files of one set have in common, if this one has a standard name."""
    if match := idx.FILE_NAME.fullmatch(file.name):
        return "idx", match["prefix"]
    if match := cifar.FILE_NAME.fullmatch(file.name):
        return "cifar", match["binary"]
    return None


def _loose_sets(tree: Tree, depth: int) -> list[list[Path]]:
    sets = defaultdict(list)
    for file in tree.search(depth):
        if kind := _set_of(file):
            sets[_home(file), kind].append(file)
    return list(sets.values())


def _npy_or_table_set(tree: Tree) -> list[list[Path]]:
    """Beside X.npy and y.npy, a table is taken to describe them."""
    files = _files_in(tree, ".npy")
    if not any(meaning_of(file.stem) for file in files):
        files = _files_in(tree, *tables.SUFFIXES)
    return [[Path(file.name) for file in files]] if files else []


def _npz_sets(tree: Tree) -> list[list[Path]]:
    """One set if each file is named after another split, and else a set for each file."""
    files = [Path(file.name) for file in _files_in(tree, ".npz")]
    splits = {SPLIT_WORDS.get(file.stem.lower()) for file in files} - {None}
    return [files] if 1 < len(files) == len(splits) else [[file] for file in files]
