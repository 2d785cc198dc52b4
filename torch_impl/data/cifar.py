"""CIFAR-10's binary and Python versions, as loose files or in their archives."""

import io
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from theorems.errors import InputError
from theorems.files import decode_text, reading
from torch_impl.data import size_limits
from torch_impl.data.contents import Contents, Part, listed
from torch_impl.data.pickles import read_dictionary

FILE_NAME = re.compile(r"(data_batch_(?P<number>[0-9]{1,3})|test_batch)(?P<binary>\.bin)?")
NAMES_FILES = ("batches.meta.txt", "batches.meta")
SHAPE = (3, 32, 32)
PIXELS = 3 * 32 * 32
MOST_BYTES = 512 * 2**20  # all of CIFAR-10 takes 178 MiB
MOST_MEMBERS = 1000
_TEST = -1  # stands for the test batch's number


def read_cifar(root: Path, names: list[Path]) -> Contents:
    """These batches, which lie in one folder under `root`, with the class names beside them."""
    beside = map(names[0].with_name, NAMES_FILES)
    names = [*names, *(name for name in beside if (root / name).is_file())]
    _require_size(sum((root / name).stat().st_size for name in names))
    return _read_files((name.as_posix(), (root / name).read_bytes) for name in names)


def read_cifar_archive(path: Path) -> Contents:
    with size_limits.decoding("a .tar.gz archive"), size_limits.open_unzipped(path) as stream:
        return _read_files(_archived_files(_Metered(stream, path.stat().st_size)))


def _require_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"it comes to more than {MOST_BYTES // 2**20} MiB, the limit for CIFAR-10")


class _Metered(io.BufferedIOBase):
    """Counts what is unpacked, headers included."""

    def __init__(self, stream: size_limits.Stream, packed: int) -> None:
        self.stream, self.packed, self.unpacked = stream, packed, 0

    def read(self, size: int | None = -1) -> bytes:
        chunk = self.stream.read(size_limits.CHUNK_BYTES if size is None or size < 0 else size)
        self.unpacked += len(chunk)
        self.expect(0)
        return chunk

    def expect(self, more: int) -> None:
        _require_size(self.unpacked + more)
        size_limits.require_plausible_expansion(self.unpacked + more, self.packed)


def _archived_files(stream: _Metered) -> Iterator[tuple[str, Callable[[], bytes]]]:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as archive:
        for count, member in enumerate(archive):
            if count >= MOST_MEMBERS:
                raise InputError(f"it has more than {MOST_MEMBERS:,} files; unpack it first")
            stream.expect(member.size)
            name = PurePosixPath(member.name).name
            if FILE_NAME.fullmatch(name) or name in NAMES_FILES:
                file = member.isfile() and not member.issparse() and archive.extractfile(member)
                if not file:
                    raise InputError(f"{name} is not a plain file in it")
                yield member.name, file.read
    while stream.read():  # gzip's checksum comes last
        pass


def _read_files(files: Iterable[tuple[str, Callable[[], bytes]]]) -> Contents:
    batches: dict[int, Part] = {}
    contents = Contents()
    for name, read in files:
        match = FILE_NAME.fullmatch(PurePosixPath(name).name)
        with reading(name):
            if not match:
                names = (_text_names if name.endswith(".txt") else _pickled_names)(read())
                contents.name_classes(names)
                if not names:
                    contents.notes.append(f"{name} names no class, so it is skipped")
            elif (number := int(match["number"] or _TEST)) in batches:
                raise InputError(f"it is the same batch as {batches[number].images_name}; keep one")
            else:
                batch = (_binary_batch if match["binary"] else _python_batch)(read())
                batches[number] = replace(batch, images_name=name)
    if not batches:
        raise InputError("it holds no batch of CIFAR-10; unpack any other archive first")
    count = len(contents.classes) or 10
    for batch in batches.values():
        for index in np.flatnonzero((batch.labels < 0) | (batch.labels >= count)):
            given = f"the {count} classes that batches.meta names" if contents.classes else "0 to 9"
            image = f"{batch.images_name}: image {index}"
            raise InputError(f"{image} has label {batch.labels[index]}, outside {given}")
    if training := [batches[number] for number in sorted(batches) if number != _TEST]:
        contents.parts["train"] = _joined(training)
        if missing := listed(number for number in range(1, 6) if number not in batches):
            contents.notes.append(f"of the five training batches, these are absent: {missing}")
    if _TEST in batches:
        contents.parts["test"] = _joined([batches[_TEST]])
    return contents


def _joined(batches: list[Part]) -> Part:
    name = listed((batch.images_name for batch in batches), most=1)
    images = np.concatenate([batch.images for batch in batches]).reshape(-1, *SHAPE)
    return Part(images, np.concatenate([batch.labels for batch in batches]), name, name)


def _binary_batch(raw: bytes) -> Part:
    if not raw:
        raise InputError("it is empty")
    if len(raw) % (1 + PIXELS):
        raise InputError(
            f"it is cut off or is not CIFAR-10: its {len(raw):,} bytes are not a whole number of "
            f"records of {1 + PIXELS:,}"
        )
    records = np.frombuffer(raw, np.uint8).reshape(-1, 1 + PIXELS)
    return Part(records[:, 1:], records[:, 0], "", "")


def _python_batch(raw: bytes) -> Part:
    batch = read_dictionary(raw)
    images, labels = batch.get("data"), batch.get("labels")
    if (
        not isinstance(images, np.ndarray)
        or images.dtype != np.uint8
        or images.shape[1:] != (PIXELS,)
    ):
        raise InputError(f"its 'data' must be a uint8 array with rows of {PIXELS:,} values")
    labels = labels.tolist() if isinstance(labels, np.ndarray) else labels
    if not _is_list_of(int, labels) or any(abs(label) >= 2**63 for label in labels or ()):
        raise InputError("its 'labels' must be a list of whole numbers")
    return Part(images, np.array(labels, dtype=np.int64), "'data'", "'labels'")


def _text_names(raw: bytes) -> tuple[str, ...]:
    lines = decode_text(raw).splitlines() if raw.strip() else []
    return tuple(filter(None, map(str.strip, lines)))


def _pickled_names(raw: bytes) -> tuple[str, ...]:
    names = read_dictionary(raw).get("label_names", [])
    if not _is_list_of(str, names):
        raise InputError("its 'label_names' must be a list of texts")
    return tuple(names)


def _is_list_of(kind: type, values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)
