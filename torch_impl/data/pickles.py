"""Reading the pickles of CIFAR-10's Python version without running any of their code.

Not even NumPy's constructors are called, since they trust what a pickle hands them. Each call that
the pickle asks for is only recorded, and arrays are then built from the recorded bytes.
"""

import io
import pickle
import pickletools
import re
from functools import partial
from typing import Any

import numpy as np

from theorems.errors import InputError
from torch_impl.data.size_limits import decoding

MOST_OPCODES = 10**6  # a batch of 10,000 images has about 30,000
MOST_TUPLES = 100
MOST_TEXT = 256
_CALLS = re.compile(
    r"numpy\.(ndarray|dtype|_?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer))"
    r"|_codecs\.encode|(__builtin__|builtins)\.bytes"
)
_SHAREABLE = re.compile(r".*(STRING|UNICODE|BYTES|GLOBAL|REDUCE).*")


class _Call:
    """Stands in for the result of a call."""

    def __init__(self, name: str, *arguments: Any) -> None:
        self.name, self.arguments = name, arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _RecordingUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        wanted = f"{module}.{name}"
        if not _CALLS.fullmatch(wanted):
            raise InputError(f"it asks to run {wanted[:60]!r}, and only plain data is read")
        return partial(_bytes) if name in ("encode", "bytes") else partial(_Call, name)


def read_dictionary(raw: bytes) -> dict[str, Any]:
    """A pickled dictionary of numbers, texts, numeric arrays and flat lists of them."""
    with decoding("a pickle of plain data"):
        _screen(raw)
        loaded = _RecordingUnpickler(io.BytesIO(raw), encoding="bytes").load()
        if not isinstance(loaded, dict):
            raise InputError("it does not hold a dictionary")
        return {
            _plain(key): list(map(_plain, value)) if isinstance(value, list) else _plain(value)
            for key, value in loaded.items()
        }


def _screen(raw: bytes) -> None:
    """Refuses what would exhaust the unpickler: a huge memo, deep tuples, long copies."""
    memo: dict[int, str] = {}  # the opcode that made each entry
    previous, tuples = "", 0
    argument: Any
    for count, (opcode, argument, _) in enumerate(pickletools.genops(io.BytesIO(raw))):
        name, index = opcode.name, 0
        if name == "MEMOIZE" or name.endswith("PUT"):
            index = len(memo) if argument is None else argument
            memo[index] = previous
        tuples += ("TUPLE" in name) - (name == "REDUCE")
        shared = name.endswith("GET") and not _SHAREABLE.fullmatch(memo.get(argument, ""))
        too_long = max(count, index) > MOST_OPCODES
        if too_long or tuples > MOST_TUPLES or shared or name in ("DUP", "FROZENSET"):
            raise InputError("it is a more intricate pickle than any batch of images")
        long_text = isinstance(argument, str | bytes) and len(argument) > MOST_TEXT
        previous = "" if long_text else name


def _plain(value: Any) -> Any:
    if isinstance(value, bytes) and len(value) <= MOST_TEXT:  # Python 2 wrote its texts so
        return value.decode(errors="replace")
    if not isinstance(value, _Call):
        return value
    if value.name == "scalar":
        dtype, buffer = value.arguments
        return _array(buffer, dtype, (), "C").item()
    if value.name == "_frombuffer":
        return _array(*value.arguments)
    _, shape, dtype, fortran, buffer = value.state
    return _array(buffer, dtype, shape, "F" if fortran else "C")


def _bytes(text: str = "", _encoding: str = "") -> bytes:
    """Protocol 2 writes bytes as a call that encodes a text, always in Latin-1."""
    return text.encode("latin-1")


def _array(buffer: Any, dtype: _Call, shape: tuple[int, ...], order: Any) -> np.ndarray:
    code = _plain(dtype.state[1]) + _plain(dtype.arguments[0])
    if not re.fullmatch(r"[<>|=][biuf][1248]", code):
        raise InputError("it holds an array of something other than numbers")
    return np.frombuffer(buffer, code).reshape(shape, order=order)
