"""The finished blocks of a run, kept in a file so that the same run can resume from them."""

import json
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from constructions import parsing
from montecarlo.parallel.jobs import toolkit
from theorems import files
from theorems.errors import InputError, RelubiasWarning

# The clock decides only when the file is written, never what is counted.
_SECONDS_BETWEEN_WRITES = 2.0


class Journal:
    """For each job, by a digest of all that its counts depend on, a count of its first blocks."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._jobs = _read(path) if path.is_file() else {}
        self.inherited = frozenset(self._jobs)  # the jobs that an earlier run left
        self._due = time.monotonic() + _SECONDS_BETWEEN_WRITES
        self._writable = True

    @classmethod
    def of_run(cls, folder: Path, settings: Iterable[object]) -> "Journal":
        """Runs with other settings keep other files, and may share the folder."""
        return cls(folder / f"{files.digest([*settings, toolkit()])[:24]}.json")

    def recall(self, job: str) -> tuple[int, np.ndarray] | None:
        """How many blocks are finished, and their tally."""
        entry = self._jobs.get(job)
        return (entry["blocks"], np.array(entry["tally"], dtype=np.int64)) if entry else None

    def record(self, job: str, blocks: int, tally: np.ndarray) -> None:
        self._jobs[job] = {"blocks": blocks, "tally": tally.tolist()}
        if time.monotonic() >= self._due:
            self.write()

    def write(self) -> None:
        if self._jobs and self._writable:
            document = {"format": files.FORMAT, "checksum": _checksum(self._jobs)}
            try:
                files.write_atomically(self.path, json.dumps({**document, "jobs": self._jobs}))
            except InputError as cause:
                self._writable = False
                warnings.warn(f"this run will not be resumable: {cause}", RelubiasWarning, 2)
        self._due = time.monotonic() + _SECONDS_BETWEEN_WRITES

    def discard(self) -> None:
        """Once the run is over. The folder goes too, if that leaves it empty."""
        with suppress(OSError):
            self.path.unlink()
            self.path.parent.rmdir()


def _checksum(jobs: Any) -> str:
    return files.digest(repr([json.dumps(jobs, sort_keys=True)]).encode())


def _read(path: Path) -> dict[str, Any]:
    try:
        document = parsing.read_object(
            json.loads(files.read_text(path)), "it", ("checksum", "jobs")
        )
        parsing.check_format(document)
        if document["checksum"] != _checksum(document["jobs"]):
            raise InputError("its checksum is wrong")
    except (ValueError, OSError, RecursionError) as cause:
        warnings.warn(f"starting afresh, since {path} cannot be used: {cause}", RelubiasWarning, 3)
        return {}
    return dict(document["jobs"])
