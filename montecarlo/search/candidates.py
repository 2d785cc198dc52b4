"""The networks that the search ranges over.

An attack sees a network only through its logits at x and its gradient along the way, and the label
can be made to change on any set of corners without disturbing those. So a candidate lists what the
attack sees, and the set of winning corners is chosen afterwards, to suit where the attack goes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from constructions.network import Network
from constructions.rationals import Rationals
from constructions.scenario import Scenario

# The moves V with direction · V ≥ level, for a direction with entries −1, 0 and 1.
HalfSpace = tuple[tuple[int, ...], int]
# A hidden unit's weights and bias, and its weight in each output.
Unit = tuple[Sequence[int], Fraction, Sequence[Fraction | int]]


@dataclass(frozen=True)
class Candidate:
    """No entry of the network's gradient, anywhere, is above `gradient` · (1 − `slack`).

    `slopes` is the gradient at the point in halves of its largest size, a row for each class.
    `ridge` multiplies a coordinate's slopes once it has moved up by 1, 2, … of the steps.
    `lags` says how far each rival's bias part trails the best rival's, in units of λ. A `local`
    gradient ends just out of the attack's reach, so that a query elsewhere may meet none.
    """

    slopes: tuple[tuple[int, ...], ...]
    point: tuple[Fraction, ...]
    label: int
    lags: tuple[Fraction, ...]
    ridge: tuple[int, ...]
    rho: Fraction
    lam: Fraction
    gradient: Fraction
    slack: Fraction = Fraction(1, 100)
    local: bool = False

    @property
    def n(self) -> int:
        return len(self.point)

    @property
    def m(self) -> int:
        return len(self.slopes)

    @property
    def steps(self) -> int:
        return len(self.ridge) + 1

    @property
    def size(self) -> tuple[int, int, int]:
        return self.n, self.m, self.steps

    @property
    def trial_work(self) -> int:
        """Roughly, the entries that one trial draws and passes over."""
        return self.n * (self.m + 3 * self.steps)

    def scenario(self, winning: Sequence[HalfSpace] = ()) -> Scenario:
        """The label changes on `winning`, and wherever the ridge raises a rival's bias part."""
        rivals = [i for i in range(self.m) if i != self.label]
        best = min(rivals, key=self.lags.__getitem__)
        bias = [(self.lags[best] - lag) * self.lam for lag in self.lags]
        switches = list(self._switches(winning, best))
        jumps = [abs(offset * outputs[best]) for _, offset, outputs in switches]
        bias[self.label] = _round_down(min(jumps, default=self.gradient * self.slack) / 2)
        units = [*self._linear_part(), *self._ridges(), *switches]
        for _, offset, outputs in self._linear_part():  # always on, so in the bias part
            bias = [b - offset * weight for b, weight in zip(bias, outputs, strict=True)]
        layers: list[tuple[object, object]] = [(np.zeros((self.m, self.n), dtype=int), bias)]
        if units:
            weights, offsets, outputs_by_unit = zip(*units, strict=True)
            layers = [(np.array(weights), offsets), (Rationals.of(outputs_by_unit).T, bias)]
        return Scenario(Network(layers), Rationals.of([self.point]), (self.label,), self.rho)

    @property
    def _half_slope(self) -> Fraction:
        return self.gradient * (1 - 2 * self.slack) / 2

    def _linear_part(self) -> Iterator[Unit]:
        """One unit for each distinct row, up to its sign and size."""
        outputs: dict[tuple[int, ...], list[Fraction | int]] = {}
        for index, row in enumerate(self.slopes):
            if any(row):
                factor = int(np.gcd.reduce(row) * np.sign(next(filter(None, row))))
                weights = tuple(entry // factor for entry in row)
                outputs.setdefault(weights, [0] * self.m)[index] = factor * self._half_slope
        for weights, column in outputs.items():
            size = sum(map(abs, weights))
            height = sum(w * x for w, x in zip(weights, self.point, strict=True))
            near = size * self.rho * Fraction(11, 10) - height
            yield weights, Fraction(near if self.local else 2 * size), column

    def _ridges(self) -> Iterator[Unit]:
        """Kinks half-way between the steps. The last gives the corner its old bias part back."""
        for axis, start in enumerate(self.point):
            column = [row[axis] * self._half_slope for row in self.slopes]
            weights = [int(j == axis) for j in range(self.n)]
            kinks = [start + self.rho * (2 * i + 1) / (2 * self.steps) for i in range(self.steps)]
            changes = [Fraction(int(change)) for change in np.diff([1, *self.ridge])]
            changes.append(-sum(c * z for c, z in zip(changes, kinks, strict=False)) / kinks[-1])
            for change, kink in zip(changes, kinks, strict=True):
                if change and any(column):
                    yield weights, -kink, [change * slope for slope in column]

    def _switches(self, winning: Sequence[HalfSpace], rival: int) -> Iterator[Unit]:
        """Units that are off at the point, and whose bias part lifts the rival when they are on."""
        flat = not any(map(any, self.slopes))
        room = self.gradient * (1 - 2 * self.slack if flat else self.slack)
        for direction, level in winning:
            # In steps: past every losing corner, and between the places the attack can reach.
            beyond = self.steps * max(level - 2, 0) + Fraction(1, 2)
            height = sum(w * x for w, x in zip(direction, self.point, strict=True))
            threshold = height + beyond * self.rho / self.steps or self.rho / self.steps / 4
            weight = room / len(winning) * (-1 if threshold > 0 else 1)
            yield direction, -threshold, [weight * (i == rival) for i in range(self.m)]


def with_safe_points(scenario: Scenario, share: Fraction) -> Scenario:
    """Adds points with no kink within reach, until a candidate's own point is that share of all."""
    if share == 1:
        return scenario
    (own,), first = scenario.points.fractions(), scenario.network.layers[0]
    weights, offsets = np.array(first.weight.fractions()), np.array(first.bias.fractions())
    reach, rng = np.abs(weights).sum(axis=1) * scenario.rho, np.random.default_rng(0)
    for size in (1, 10, 100):  # some claims speak only of points with |x|∞ = 1
        for tried in [np.full(len(own), -1), *rng.integers(-1, 2, (20, len(own)))]:
            safe = tried.astype(object) * size
            if tried.any() and (np.abs(weights @ safe + offsets) > reach).all():
                points = [own] * share.numerator + [safe] * (share.denominator - share.numerator)
                labels = scenario.network.labels(Rationals.of(points)).tolist()
                return replace(scenario, points=Rationals.of(points), labels=tuple(labels))
    return scenario


def _round_down(value: Fraction) -> Fraction:
    """To a whole number, or to one over a whole number with one significant digit."""
    if value >= 1:
        return Fraction(int(value))
    power = 10 ** (len(str(int(1 / value))) - 1)
    return Fraction(1, -(-1 / value // power) * power)
