"""IDX files, the format of MNIST and Fashion-MNIST."""

import math
import re
import struct
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data import limits
from torch_impl.data.contents import (
    SPLIT_WORDS,
    Contents,
    Part,
    choose_splits,
    require_one_label_each,
)
from torch_impl.data.pixels import channels_first

FILE_NAME = re.compile(
    rf"(?P<prefix>(.*[-_.])?)(?P<split>{'|'.join(SPLIT_WORDS)})[-_.](?P<role>images|labels)"
    r"[-_.]idx\d[-_.][a-z]+(\.gz)?",
    re.IGNORECASE | re.ASCII,
)
TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(files: Iterable[Path], root: Path) -> Contents:
    """The set that these files make up. Errors name them from `root`."""
    copies: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for file in sorted(files):
        if match := FILE_NAME.fullmatch(file.name):
            copies[SPLIT_WORDS[match["split"].lower()], match["role"].lower()].append(file)
    contents = Contents()
    for serves_as, split in choose_splits({split for split, _ in copies}, contents.notes).items():
        for role, other in (("images", "labels"), ("labels", "images")):
            if not copies[split, role]:
                alone = copies[split, other][0].relative_to(root)
                raise InputError(f"{alone} has no file of {role} beside it")
        labels, labels_name = _read_copies(copies[split, "labels"], "labels", root)
        images, images_name = _read_copies(copies[split, "images"], "images", root)
        require_one_label_each(len(images), images_name, len(labels), labels_name)
        with reading(images_name):
            images = channels_first(images, contents.notes)
        contents.parts[serves_as] = Part(images, labels, images_name, labels_name)
    return contents


def _read_copies(files: list[Path], role: str, root: Path) -> tuple[np.ndarray, str]:
    """torchvision and Kaggle both leave two copies of each file. They must agree."""
    names = [str(file.relative_to(root)) for file in files]
    with reading(names[0]):
        values = _read_file(files[0], role)
    for file, name in zip(files[1:], names[1:], strict=True):
        with reading(name):
            copy = _read_file(file, role)
        if not np.array_equal(copy, values, equal_nan=values.dtype.kind == "f"):
            raise InputError(f"{names[0]} and {name} differ; remove the wrong one")
    return values, names[0]


def _read_file(file: Path, role: str) -> np.ndarray:
    with limits.decoding("an IDX file"), limits.unzipped(file) as stream:
        shape, dtype = _read_header(stream)
        if role == "labels":
            limits.require_labels_fit(shape, dtype)
        elif len(shape) == 1:
            raise InputError("it has one axis, like a file of labels")
        else:
            limits.require_images_fit(shape)
            promised = math.prod(shape) * dtype.itemsize
            limits.require_plausible_expansion(promised, file.stat().st_size)
        return limits.read_array(stream, shape, dtype)


def _read_header(stream: limits.Stream) -> tuple[tuple[int, ...], np.dtype]:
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
