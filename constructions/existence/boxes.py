"""Boxes in any dimension, with two hidden layers.

Each box gets a unit relu(1 − d/δ), where d sums how far x lies outside the box shrunk by δ. On that
core the network is constant, so F and B_F are both right; outside the box the unit is off.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from constructions.existence.construction import MOST_UNITS
from constructions.existence.shapes import Region
from constructions.network import Network
from constructions.rationals import Rationals
from theorems.errors import InputError

_THINNEST_SHELL = Fraction(1, 10**12)


def deep_network(
    regions: Sequence[Region], classes: int, epsilon: Fraction
) -> tuple[Network, Fraction, np.ndarray]:
    """The network, the exact volume of the boxes' shells, and in low dimension their corners."""
    size = len(regions[0].low)
    if any(region.radius for region in regions):
        raise InputError("balls can be used only with one hidden layer, in up to 3 dimensions")
    boxes = _disjoint(regions, most=MOST_UNITS // (2 * size + 1))
    delta = Fraction(1, 2)
    while _shell_volume(boxes, delta) >= epsilon or any(_core(b, delta) is None for b in boxes):
        delta /= 2
        if delta < _THINNEST_SHELL:
            raise InputError(
                f"ε = {float(epsilon):g}, or a thin box, needs walls below the limit of 1e-12"
            )
    identity = np.eye(size, dtype=np.int64)
    walls = np.tile(np.vstack([-identity, identity]), (len(boxes), 1))
    offsets = [
        v for b in boxes for v in (*(a + delta for a in b.low), *(delta - a for a in b.high))
    ]
    sums = np.repeat(np.eye(len(boxes), dtype=np.int64), 2 * size, axis=1)
    outputs = np.array([[box.label == label for box in boxes] for label in range(classes)])
    network = Network(
        [
            (walls, offsets),
            (Rationals.of(sums) * (-1 / delta), [1] * len(boxes)),
            (outputs, [0] * classes),
        ]
    )
    shells = [p for b in boxes if size <= 3 for p in _without(b, _core(b, delta) or b)]
    cells = np.array([(p.low, p.high) for p in shells], dtype=float).reshape(-1, 2, size)
    return network, _shell_volume(boxes, delta), cells


def _core(box: Region, delta: Fraction) -> Region | None:
    low, high = tuple(v + delta for v in box.low), tuple(v - delta for v in box.high)
    solid = all(a < b for a, b in zip(low, high, strict=True))
    return replace(box, low=low, high=high) if solid else None


def _shell_volume(boxes: Sequence[Region], delta: Fraction) -> Fraction:
    cores = filter(None, (_core(box, delta) for box in boxes))
    return sum((box.box_volume for box in boxes), Fraction(0)) - sum(c.box_volume for c in cores)


def _disjoint(regions: Sequence[Region], most: int) -> list[Region]:
    """Boxes of one class may overlap, and one's shell would then spoil the other's core."""
    boxes: list[Region] = []
    for region in regions:
        pieces = [region]
        for earlier in boxes:
            pieces = [piece for whole in pieces for piece in _without(whole, earlier)]
            if len(pieces) > most:
                break
        boxes += pieces
        if len(boxes) > most:
            raise InputError(f"these boxes need more than the limit of {MOST_UNITS:,} hidden units")
    return boxes


def _without(box: Region, hole: Region) -> Iterator[Region]:
    if not box.overlaps(hole):
        yield box
        return
    low, high = list(box.low), list(box.high)
    for axis, (start, end) in enumerate(zip(hole.low, hole.high, strict=True)):
        if low[axis] < start:
            yield replace(box, low=tuple(low), high=(*high[:axis], start, *high[axis + 1 :]))
            low[axis] = start
        if end < high[axis]:
            yield replace(box, low=(*low[:axis], end, *low[axis + 1 :]), high=tuple(high))
            high[axis] = end
