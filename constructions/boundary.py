"""The exact decision boundary of a network on the plane, with one hidden layer and one output."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from constructions.network import Network

Point = tuple[Fraction, Fraction]
# Convex, by its corners in order. It may be only a segment or a point.
Polygon = Sequence[Point]
# The point (x/z, y/z) with z > 0, or the function ax + by + c. Whole numbers keep cutting fast.
_Triple = tuple[int, ...]


@dataclass(frozen=True)
class Boundary:
    """Within a square: the pieces on which the output is 0, and those on which it is positive."""

    zero: list[Polygon]
    positive: list[Polygon]

    def squared_distance(self, point: Sequence[int]) -> Fraction:
        """From a point where the output is not 0, to the nearest one where it is."""
        return min(
            _squared_distance(point, piece[index - 1], corner)
            for piece in self.zero
            for index, corner in enumerate(piece)
        )


def boundary_of(network: Network, low: int, high: int) -> Boundary:
    """Within the square [low, high]²."""
    zero, positive = [], []
    for cell, output in _linear_pieces(network, low, high):
        above = _clipped(cell, output)
        if on := _clipped(above, _negated(output)):
            zero.append(_polygon(on))
        if any(_values(above, output)):
            positive.append(_polygon(above))
    return Boundary(zero, positive)


def _linear_pieces(network: Network, low: int, high: int) -> list[tuple[list[_Triple], _Triple]]:
    """The cells that the units cut out, each with a positive multiple of the output there."""
    hidden, last = network.layers
    rows = [
        (*w, b) for w, b in zip(hidden.weight.fractions(), hidden.bias.fractions(), strict=True)
    ]
    terms = [[a * v for v in row] for a, row in zip(last.weight.fractions()[0], rows, strict=True)]
    constant, *added = _whole([[Fraction(0), Fraction(0), *last.bias.fractions()], *terms])
    square: list[_Triple] = [(low, low, 1), (high, low, 1), (high, high, 1), (low, high, 1)]
    pieces = [(square, constant)]
    for unit, term in zip(_whole(rows), added, strict=True):
        pieces = [part for piece in pieces for part in _cut(*piece, unit, term)]
    return pieces


def _cut(
    cell: list[_Triple], output: _Triple, unit: _Triple, term: _Triple
) -> Iterator[tuple[list[_Triple], _Triple]]:
    """The part where the unit is off, and the part where it adds its term to the output."""
    heights = _values(cell, unit)
    if max(heights) <= 0:
        yield cell, output
        return
    if min(heights) < 0:
        yield _clipped(cell, _negated(unit)), output
        cell = _clipped(cell, unit)
    yield cell, (output[0] + term[0], output[1] + term[1], output[2] + term[2])


def _clipped(corners: list[_Triple], function: _Triple) -> list[_Triple]:
    """The part where the function is at least 0."""
    heights, kept = _values(corners, function), []
    for index, (corner, height) in enumerate(zip(corners, heights, strict=True)):
        before, earlier = corners[index - 1], heights[index - 1]
        if min(height, earlier) < 0 < max(height, earlier):
            mix = [abs(height) * p + abs(earlier) * q for p, q in zip(before, corner, strict=True)]
            common = math.gcd(*mix)
            kept.append(tuple(part // common for part in mix))
        if height >= 0:
            kept.append(corner)
    return kept


def _values(corners: list[_Triple], function: _Triple) -> list[int]:
    a, b, c = function
    return [a * x + b * y + c * z for x, y, z in corners]


def _negated(function: _Triple) -> _Triple:
    return tuple(-part for part in function)


def _whole(rows: Sequence[Sequence[Fraction]]) -> list[_Triple]:
    scale = math.lcm(*(value.denominator for row in rows for value in row))
    return [tuple(int(value * scale) for value in row) for row in rows]


def _polygon(corners: list[_Triple]) -> Polygon:
    return [(Fraction(x, z), Fraction(y, z)) for x, y, z in corners]


def _squared_distance(point: Sequence[int], start: Point, end: Point) -> Fraction:
    """To a segment."""
    x, y = point[0] - start[0], point[1] - start[1]
    across, up = end[0] - start[0], end[1] - start[1]
    share = (x * across + y * up) / (across**2 + up**2 or Fraction(1))
    along = min(max(share, Fraction(0)), Fraction(1))
    return (x - along * across) ** 2 + (y - along * up) ** 2
