"""Counts blocks on a Dask cluster. Importing this needs the `cluster` extra."""

import logging
import operator
import pickle
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager

import dask
from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.comm import CommClosedError
from distributed.utils import silence_logging_cmgr

from montecarlo.parallel.jobs import Job, counting_versions
from montecarlo.parallel.runner import Executor, Receive
from montecarlo.parallel.serialization import count_on_worker, serialize
from montecarlo.rates.attack_setup import AttackSetup
from theorems.errors import InputError, RelubiasError, RelubiasWarning

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60
_MOST_BLOCKS_PER_TASK = 8
_TASKS_PER_THREAD = 3
# Dask has malloc return freed memory at once, and each batch would then fault its pages in again.
_LOCAL_SETTINGS = {"distributed.nanny.pre-spawn-environ": {"OMP_NUM_THREADS": 1}}
# A terminal sends it to the workers too. This process hears it, and closes them in good order.
_IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


@contextmanager
def cluster(scheduler: str | None, workers: int | None) -> Iterator[Executor]:
    """The cluster at the address `scheduler`, or else so many local workers, on loopback only."""
    with ExitStack() as stack:
        stack.enter_context(_quietly())
        client = _connect(scheduler) if scheduler else Client(_start(workers, stack))
        stack.callback(client.close)
        if scheduler and not client.nthreads():
            waiting = f"waiting up to {_SECONDS_FOR_A_WORKER} s for a worker to join {scheduler}"
            warnings.warn(waiting, RelubiasWarning, stacklevel=1)
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise InputError(f"the scheduler at {scheduler} has no workers") from None
        yield _DaskExecutor(client)


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, AssertionError) as cause:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {cause}") from None


def _start(workers: int | None, stack: ExitStack) -> LocalCluster:
    stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
    local = LocalCluster(
        n_workers=workers, threads_per_worker=1, memory_limit=0, silence_logs=logging.CRITICAL,
        host="127.0.0.1", dashboard_address="127.0.0.1:0", scheduler_kwargs={"dashboard": False},
        preload=[_IGNORE_CTRL_C],
    )  # fmt: skip
    return stack.enter_context(local)


@contextmanager
def _quietly() -> Iterator[None]:
    """What goes wrong is raised, and reported in one line; Dask's log of it would bury that."""
    with silence_logging_cmgr(logging.CRITICAL), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


class _DaskExecutor:
    """All that workers need is a task, not scattered data, so that a lost copy is made again.

    Tasks name only the standard library, so the scheduler itself needs neither us nor torch.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._work = client.submit(pickle.loads, pickle.dumps(count_on_worker), pure=False)
        self._setups: dict[AttackSetup, Future] = {}

    def __call__(self, job: Job, blocks: range, receive: Receive) -> None:
        try:
            self._count(job, blocks, receive)
        except ModuleNotFoundError as cause:
            raise InputError(f"a worker cannot import {cause.name}; install it there") from None
        except KilledWorker:
            raise RelubiasError("workers keep dying on one block, perhaps out of memory") from None
        except (CancelledError, CommClosedError):
            raise RelubiasError("the connection to the Dask scheduler was lost") from None

    def _count(self, job: Job, blocks: range, receive: Receive) -> None:
        if job.setup not in self._setups:
            self._setups[job.setup] = self._send(job.setup)
        shared = (self._work, counting_versions(), self._setups[job.setup], self._send(job))
        waiting: deque[tuple[int, Future]] = deque()
        while blocks or waiting:
            # Tallies add up, so it changes no count how the blocks are grouped into tasks.
            room = _TASKS_PER_THREAD * max(1, sum(self._client.nthreads().values()))
            while blocks and len(waiting) < room:
                size = max(1, min(len(blocks) // room, _MOST_BLOCKS_PER_TASK))
                group, blocks = blocks[:size], blocks[size:]
                task = self._client.submit(operator.call, *shared, group, pure=False)
                waiting.append((len(group), task))
            size, task = waiting.popleft()
            receive(size, task.result())

    def _send(self, value: Job | AttackSetup) -> Future:
        return self._client.submit(bytes, serialize(value), pure=False)
