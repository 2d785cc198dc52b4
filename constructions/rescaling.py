"""Between a user's own units and the unit cube."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np

from constructions import typed_input
from constructions.network import Layer, Network, Pattern
from constructions.rationals import Rationals
from theorems.errors import InputError


@dataclass(frozen=True)
class Rescaling:
    """The map from a user's coordinate v to (v − low) / span."""

    low: tuple[Fraction, ...]
    span: tuple[Fraction, ...]

    @classmethod
    def fitting(cls, points: Sequence[Sequence[Fraction]]) -> "Rescaling":
        columns = [set(column) for column in zip(*points, strict=True)]
        return cls(tuple(map(min, columns)), tuple(max(c) - min(c) or Fraction(1) for c in columns))

    def __call__(self, point: Sequence[Fraction]) -> tuple[Fraction, ...]:
        return tuple(
            (v - low) / span for v, low, span in zip(point, self.low, self.span, strict=True)
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: list(map(typed_input.written, values)) for name, values in vars(self).items()}


class RescaledNetwork(Network):
    """The network `in_cube` after `rescaling`: F(v) = W_v (v − low) + B_v.

    Its bias part is that of `in_cube`. To fold the map into the first layer would move the origin,
    and so change the labels. It therefore has no layers of its own.
    """

    def __init__(self, in_cube: Network, rescaling: Rescaling) -> None:
        size = in_cube.dimension
        if not (len(rescaling.low) == len(rescaling.span) == size and min(rescaling.span) > 0):
            raise InputError(f"rescale needs {size} lows and {size} spans above 0")
        self.in_cube, self.rescaling = in_cube, rescaling
        self._per_unit = Rationals.of([1 / span for span in rescaling.span])

    @property
    def layers(self) -> NoReturn:  # type: ignore[override]
        raise InputError(
            "this network was built with --rescale, and its layers take points of the cube; use "
            "network.in_cube, and give that network.rescaling(point)"
        )

    @property
    def dimension(self) -> int:
        return self.in_cube.dimension

    @property
    def classes(self) -> int:
        return self.in_cube.classes

    @property
    def hidden_units(self) -> int:
        return self.in_cube.hidden_units

    def labels(self, points: Any) -> np.ndarray:
        return self.in_cube.labels(self._mapped(points))

    def pattern(self, points: Any) -> Pattern:
        return self.in_cube.pattern(self._mapped(points))

    def preactivations(self, points: Any, layers: Sequence[Layer] | None = None) -> list[Rationals]:
        return self.in_cube.preactivations(self._mapped(points), layers)

    def weight_on(self, pattern: Pattern) -> Rationals:
        return self.in_cube.weight_on(pattern).times_columns(self._per_unit)

    def bias_on(self, pattern: Pattern) -> Rationals:
        return self.in_cube.bias_on(pattern)

    def _mapped(self, points: Any) -> Rationals:
        values = Rationals.of(points)
        if values.shape[-1:] != (self.dimension,):
            return values  # for `in_cube` to refuse
        return (values + Rationals.of([-v for v in self.rescaling.low])).times_columns(
            self._per_unit
        )
