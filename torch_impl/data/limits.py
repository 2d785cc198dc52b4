"""Limits of size, and reading that keeps to them whatever a header promises."""

import gzip
import math
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO

import numpy as np

from theorems.errors import InputError
from torch_impl.data.contents import dimensions

MOST_IMAGES = 10**7
MOST_VALUES = 2**30  # in one split: 4 GiB as float32
MOST_LABEL_BYTES = 2**30
# Deflate packs constant bytes about 1,000 to 1, and MNIST's sparse images 5 to 1.
MOST_EXPANSION = 500
HARMLESS_BYTES = 64 * 2**20
CHUNK_BYTES = 2**20

Stream = IO[bytes] | BufferedIOBase


def require_images_fit(shape: tuple[int, ...]) -> None:
    if len(shape) == 0 or shape[0] < 0 or any(size < 1 for size in shape[1:]):
        raise InputError(f"its shape is {shape}, which is not that of a list of images")
    if shape[0] > MOST_IMAGES:
        raise InputError(f"it promises {shape[0]:,} images, and the limit is {MOST_IMAGES:,}")
    if math.prod(shape[1:]) * max(shape[0], 1) > MOST_VALUES:
        raise InputError(
            f"it comes to {dimensions(shape)} values, and the limit is {MOST_VALUES:,} in a split"
        )


def require_labels_fit(shape: tuple[int, ...], dtype: np.dtype) -> None:
    if len(shape) not in (1, 2) or shape[0] < 0 or any(size < 1 for size in shape[1:]):
        raise InputError(f"its shape is {shape}, which is not that of a list of labels")
    if shape[0] > MOST_IMAGES:
        raise InputError(f"it promises {shape[0]:,} labels, and the limit is {MOST_IMAGES:,}")
    if math.prod(shape[1:]) * max(shape[0], 1) * dtype.itemsize > MOST_LABEL_BYTES:
        raise InputError(f"its labels take more than the limit of {MOST_LABEL_BYTES // 2**30} GiB")


def require_plausible_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(HARMLESS_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"it promises {unpacked:,} bytes of images in {packed:,} bytes, "
            "so it is cut off or is a decompression bomb"
        )


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Turns a decoder's complaint into an InputError. Damaged bytes draw errors of any type."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except EOFError:
        raise InputError("it is cut off") from None
    except Exception as cause:
        if isinstance(cause, FileNotFoundError | PermissionError):
            raise
        detail = " ".join(str(cause).split())[:120] or type(cause).__name__
        raise InputError(f"it is damaged or is not {kind} ({detail})") from None


@contextmanager
def unzipped(path: Path) -> Iterator[Stream]:
    """Goes by the first bytes, since browsers unzip a download and keep its name."""
    with open(path, "rb") as file:
        if file.peek(2)[:2] == b"\x1f\x8b":
            with gzip.GzipFile(fileobj=file) as stream:
                yield stream
        else:
            yield file


def read_array(stream: Stream, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """The rest of the stream, which must be just that array. Memory grows only as bytes arrive."""
    promised = math.prod(shape) * dtype.itemsize
    raw = bytearray()
    while len(raw) < promised:
        chunk = stream.read(min(CHUNK_BYTES, promised - len(raw)))
        if not chunk:
            raise InputError(
                f"it is cut off: its header promises {promised:,} bytes, and {len(raw):,} follow"
            )
        raw += chunk
    if stream.read(1):  # reaching the end also checks a zipped stream's checksum
        raise InputError(f"it goes on after the {promised:,} bytes that its header promises")
    return np.frombuffer(raw, dtype).reshape(shape)
