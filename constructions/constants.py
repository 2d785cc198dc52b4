"""The sizes of a network's gradient and bias part that the bounds depend on."""

import math
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

import numpy as np
import sympy

from constructions.network import Network
from constructions.patterns import PatternSearch
from constructions.rationals import Rationals
from theorems.errors import TooMuchWork, WorkLimit
from theorems.evaluation import Span, enclose

_MOST_QUESTIONS = 5_000
_MOST_MULTIPLICATIONS = 200_000_000
_MOST_UNITS = 48
_MOST_DIMENSIONS = 32
# Far above what float64 can lose in a network of any size that fits in memory.
_ROUNDING = 1e-9


class Certainty(StrEnum):
    EXACT = "exact"
    UPPER_BOUND = "upper bound"
    SAMPLED = "sampled"  # the largest value seen, and so a lower bound


@dataclass(frozen=True)
class Constants:
    """G, G1, G2 and B. Beside an upper bound on G, `sampled` may hold the largest entry seen."""

    gradient: Fraction
    mean_sum: Fraction
    frobenius: Fraction
    bias: Fraction
    certainty: Certainty
    sampled: Fraction | None = None

    @classmethod
    def of(cls, norms: np.ndarray, bias: Fraction, certainty: Certainty) -> "Constants":
        """`norms` has a row for each point: the largest entry, their sum and the Frobenius norm."""
        largest, _, frobenius = norms.max(0)
        spare = 1 + _ROUNDING  # for the sums
        mean_sum = Fraction(spare * norms[:, 1].mean())
        return cls(Fraction(largest), mean_sum, Fraction(spare * frobenius), bias, certainty)

    @property
    def gradient_span(self) -> Span:
        """What is known of G, for hypotheses to be decided on."""
        if self.certainty is Certainty.SAMPLED:
            return Span(self.gradient, math.inf)
        return Span(self.gradient if self.certainty is Certainty.EXACT else 0, self.gradient)


def constants_near(network: Network, points: Rationals, radius: Fraction | None) -> Constants:
    """Over the closed boxes of this radius around the points, kinks included.

    For a small network they are exact, at radius 0 and wherever the linear regions can be
    enumerated. Otherwise they are sound upper bounds. With no radius, they hold everywhere.
    """
    points = points[:1] if radius is None else points
    if not gradients_are_cheap(network, len(points)):
        return upper_bounds(network, points, radius)
    if radius == 0 or network.hidden_units == 0:
        layers = network.pattern(points)
        by_point = [[[on[i] for on in layers]] for i in range(len(points))]
    else:
        try:
            by_point = _patterns_near(network, points, radius)
        except TooMuchWork:
            return upper_bounds(network, points, radius)
    sizes = [[_sizes(network.weight_on(pattern)) for pattern in near] for near in by_point]
    largest, sums, squares = zip(
        *(map(max, zip(*near, strict=True)) for near in sizes), strict=True
    )
    bias = max(network.bias_on(pattern).largest_size() for near in by_point for pattern in near)
    frobenius = Fraction(enclose(sympy.sqrt(max(squares)), {}).high)
    return Constants(max(largest), Fraction(sum(sums), len(sums)), frobenius, bias, Certainty.EXACT)


def _sizes(weight: Rationals) -> tuple[Fraction, Fraction, Fraction]:
    """Its largest entry, the sum of its entries' sizes, and that of their squares."""
    entries, denominator = np.abs(weight.numerators).ravel().tolist(), weight.denominator
    squares = Fraction(sum(entry * entry for entry in entries), denominator**2)
    return weight.largest_size(), Fraction(sum(entries), denominator), squares


def gradients_are_cheap(network: Network, points: int) -> bool:
    """Whether W_x can be multiplied out exactly at so many points, in a few seconds."""
    weights = [layer.weight for layer in network.layers]
    words = 1 + sum(weight.denominator.bit_length() for weight in weights) // 32
    size = sum(weight.numerators.size for weight in weights)
    return points * network.classes * size * words <= _MOST_MULTIPLICATIONS


def _patterns_near(
    network: Network, points: Rationals, radius: Fraction | None
) -> list[list[list[np.ndarray]]]:
    """For each point."""
    if network.hidden_units > _MOST_UNITS or network.dimension > _MOST_DIMENSIONS:
        raise TooMuchWork
    work = WorkLimit(_MOST_QUESTIONS)
    found = []
    for point in points.fractions():
        work.spend(20)
        box = [] if radius is None else [(x - radius, x + radius) for x in point]
        found.append([list(pattern) for pattern in PatternSearch(network, box, work).patterns()])
    return found


def upper_bounds(network: Network, points: Rationals, radius: Fraction | None) -> Constants:
    """Interval arithmetic, in which a unit that may switch within the box has a gate in [0, 1]."""
    layers = [(layer.weight.floats(), layer.bias.floats()) for layer in network.layers]
    gradients, bias = [], 0.0
    for point in points.floats():
        gates = _gates(layers, point, radius)
        jacobian = Ball(layers[-1][0].T, np.zeros_like(layers[-1][0].T))
        for (weight, _), gate in zip(layers[-2::-1], gates[::-1], strict=True):
            jacobian = jacobian.gated(gate[0][:, None], gate[1][:, None]).mapped(weight.T, 0.0)
        offset = Ball(layers[0][1], np.zeros_like(layers[0][1]))
        for (weight, shift), gate in zip(layers[1:], gates, strict=True):
            offset = offset.gated(*gate).mapped(weight, shift)
        sizes = jacobian.sizes().ravel()
        gradients.append([np.linalg.norm(sizes, order) for order in (np.inf, 1, 2)])
        bias = max(bias, offset.sizes().max())
    return Constants.of(np.array(gradients), Fraction(bias), Certainty.UPPER_BOUND)


def _gates(
    layers: list[tuple[np.ndarray, np.ndarray]], point: np.ndarray, radius: Fraction | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each hidden layer, the units that are surely on and those that may be."""
    if radius is None:
        return [(np.zeros(len(bias), bool), np.ones(len(bias), bool)) for _, bias in layers[:-1]]
    values = Ball(point, np.full_like(point, float(radius)))
    gates = []
    for weight, bias in layers[:-1]:
        values = values.mapped(weight, bias)
        low, high = values.centre - values.radius, values.centre + values.radius
        gates.append((low > 0, high > 0))
        values = Ball.between(np.maximum(low, 0), np.maximum(high, 0))
    return gates


@dataclass(frozen=True)
class Ball:
    """Intervals, as centres and radii. `mapped` widens them by more than floats can lose."""

    centre: np.ndarray
    radius: np.ndarray

    @classmethod
    def between(cls, low: np.ndarray, high: np.ndarray) -> "Ball":
        return cls((low + high) / 2, (high - low) / 2)

    def mapped(self, weight: np.ndarray, shift: np.ndarray | float) -> "Ball":
        slack = _ROUNDING * (np.abs(self.centre) + self.radius)
        radius = np.abs(weight) @ (self.radius + slack) + _ROUNDING * np.abs(shift)
        return Ball(weight @ self.centre + shift, radius)

    def gated(self, surely: np.ndarray, maybe: np.ndarray) -> "Ball":
        low, high = self.centre - self.radius, self.centre + self.radius
        return Ball.between(
            np.where(surely, low, np.minimum(low, 0) * maybe),
            np.where(surely, high, np.maximum(high, 0) * maybe),
        )

    def sizes(self) -> np.ndarray:
        return (np.abs(self.centre) + self.radius) * (1 + _ROUNDING)
