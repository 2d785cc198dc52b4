"""Resumed runs give the counts of one unbroken run."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from constructions.scenario import load_scenario
from montecarlo import U
from montecarlo.parallel import journal
from montecarlo.parallel.runner import Runner
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.trials import AttackTrials
from tests.montecarlo.parallel.own_code import ENVIRONMENT, ONE_UNIT, OWN, drawn
from theorems.records import Record

RESUME = Path(".relubias-resume")
LONG = (*OWN, "--lam", 1, "--trials", 600_000)


def test_options_that_cannot_work_are_refused(relubias, monkeypatch):
    relubias("verify", "--workers", 2, "--scheduler", "x").refuses("give one of them")
    relubias("verify", "--precision", 0).refuses("--precision")
    monkeypatch.setitem(sys.modules, "distributed", None)
    relubias("rate", ONE_UNIT, "--workers", 2).refuses("dask[distributed]")


@pytest.mark.slow
def test_a_killed_run_resumes_from_its_finished_blocks(relubias, own_files):
    unbroken, everything = relubias(*LONG).json, drawn()
    assert not RESUME.exists()
    stopping = {"STOP_WITH": str(int(signal.SIGKILL)), "WRITE_EVERY": "0"}
    command = [sys.executable, "-m", "relubias", *map(str, LONG)]
    assert subprocess.run(command, env=ENVIRONMENT | stopping).returncode == -signal.SIGKILL
    (file,) = RESUME.iterdir()
    assert json.loads(file.read_text())["format"] == 1
    resumed = relubias(*LONG)
    assert (resumed.json, resumed.err) == (unbroken, f"Resuming from {file}\n")
    assert drawn() < everything - 150_000
    assert not RESUME.exists()


@pytest.fixture
def interrupted(relubias, own_files, monkeypatch):
    """The file that Ctrl-C leaves."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with monkeypatch.context() as patch:
        patch.setenv("STOP_WITH", str(int(signal.SIGINT)))
        status = relubias(*LONG).status
    signal.signal(signal.SIGINT, usual)
    assert status == 130
    (file,) = RESUME.iterdir()
    return file


def test_an_interrupted_run_resumes_and_is_left_alone_by_other_runs(relubias, interrupted):
    assert relubias(*LONG, "--seed", 1).err == ""
    resumed = relubias(*LONG)
    assert "Resuming" in resumed.err
    assert resumed.json == relubias(*LONG).json


def test_counts_of_a_law_that_has_since_changed_are_not_used(relubias, interrupted, own_files):
    own_files(0.875)  # in a file that the command line does not name
    outcome = relubias(*LONG)
    rate = outcome.json["rows"][0]["attack_rate"]
    assert outcome.err == ""
    assert rate["low"] < 0.125 < rate["high"]


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [('"blocks": ', '"blocks": 1'), ('"format": 1', '"format": 2'), ("}}", "")],
)
def test_a_damaged_file_is_named_and_not_used(relubias, interrupted, sound, damaged):
    interrupted.write_text(interrupted.read_text().replace(sound, damaged))
    outcome = relubias(*LONG)
    assert outcome.err.startswith(f"warning: starting afresh, since {interrupted}")
    assert outcome.json["rows"][0]["attack_rate"]["trials"] == 600_000


def test_a_job_that_comes_twice_in_one_run_is_not_called_resumed(tmp_path):
    said, setup = [], ExactSetup(load_scenario(ONE_UNIT))
    runner = Runner(
        journal=journal.Journal(Record(tmp_path / "j.json")), resumed=lambda: said.append(1)
    )
    job = AttackTrials(setup, 99, 0, [U(1)], rate_attack("fgsm"), 1)
    assert (runner.tally(job).sum(), runner.tally(job).sum(), said) == (99, 99, [])


def test_a_folder_that_cannot_be_written_costs_only_the_resuming(relubias, own_files, monkeypatch):
    monkeypatch.setenv("WRITE_EVERY", "0")
    outcome = relubias(*OWN, "--resume-dir", "own.py/inside")
    assert (outcome.status, outcome.err.count("will not be resumable")) == (0, 1)
