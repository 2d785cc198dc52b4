"""Timing that is fair on a noisy machine: the contenders take turns within one run."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch


class Row(NamedTuple):
    """`ratio` is how many times as fast ours is. It should reach `target`, if there is one."""

    work: str
    beside: str
    ratio: float
    target: float | None = None
    note: str = ""


def seconds(work: Callable[[], object]) -> float:
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    start = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - start


def interleaved(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The median seconds of each, after one round to warm up."""
    times = [{name: seconds(work) for name, work in contenders.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(round_[name] for round_ in times[1:]) for name in contenders}
