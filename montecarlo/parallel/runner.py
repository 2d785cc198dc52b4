"""Adds up the blocks of a job, wherever they are counted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event

import numpy as np

from montecarlo.parallel.jobs import Job, counting_versions
from montecarlo.parallel.journal import Journal
from montecarlo.parallel.threads import run_in_order
from theorems.files import digest
from theorems.progress import working
from torch_impl.runtime.precision import full_precision

# Takes a number of blocks and their tally.
Receive = Callable[[int, np.ndarray], None]
# Counts these blocks of a job, and hands over their tallies in order.
Executor = Callable[[Job, range, Receive], None]


def count_locally(job: Job, blocks: range, receive: Receive) -> None:
    stop = Event()

    def count(block: int) -> np.ndarray:
        total = np.zeros(job.shape, dtype=np.int64)
        for tally in job.tallies(block):
            if stop.is_set():  # nobody is waiting for this block any more
                break
            total += tally
        return total

    # Once for all threads, which start without autocast and share the other settings.
    with full_precision(job.setup.x.device):
        job.prepare()
        run_in_order(count, blocks, lambda tally: receive(1, tally), stop, job.most_threads)


@dataclass(frozen=True)
class Runner:
    """`advance` hears of trials as they are finished, and `resumed` of an earlier run's job."""

    executor: Executor = count_locally
    journal: Journal | None = None
    advance: Callable[[int], None] = lambda _: None
    resumed: Callable[[], None] = lambda: None

    def tally(self, job: Job) -> np.ndarray:
        key = digest([*job.identity(), counting_versions()]) if self.journal else ""
        earlier = self.journal.progress(key) if self.journal else None
        done, total = earlier or (0, np.zeros(job.shape, dtype=np.int64))
        if self.journal and key in self.journal.earlier_jobs:
            self.resumed()
        self.advance(_trials(total))

        def receive(blocks: int, tally: np.ndarray) -> None:
            nonlocal done, total
            done, total = done + blocks, total + tally
            if self.journal:
                self.journal.update(key, done, total)
            self.advance(_trials(tally))

        if done < job.blocks:
            self.executor(job, range(done, job.blocks), receive)
        return total


@contextmanager
def showing_progress(trials: int | None) -> Iterator[Runner]:
    with working("sampling", trials) as advance:
        yield Runner(advance=advance)


def _trials(tally: np.ndarray) -> int:
    return int(tally.sum()) * (tally.shape[1] - 1)


IN_PROCESS = Runner()
