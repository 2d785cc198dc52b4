"""The finished blocks of a run, kept in a file so that the same run can resume from them."""

import json
import time
import warnings
from dataclasses import dataclass

import numpy as np

from theorems.errors import InputError, RelubiasWarning
from theorems.files import digest
from theorems.records import Record

# The clock decides only when the file is written, never what is counted.
_SECONDS_BETWEEN_WRITES = 2.0


@dataclass(frozen=True)
class JobCount:
    blocks: int
    tally: list[list[int]]


@dataclass(frozen=True)
class JournalFile:
    checksum: str
    jobs: dict[str, JobCount]


class Journal:
    """For each job, by a digest of all that its counts depend on, a count of its first blocks.

    Without a record, it only keeps this run from counting a job twice.
    """

    def __init__(self, record: Record | None = None) -> None:
        self._record = record
        stored = record and record.read(JournalFile, lambda f: f.checksum == _checksum(f.jobs))
        self._jobs = stored.jobs if stored else {}
        self.earlier_jobs = frozenset(self._jobs)
        self._due = time.monotonic() + _SECONDS_BETWEEN_WRITES

    def progress(self, job: str) -> tuple[int, np.ndarray] | None:
        """How many blocks are finished, and their tally."""
        entry = self._jobs.get(job)
        return (entry.blocks, np.array(entry.tally, dtype=np.int64)) if entry else None

    def update(self, job: str, blocks: int, tally: np.ndarray) -> None:
        self._jobs[job] = JobCount(blocks, tally.tolist())
        if time.monotonic() >= self._due:
            self.write()

    def write(self) -> None:
        if self._jobs and self._record:
            try:
                self._record.write(JournalFile(_checksum(self._jobs), self._jobs))
            except InputError as cause:
                self._record = None
                warnings.warn(f"this run will not be resumable: {cause}", RelubiasWarning, 2)
        self._due = time.monotonic() + _SECONDS_BETWEEN_WRITES


def _checksum(jobs: dict[str, JobCount]) -> str:
    """Of exactly this text, since stored journals hold it."""
    return digest(repr([json.dumps(jobs, sort_keys=True, default=vars)]).encode())
