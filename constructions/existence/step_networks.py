"""Appendix A's chain of lemmas, each a function on exact networks."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from constructions.network import Network
from constructions.rationals import Rationals
from theorems.errors import InputError

_MOST_SUBSET_SUMS = 200_000


@dataclass(frozen=True)
class StepNetwork:
    """G(x) = output · Γ(weight · x + bias), where Γ is 1 above 0 and 0 elsewhere."""

    weight: Rationals
    bias: Rationals
    output: Rationals

    def __post_init__(self) -> None:
        for name in ("weight", "bias", "output"):
            object.__setattr__(self, name, Rationals.of(getattr(self, name)))
        units = self.weight.shape[:1]
        if len(self.weight.shape) != 2 or not units == self.bias.shape == self.output.shape[1:]:
            raise InputError("weight, bias and output must have shapes (N, n), (N,) and (m, N)")

    def outputs(self, points: Any) -> Rationals:
        on = (Rationals.of(points) @ self.weight.T + self.bias).positive()
        return Rationals.of(on) @ self.output.T

    def labels(self, points: Any) -> np.ndarray:
        return self.outputs(points).numerators.argmax(axis=-1)


def stack(networks: Sequence[StepNetwork]) -> StepNetwork:
    """Lemma 2.2: one network with the outputs of all. A unit that several have is kept once."""
    columns: dict[tuple[Fraction, ...], int] = {}
    rows: list[Counter[int]] = []
    for network in networks:
        units = zip(network.weight.fractions(), network.bias.fractions(), strict=True)
        places = [columns.setdefault((*weight, bias), len(columns)) for weight, bias in units]
        for output in network.output.fractions():
            rows.append(Counter())
            for place, value in zip(places, output, strict=True):
                rows[-1][place] += value
    return StepNetwork(
        Rationals.of([unit[:-1] for unit in columns]),
        Rationals.of([unit[-1] for unit in columns]),
        Rationals.of([[row[place] for place in range(len(columns))] for row in rows]),
    )


def slab_volume(weight: Sequence[Any], bias: Any, half_width: Any) -> Fraction:
    """Lemma 2.3's set: the exact volume of the points of the cube with |weight · x + bias| < a."""
    bias, half_width = Fraction(bias), Fraction(half_width)
    if not any(map(Fraction, weight)):
        return Fraction(abs(bias) < half_width)
    return max(volume_between(weight, -bias - half_width, -bias + half_width), Fraction(0))


def volume_between(weight: Sequence[Any], low: Fraction, high: Fraction) -> Fraction:
    """The volume of low < weight · x < high in the cube, by inclusion and exclusion of corners."""
    entries = [entry for entry in map(Fraction, weight) if entry]
    corners: dict[Fraction, int] = {sum((w for w in entries if w < 0), Fraction(0)): 1}
    for entry in entries:
        for level, count in list(corners.items()):
            corners[level + abs(entry)] = corners.get(level + abs(entry), 0) - count
        if len(corners) > _MOST_SUBSET_SUMS:
            raise InputError(
                f"the weights have more than {_MOST_SUBSET_SUMS:,} distinct subset sums"
            )
    size = len(entries)
    total = sum(
        count * (max(high - level, Fraction(0)) ** size - max(low - level, Fraction(0)) ** size)
        for level, count in corners.items()
    )
    return Fraction(total) / (math.factorial(size) * math.prod(map(abs, entries)))


def shift_zero_biases(network: StepNetwork, gamma: Fraction) -> StepNetwork:
    """Each bias of 0 becomes −γ."""
    return replace(network, bias=Rationals.of([b or -gamma for b in network.bias.fractions()]))


def move_biases_off_zero(network: StepNetwork, epsilon: Any) -> tuple[StepNetwork, Fraction]:
    """Lemma 2.4, repaired: no bias is 0, and G changes on at most the volume returned, below ε/2.

    The shift scales with the smallest nonzero row. The printed proof takes the largest, which can
    switch a unit with small weights off everywhere.
    """
    epsilon = Fraction(epsilon)
    if epsilon <= 0:
        raise InputError(f"epsilon must be above 0, not {epsilon}")
    units = zip(network.weight.fractions(), network.bias.fractions(), strict=True)
    norms = [max(map(abs, row)) for row, bias in units if bias == 0 and any(row)]
    # A unit changes only where 0 < w·x ≤ γ, which has a volume of at most γ/|w|∞.
    gamma = Fraction(1)
    while norms and gamma * len(norms) >= epsilon * min(norms) / 2:
        gamma /= 10
    return shift_zero_biases(network, gamma), sum((gamma / norm for norm in norms), Fraction(0))


def relu_network(network: StepNetwork) -> Network:
    """Lemma 2.5: the ReLU network of the same shape whose bias part is `network`, everywhere."""
    biases = network.bias.fractions()
    if not all(biases):
        raise InputError(f"hidden unit {biases.index(0)} has bias 0; move it off zero first")
    output = [[u / b for u, b in zip(r, biases, strict=True)] for r in network.output.fractions()]
    return Network([(network.weight, network.bias), (output, [0] * len(output))])
