"""The script of `make gpu`, on the CPU."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def run(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "benchmarks.gpu", *map(str, arguments)],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )


def test_without_a_gpu_it_says_so_and_writes_nothing(tmp_path):
    ended = run("--out", tmp_path / "results.md")
    assert (ended.returncode, "There is no GPU" in ended.stdout) == (2, True)
    assert not [*tmp_path.iterdir()]


def test_a_dry_run_writes_each_part(tmp_path):
    ended = run("--dry-run", "--out", tmp_path / "results.md")
    assert ended.returncode == 0, ended.stdout + ended.stderr
    parts = (
        r"dry run.*\d+ skipped.*the plain forward pass \| \d.*\| lenet5 \| bias \| \d.*would take"
    )
    assert re.search(parts, (tmp_path / "results.md").read_text(encoding="utf-8"), re.DOTALL)
