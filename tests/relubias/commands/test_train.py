import filecmp
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from torch_impl import decompose, load_data, load_model
from torch_impl.checkpoints.checkpoint import read_checkpoint

pytestmark = pytest.mark.slow

QUICK = ["--model", "mlp", "--epochs", "3", "--inner-steps", "1"]
ENVIRONMENT = {**os.environ, "OMP_NUM_THREADS": "1"}
FACTORY = """
from torch import nn

def smooth(shape, classes):
    inputs = shape[1] * shape[2]
    return nn.Sequential(nn.Flatten(), nn.Linear(inputs, 16), nn.GELU(), nn.Linear(16, classes))
"""


def test_it_reports_the_accuracies_that_the_saved_model_has(relubias):
    document = relubias("train", *QUICK, "--eps", "1/20", "--gates", "hard", "--json").json
    test = load_data("digits").test
    parts = decompose(load_model("model.safetensors"), test.x)
    for key in ("output", "linear", "bias"):
        right = (getattr(parts, key).argmax(1) == test.y).double().mean()
        assert document["history"][-1][key] == pytest.approx(right.item())
    recipe = read_checkpoint("model.safetensors").run.recipe
    assert (recipe.gates, recipe.eps) == ("hard", 0.05)
    assert Path(document["curves"]).read_bytes().startswith(b"\x89PNG")


def test_a_model_is_not_overwritten_unasked(relubias):
    Path("model.safetensors").write_text("mine")
    relubias("train", *QUICK).refuses("exists", "--overwrite")
    relubias("train", *QUICK, "--resume").refuses("not a whole safetensors file")
    relubias("train", "--model", "lenet", "--overwrite").refuses("did you mean 'lenet5'")
    assert Path("model.safetensors").read_text() == "mine"


def test_a_users_factory_trains_loads_and_is_refused_a_bias_part_by_name(relubias, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("my_networks.py").write_text(FACTORY)
    mine = ["train", "--model", "my_networks:smooth", "--epochs", "1"]
    relubias(*mine).refuses("model.2 (GELU) uses gelu")
    (epoch,) = relubias(*mine, "--objective", "plain", "--json").json["history"]
    assert (epoch["bias"], epoch["output"] > 0.15) == (None, True)
    assert isinstance(load_model("model.safetensors")[2], torch.nn.GELU)
    audited = relubias("audit", "model.safetensors", "--attacks", "fgsm", "--json")
    assert (list(audited.json["heads"]), "only F is audited" in audited.err) == (["output"], True)
    relubias("train", "--model", "my_networks:absent", "--out", "b").refuses("'absent'")


def command(*arguments):
    return [sys.executable, "-m", "relubias", "train", *QUICK, "--device", "cpu", *arguments]


def test_killed_and_resumed_it_ends_with_the_weights_of_an_unbroken_run(tmp_path):
    options = {"cwd": tmp_path, "env": ENVIRONMENT, "stdout": subprocess.DEVNULL}
    whole = subprocess.Popen(command("--epochs", "6", "--out", "whole"), **options)
    broken = subprocess.Popen(command("--epochs", "6", "--out", "broken"), **options)
    while not (tmp_path / "broken").exists() and broken.poll() is None:
        time.sleep(0.01)
    broken.send_signal(signal.SIGKILL)
    broken.wait()
    assert not read_checkpoint(tmp_path / "broken").run.finished
    resume = [sys.executable, "-m", "relubias", "train", "--out", "broken", "--resume"]
    subprocess.run([*resume, "--device", "cpu"], check=True, **options)
    assert whole.wait() == 0
    assert filecmp.cmp(tmp_path / "broken", tmp_path / "whole", shallow=False)


@pytest.mark.parametrize("objective", ["bias", "ibp"])
def test_two_processes_train_as_one_does(relubias, tmp_path, objective):
    """In float64, so that the order of a sum cannot flip a gate. The batch splits unevenly.

    Each process takes the penalties of `ibp`'s ramp on its own part, so that has no ramp here.
    """
    Path("precise.py").write_text(
        "from torch_impl.training.architectures import lenet5\n"
        "def make(shape, classes):\n    return lenet5(shape, classes).double()\n"
    )
    recipe = [
        "--model",
        "precise:make",
        "--epochs",
        "1",
        "--batch-size",
        "63",
        "--augment",
        "shift",
        *("--objective", objective, "--ramp", "0.4" if objective == "bias" else "0"),
    ]
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", port, "-m", "relubias", "train"]
    printed = subprocess.check_output(
        [*torchrun, *recipe, "--device", "cpu", "--out", "two", "--json"],
        env={**ENVIRONMENT, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        timeout=300,
    )
    one = relubias("train", *recipe, "--device", "cpu", "--out", "one", "--json").json
    assert json.loads(printed)["history"][0]["loss"] == pytest.approx(one["history"][0]["loss"])
    weights = [read_checkpoint(name).weights for name in ("one", "two")]
    torch.testing.assert_close(*weights, rtol=0, atol=1e-7)


def test_data_with_no_training_images_is_refused(relubias):
    np.savez("test-only.npz", x_test=np.zeros((4, 8, 8), np.uint8), y_test=[0, 1, 0, 1])
    outcome = relubias("train", "--data", "test-only.npz")
    assert (outcome.status, "training images" in outcome.err) == (2, True)


def test_lenet_learns_real_mnist(relubias, real_data):
    data = load_data(real_data / "mnist")
    np.savez(
        "few.npz",
        x_train=data.train.x[:4000],
        y_train=data.train.y[:4000],
        x_test=data.test.x[:500],
        y_test=data.test.y[:500],
    )
    recipe = ["--epochs", "2", "--batch-size", "32", "--inner-steps", "1"]
    assert (
        relubias("train", "--data", "few.npz", *recipe, "--json").json["history"][-1]["bias"] > 0.85
    )


def test_a_choice_that_the_objective_ignores_gets_a_warning(relubias):
    recipe = ("--model", "mlp", "--epochs", 1, "--objective", "trades", "--inner-steps", 1)
    said = relubias("train", *recipe, "--gamma", 2, "--beta", 3).err
    assert [line for line in said.splitlines() if "no effect" in line] == [
        "warning: --gamma has no effect with the objective trades"
    ]
