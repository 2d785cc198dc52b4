"""A checkpoint loads as it was saved, or not at all."""

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from theorems.errors import InputError
from torch_impl import load_model


def weights(value=1.0):
    return {"weight": torch.full((2, 3), value), "bias": torch.zeros(2)}


def prefixed(prefix):
    return {f"{prefix}.{name}": value for name, value in weights().items()}


@pytest.fixture
def loaded(tmp_path):
    def load(stored, factory=lambda: nn.Linear(3, 2), **options):
        torch.save(stored, tmp_path / "file.pt")
        return load_model(tmp_path / "file.pt", factory, **options).weight[0, 0].item()

    return load


@pytest.mark.parametrize(
    ("stored", "named", "key"),
    [
        ({"state_dict": weights(), "state_dict_ema": weights(2.0)}, "state_dict_ema", "state_dict"),
        ({**prefixed("net"), "mean": torch.ones(3), "std": torch.ones(3)}, "mean, std", "net"),
        ({"model": weights(), "mean": torch.tensor(0.13)}, "mean", "model"),
        ({"model": weights(), "pixel_std": 0.3}, "pixel_std", "model"),
        ({"model": weights(), "mean": np.ones(3)}, "mean", "model"),
        ({"model": weights(), "head": {"weight": torch.ones(5, 2)}}, "head.weight", "model"),
        ({"initial": weights(), "optimized_model": weights(2.0)}, "optimized_model", "initial"),
        ({"model": weights(), "score": {"weight": torch.ones(5, 2)}}, "score.weight", "model"),
        ({"model": weights(), "hyper_parameters": {"mean": [0.5]}}, "parameters.mean", "model"),
        ({"history": [weights(i + 2.0) for i in range(40)], "best": weights()}, "history", "best"),
    ],
)
def test_what_may_be_another_model_is_refused_until_a_key_chooses(loaded, stored, named, key):
    with pytest.raises(InputError, match=rf"{named}.*--key"):
        loaded(stored)
    assert loaded(stored, key=key) == 1


@pytest.mark.parametrize(
    "stored",
    [
        {"model": weights(), "optimizer": {"state": {0: {"exp_avg": torch.ones(2, 3)}}}},
        {"model": weights(), "optimizer": {"velocity": weights(2.0)}},
        {"model": weights(), "best": torch.tensor(0.9), "mean_loss": torch.ones(9)},
        {"model": weights(), "state": torch.get_rng_state(), "epoch": 3},
        {**prefixed("net"), "optimizer.0.exp_avg": torch.ones(3), "val_acc": torch.tensor(0.9)},
        {"model": weights(), "mean_iou": 0.3, "best_mean_f1": torch.tensor(0.3)},
        {**weights(), "best_acc": torch.tensor(0.9)},
        {**weights(), "weight": torch.ones(2, 3).to_sparse()},
        {**weights(), "weight": torch.ones(2, 3, dtype=torch.float64)},
    ],
)
def test_an_optimisers_state_a_score_or_another_layout_is_no_ambiguity(loaded, stored):
    assert loaded(stored) == 1


@pytest.mark.filterwarnings("ignore:.*quantize")
@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (lambda w: w.to(torch.int8), "int8"),
        (lambda w: w.to(torch.float8_e4m3fn), "float8"),
        (lambda w: torch.quantize_per_tensor(w, 0.1, 0, torch.qint8), "qint8"),
        (lambda w: w.double() + 1e-12, "would be rounded"),
    ],
)
def test_weights_of_another_type_are_refused_even_with_a_key(loaded, convert, cause):
    stored = {"net": {**weights(), "weight": convert(torch.ones(2, 3))}}
    for key in (None, "net"):
        with pytest.raises(InputError, match=f"{cause}.*factory"):
            loaded(stored, key=key)


class Dequantising(nn.Linear):
    def _load_from_state_dict(self, stored, prefix, *rest):
        stored[f"{prefix}weight"] = stored[f"{prefix}weight"] * stored.pop(f"{prefix}scale")
        super()._load_from_state_dict(stored, prefix, *rest)


def test_a_factory_may_take_quantised_weights(loaded):
    stored = {**weights(), "weight": torch.ones(2, 3, dtype=torch.int8), "scale": torch.tensor(0.5)}
    assert loaded(stored, lambda: Dequantising(3, 2)) == 0.5


def test_tied_weights_load_from_one_name_and_untied_ones_not_into_a_tie(tmp_path):
    def build(tied=True):
        model = nn.Sequential(nn.Linear(3, 3), nn.ReLU(), nn.Linear(3, 3))
        model[2].weight = model[0].weight if tied else model[2].weight
        return model

    safetensors.torch.save_model(saved := build(), tmp_path / "tied.safetensors")
    assert load_model(tmp_path / "tied.safetensors", build)[2].weight.equal(saved[0].weight)
    torch.save(build(tied=False).state_dict(), tmp_path / "untied.pt")
    with pytest.raises(InputError, match=r"0\.weight and 2\.weight differ"):
        load_model(tmp_path / "untied.pt", build)
