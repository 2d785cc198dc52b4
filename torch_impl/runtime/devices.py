"""Where tensors live, and the threads and memory that serve them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from theorems.errors import InputError


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else CUDA when there is a GPU."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(f"unknown device {name!r}; choose cpu, cuda or cuda:N")
    gpus = torch.cuda.device_count()
    if device.type == "cuda" and (device.index or 0) >= gpus:
        raise InputError(f"there is no device {name}: torch {torch.__version__} sees {gpus} GPUs")
    return device


def require_float64(device: torch.device) -> None:
    if device.type == "mps":
        raise InputError(
            "budgets, masks and bounds are computed in float64, which MPS lacks; "
            "move the model and the data to the CPU with .cpu()"
        )


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@cache
def keep_freed_memory() -> None:
    """Freeing one large block makes glibc reuse smaller ones, and not fault them in again."""
    torch.empty(2**25 - 2**16, dtype=torch.uint8, device="cpu")
