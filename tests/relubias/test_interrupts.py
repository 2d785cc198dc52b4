import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[1] / "stored"
SHADES = ("--data", STORED / "shades-1.npz")


@pytest.mark.parametrize(
    "command",
    [
        ("verify", "lemma-2.1"),
        ("construct", STORED / "points-1.csv", "--rescale", "--out", "network.json"),
        ("train", "--model", "mlp", "--epochs", 1, *SHADES),
        ("audit", STORED / "checkpoint-1.safetensors", "--attacks", "fgsm", *SHADES),
        ("reproduce", "figure-2"),
    ],
    ids=lambda command: command[0],
)
def test_ctrl_c_in_the_middle_of_a_write_leaves_nothing_half_written(
    command, relubias, monkeypatch
):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    outcome = relubias(*command)
    assert (outcome.status, outcome.err.splitlines()[-1]) == (130, "interrupted")
    assert not [path for path in Path().rglob("*") if path.is_file()]


SIGNAL = "signal.raise_signal(signal.SIGINT)"
MOMENTS = {
    "while starting": f"if event == 'import' and 'numpy' in what[0]: {SIGNAL}",
    "in a finaliser": (
        "if event == 'open' and 'points-1' in str(what[0]):\n"
        f"        type('Z', (), {{'__del__': lambda _: {SIGNAL}}})()\n"
        "        for _ in range(10**8): pass"
    ),
    "behind another error": (
        "if event == 'open' and 'points-1' in str(what[0]):\n"
        f"        try: {SIGNAL}\n"
        "        finally: raise ImportError"
    ),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_real_ctrl_c_at_an_awkward_moment_gets_one_line(moment, tmp_path):
    script = (
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"def hook(event, what):\n    {MOMENTS[moment]}\n"
        "sys.addaudithook(hook)\n"
        "from relubias.cli import main\n"
        "main()"
    )
    command = [sys.executable, "-c", script, "construct", STORED / "points-1.csv", "--rescale"]
    child = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=60)
    assert (child.returncode, child.stderr) == (130, "interrupted\n")
    assert not list(tmp_path.iterdir())
