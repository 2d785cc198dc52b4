"""Other processes, for the proofs and figures that Python's threads could only do in turn."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any, Self, TypeVar

from relubias.cli import collect_garbage_rarely

Value = TypeVar("Value")
# Each takes seconds to load, and half a gigabyte.
_MOST_HELPERS = 3


class Helpers:
    """They take the work in the order in which it is started, so collect it from the other end."""

    def __init__(self, wanted: bool = False) -> None:
        self._count = min(_cores() - 1, _MOST_HELPERS) if wanted else 0
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        if self._count:
            context = multiprocessing.get_context("spawn")
            their_end, self._lifeline = context.Pipe(duplex=False)
            with suppress(OSError, NotImplementedError):  # some hosts have no semaphores
                self._pool = ProcessPoolExecutor(self._count, context, _prepare, (their_end,))
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._lifeline.close()
            self._pool.shutdown()
            self._pool = None

    def __bool__(self) -> bool:
        return self._pool is not None

    def start(self, work: Callable[..., Value], *arguments: Any) -> Callable[[], Value]:
        """Calling the result gives the value. Work that no helper has done is then done here."""
        here = partial(work, *arguments)
        if self._pool is None:
            return here
        # A helper that starts now inherits this. Ctrl-C is for this process alone to answer.
        usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            future = self._pool.submit(here)
        except BrokenExecutor:
            return here
        finally:
            signal.signal(signal.SIGINT, usual)

        def collect() -> Value:
            with suppress(BrokenExecutor):
                if not future.cancel():
                    return future.result()
            return here()

        return collect


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _prepare(lifeline: Connection) -> None:
    def end_with_the_run() -> None:
        wait([lifeline])  # which closes even if that process is killed
        os._exit(0)

    threading.Thread(target=end_with_the_run, daemon=True).start()
    os.environ |= {"RELUBIAS_PROGRESS": "0", "OMP_NUM_THREADS": "1"}
    collect_garbage_rarely()
