"""A run that is interrupted, fails or collapses."""

import errno
import filecmp
import os
from dataclasses import replace

import pytest
import torch

from theorems import InputError, RelubiasWarning
from torch_impl import load_model
from torch_impl.checkpoints.checkpoint import read_checkpoint
from torch_impl.data import Split
from torch_impl.training import runs
from torch_impl.training.objectives import Objective
from torch_impl.training.recipe import Recipe
from torch_impl.training.runs import TrainingRun, TrainingStopped
from torch_impl.training.world import World

CPU = World(torch.device("cpu"))
QUICK = Recipe("mlp", epochs=3, batch_size=4, inner_steps=1)
pytestmark = pytest.mark.filterwarnings("ignore:training has collapsed")


class Crash(Exception):
    pass


def crash_after(step):
    def on_steps(run):
        if run.step >= step:
            raise Crash

    return on_steps


@pytest.mark.parametrize(
    "recipe",
    [
        replace(QUICK, inner="alternate", augment="shift"),
        replace(QUICK, model="paper-mnist", objective="adversarial", epochs=2, batch_size=8),
        replace(
            QUICK, model="threshold-cnn", objective="ibp", epochs=2, batch_size=8, augment="nudge"
        ),
    ],
)
def test_a_resumed_run_ends_with_the_file_of_an_unbroken_one(
    recipe, few_digits, tmp_path, monkeypatch
):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    TrainingRun(recipe, few_digits, whole, CPU).finish()
    monkeypatch.setattr(runs, "SECONDS_BETWEEN_SAVES", 0)
    resumed = None
    for step in (1, 12):
        with pytest.raises(Crash):
            TrainingRun(recipe, few_digits, broken, CPU, resumed).finish(crash_after(step))
        resumed = read_checkpoint(broken)
    with pytest.warns(RelubiasWarning, match="unfinished run"):
        load_model(broken)
    with pytest.raises(InputError, match="seed = 0"):
        TrainingRun(replace(recipe, seed=1), few_digits, broken, CPU, resumed)
    other = replace(few_digits, train=Split(1 - few_digits.train.x, few_digits.train.y))
    with pytest.raises(InputError, match="other data"):
        TrainingRun(recipe, other, broken, CPU, resumed)
    TrainingRun(recipe, few_digits, broken, CPU, resumed).finish()
    assert filecmp.cmp(broken, whole, shallow=False)  # pytest takes hours to diff their bytes


def full_disk(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("owner", "name", "fault", "cause"),
    [
        (Objective, "bias_loss", lambda self, x, y: self.model(x).sum() * torch.nan, "NaN"),
        (Objective, "bias_loss", lambda *_: torch.empty(2**50), "out of memory"),
        (os, "fsync", full_disk, "No space left"),
    ],
)
def test_a_failure_is_named_and_leaves_the_last_checkpoint_whole(
    owner, name, fault, cause, few_digits, tmp_path, monkeypatch
):
    path, saved = tmp_path / "model.safetensors", []

    def sabotage(run):
        if path.exists() and not saved:
            saved.append(path.read_bytes())
            monkeypatch.setattr(owner, name, fault)

    with pytest.raises(TrainingStopped, match=f"{cause}.* holds step 24, whole"):
        TrainingRun(QUICK, few_digits, path, CPU).finish(sabotage)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == saved


def test_a_collapse_gets_a_warning(few_digits):
    with pytest.warns(RelubiasWarning, match="collapsed.* by epoch 2: B_F is") as heard:
        TrainingRun(replace(QUICK, epochs=2, learning_rate=5), few_digits, None, CPU).finish()
    assert len(heard) == 1  # the first epoch's 24 steps are too few to tell
