"""The linear regions of a small network, enumerated exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from constructions.network import Network, Pattern
from constructions.rationals import Rationals
from theorems.errors import InputError, TooMuchWork, WorkLimit

MOST_QUESTIONS = 20_000


@dataclass(frozen=True)
class LinearRegion:
    """The points that share one activation pattern; on them F(x) = weight · x + bias.

    `point` is one of them. A region with no interior lies on kinks: the convention that a unit is
    off at 0 can give it a gradient that none of its neighbours has.
    """

    pattern: tuple[tuple[bool, ...], ...]
    point: list[Fraction]
    weight: list[list[Fraction]]
    bias: list[Fraction]
    has_interior: bool


def linear_regions(
    network: Network, low: Sequence[Any] | None = None, high: Sequence[Any] | None = None
) -> list[LinearRegion]:
    """Every activation pattern that occurs in the closed box [low, high], by default the cube.

    >>> tent = Network([([[1], [1]], ["-1/4", "-1/2"]), ([[1, -2]], [0])])
    >>> sorted(int(region.weight[0][0]) for region in linear_regions(tent))
    [-1, 0, 1]
    """
    if not isinstance(network, Network):
        raise InputError(f"linear_regions takes an exact Network, not a {type(network).__name__}")
    size = network.dimension
    corners = [[0] * size if low is None else low, [1] * size if high is None else high]
    if any(len(corner) != size for corner in corners):
        raise InputError(f"low and high must each have {size} coordinates")
    start, end = Rationals.of(corners).fractions()
    if any(a > b for a, b in zip(start, end, strict=True)):
        raise InputError("low must not exceed high")
    search = PatternSearch(network, list(zip(start, end, strict=True)), WorkLimit(MOST_QUESTIONS))
    try:
        return [
            LinearRegion(
                tuple(tuple(on.tolist()) for on in pattern),
                search.some_point(),
                network.weight_on(pattern).fractions(),
                network.bias_on(pattern).fractions(),
                search.has_interior(),
            )
            for pattern in search.patterns()
        ]
    except TooMuchWork:
        raise InputError(
            f"the network has too many linear regions: the limit is {MOST_QUESTIONS:,} "
            "feasibility questions"
        ) from None


class PatternSearch:
    """Switches the units on and off in turn, and lets z3's exact simplex prune what is empty."""

    def __init__(
        self, network: Network, box: Sequence[tuple[Fraction, Fraction]], work: WorkLimit
    ) -> None:
        """`box` has the ends of each coordinate, or is empty for the whole space."""
        import z3  # slow to import, and one-step attacks never need it

        self._z3, self._network, self._work = z3, network, work
        self._context = z3.Context()
        self._x = [z3.Real(f"x{j}", self._context) for j in range(network.dimension)]
        self._solver = z3.SolverFor("QF_LRA", ctx=self._context)
        self._solver.set("ctrl_c", False)  # which must reach Python
        self._strict: list[Any] = []
        for x, (start, end) in zip(self._x, box, strict=False):
            self._solver.add(x >= self._real(start), x <= self._real(end))
            self._strict += [x > self._real(start), x < self._real(end)]

    def patterns(self) -> Iterator[Pattern]:
        """While a pattern is current, `some_point` and `has_interior` speak of it."""
        first = self._network.layers[0]
        yield from self._layer([], first.weight, first.bias)

    def some_point(self) -> list[Fraction]:
        if not self.has_interior():
            self._feasible()
        model = self._solver.model()
        return [model.eval(x, model_completion=True).as_fraction() for x in self._x]

    def has_interior(self) -> bool:
        return self._feasible(*self._strict)

    def _layer(self, fixed: Pattern, weight: Rationals, bias: Rationals) -> Iterator[Pattern]:
        """`weight` and `bias` give the next layer's pre-activations as functions of x."""
        if len(fixed) == len(self._network.layers) - 1:
            yield fixed
            return
        self._work.spend(weight.numerators.size // 20)
        units = [
            (sum(self._real(w) * x for w, x in zip(row, self._x, strict=True) if w), offset)
            for row, offset in zip(weight.fractions(), bias.fractions(), strict=True)
        ]
        following = self._network.layers[len(fixed) + 1]
        for switches in self._units(units, []):
            on = np.array(switches)
            yield from self._layer(
                [*fixed, on], following.weight.where(on) @ weight, following(bias.where(on))
            )

    def _units(self, units: list[tuple[Any, Fraction]], chosen: list[bool]) -> Iterator[list[bool]]:
        if len(chosen) == len(units):
            yield chosen
            return
        linear, offset = units[len(chosen)]
        if isinstance(linear, int):  # no weights: the unit is constant
            yield from self._units(units, [*chosen, offset > 0])
            return
        level = self._real(-offset)
        for on in (False, True):
            self._solver.push()
            self._solver.add(linear > level if on else linear <= level)
            self._strict.append(linear != level)
            if self._feasible():
                yield from self._units(units, [*chosen, on])
            self._strict.pop()
            self._solver.pop()

    def _feasible(self, *assumptions: Any) -> bool:
        self._work.spend()
        answer = self._solver.check(*assumptions)
        if answer == self._z3.unknown:
            raise TooMuchWork
        return bool(answer == self._z3.sat)

    def _real(self, value: Fraction) -> Any:
        return self._z3.RealVal(str(value), self._context)
