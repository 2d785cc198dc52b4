"""Runs tests on a copy of the tree, sound or with one fault planted, and judges what they say."""

import compileall
import gc
import multiprocessing
import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pytest

# Loading these takes longer than most tests, so each run is forked from a process that has them.
LIBRARIES = [
    *("pytest", "hypothesis.strategies", "torch", "torch._dynamo", "sympy", "z3", "scipy.stats"),
    *("sklearn.datasets", "matplotlib.figure", "typer", "rich.console", "jinja2", "pooch"),
]


class Fault(NamedTuple):
    """In `file`, the text `sound` becomes `faulty`, and then `test` must fail an assertion.

    Where a guard in the product notices first, `error` names the exception that it raises.
    """

    name: str
    file: str
    sound: str
    faulty: str
    test: str
    error: str = ""

    def planted_in(self, source: str) -> str:
        if (count := source.count(self.sound)) != 1:
            raise ValueError(f"{self.name}: {self.file} has {self.sound!r} {count} times, not once")
        return source.replace(self.sound, self.faulty)


@dataclass(eq=False)
class Outcome:
    """A pytest plugin. Only a failed assertion objects to a fault: a crash shows nothing of it."""

    expected_error: str = ""
    objection: str = ""
    trouble: str = ""
    passed: list[str] = field(default_factory=list)

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo) -> None:
        if call.excinfo is None:
            self.passed += [item.nodeid] * (call.when == "call")
            return
        said = f"{item.nodeid}: {call.excinfo.exconly().splitlines()[0]}"
        asserted = call.excinfo.errisinstance((AssertionError, pytest.fail.Exception))
        if call.when == "call" and (asserted or call.excinfo.typename == self.expected_error):
            self.objection = said
        else:
            self.trouble = said

    @property
    def caught(self) -> bool:
        return bool(self.objection) and not self.trouble

    def __str__(self) -> str:
        if self.caught:
            return f"caught by {self.objection.partition('::')[2]}"
        return f"NOT SHOWN: {self.trouble}" if self.trouble else "MISSED"


def snapshot(root: Path, parts: list[str], folder: Path) -> None:
    """Copies these folders and pytest's settings, and compiles them once for all runs."""
    for file in ("pyproject.toml", "conftest.py"):
        shutil.copy(root / file, folder)
    for part in parts:
        shutil.copytree(root / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(folder, quiet=2)


def processes(count: int) -> ProcessPoolExecutor:
    """Each task gets a new process, which has imported nothing of the project."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    return ProcessPoolExecutor(count, context, max_tasks_per_child=1)


def run_tests(sound_tree: Path, arguments: list[str], fault: Fault | None = None) -> Outcome:
    """Up to the first failure. It takes over its process, which must be one of `processes`."""
    gc.freeze()  # pytest collects garbage often, and would scan all the libraries each time
    outcome = Outcome(fault.error if fault else "")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        tree = Path(shutil.copytree(sound_tree, Path(folder) / "tree"))
        if fault:
            file = tree / fault.file
            file.write_text(fault.planted_in(file.read_text(encoding="utf-8")), encoding="utf-8")
            compileall.compile_file(file, force=True, quiet=2)  # its size and time may be the same
        os.chdir(tree)
        sys.path.insert(0, str(tree))
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
        options = ["-x", "-q", "--tb=short", f"--basetemp={folder}/tmp"]
        status = pytest.main([*options, *arguments], [outcome])
        if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) or not (
            outcome.passed or outcome.objection or outcome.trouble
        ):
            sys.stdout.flush()
            log.seek(0)
            outcome.trouble = f"pytest could not run:\n{log.read().decode(errors='replace')}"
    return outcome
