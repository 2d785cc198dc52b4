"""IDX files, the format of MNIST and Fashion-MNIST."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data import size_limits
from torch_impl.data.contents import SPLIT_WORDS, Contents, Part
from torch_impl.data.pixels import channels_first

FILE_NAME = re.compile(
    rf"(?P<prefix>(.*[-_.])?)(?P<split>{'|'.join(SPLIT_WORDS)})[-_.](?P<role>images|labels)"
    r"[-_.]idx\d[-_.][a-z]+(\.gz)?",
    re.IGNORECASE | re.ASCII,
)
TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(root: Path, names: Iterable[Path]) -> Contents:
    """The set that these files under `root` make up."""
    copies: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for name in sorted(names):
        if match := FILE_NAME.fullmatch(name.name):
            copies[SPLIT_WORDS[match["split"].lower()], match["role"].lower()].append(name)
    contents = Contents()
    for serves_as, split in contents.choose_splits({split for split, _ in copies}).items():
        for role, other in (("images", "labels"), ("labels", "images")):
            if not copies[split, role]:
                raise InputError(f"{copies[split, other][0]} has no file of {role} beside it")
        labels, labels_name = _read_copies(root, copies[split, "labels"], "labels")
        images, images_name = _read_copies(root, copies[split, "images"], "images")
        part = Part(images, labels, images_name, labels_name)
        contents.parts[serves_as] = channels_first(part, contents.notes)
    return contents


def _read_copies(root: Path, names: list[Path], role: str) -> tuple[np.ndarray, str]:
    """torchvision and Kaggle both leave two copies of each file. They must agree."""
    values = _read_file(root, names[0], role)
    for name in names[1:]:
        if not np.array_equal(_read_file(root, name, role), values, values.dtype.kind == "f"):
            raise InputError(f"{names[0]} and {name} differ; remove the wrong one")
    return values, str(names[0])


def _read_file(root: Path, name: Path, role: str) -> np.ndarray:
    with (
        reading(name),
        size_limits.decoding("an IDX file"),
        size_limits.open_unzipped(root / name) as stream,
    ):
        shape, dtype = _read_header(stream)
        if role == "images" and len(shape) == 1:
            raise InputError("it has one axis, like a file of labels")
        packed = (root / name).stat().st_size
        return size_limits.read_array(stream, role, shape, dtype, packed).reshape(shape)


def _read_header(stream: size_limits.Stream) -> tuple[tuple[int, ...], np.dtype]:
    magic = stream.read(4)
    if len(magic) < 4:
        raise InputError("it is cut off within its header" if magic else "it is empty")
    if magic[:2] != b"\0\0" or magic[2] not in TYPES or not 1 <= magic[3] <= 4:
        known = {b"<": "a web page", b"\x1f\x8b": "zipped twice", b"vers": "a Git LFS pointer"}
        guess = [f", but {what}" for start, what in known.items() if magic.startswith(start)]
        raise InputError(f"it is not an IDX file{''.join(guess)} (it starts with {magic!r})")
    sizes = stream.read(4 * magic[3])
    if len(sizes) < 4 * magic[3]:
        raise InputError("it is cut off within its header")
    return struct.unpack(f">{magic[3]}I", sizes), np.dtype(TYPES[magic[2]])
