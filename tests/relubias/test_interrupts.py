import os
from pathlib import Path

import pytest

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
