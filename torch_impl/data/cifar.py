"""CIFAR-10's binary and Python versions, as loose files or in their archives."""

import io
import re
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from theorems.errors import InputError
from theorems.files import decode_text, reading
from torch_impl.data import limits
from torch_impl.data.contents import Contents, Part, listed, require_one_label_each
from torch_impl.data.pickles import read_dictionary

FILE_NAME = re.compile(r"(data_batch_(?P<number>[0-9]{1,3})|test_batch)(?P<binary>\.bin)?")
NAMES_FILES = ("batches.meta.txt", "batches.meta")
SHAPE = (3, 32, 32)
PIXELS = 3 * 32 * 32
MOST_BYTES = 512 * 2**20  # all of CIFAR-10 takes 178 MiB
MOST_MEMBERS = 1000

Batch = tuple[np.ndarray, np.ndarray]


def read_cifar(batches: list[Path], root: Path) -> Contents:
    """Batch files of one folder, with the class names beside them. Errors name them from `root`."""
    beside = [batches[0].with_name(name) for name in NAMES_FILES]
    files = [*batches, *filter(Path.is_file, beside)]
    _require_size(sum(file.stat().st_size for file in files))
    return _read_files(_loose_files(files, root))


def read_cifar_archive(path: Path) -> Contents:
    return _read_files(_archived_files(path))


def _require_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"it comes to more than {MOST_BYTES // 2**20} MiB, the limit for CIFAR-10")


def _loose_files(files: list[Path], root: Path) -> Iterator[tuple[str, bytes]]:
    for file in files:
        name = file.relative_to(root).as_posix()
        with reading(name):
            raw = file.read_bytes()
        yield name, raw


class _Metered(io.BufferedIOBase):
    """Counts what is unpacked, headers included."""

    def __init__(self, stream: limits.Stream, packed: int) -> None:
        self.stream, self.packed, self.unpacked = stream, packed, 0

    def read(self, size: int | None = -1) -> bytes:
        chunk = self.stream.read(limits.CHUNK_BYTES if size is None or size < 0 else size)
        self.unpacked += len(chunk)
        self.expect(0)
        return chunk

    def expect(self, more: int) -> None:
        _require_size(self.unpacked + more)
        limits.require_plausible_expansion(self.unpacked + more, self.packed)


def _archived_files(path: Path) -> Iterator[tuple[str, bytes]]:
    with limits.decoding("a .tar.gz archive"), limits.unzipped(path) as stream:
        metered = _Metered(stream, path.stat().st_size)
        with tarfile.open(fileobj=metered, mode="r|", bufsize=2**16) as archive:
            for count, member in enumerate(archive):
                if count >= MOST_MEMBERS:
                    raise InputError(f"it has more than {MOST_MEMBERS:,} files; unpack it first")
                metered.expect(member.size)
                name = PurePosixPath(member.name).name
                wanted = FILE_NAME.fullmatch(name) or name in NAMES_FILES
                plain = member.isfile() and not member.issparse()
                if wanted and not plain:
                    raise InputError(f"{name} is not a plain file in it")
                if wanted and (file := archive.extractfile(member)):
                    yield member.name, file.read()
        while metered.read():  # gzip's checksum comes last
            pass


def _read_files(files: Iterable[tuple[str, bytes]]) -> Contents:
    batches: dict[int | None, tuple[str, Batch]] = {}  # the test batch has no number
    contents = Contents()
    for name, raw in files:
        short = PurePosixPath(name).name
        if match := FILE_NAME.fullmatch(short):
            number = int(match["number"]) if match["number"] else None
            if number in batches:
                raise InputError(f"{batches[number][0]} and {name} are the same batch; keep one")
            with reading(name):
                batches[number] = name, (_binary_batch if match["binary"] else _python_batch)(raw)
        else:
            with reading(name):
                classes = _text_names(raw) if short.endswith(".txt") else _pickled_names(raw)
                if contents.classes not in ((), classes):
                    raise InputError("it disagrees with another file of class names")
            contents.classes = classes
            if not classes:
                contents.notes.append(f"{name} names no class, so it is skipped")
    if not batches:
        raise InputError("it holds no batch of CIFAR-10; unpack any other archive first")
    count = len(contents.classes) or 10
    for name, (_, labels) in batches.values():
        if (strange := (labels < 0) | (labels >= count)).any():
            given = f"the {count} classes that batches.meta names" if contents.classes else "0 to 9"
            index = strange.argmax()
            raise InputError(f"{name}: image {index} has label {labels[index]}, outside {given}")
    numbers = sorted(number for number in batches if number is not None)
    if numbers:
        contents.parts["train"] = _joined([batches[number] for number in numbers])
        if missing := [number for number in range(1, 6) if number not in numbers]:
            contents.notes.append(
                f"of the five training batches, these are absent: {listed(missing)}"
            )
    if None in batches:
        contents.parts["test"] = _joined([batches[None]])
    return contents


def _joined(batches: list[tuple[str, Batch]]) -> Part:
    name = listed((name for name, _ in batches), most=1)
    images, labels = map(np.concatenate, zip(*(batch for _, batch in batches), strict=True))
    return Part(images.reshape(len(images), *SHAPE), labels, name, name)


def _binary_batch(raw: bytes) -> Batch:
    if not raw:
        raise InputError("it is empty")
    if len(raw) % (1 + PIXELS):
        raise InputError(
            f"it is cut off or is not CIFAR-10: its {len(raw):,} bytes are not a whole number of "
            f"records of {1 + PIXELS:,}"
        )
    records = np.frombuffer(raw, np.uint8).reshape(-1, 1 + PIXELS)
    return records[:, 1:], records[:, 0]


def _python_batch(raw: bytes) -> Batch:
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
    numbers = np.array(labels, dtype=np.int64)
    require_one_label_each(len(images), "'data'", len(numbers), "'labels'")
    return images, numbers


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
