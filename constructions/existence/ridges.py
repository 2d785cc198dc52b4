"""Lemma 2.1 by fitting: step units along small integer directions, with weights by hinge loss.

The fit runs in floats and proves nothing. Its weights are rounded to integers, and `certify` then
bounds where that exact network is wrong.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from constructions.existence.shapes import Region
from constructions.existence.step_networks import StepNetwork
from constructions.rationals import Rationals

# Coordinates are counted in steps of 1 / LATTICE, on which most typed fractions are exact.
LATTICE = 2**8 * 3**2 * 5**4 * 7
_NEWTON_STEPS = 25
_ROUNDED_TO = 1000


@dataclass(frozen=True, eq=False)
class Ridges:
    """Units Γ(direction · x − offset), in lattice steps, after one unit that is always on."""

    directions: np.ndarray
    offsets: Sequence[np.ndarray]

    @classmethod
    def spread(cls, regions: Sequence[Region], length: int, cuts: int) -> "Ridges":
        """Directions of squared length up to `length`, each cut `cuts` times, and the faces."""
        size = len(regions[0].low)
        reach = range(-math.isqrt(length), math.isqrt(length) + 1)
        directions = np.array(
            [
                d
                for d in product(reach, repeat=size)
                if d > (0,) * size and math.gcd(*d) == 1 and np.dot(d, d) <= length
            ]
        )
        corners = np.array([lattice_box(region) for region in regions])
        offsets = []
        for direction in directions:
            low, high = (int(f(direction, 0).sum()) * LATTICE for f in (np.minimum, np.maximum))
            cut_at = np.arange(low, high, (high - low) // cuts)
            if np.abs(direction).sum() == 1:
                cut_at = np.concatenate([cut_at, (corners @ direction).ravel()])
            offsets.append(np.unique(cut_at[(cut_at > low) & (cut_at < high)]))
        return cls(directions, offsets)

    def __len__(self) -> int:
        return 1 + sum(map(len, self.offsets))

    def split(self, weights: np.ndarray) -> list[np.ndarray]:
        """For each direction, the sum of the weights of its first 0, 1, 2, … units."""
        parts = np.split(weights[1:], np.cumsum([len(o) for o in self.offsets])[:-1])
        return [np.concatenate([np.zeros_like(weights[:1]), p.cumsum(axis=0)]) for p in parts]

    def units_on(self, points: np.ndarray) -> np.ndarray:
        """For each direction and point, how many of the direction's units are on."""
        pairs = zip(self.directions, self.offsets, strict=True)
        return np.array([np.searchsorted(o, points @ d) for d, o in pairs], dtype=np.int16)

    def scores(self, weights: np.ndarray, units_on: np.ndarray) -> np.ndarray:
        return weights[0] + sum(t[on] for t, on in zip(self.split(weights), units_on, strict=True))

    def network(self, weights: np.ndarray) -> StepNetwork:
        """With one output, and without the units that it does not use."""
        counts = [len(offsets) for offsets in self.offsets]
        rows = np.vstack([self.directions[:1] * 0, np.repeat(self.directions, counts, axis=0)])
        biases = np.concatenate([[LATTICE], *(-offsets for offsets in self.offsets)])
        used = (weights != 0) | (np.arange(len(weights)) == 0)
        output = Rationals(weights[None, used], _ROUNDED_TO)
        return StepNetwork(Rationals(rows[used]), Rationals(biases[used], LATTICE), output)


def lattice_box(region: Region) -> tuple[list[int], list[int]]:
    """Within the cube: the largest lattice box inside a box, or the smallest around a ball."""
    up, down = (math.ceil, math.floor) if region.radius is None else (math.floor, math.ceil)
    return (
        [max(up(v * LATTICE), 0) for v in region.low],
        [min(down(v * LATTICE), LATTICE) for v in region.high],
    )


def fit_one_class(
    ridges: Ridges, units_on: np.ndarray, sign: np.ndarray, guess: np.ndarray
) -> np.ndarray:
    """Integer weights of a score whose product with `sign` is mostly 1 or more.

    Newton's method on the squared hinge loss. It looks first at the samples whose margin under the
    scores `guess` is small.
    """
    size = len(ridges)
    # Small weights cancel less and so are easier to certify, which matters most in space.
    smoothing = max(1, size / 150) ** (ridges.directions.shape[1] - 1)
    weights, scores = np.zeros(size), np.zeros(len(sign))
    gram, target = smoothing * np.eye(size), np.zeros(size)
    active, wanted = np.zeros(len(sign), dtype=bool), sign * guess < 1.2 * _ROUNDED_TO
    wanted[:: 1 + len(sign) // (4 * size)] = True

    def loss(w: np.ndarray, s: np.ndarray) -> float:
        return float(np.square(np.maximum(1 - sign * s, 0)).sum() + smoothing * w @ w)

    for _ in range(_NEWTON_STEPS):
        for change, rows in ((1, wanted & ~active), (-1, active & ~wanted)):
            for part in np.array_split(np.flatnonzero(rows), 1 + rows.sum() // 8192):
                features = _features(ridges, units_on[:, part])
                gram += change * (features.T @ features)
                target += change * (sign[part].astype(np.float32) @ features)
        active = wanted
        move = cho_solve(cho_factor(gram, check_finite=False), target) - weights
        shift, before = ridges.scores(move, units_on), loss(weights, scores)
        step = min(
            (0.5**i for i in range(8)), key=lambda t: loss(weights + t * move, scores + t * shift)
        )
        weights, scores = weights + step * move, scores + step * shift
        wanted = sign * scores < 1
        if (wanted == active).all() or (step == 1 and loss(weights, scores) > 0.99 * before):
            break
    # Rounding the running sums keeps the errors from adding up along a direction.
    tables = ridges.split(weights * _ROUNDED_TO)
    steps = [np.diff(table.round()) for table in tables]
    return np.concatenate([[round(weights[0] * _ROUNDED_TO)], *steps]).astype(np.int64)


def _features(ridges: Ridges, units_on: np.ndarray) -> np.ndarray:
    pairs = zip(ridges.offsets, units_on, strict=True)
    blocks = [np.arange(len(offsets)) < on[:, None] for offsets, on in pairs]
    return np.hstack([np.ones((units_on.shape[1], 1), dtype=bool), *blocks]).astype(np.float32)
