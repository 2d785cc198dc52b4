"""The theory on a network of one's own. Copy this file, and replace the fixture with your own."""

import pytest
import torch
from torch import nn

import relubias
import torch_impl
from torch_impl.data import Data, Split


@pytest.fixture(scope="module")
def network():
    """A module that tells even digits from odd ones, with some points and their labels."""
    digits = torch_impl.load_data("digits")
    parity = Data(*(Split(part.x, part.y % 2) for part in (digits.train, digits.test)))
    torch.manual_seed(0)
    model = nn.Sequential(nn.Flatten(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 2))
    torch_impl.train(model, parity, eps=0.1, epochs=5)
    return {"model": model, "x": parity.test.x, "y": parity.test.y}


@pytest.mark.parametrize("equation", ["equation-3", "equation-4", "equation-9"])
def test_the_decomposition_holds_up_to_rounding(equation, network):
    result = relubias.verify(equation, **network)
    assert result.on_model == "consistent", result


def test_fgsm_stays_under_the_bound_of_theorem_4_5(network):
    result = relubias.verify("theorem-4.5", **network, rho=0.05, trials=10_000)
    assert result.on_model == "holds", result
