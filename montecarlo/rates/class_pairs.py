"""A network with many classes as a classifier of two: their two logits, on their own points."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from constructions.network import Network
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact_setup import ExactSetup
from theorems.errors import InputError

Pair = tuple[int, int]


class _TwoLogits(nn.Module):
    def __init__(self, model: nn.Module, pair: Pair) -> None:
        super().__init__()
        self.model, self.pair, self.training = model, pair, model.training

    def forward(self, x: Tensor) -> Tensor:
        logits = self.model(x)
        return torch.cat([logits[:, label : label + 1] for label in self.pair], dim=1)


def closest_pair(setup: AttackSetup) -> Pair:
    """The two classes that are most often a point's label and its leading rival in the bias
    part."""
    rivals = setup.bias.scatter(1, setup.y.unsqueeze(1), -torch.inf).argmax(1)
    pairs, counts = (
        torch.stack([setup.y, rivals], 1).sort(1).values.unique(dim=0, return_counts=True)
    )
    first, second = pairs[counts.argmax()].tolist()
    return first, second


def on_pair(setup: AttackSetup, pair: Pair) -> AttackSetup:
    """The two keep their order, so that a tie goes the same way."""
    if setup.m == 2:
        return setup
    low, high = sorted(pair)
    kept = (setup.y == low) | (setup.y == high)
    if not kept.any():
        raise InputError(f"no point has the label {low} or {high}; choose other classes")
    labels = (setup.y[kept] == high).long()
    if not isinstance(setup, ExactSetup):
        return AttackSetup(_TwoLogits(setup.model, (low, high)), setup.x[kept], labels, setup.rho)
    *hidden, last = setup.scenario.network.layers
    layers = [(layer.weight, layer.bias) for layer in hidden]
    network = Network([*layers, (last.weight[[low, high]], last.bias[[low, high]])])
    fewer = setup.scenario.only(kept.cpu().numpy())
    return ExactSetup(
        replace(fewer, network=network, labels=tuple(labels.tolist())), setup.x.device
    )
