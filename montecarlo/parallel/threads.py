"""Parallel work that rounds the same way on any number of threads.

A sum that torch splits over threads rounds differently for each split. So every operation runs on
one thread, and it is whole pieces of work that run side by side.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from threading import Event
from typing import TypeVar

import torch

from torch_impl.runtime.devices import using_threads

Piece = TypeVar("Piece")
Result = TypeVar("Result")


@contextmanager
def one_thread() -> Iterator[int]:
    """Yields the number of threads that torch had, and has again afterwards."""
    threads = torch.get_num_threads()
    with using_threads(1) if threads > 1 else nullcontext():
        yield threads


def run_in_order(
    work: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    receive: Callable[[Result], None],
    stop: Event | None = None,
    most_threads: int = sys.maxsize,
) -> None:
    """Hands over each result in order, with few waiting. `stop` is set if the run is cut short."""
    with one_thread() as threads:
        if (threads := min(threads, most_threads)) == 1 or len(pieces) < 2:
            for piece in pieces:
                receive(work(piece))
            return
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        waiting: deque[Future[Result]] = deque()
        try:
            for piece in pieces:
                waiting.append(pool.submit(work, piece))
                if len(waiting) > 2 * threads:
                    receive(waiting.popleft().result())
            while waiting:
                receive(waiting.popleft().result())
        except BaseException:
            if stop:
                stop.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
