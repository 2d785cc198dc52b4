"""The corners that change the label at one point, as a binary decision diagram.

No sample can show that a rate is as small as 1e-9: the corner that it missed may be a winning one.
So the coordinates are fixed one at a time. A set of corners is closed once interval arithmetic
settles its label, and sets with the same first-layer sums are merged. What is still unsettled when
a level grows too wide stays *open*, and counts among the corners that may win.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from constructions.constants import Ball
from constructions.network import Network
from constructions.rationals import Rationals

_LOSES, _WINS, _OPEN, _UNSETTLED = range(4)
_ENDS = np.arange(3)
_BITS = 60
_ROUNDING = 1e-9

# For each coordinate, the weights of going down and of going up. They need not add up to 1.
Chances = Sequence[tuple[Fraction, Fraction]]


@dataclass(frozen=True)
class WeightedCorners:
    """The corners that may win, under a product of weights: their total, and draws from them."""

    corners: "CornerDiagram"
    mass: Fraction
    chances_of_up: list[np.ndarray]

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Rows that say which coordinates go up."""
        up = np.empty((count, len(self.corners.order)), dtype=bool)
        nodes = np.zeros(count, dtype=np.int64)
        levels = zip(self.corners.order, self.corners.children, self.chances_of_up, strict=True)
        for coordinate, children, chance in levels:
            up[:, coordinate] = rng.random(count) < chance[nodes]
            nodes = children[nodes, up[:, coordinate].astype(np.int64)]
        return up


@dataclass(frozen=True)
class CornerDiagram:
    """Level i fixes coordinate `order[i]`; `children[i][node]` is where down and up then lead."""

    order: np.ndarray
    children: list[np.ndarray]

    @property
    def complete(self) -> bool:
        """Whether the corners that may win are exactly those that do."""
        return bool((self.children[-1] != _OPEN).all())

    def weighted(self, chances: Chances) -> WeightedCorners:
        masses = (_ENDS != _LOSES).astype(int).astype(object)  # whole numbers over `denominator`
        denominator, chances_of_up = 1, []
        for coordinate, children in zip(self.order[::-1], self.children[::-1], strict=True):
            common = math.lcm(*(chance.denominator for chance in chances[coordinate]))
            weights = np.array([int(c * common) for c in chances[coordinate]], dtype=object)
            down, up = (masses[children] * weights).T
            masses, denominator = down + up, denominator * common
            chances_of_up.append((up / np.maximum(masses, 1)).astype(float))
        return WeightedCorners(self, Fraction(masses[0], denominator), chances_of_up[::-1])


def winning_corners(network: Network, point: Rationals, rho: Fraction, width: int) -> CornerDiagram:
    """With at most `width` unsettled sets of corners on any level."""
    low, moves, slack, scale = _in_whole_numbers(network, point, rho)
    sizes = np.abs(moves)
    order = np.argsort(-(sizes / np.maximum(sizes.sum(0), 1)).sum(1), kind="stable")
    judge, reach = _Judge(network, point, scale, slack), sizes.sum(0) + slack
    shallow = len(network.layers) == 2
    forgotten = shallow | ~network.pattern(point)[0]
    # A row of `low` is a set of corners: the least that each first-layer unit can be on it.
    low, levels = low[None], []
    weights: np.ndarray = np.ones(1)
    for level, coordinate in enumerate(order, 1):
        reach = reach - sizes[coordinate]
        rises = np.maximum(np.stack([-moves[coordinate], moves[coordinate]]), 0)
        low = (low[:, None] + rises).reshape(-1, len(reach))
        # Sets that differ only in how far a unit is off, or with one layer on, are the same.
        low = np.where(forgotten, low.clip(-reach, 1 if shallow else None), low)
        rows = np.ascontiguousarray(low).view(f"V{low.shape[1] * 8}").ravel()
        _, first, merged = np.unique(rows, return_index=True, return_inverse=True)
        low, weights = low[first], np.bincount(merged, np.repeat(weights, 2))
        fates = judge(low, low + reach, moves[order[level:]])
        kept = np.flatnonzero(fates == _UNSETTLED)
        room = 0 if level == len(order) else width
        kept = kept[np.argsort(-weights[kept], kind="stable")[:room]]
        fates[fates == _UNSETTLED] = _OPEN
        fates[kept] = len(_ENDS) + np.arange(len(kept))
        levels.append(np.concatenate([np.stack([_ENDS] * 2, 1), fates[merged].reshape(-1, 2)]))
        low, weights = low[kept], weights[kept]
    return CornerDiagram(order, _reduced(levels))


def _reduced(levels: list[np.ndarray]) -> list[np.ndarray]:
    """Without the nodes that the root does not reach, or that lead just where another does."""
    reached = [np.array([len(_ENDS)])]
    for children in levels[:-1]:
        reached.append(np.unique(children[reached[-1]]))
    names, reduced = _ENDS, []
    for children, nodes in zip(levels[::-1], reached[::-1], strict=True):
        distinct, merged = np.unique(names[children[nodes]], axis=0, return_inverse=True)
        names = np.zeros(len(children), dtype=np.int64)
        names[nodes] = merged.ravel()
        reduced.append(distinct)
    return reduced[::-1]


def _in_whole_numbers(
    network: Network, point: Rationals, rho: Fraction
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The first layer's least values, and what each coordinate adds to them by going up.

    They are in units of `scale`. Where they had to be rounded down to fit, sums of them are too
    low by at most `slack`.
    """
    layer, size = network.layers[0], network.dimension
    all_down = layer(point + Rationals.of([-rho] * size)).fractions()
    units = []
    for base, row in zip(all_down, (layer.weight * (2 * rho)).fractions(), strict=True):
        step = Fraction(1, math.lcm(*(term.denominator for term in (base, *row))))
        excess = max(int(sum(map(abs, (base, *row))) / step).bit_length() - _BITS, 0)
        step *= 2**excess
        moves = [term // step for term in row]
        least = base // step + sum(min(move, 0) for move in moves)
        units.append((least, moves, size + 1 if excess else 0, step))
    low, rows, slack, scale = zip(*units, strict=True)
    return np.array(low), np.array(rows).T, np.array(slack), np.array(scale, dtype=float)


class _Judge:
    """Whether the label changes on all of a set of corners, on none, or perhaps on some."""

    def __init__(
        self, network: Network, point: Rationals, scale: np.ndarray, slack: np.ndarray
    ) -> None:
        self._network, self._scale, self._slack = network, scale[:, None], slack[:, None]
        self._label = label = int(network.labels(point))
        self._on_at_point = [on[:, None] for on in network.pattern(point)]
        *hidden, last = network.layers
        # Each output's lead over the label, subtracted exactly so that a tie stays a tie.
        leads = [part + part[label : label + 1] * -1 for part in (last.weight, last.bias)]
        parts = [*((layer.weight, layer.bias) for layer in hidden), leads]
        self._layers = [(weight.floats(), bias.floats()[:, None]) for weight, bias in parts]

    def __call__(self, low: np.ndarray, high: np.ndarray, free: np.ndarray) -> np.ndarray:
        """`free` has the first layer's moves for each coordinate that is not yet fixed."""
        gates = [(low.T > 0, high.T > 0), *self._later_gates(low.T, high.T, free.T)]
        lead = Ball(self._layers[0][1], np.zeros_like(self._layers[0][1]))
        for layer, gate in zip(self._layers[1:], gates, strict=True):
            lead = lead.gated(*gate).mapped(*layer)
        most = lead.centre + lead.radius
        # A tie goes to the first index.
        loses = (most[: self._label] < 0).all(0) & (most[self._label :] <= 0).all(0)
        wins = (lead.centre - lead.radius > 0).any(0)
        fates = np.select([wins, loses], [_WINS, _LOSES], _UNSETTLED)
        certain = np.all([(surely == maybe).all(0) for surely, maybe in gates], axis=0)
        close = certain & (fates == _UNSETTLED)
        if close.any():
            bias = self._network.bias_on([surely.T[close] for surely, _ in gates])
            fates[close] = np.where(bias.numerators.argmax(-1) == self._label, _LOSES, _WINS)
        return fates

    def _later_gates(
        self, low: np.ndarray, high: np.ndarray, free: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The units that are surely on, and those that may be, by the tighter of two bounds.

        One is plain intervals. The other follows the free coordinates through the units that are on
        at the point, where their effects largely cancel, and keeps an interval only for the rest.
        """
        least, most, linear = low * self._scale, high * self._scale, free * self._scale / 2
        rest = Ball((least + most) / 2, self._slack * self._scale + _ROUNDING * (most - least))
        for (weight, bias), on in zip(self._layers[1:-1], self._on_at_point, strict=False):
            plain = Ball.between(least.clip(0), most.clip(0))
            # relu(z) is z + relu(−z) for a unit that is on at the point.
            ends = np.where(on, -most, least), np.where(on, -least, most)
            added = Ball.between(ends[0].clip(0), ends[1].clip(0))
            lost = _ROUNDING * (np.abs(rest.centre) + np.abs(linear).sum(1, keepdims=True))
            rest = Ball(on * rest.centre + added.centre, on * (rest.radius + lost) + added.radius)
            plain, rest = plain.mapped(weight, bias), rest.mapped(weight, bias)
            linear = weight @ (on * linear)
            radius = rest.radius + np.abs(linear).sum(1, keepdims=True)
            least = np.maximum(plain.centre - plain.radius, rest.centre - radius)
            most = np.minimum(plain.centre + plain.radius, rest.centre + radius)
            yield least > 0, most > 0
