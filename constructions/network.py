"""A ReLU network in exact arithmetic: the oracle for everything that runs in floats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from constructions.rationals import Rationals
from theorems.errors import InputError

# For each hidden layer, which units are on; a row for each point where there are several.
Pattern = Sequence[np.ndarray]
_MANY_VALUES, _VALUES_AT_ONCE = 2**16, 2**21


@dataclass(frozen=True)
class Layer:
    weight: Rationals
    bias: Rationals

    def __call__(self, inputs: Rationals) -> Rationals:
        return inputs @ self.weight.T + self.bias

    def positive(self, inputs: Rationals) -> np.ndarray:
        """Exactly. For many rows, floats decide what lies beyond the reach of their rounding."""
        few = len(inputs.shape) != 2 or len(inputs) * len(self.bias) < _MANY_VALUES
        if few or max(part.largest_size() for part in (inputs, self.weight, self.bias)) > 1e100:
            return self(inputs).positive()
        x, (weight, bias) = inputs.floats(), self._floats
        values = x @ weight.T + bias
        sizes = np.abs(x).max(0) @ np.abs(weight).T + np.abs(bias)
        doubtful = np.abs(values) <= (x.shape[1] + 4) * 2.0**-52 * sizes + 1e-200
        found, rows, units = values > 0, *(np.flatnonzero(doubtful.any(axis)) for axis in (1, 0))
        if len(rows):
            exact = Layer(self.weight[units], self.bias[units])(inputs[rows])
            found[np.ix_(rows, units)] = exact.positive()
        return found

    @cached_property
    def _floats(self) -> tuple[np.ndarray, np.ndarray]:
        return self.weight.floats(), self.bias.floats()


@dataclass(frozen=True)
class AffinePiece:
    """F(x) = weight · x + bias around one point: the paper's W_x and B_x."""

    weight: list[list[Fraction]]
    bias: list[Fraction]


class Network:
    """Layers given as (weight, bias) pairs. ReLU follows every layer but the last.

    A unit is on when its pre-activation is above 0, and a tie between outputs goes to the first.

    >>> network = Network([([[1]], ["-1/2"]), ([[0], [2]], [0, 0])])
    >>> network.piece_at(["3/4"]).bias
    [Fraction(0, 1), Fraction(-1, 1)]
    """

    def __init__(self, layers: Iterable[tuple[Any, Any]]) -> None:
        self.layers = tuple(Layer(Rationals.of(w), Rationals.of(b)) for w, b in layers)
        if not self.layers:
            raise InputError("a network needs at least one layer")
        width = None
        for index, layer in enumerate(self.layers):
            if len(layer.weight.shape) != 2 or 0 in layer.weight.shape:
                raise InputError(f"layers[{index}].weight must be a matrix with a row per unit")
            rows, columns = layer.weight.shape
            if layer.bias.shape != (rows,):
                raise InputError(
                    f"layers[{index}] has {rows} rows of weights "
                    f"but {layer.bias.numerators.size} biases"
                )
            if width not in (None, columns):
                raise InputError(
                    f"layers[{index}].weight has {columns} columns, "
                    f"but the layer before it has {width} units"
                )
            width = rows

    @property
    def dimension(self) -> int:
        return self.layers[0].weight.shape[1]

    @property
    def classes(self) -> int:
        return len(self.layers[-1].bias)

    @property
    def hidden_units(self) -> int:
        return sum(len(layer.bias) for layer in self.layers[:-1])

    def __call__(self, point: Any) -> list[Fraction]:
        """F at one point."""
        return self.outputs(point).fractions()

    def piece_at(self, point: Any) -> AffinePiece:
        pattern = self.pattern(point)
        return AffinePiece(self.weight_on(pattern).fractions(), self.bias_on(pattern).fractions())

    def labels(self, points: Any) -> np.ndarray:
        """The bias classifier's label at each point."""
        points, size = Rationals.of(points), max(_VALUES_AT_ONCE // (self.hidden_units or 1), 1)
        if len(points.shape) > 1 and len(points) > size:
            starts = range(0, len(points), size)
            return np.concatenate([self.labels(points[start : start + size]) for start in starts])
        winners = self.bias_on(self.pattern(points)).numerators.argmax(axis=-1)
        return np.broadcast_to(winners, points.shape[:-1]).copy()

    def on_kink(self, point: Any) -> bool:
        """Whether some hidden unit's pre-activation is exactly 0."""
        return any((z.numerators == 0).any() for z in self.preactivations(point)[:-1])

    def outputs(self, points: Any) -> Rationals:
        return self.preactivations(points)[-1]

    def pattern(self, points: Any) -> Pattern:
        earlier = self.preactivations(points, self.layers[:-2])
        if len(self.layers) == 1:
            return []
        inputs = earlier[-1].where(earlier[-1].positive()) if earlier else Rationals.of(points)
        return [*(z.positive() for z in earlier), self.layers[-2].positive(inputs)]

    def preactivations(self, points: Any, layers: Sequence[Layer] | None = None) -> list[Rationals]:
        values = Rationals.of(points)
        if values.shape[-1:] != (self.dimension,):
            raise InputError(
                f"the network takes points of dimension {self.dimension}, not shape {values.shape}"
            )
        found = []
        for layer in self.layers if layers is None else layers:
            found.append(layer(values))
            values = found[-1].where(found[-1].positive())
        return found

    def weight_on(self, pattern: Pattern) -> Rationals:
        """W_x for one pattern, multiplied out from the output back."""
        product = self.layers[-1].weight
        for layer, on in zip(self.layers[-2::-1], pattern[::-1], strict=True):
            product = product.where(on) @ layer.weight
        return product

    def bias_on(self, pattern: Pattern) -> Rationals:
        """B_x for one pattern, or for a row of patterns each."""
        if not pattern:
            return self.layers[0].bias
        bias = Rationals.of(pattern[0]) @ self._first_biases_weighted.T + self.layers[1].bias
        for layer, on in zip(self.layers[2:], pattern[1:], strict=True):
            bias = layer(bias.where(on))
        return bias

    @cached_property
    def _first_biases_weighted(self) -> Rationals:
        # Lemma 2.5 divides by each bias. Here that cancels, and the numbers stay small.
        return self.layers[1].weight.times_columns(self.layers[0].bias)
