"""Checkpoints as public projects write them. Each gives the model that was saved."""

import argparse
import copy
import os
from collections import OrderedDict, defaultdict, deque
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from theorems import InputError
from torch_impl import load_model


def make():
    features = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.ReLU())
    return nn.Sequential(OrderedDict(features=features, head=nn.Linear(6, 3))).eval()


def seeded(seed, factory=make):
    torch.manual_seed(seed)
    return factory()


def renamed(state, change):
    return {change(name): tensor for name, tensor in state.items()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.pt"


def assert_same(loaded, saved):
    x = torch.rand(5, 4)
    assert torch.equal(loaded(x), saved(x))


STYLES = {
    "any key": lambda s: {"net": s, "acc": 93.1, "epoch": 7},
    "numpy": lambda s: {"state_dict": s, "best": np.float64(0.9), "losses": np.ones((2, 3))},
    "objects": lambda s: {"G": s, "args": argparse.Namespace(lr=1), "out": Path("a")},
    "deep": lambda s: {"run": {"models": [s]}, "step": torch.tensor(3)},
    "tuple": lambda s: (s, 7),
    "compiled and parallel": lambda s: renamed(s, lambda k: f"_orig_mod.module.{k}"),
    "lightning": lambda s: {
        "state_dict": renamed(s, lambda k: f"net.{k}") | {"loss.w": s["head.bias"]}
    },
    "parallel inside": lambda s: renamed(s, lambda k: k.replace("features.", "features.module.")),
    "no count of batches": lambda s: {k: v for k, v in s.items() if "num_batches" not in k},
    "by parts": lambda s: {
        part: {k.partition(".")[2]: v for k, v in s.items() if k.startswith(part)}
        for part in ("features", "head")
    },
    "twice the same": lambda s: {"last": s, "best": copy.deepcopy(s)},
    "beside an optimiser": lambda s: {"w": s, "opt": {"state": {0: {"exp_avg": torch.ones(6, 4)}}}},
}


@pytest.mark.parametrize("archive", [True, False])
@pytest.mark.parametrize("style", STYLES)
def test_the_weights_are_found(style, archive, path):
    torch.save(STYLES[style](seeded(1).state_dict()), path, _use_new_zipfile_serialization=archive)
    assert_same(load_model(path, seeded(2)), seeded(1))


def test_a_prefix_may_be_the_models_own_or_in_a_safetensors_file(path):
    safetensors.torch.save_file(renamed(seeded(1).state_dict(), lambda k: f"ema.{k}"), path)
    assert_same(load_model(path, nn.Sequential(nn.Identity(), seeded(2))), seeded(1))


def test_two_sets_that_fit_are_both_named_and_a_key_chooses(path):
    torch.save({"net": seeded(1).state_dict(), "ema": seeded(3).state_dict()}, path)
    with pytest.raises(InputError, match=r"'net', 'ema' each fit.*--key"):
        load_model(path, make)
    assert_same(load_model(path, make, key="net"), seeded(1))
    assert_same(load_model(path, make, key="ema"), seeded(3))
    with pytest.raises(InputError, match=r"unknown key 'emma'.*choose net, ema"):
        load_model(path, make, key="emma")


class Scaled(nn.Linear):
    """Version 1 stored half the bias, under another name."""

    _version, scale = 2, 1.0

    def __init__(self):
        super().__init__(4, 3)
        self.register_buffer("limit", torch.tensor(torch.inf))

    def forward(self, x):
        return super().forward(x) * self.scale

    def get_extra_state(self):
        return {"scale": self.scale}

    def set_extra_state(self, state):
        self.scale = state["scale"]

    def _load_from_state_dict(self, state, prefix, metadata, *rest):
        if metadata.get("version", 1) < 2:
            state[f"{prefix}bias"] = 2 * state.pop(f"{prefix}half")
        super()._load_from_state_dict(state, prefix, metadata, *rest)


def test_versions_extra_state_and_infinite_buffers_reach_the_module(path):
    saved = seeded(1, Scaled)
    saved.scale = 3.0
    torch.save({"net": nn.DataParallel(saved).state_dict()}, path)
    assert_same(load_model(path, Scaled), saved)
    old = dict(saved.state_dict())
    old["half"] = old.pop("bias") / 2
    torch.save(old, path)
    assert_same(load_model(path, Scaled), saved)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("norm", [nn.utils.weight_norm, nn.utils.parametrizations.weight_norm])
def test_the_old_weight_norm_loads_into_either(norm, path):
    saved = seeded(1, lambda: nn.Sequential(nn.utils.weight_norm(nn.Linear(4, 3))))
    torch.save(saved.state_dict(), path)
    assert_same(load_model(path, nn.Sequential(norm(nn.Linear(4, 3)))), saved)


def test_a_deeper_model_is_not_loaded_in_part(path):
    torch.save({"net": seeded(1).append(nn.Linear(3, 3)).state_dict()}, path)
    model = seeded(2)
    with pytest.raises(
        InputError, match=r"another model \(under 'net'\): the model has no 2.weight"
    ):
        load_model(path, model)
    assert_same(model, seeded(2))


@pytest.mark.parametrize("archive", [True, False])
def test_what_a_file_asks_to_run_is_not_run(archive, path):
    marker = path.with_name("ran")

    def call(function, *arguments):
        return type("Call", (), {"__reduce__": lambda _: (function, arguments)})()

    state = seeded(1).state_dict()
    options = {"_use_new_zipfile_serialization": archive}
    torch.save({"net": state, "note": call(open, str(marker), "w")}, path, **options)
    assert_same(load_model(path, make), seeded(1))
    torch.save({"net": state, "note": call(os.mkdir, str(marker))}, path, **options)
    with pytest.raises(InputError, match="Python objects"):
        load_model(path, make)
    assert not marker.exists()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_whole_models_are_refused_with_the_way_out(path):
    torch.save(make(), path)
    with pytest.raises(InputError, match=r"Sequential\); save model.state_dict"):
        load_model(path, make)
    torch.jit.script(make()).save(path)
    with pytest.raises(InputError, match="TorchScript"):
        load_model(path, make)


class Settings(dict):
    pass


@pytest.mark.parametrize("beside", [defaultdict(list, a=[1]), deque([1, 2]), Settings(a=1, b=2)])
def test_containers_of_other_kinds_are_passed_over_or_looked_into(beside, path):
    torch.save(Settings(net=seeded(1).state_dict(), beside=beside), path)
    assert_same(load_model(path, make), seeded(1))


def test_an_averaged_model_and_a_place_in_a_list(path):
    averaged = torch.optim.swa_utils.AveragedModel(seeded(3))
    torch.save([seeded(1).state_dict(), averaged.state_dict()], path)
    assert_same(load_model(path, make, key=1), seeded(3))
