"""NumPy's arrays, in an .npz file or as .npy files.

Headers are checked before anything is unpacked, and nothing is unpickled.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data import size_limits
from torch_impl.data.contents import SPLIT_WORDS, Contents, Part, listed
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


class Member(NamedTuple):
    """An array that has not been read yet, and that takes `packed` bytes on disk."""

    key: str
    open: Callable[[], IO[bytes]]
    packed: int


Members = dict[tuple[str, str], Member]


def meaning_of(key: str) -> tuple[str, str] | None:
    return KEYS.get(re.sub(r"[-_ .]", "", key.lower()))


def read_npy_files(files: Sequence[Path]) -> Contents:
    """They are as the members of an .npz file, such as X.npy and y.npy."""
    contents = Contents()
    members = [Member(f.stem, partial(io.FileIO, f), f.stat().st_size) for f in files]
    _read_members(contents, members, "", "")
    return contents


def read_npz(path: Path) -> Contents:
    contents = Contents()
    _read_into(contents, path)
    return contents


def read_npz_files(files: Mapping[str, Path]) -> Contents:
    """A file for each split, such as train.npz and test.npz."""
    contents = Contents()
    for serves_as, split in contents.choose_splits(files).items():
        with reading(files[split].name):
            _read_into(contents, files[split], serves_as)
    return contents


def _read_into(contents: Contents, path: Path, only_split: str = "") -> None:
    size = path.stat().st_size
    with size_limits.decoding("an .npz file"), zipfile.ZipFile(path) as archive:
        members = [
            Member(
                entry.filename.removesuffix(".npy"),
                partial(_unpacked, archive, entry),
                min(entry.compress_size, size),
            )
            for entry in archive.infolist()
        ]
        _read_members(contents, members, only_split, f" in {path.name}" if only_split else "")


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile unpacks bzip2 and LZMA without a limit, and NumPy writes neither.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("it is not packed as NumPy packs arrays")
    return archive.open(entry)


def _read_members(contents: Contents, found: list[Member], only_split: str, where: str) -> None:
    members, channels = _sort_members(found, contents.notes), ""
    if member := members.pop(("", "classes"), None):
        contents.name_classes(_read_words(member))
    if member := members.pop(("", "channels"), None):
        channels = " ".join(_read_words(member))
        if channels not in ("first", "last"):
            raise InputError(f'{member.key} must be "first" or "last"')
    members = _name_splits(members, only_split, contents.notes)
    splits = contents.choose_splits({split for split, _ in members})
    if only_split and list(splits) != [only_split]:
        raise InputError("its keys name other splits than its own name does")
    for serves_as, split in splits.items():
        x, y = members[split, "images"], members[split, "labels"]
        labels, images = _read_member(y, "labels"), _read_member(x, "images")
        part = channels_first(Part(images, labels, x.key, y.key), contents.notes, channels)
        contents.parts[serves_as] = replace(
            part, images_name=x.key + where, labels_name=y.key + where
        )


def _sort_members(found: list[Member], notes: list[str]) -> Members:
    members: Members = {}
    unused = []
    for member in found:
        meaning = meaning_of(member.key)
        if meaning is None:
            unused.append(repr(member.key))
        elif meaning in members:
            both = f"{members[meaning].key} and {member.key}"
            raise InputError(f"both {both} could be the {meaning[1]}; keep one")
        else:
            members[meaning] = member
    keys = listed((repr(member.key) for member in found), most=8) or "none"
    if not any(role == "images" for _, role in members):
        raise InputError(
            f"no key names images (its keys: {keys}); "
            "use x and y, or x_train, y_train, x_test and y_test"
        )
    for (split, role), member in members.items():
        other = {"images": "labels", "labels": "images"}.get(role)
        if other and (split, other) not in members:
            raise InputError(f"{member.key} has no {other} to go with it (its keys: {keys})")
    if unused:
        notes.append(f"these arrays are not used: {listed(unused)}")
    return members


def _name_splits(members: Members, unnamed_split: str, notes: list[str]) -> Members:
    if unnamed := members.get(("", "images")):
        if named := members.get((unnamed_split or "train", "images")):
            raise InputError(f"both {unnamed.key} and {named.key} could be meant; keep one")
        if len(members) > 2:
            notes.append(f"{unnamed.key} is taken as the training split")
    return {(split or unnamed_split or "train", role): m for (split, role), m in members.items()}


def _read_words(member: Member) -> tuple[str, ...]:
    values = _read_member(member, "words").reshape(-1)
    with reading(member.key):
        return tuple(map(str, as_words(values) if values.dtype.kind in "SU" else values))


def _read_member(member: Member, role: str) -> np.ndarray:
    with reading(member.key), size_limits.decoding("an array"), member.open() as stream:
        shape, fortran, dtype = _read_header(stream)
        if dtype.hasobject:
            raise InputError(
                "it holds Python objects, which are never unpickled; "
                "save numbers of one shape, or words with .astype(str)"
            )
        if dtype.kind not in ("biuf" if role == "images" else "biufSU") or not dtype.itemsize:
            raise InputError(f"its type is {dtype}, which cannot be read as {role}")
        values = size_limits.read_array(stream, role, shape, dtype, member.packed)
        return values.reshape(shape, order="F" if fortran else "C")


def _read_header(stream: size_limits.Stream) -> tuple[tuple[int, ...], bool, np.dtype]:
    # From a copy of the start, since NumPy would read a header of any promised length.
    start = io.BytesIO(stream.read(MOST_HEADER_BYTES))
    old = npy.read_magic(start) == (1, 0)
    with warnings.catch_warnings(action="ignore"):  # about headers that Python 2 wrote
        header = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(start)
    stream.seek(start.tell())
    return header
