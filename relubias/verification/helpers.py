"""Other processes, for the proofs and figures that Python's threads could only do in turn.

`ProcessPoolExecutor` cannot serve: it may hang if its workers stop after work was taken back.
"""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from relubias.cli import collect_garbage_rarely

Value = TypeVar("Value")
# Each takes seconds to load, and half a gigabyte.
_MOST_HELPERS = 3


class Helpers(ExitStack):
    """They take the work in the order in which it is started, so collect it from the other end."""

    def __init__(self, wanted: bool = False) -> None:
        super().__init__()
        self._count = min(_cores() - 1, _MOST_HELPERS) if wanted else 0
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._living: set[Connection] = set()

    def __enter__(self) -> Self:
        if self._count:
            self._couriers = ThreadPoolExecutor(self._count)
            self.callback(self._couriers.shutdown, cancel_futures=True)
        for _ in range(self._count):
            ours, theirs = multiprocessing.Pipe()
            helper = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs,))
            with theirs, _as_helpers_start():
                helper.start()
            self.callback(helper.join)
            self.callback(helper.kill)
            self._living.add(ours)
            self._idle.put(ours)
        return self

    def __bool__(self) -> bool:
        return self._count > 0

    def start(self, work: Callable[..., Value], *arguments: Any) -> Callable[[], Value]:
        """Calling the result gives the value. Work that no helper has done is then done here."""
        here = partial(work, *arguments)
        if not self:
            return here
        future = self._couriers.submit(self._hand_over, here)

        def collect() -> Value:
            done = [] if future.cancel() else future.result()
            return done[0] if done else here()

        return collect

    def _hand_over(self, work: Callable[[], Value]) -> list[Value]:
        helper = self._idle.get()
        try:
            helper.send(work)
            return list(helper.recv())
        except (EOFError, OSError):  # it has ended
            self._living.discard(helper)
            return []
        finally:
            if helper in self._living or not self._living:  # the last stays, to give work back
                self._idle.put(helper)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def _as_helpers_start() -> Iterator[None]:
    """They leave Ctrl-C to this process, and take no module from the user's folder."""
    settings = {"PYTHONSAFEPATH": "1", "RELUBIAS_PROGRESS": "0", "OMP_NUM_THREADS": "1"}
    before, usual = dict(os.environ), signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)
        signal.signal(signal.SIGINT, usual)


def _serve(run: Connection) -> None:
    """Work that fails or warns is given back, for the run to do again and report."""

    def end_with_the_run() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()  # which returns even if that process is killed
        os._exit(0)

    threading.Thread(target=end_with_the_run, daemon=True).start()
    collect_garbage_rarely()
    with suppress(EOFError, OSError):
        while work := run.recv():
            done = []
            with warnings.catch_warnings(record=True) as warned, suppress(Exception):
                done = [work()]
            run.send([] if warned else done)
