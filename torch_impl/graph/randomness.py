"""Notices random numbers that a forward pass draws outside torch, which a trace would freeze."""

import os
import pickle
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np
from torch import nn

from torch_impl.modules.modes import held_by

_LIBRARY = ("torch.", "torch_impl.", "contextlib")
_NUMPY_GENERATORS = (np.random.Generator, np.random.RandomState)
_TORCHS_OWN = set(vars(nn.Module()))


class RandomnessWatcher:
    """Python's generators are seen as they are called, and NumPy's by a change in their state."""

    def __init__(self, model: nn.Module) -> None:
        self._called = False
        self._states: dict[Any, bytes] = {}
        self._note([np.random.mtrand._rand])
        for module in model.modules():
            self._note(v for name, v in vars(module).items() if name not in _TORCHS_OWN)

    @property
    def drew(self) -> bool:
        return self._called or any(_state(g) != before for g, before in self._states.items())

    @contextmanager
    def watching(self) -> Iterator[None]:
        with profiled_by(self._see):
            yield

    def _see(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call":
            is_method = issubclass(type(getattr(function, "__self__", None)), random.Random)
            self._called |= is_method or function is os.urandom
        elif event == "call" and not frame.f_globals.get("__name__", "").startswith(_LIBRARY):
            self._note(frame.f_locals.values())
            self._note(map(frame.f_globals.get, frame.f_code.co_names))

    def _note(self, values: Iterable[Any]) -> None:
        for value in held_by(values):
            if issubclass(type(value), _NUMPY_GENERATORS) and value not in self._states:
                self._states[value] = _state(value)


def _state(generator: Any) -> bytes:
    is_legacy = isinstance(generator, np.random.RandomState)
    return pickle.dumps(generator.get_state(False) if is_legacy else generator.bit_generator.state)


@contextmanager
def profiled_by(hook: Any) -> Iterator[None]:
    before: Any = sys.getprofile()
    sys.setprofile(hook)
    try:
        yield
    finally:
        if hasattr(before, "enable"):  # cProfile's, which is no function
            before.enable()
        else:
            sys.setprofile(before)
