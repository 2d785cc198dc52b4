"""Fixtures of the toolkit's own tests."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from relubias.cli import run


@pytest.fixture(scope="session")
def real_data():
    """The folder that RELUBIAS_TEST_DATA names. docs/developing.md says what it holds."""
    folder = os.environ.get("RELUBIAS_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("RELUBIAS_TEST_DATA names no folder")
    return Path(folder).absolute()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refuses(self, *words):
        """Bad input gets status 2 and one line that names the cause."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        for word in words:
            assert word in self.err


@pytest.fixture
def relubias(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        return Outcome(run([str(argument) for argument in arguments]), *capsys.readouterr())

    return invoke
