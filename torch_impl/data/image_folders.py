"""Folders of images: one for each class, perhaps inside one for each split."""

import os
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np

from theorems.errors import InputError
from torch_impl.data.contents import SPLIT_WORDS, Contents, Part, counted, listed
from torch_impl.data.tree import TOP, Tree

SUFFIXES = (
    ".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp",
    ".pbm", ".pgm", ".ppm", ".pnm",
)  # fmt: skip


def is_image(file: Path) -> bool:
    return file.name.lower().endswith(SUFFIXES)


def read_image_folders(tree: Tree) -> Contents:
    from torch_impl.data.image_files import read_images  # Pillow is slow to import

    contents = Contents()
    folders = _split_folders(tree, contents.notes)
    chosen = {name: folders[split] for name, split in contents.choose_splits(folders).items()}
    labelled = [_labelled_files(tree, folder, contents.notes) for folder in chosen.values()]
    classes = {name for files in labelled for name in files.values()}
    if len(classes) == 1 and not min(classes).isdecimal():
        raise InputError(f"all its images are in {min(classes)}; give each class a folder")
    _note_skipped(tree, chosen.values(), contents.notes)
    arrays = read_images(tree.root, labelled, contents.notes)
    for (split, folder), files, images in zip(chosen.items(), labelled, arrays, strict=True):
        name = "its folders" if folder == TOP else str(folder)
        contents.parts[split] = Part(images, np.array(list(files.values())), name, name)
    return contents


def _with_images(tree: Tree, folder: Path) -> list[Path]:
    inner = tree.listing(folder).folders
    return [each for each in inner if any(map(is_image, tree.files_under(each)))]


def _split_of(folder: Path) -> str:
    return SPLIT_WORDS.get(os.path.basename(os.path.abspath(folder)).lower(), "")


def _unwrapped(tree: Tree, folder: Path) -> Path:
    """Unpacking an archive often adds a folder around everything."""
    while len(inner := _with_images(tree, folder)) == 1 and _with_images(tree, inner[0]):
        folder = inner[0]
    return folder


def _split_folders(tree: Tree, notes: list[str]) -> dict[str, Path]:
    """For each split that is there, the folder that holds its classes."""
    top = _unwrapped(tree, TOP)
    inner = _with_images(tree, top)
    named = [folder for folder in inner if _split_of(folder)]
    if not named:
        around = (_split_of(tree.root / folder) for folder in (top, *top.parents))
        return {next(filter(None, around), "train"): top}
    folders: dict[str, Path] = {}
    for folder in named:
        split = _split_of(folder)
        if not _with_images(tree, folder):
            notes.append(f"{folder} is skipped, since it has no folder for each class")
        elif folders.setdefault(split, folder) != folder:
            both = f"{folders[split]} and {folder}"
            raise InputError(f"both {both} could be the {split} split; keep one")
    if others := [folder for folder in inner if folder not in named]:
        if "train" not in folders:
            raise InputError(
                f"{named[0]} may be a split, or a class like {listed(others)}; "
                "move the classes into a folder named train"
            )
        notes.append(f"these folders beside the splits are skipped: {listed(others)}")
    if not folders:
        raise InputError(f"the images in {named[0]} need a folder for each class")
    return {split: _unwrapped(tree, folder) for split, folder in folders.items()}


def _labelled_files(tree: Tree, folder: Path, notes: list[str]) -> dict[Path, str]:
    classes = _with_images(tree, folder)
    if not classes:
        raise InputError("its images need a folder for each class")
    if empty := [each for each in tree.listing(folder).folders if each not in classes]:
        notes.append(f"these folders hold no image, and do not count as classes: {listed(empty)}")
    labelled = {file: c.name for c in classes for file in tree.files_under(c) if is_image(file)}
    within = {(file.parent.name, name) for file, name in labelled.items()}
    nested = Counter(parent for parent, name in within if parent != name)
    if len(repeated := sorted(name for name, count in nested.items() if count > 1)) > 1:
        raise InputError(
            f"the classes may be {listed(each.name for each in classes)} or {listed(repeated)}; "
            "arrange the images as train/CLASS and test/CLASS"
        )
    if nested:
        notes.append(f"folders within a class count as that class: {listed(sorted(nested))}")
    return labelled


def _note_skipped(tree: Tree, splits: Collection[Path], notes: list[str]) -> None:
    """Of the files in the classes' folders, beside them, and on the way to them."""
    above = sorted({folder for split in splits for folder in (split, *split.parents)})
    beside = [file for folder in above for file in tree.listing(folder).files]
    inside = [f for split in splits for c in _with_images(tree, split) for f in tree.files_under(c)]
    loose = list(filter(is_image, beside))
    others = [file for file in beside + inside if not is_image(file)]
    for names, kind in ((loose, "outside any class's folder"), (others, "of no known image type")):
        if names:
            notes.append(f"skipped {counted(len(names), 'file')} {kind}: {listed(names, most=2)}")
