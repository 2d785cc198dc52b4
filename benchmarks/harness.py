"""Timing that is fair on a noisy machine: the contenders take turns within one run."""

import os
import statistics
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch

from torch_impl.runtime.devices import choose_device

HEADINGS = "| Work | Beside | Times as fast | Target | |\n|---|---|---|---|---|"
MOST_ROUNDS = 99


class Row(NamedTuple):
    """`ratio` is how many times as fast ours is. It should reach `target`, if there is one."""

    work: str
    beside: str
    ratio: float
    target: float | None = None
    note: str = ""


def line(row: Row) -> str:
    missed = ", missed" if row.target and row.ratio < row.target else ""
    target = f"{row.target:.3g}{missed}" if row.target else ""
    return f"| {row.work} | {row.beside} | {row.ratio:.2f} | {target} | {row.note} |"


def machine(device: torch.device) -> str:
    on_gpu = device.type == "cuda"
    where = torch.cuda.get_device_name(device) if on_gpu else f"{os.cpu_count()} cores"
    return f"torch {torch.__version__} on {where}, {torch.get_num_threads()} threads"


def use(name: str | None) -> torch.device:
    device = choose_device(name)
    if device.type == "cuda":
        torch.cuda.set_device(device.index or 0)
    return device


def seconds(work: Callable[[], object]) -> float:
    """It waits for the current GPU, which `use` has made the chosen one."""
    wait = torch.cuda.synchronize if torch.cuda.is_initialized() else lambda: None
    wait()
    start = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - start


def interleaved(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The median seconds of each, after one round to warm up."""
    rounds = min(rounds, MOST_ROUNDS)
    times = [{name: seconds(work) for name, work in contenders.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(round_[name] for round_ in times[1:]) for name in contenders}
