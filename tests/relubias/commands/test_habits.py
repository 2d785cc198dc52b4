"""What every command does: with repeated options, with failures, and while it works."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from theorems import progress

WITNESS = Path(__file__).parents[2] / "stored" / "witness-1.json"
COMMAND = [sys.executable, "-m", "relubias"]


def test_the_values_of_a_repeated_list_add_up(relubias):
    found = relubias("rate", WITNESS, "--lam", 2, "--lam=20,200", "--trials", 99, "--json")
    assert ([row["lam"] for row in found.json["rows"]], found.err) == ([2, 20, 200], "")


def test_another_repeated_option_says_what_is_dropped(relubias):
    found = relubias("rate", WITNESS, "--trials", 50, "--trials", 99, "--json")
    assert found.err == "warning: --trials takes one value; of 50, 99 the last is used\n"
    assert found.json["rows"][0]["attack_rate"]["trials"] == 99


@pytest.mark.parametrize("width", ["1e-300", "5e-324"])
def test_a_precision_out_of_reach_is_refused(width, relubias):
    relubias("rate", WITNESS, "--precision", width).refuses(f"precision of {width}")


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device is always full")
@pytest.mark.parametrize("arguments", [["list"], ["list", "--json"], ["--version"]])
def test_a_full_disk_is_one_line(arguments):
    with open("/dev/full", "w") as full:
        run = subprocess.run([*COMMAND, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (2, "error: No space left on device\n")


@pytest.mark.slow
def test_a_closed_pipe_is_no_failure():
    reading, writing = os.pipe()
    os.close(reading)
    run = subprocess.run([*COMMAND, "list"], stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (run.returncode, run.stderr) == (0, "")


def test_neither_a_crash_nor_a_users_exit_reads_as_refuted(relubias, monkeypatch):
    Path("leaves.py").write_text("import sys\nsys.exit(1)\n")
    relubias("list", "--claims", "leaves.py").refuses("SystemExit")
    monkeypatch.setattr("relubias.verification.claim_files.load_ledger", lambda _: 1 / 0)
    crashed = relubias("list")
    assert (crashed.status, "ZeroDivisionError" in crashed.err) == (3, True)


def test_long_work_prints_its_innermost_stage_and_short_work_nothing(monkeypatch, capsys):
    monkeypatch.delenv("RELUBIAS_PROGRESS")
    monkeypatch.setattr(progress, "PATIENCE", 3600)
    with progress.working("quick"):
        pass
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "PATIENCE", 0.001)
    monkeypatch.setattr(progress, "_LONGEST_SILENCE", 0.01)
    printed = ""
    with progress.working("outer"), progress.working("inner", 4) as advance:
        advance()
        for _ in range(3000):
            if "25%" in (printed := printed + capsys.readouterr().err):
                break
            time.sleep(0.01)
    assert re.search(r"\[0:00:\d\d\] inner, 25%", printed)
