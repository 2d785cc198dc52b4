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


def require_fit(role: str, shape: tuple[int, ...], itemsize: int = 1) -> None:
    """`role` is "images" or "labels"."""
    too_many_axes = role == "labels" and len(shape) > 2
    if not shape or too_many_axes or shape[0] < 0 or any(size < 1 for size in shape[1:]):
        raise InputError(f"its shape is {shape}, which is not that of a list of {role}")
    if shape[0] > MOST_IMAGES:
        raise InputError(f"it promises {shape[0]:,} {role}, and the limit is {MOST_IMAGES:,}")
    values = math.prod(shape[1:]) * max(shape[0], 1)
    if role == "images" and values > MOST_VALUES:
        raise InputError(
            f"it comes to {dimensions(shape)} values, and the limit is {MOST_VALUES:,} in a split"
        )
    if role == "labels" and values * itemsize > MOST_LABEL_BYTES:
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


def open_unzipped(path: Path) -> Stream:
    """Goes by the first bytes, since browsers unzip a download and keep its name."""
    with open(path, "rb") as file:
        is_zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if is_zipped else open(path, "rb")


def read_array(
    stream: Stream, role: str, shape: tuple[int, ...], dtype: np.dtype, packed: int
) -> np.ndarray:
    """The rest of a stream, flat. Memory grows only as bytes arrive.

    `shape` and `dtype` are what its header promises, and `packed` is its size on disk.
    """
    promised, raw = math.prod(shape) * dtype.itemsize, bytearray()
    if role in ("images", "labels"):
        require_fit(role, shape, dtype.itemsize)
    elif promised > CHUNK_BYTES:
        raise InputError("it is too long for a list of names")
    if role == "images":
        require_plausible_expansion(promised, packed)
    # Asking for one byte more reaches the end, which also checks a zipped stream's checksum.
    while chunk := stream.read(max(0, min(CHUNK_BYTES, promised + 1 - len(raw)))):
        raw += chunk
    if len(raw) < promised:
        raise InputError(
            f"it is cut off: its header promises {promised:,} bytes, and {len(raw):,} follow"
        )
    if len(raw) > promised:
        raise InputError(f"it goes on after the {promised:,} bytes that its header promises")
    return np.frombuffer(raw, dtype)
