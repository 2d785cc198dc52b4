"""Folders of images: one for each class, perhaps inside one for each split."""

import os
from collections import Counter
from pathlib import Path

import numpy as np

from theorems.errors import InputError
from torch_impl.data.contents import SPLIT_WORDS, Contents, Part, choose_splits, counted, listed
from torch_impl.data.tree import Tree

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
)


def is_image(file: Path) -> bool:
    return file.name.lower().endswith(SUFFIXES)


def read_image_folders(tree: Tree) -> Contents:
    from torch_impl.data.image_files import read_images  # Pillow is slow to import

    contents = Contents()
    folders = _split_folders(tree, _unwrapped(tree, tree.root, contents.notes), contents.notes)
    chosen = choose_splits(folders, contents.notes)
    by_split = {
        serves_as: _labelled_files(tree, folders[split], contents.notes)
        for serves_as, split in chosen.items()
    }
    classes = {name for files in by_split.values() for name in files.values()}
    if len(classes) == 1 and not min(classes).isdecimal():
        raise InputError(f"all its images are in {min(classes)}; give each class a folder")
    arrays = read_images([list(files) for files in by_split.values()], tree.root, contents.notes)
    for (split, files), images in zip(by_split.items(), arrays, strict=True):
        name = tree.name(folders[chosen[split]])
        name = "its folders" if name == "." else name
        contents.parts[split] = Part(images, np.array(list(files.values())), name, name)
    return contents


def _with_images(tree: Tree, folder: Path) -> list[Path]:
    inner = tree.listing(folder).folders
    return [each for each in inner if any(map(is_image, tree.files_under(each)))]


def _split_of(folder: Path) -> str | None:
    return SPLIT_WORDS.get(os.path.basename(os.path.abspath(folder)).lower())


def _unwrapped(tree: Tree, folder: Path, notes: list[str]) -> Path:
    """Unpacking an archive often adds a folder around everything."""
    inner = _with_images(tree, folder)
    if len(inner) != 1 or not _with_images(tree, inner[0]):
        return folder
    _note_skipped(tree, tree.listing(folder).files, notes)
    return _unwrapped(tree, inner[0], notes)


def _split_folders(tree: Tree, top: Path, notes: list[str]) -> dict[str, Path]:
    """For each split that is there, the folder that holds its classes."""
    inner = _with_images(tree, top)
    named = [folder for folder in inner if _split_of(folder)]
    if not named:
        around = [folder for folder in (top, *top.parents) if folder.is_relative_to(tree.root)]
        return {next(filter(None, map(_split_of, around)), "train"): top}
    folders: dict[str, Path] = {}
    for folder in named:
        split = str(_split_of(folder))
        if not _with_images(tree, folder):
            notes.append(f"{tree.name(folder)} is skipped, since it has no folder for each class")
        elif folders.setdefault(split, folder) != folder:
            both = f"{tree.name(folders[split])} and {tree.name(folder)}"
            raise InputError(f"both {both} could be the {split} split; keep one")
    if others := [tree.name(folder) for folder in inner if folder not in named]:
        if "train" not in folders:
            raise InputError(
                f"{tree.name(named[0])} may be a split, or a class like {listed(others)}; "
                "move the classes into a folder named train"
            )
        notes.append(f"these folders beside the splits are skipped: {listed(others)}")
    if not folders:
        raise InputError(f"the images in {tree.name(named[0])} need a folder for each class")
    _note_skipped(tree, tree.listing(top).files, notes)
    return {split: _unwrapped(tree, folder, notes) for split, folder in folders.items()}


def _labelled_files(tree: Tree, folder: Path, notes: list[str]) -> dict[Path, str]:
    classes = _with_images(tree, folder)
    if not classes:
        raise InputError("its images need a folder for each class")
    if empty := [tree.name(each) for each in tree.listing(folder).folders if each not in classes]:
        notes.append(f"these folders hold no image, and do not count as classes: {listed(empty)}")
    labelled: dict[Path, str] = {}
    skipped = list(tree.listing(folder).files)
    nested: Counter[str] = Counter()
    for each in classes:
        files = list(tree.files_under(each))
        labelled |= {file: each.name for file in files if is_image(file)}
        skipped += [file for file in files if not is_image(file)]
        if tree.listing(each).folders:
            nested.update({file.parent.name for file in files if is_image(file)} - {each.name})
    if len(repeated := sorted(name for name, count in nested.items() if count > 1)) > 1:
        raise InputError(
            f"the classes may be {listed(each.name for each in classes)} or {listed(repeated)}; "
            "arrange the images as train/CLASS and test/CLASS"
        )
    if nested:
        notes.append(f"folders within a class count as that class: {listed(sorted(nested))}")
    _note_skipped(tree, skipped, notes)
    return labelled


def _note_skipped(tree: Tree, files: list[Path], notes: list[str]) -> None:
    loose = [tree.name(file) for file in files if is_image(file)]
    others = [tree.name(file) for file in files if not is_image(file)]
    for names, kind in ((loose, "outside any class's folder"), (others, "of no known image type")):
        if names:
            notes.append(f"skipped {counted(len(names), 'file')} {kind}: {listed(names, most=2)}")
