"""NumPy's .npz files. Headers are checked before anything is unpacked, and nothing is unpickled."""

import io
import math
import re
import warnings
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data import limits
from torch_impl.data.contents import (
    SPLIT_WORDS,
    Contents,
    Part,
    choose_splits,
    listed,
    require_one_label_each,
)
from torch_impl.data.labels import as_words
from torch_impl.data.pixels import channels_first

ROLE_WORDS = {
    "images": ("x", "images", "image", "imgs", "data", "features", "inputs"),
    "labels": ("y", "labels", "label", "targets", "target"),
}
# Each key, in lower case and without punctuation, gives a split ("" for none) and a role.
KEYS = {
    spelling: (split, role)
    for role, words in ROLE_WORDS.items()
    for word in words
    for split_word, split in {**SPLIT_WORDS, "": ""}.items()
    for spelling in (word + split_word, split_word + word)
}
KEYS |= dict.fromkeys(("classes", "classnames", "labelnames", "targetnames"), ("", "classes"))
KEYS["channels"] = ("", "channels")
MOST_HEADER_BYTES = 2**14


def read_npz(path: Path, unnamed_split: str = "") -> Contents:
    """`unnamed_split` is the split of keys that name none, such as x and y, where it is known."""
    contents = Contents()
    with limits.decoding("an .npz file"), zipfile.ZipFile(path) as archive:
        members = _sort_members(archive, contents.notes)
        if member := members.pop(("", "classes"), None):
            contents.classes = _read_words(archive, member)
        channels = ""
        if member := members.pop(("", "channels"), None):
            channels = " ".join(_read_words(archive, member))
            if channels not in ("first", "last"):
                raise InputError(f'{_key(member)} must be "first" or "last"')
        members = _name_splits(members, unnamed_split, contents.notes)
        splits = choose_splits({split for split, _ in members}, contents.notes)
        for serves_as, split in splits.items():
            images_member, labels_member = members[split, "images"], members[split, "labels"]
            images_name, labels_name = _key(images_member), _key(labels_member)
            labels = _read_member(archive, labels_member, "labels")
            images = _read_member(archive, images_member, "images")
            require_one_label_each(len(images), images_name, len(labels), labels_name)
            with reading(images_name):
                images = channels_first(images, contents.notes, channels)
            contents.parts[serves_as] = Part(images, labels, images_name, labels_name)
    return contents


def read_npz_files(files: Mapping[str, Path]) -> Contents:
    """A file for each split, such as train.npz and test.npz."""
    joined = Contents()
    for serves_as, split in choose_splits(files, joined.notes).items():
        name = files[split].name
        with reading(name):
            contents = read_npz(files[split], serves_as)
            if list(contents.parts) != [serves_as]:
                raise InputError("its keys name other splits than its own name does")
            if contents.classes and joined.classes not in ((), contents.classes):
                raise InputError("its class names differ from those of the other file")
        part = contents.parts[serves_as]
        joined.parts[serves_as] = replace(
            part,
            images_name=f"{part.images_name} in {name}",
            labels_name=f"{part.labels_name} in {name}",
        )
        joined.classes = joined.classes or contents.classes
        joined.notes += contents.notes
    return joined


Members = dict[tuple[str, str], zipfile.ZipInfo]


def _key(member: zipfile.ZipInfo) -> str:
    return member.filename.removesuffix(".npy")


def _sort_members(archive: zipfile.ZipFile, notes: list[str]) -> Members:
    members: Members = {}
    unused = []
    for member in archive.infolist():
        meaning = KEYS.get(re.sub(r"[-_ .]", "", _key(member).lower()))
        if meaning is None:
            unused.append(repr(_key(member)))
        elif meaning in members:
            both = f"{_key(members[meaning])} and {_key(member)}"
            raise InputError(f"both {both} could be the {meaning[1]}; keep one")
        else:
            members[meaning] = member
    keys = listed((repr(_key(member)) for member in archive.infolist()), most=8) or "none"
    if not any(role == "images" for _, role in members):
        raise InputError(
            f"no key names images (its keys: {keys}); "
            "use x and y, or x_train, y_train, x_test and y_test"
        )
    for (split, role), member in members.items():
        other = {"images": "labels", "labels": "images"}.get(role)
        if other and (split, other) not in members:
            raise InputError(f"{_key(member)} has no {other} to go with it (its keys: {keys})")
    if unused:
        notes.append(f"these arrays are not used: {listed(unused)}")
    return members


def _name_splits(members: Members, unnamed_split: str, notes: list[str]) -> Members:
    if unnamed := members.get(("", "images")):
        if named := members.get((unnamed_split or "train", "images")):
            raise InputError(f"both {_key(unnamed)} and {_key(named)} could be meant; keep one")
        if len(members) > 2:
            notes.append(f"{_key(unnamed)} is taken as the training split")
    return {(split or unnamed_split or "train", role): m for (split, role), m in members.items()}


def _read_words(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[str, ...]:
    values = _read_member(archive, member, "words").reshape(-1)
    with reading(_key(member)):
        return tuple(map(str, as_words(values) if values.dtype.kind in "SU" else values))


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, role: str) -> np.ndarray:
    with reading(_key(member)), limits.decoding("an array"):
        # zipfile unpacks bzip2 and LZMA without a limit, and NumPy writes neither.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("it is not packed as NumPy packs arrays")
        with archive.open(member) as stream:
            shape, fortran, dtype = _read_header(stream)
            if dtype.hasobject:
                raise InputError(
                    "it holds Python objects, which are never unpickled; "
                    "save numbers of one shape, or words with .astype(str)"
                )
            if dtype.kind not in ("biuf" if role == "images" else "biufSU") or not dtype.itemsize:
                raise InputError(f"its type is {dtype}, which cannot be read as {role}")
            size = math.prod(shape) * dtype.itemsize
            if role == "images":
                limits.require_images_fit(shape)
                on_disk = Path(str(archive.filename)).stat().st_size
                limits.require_plausible_expansion(size, min(member.compress_size, on_disk))
            elif role == "labels":
                limits.require_labels_fit(shape, dtype)
            elif size > limits.CHUNK_BYTES:
                raise InputError("it is too long for a list of names")
            if fortran:
                return limits.read_array(stream, shape[::-1], dtype).T
            return limits.read_array(stream, shape, dtype)


def _read_header(stream: limits.Stream) -> tuple[tuple[int, ...], bool, np.dtype]:
    # From a copy of the start, since NumPy would read a header of any promised length.
    start = io.BytesIO(stream.read(MOST_HEADER_BYTES))
    old = npy.read_magic(start) == (1, 0)
    with warnings.catch_warnings(action="ignore"):  # about headers that Python 2 wrote
        header = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(start)
    stream.seek(start.tell())
    return header
