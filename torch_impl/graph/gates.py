"""Each operation that chooses between affine pieces, in terms of a few simple ones.

The bias pass gives those simple pieces one meaning, and the bounds give them another.
"""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import torch

aten = torch.ops.aten


class Pieces(Protocol):
    """A value either varies with the input, or is a tensor or a number. A test is a comparison."""

    def varies(self, value: Any) -> bool: ...
    def difference(self, first: Any, second: Any) -> Any: ...
    def quotient(self, z: Any, divisor: float) -> Any: ...
    def relu(self, z: Any) -> Any: ...
    def leaky_relu(self, z: Any, slope: Any) -> Any: ...
    def absolute(self, z: Any) -> Any: ...
    def extreme(self, first: Any, second: Any, largest: bool) -> Any: ...
    def extreme_along(self, sign: int, z: Any, dims: int | Sequence[int], keepdim: bool) -> Any: ...
    def max_pool(
        self, op: Any, dims: int, z: Any, options: tuple[Any, ...], level: bool
    ) -> Any: ...
    def sorted(self, z: Any, dim: int, descending: bool, count: int | None) -> Any: ...
    def compare(self, op: Any, left: Any, right: Any) -> Any: ...
    def negated(self, test: Any) -> Any: ...
    def converted(self, test: Any, options: dict[str, Any]) -> Any: ...
    def where(self, test: Any, first: Any, second: Any) -> Any: ...


def relu(pieces: Pieces, z: Any) -> Any:
    return pieces.relu(z)


def leaky_relu(pieces: Pieces, z: Any, slope: Any = 0.01) -> Any:
    return pieces.leaky_relu(z, slope)


def absolute(pieces: Pieces, z: Any) -> Any:
    return pieces.absolute(z)


def maximum(pieces: Pieces, first: Any, second: Any) -> Any:
    return pieces.extreme(first, second, largest=True)


def minimum(pieces: Pieces, first: Any, second: Any) -> Any:
    return pieces.extreme(first, second, largest=False)


def clamp(pieces: Pieces, z: Any, low: Any = None, high: Any = None) -> Any:
    for limit, largest in ((low, True), (high, False)):
        if limit is None or (isinstance(limit, float) and math.isinf(limit)):
            continue
        if pieces.varies(z) or pieces.varies(limit):
            z = pieces.extreme(z, limit, largest)
        else:
            z = z.clamp(min=limit)
    return z


def hardtanh(pieces: Pieces, z: Any, low: float = -1.0, high: float = 1.0) -> Any:
    return clamp(pieces, z, low, high)


def threshold(pieces: Pieces, z: Any, level: float, value: float) -> Any:
    return pieces.where(pieces.compare(aten.gt, z, level), z, value)


def softshrink(pieces: Pieces, z: Any, level: float = 0.5) -> Any:
    over, under = pieces.difference(z, level), pieces.difference(-level, z)
    return pieces.difference(pieces.relu(over), pieces.relu(under))


def hardshrink(pieces: Pieces, z: Any, level: float = 0.5) -> Any:
    return pieces.where(pieces.compare(aten.gt, pieces.absolute(z), level), z, 0.0)


def hardsigmoid(pieces: Pieces, z: Any) -> Any:
    return pieces.quotient(clamp(pieces, pieces.difference(z, -3.0), 0.0, 6.0), 6)


def extreme_along(
    sign: int, pieces: Pieces, z: Any, dims: int | Sequence[int] = (), keepdim: bool = False
) -> Any:
    """The maximum over some dimensions, or with `sign` = −1 the minimum."""
    return pieces.extreme_along(sign, z, dims, keepdim)


def max_pool(op: Any, dims: int, pieces: Pieces, z: Any, *options: Any, level: bool = False) -> Any:
    """`level` says that a second stream from 0 is the same at every position."""
    return pieces.max_pool(op, dims, z, options, level)


def sort(pieces: Pieces, z: Any, dim: int = -1, descending: bool = False, **options: Any) -> Any:
    return pieces.sorted(z, dim, descending, None)


def topk(pieces: Pieces, z: Any, k: int, dim: int = -1, largest: bool = True, *_: Any) -> Any:
    return pieces.sorted(z, dim, largest, k)


def compare(op: Any, pieces: Pieces, left: Any, right: Any) -> Any:
    return pieces.compare(op, left, right)


def negated(pieces: Pieces, test: Any, *_: Any) -> Any:
    return pieces.negated(test)


def converted(pieces: Pieces, test: Any, **options: Any) -> Any:
    return pieces.converted(test, options)


def where(pieces: Pieces, test: Any, first: Any, second: Any) -> Any:
    return pieces.where(test, first, second)


def masked_fill(pieces: Pieces, z: Any, test: Any, value: Any) -> Any:
    return pieces.where(test, value, z)


def gated(pieces: Pieces, first: Any, second: Any) -> Any:
    """The product of a value and a comparison."""
    z, test = (first, second) if pieces.varies(first) else (second, first)
    return pieces.where(test, z, 0.0)
