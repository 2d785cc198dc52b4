"""Float32 that is really float32, whatever the caller has set."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

_BACKENDS = {"cuda": "cuda", "cpu": "mkldnn"}
_OPERATIONS = ("matmul", "conv", "rnn")
# The settings are the whole process's, so the first thread in changes them and the last restores.
_LOCK = threading.Lock()
_INSIDE: Counter[str] = Counter()
_UNDO: dict[str, ExitStack] = {}
_C: Any = torch._C


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """No autocast, no TF32, and no convolution by NNPACK's transforms.

    Each would flip gates near 0, which moves B by a jump, and no certificate covers them.
    """
    with ExitStack() as stack:
        if device.type != "meta" and torch.is_autocast_enabled(device.type):
            stack.enter_context(torch.autocast(device.type, enabled=False))
        if backend := _BACKENDS.get(device.type):
            _enter(backend)
            stack.callback(_leave, backend)
        yield


def _enter(backend: str) -> None:
    with _LOCK:
        if not _INSIDE[backend]:
            _UNDO[backend] = _without_short_floats(backend)
            if backend == "mkldnn":
                _UNDO[backend].enter_context(torch.backends.nnpack.flags(enabled=False))
        _INSIDE[backend] += 1


def _leave(backend: str) -> None:
    with _LOCK:
        _INSIDE[backend] -= 1
        if not _INSIDE[backend]:
            _UNDO.pop(backend).close()


def _without_short_floats(backend: str) -> ExitStack:
    """Reading a setting gives what it inherits, and writing that back would pin it.

    So the backend's own is changed first, and then only those that did not follow it.
    """
    get, put, undo = _C._get_fp32_precision_getter, _C._set_fp32_precision_setter, ExitStack()
    if all(get(backend, operation) in ("none", "ieee") for operation in _OPERATIONS):
        return undo
    with torch.backends.flags(fp32_precision="none"):
        undo.callback(put, backend, "all", get(backend, "all"))
    if backend == "cuda":
        _answer_for_the_old_flag(undo)
    put(backend, "all", "ieee")
    for operation in _OPERATIONS:
        if (own := get(backend, operation)) != "ieee":
            undo.callback(put, backend, operation, own)
            put(backend, operation, "ieee")
    return undo


def _answer_for_the_old_flag(undo: ExitStack) -> None:
    """`cudnn.flags()` reads `allow_tf32`, which raises unless it agrees with the new settings.

    To set it would pin them for good, so that happens only if a model does call `cudnn.flags()`.
    """
    read = _C._get_cudnn_allow_tf32
    try:
        before = read()
    except RuntimeError:  # the caller's own settings disagree already
        return
    asked: list[None] = []

    def off() -> bool:
        asked.append(None)
        return False

    undo.callback(lambda: asked and _C._set_cudnn_allow_tf32(before))
    undo.callback(setattr, _C, "_get_cudnn_allow_tf32", read)
    _C._get_cudnn_allow_tf32 = off
