"""A rigorous bound on the volume where a step network mislabels some regions.

Each region is covered by open cells with integer corners. A cell is cleared when interval
arithmetic shows that the right label wins throughout it; the others are halved. The bound is
the exact volume of what is never cleared. The cells' faces have no volume.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from constructions.existence.ridges import LATTICE, Ridges, lattice_box
from constructions.existence.shapes import Region

# Halving goes on past the goal while it is this cheap, which tightens the bound.
_CELLS_FOR_FREE = 20_000
_MOST_LOOKUPS = 600_000_000


@dataclass(frozen=True, eq=False)
class VolumeCertificate:
    """`cells` has the low and high corner of each cell that was not cleared, in the unit cube."""

    volume: Fraction
    cells: np.ndarray


def certify(
    ridges: Ridges, weights: np.ndarray, regions: Sequence[Region], goal: Fraction
) -> VolumeCertificate:
    """`weights` are integers, a column for each label. It stops once the bound is below `goal`."""
    doubtful = [np.array([lattice_box(region)], dtype=np.int64) for region in regions]
    doubtful = [cells[(cells[:, 0] < cells[:, 1]).all(axis=1)] for cells in doubtful]
    # What lies between a box and the lattice counts as wrong.
    settled = sum(
        (r.box_volume - _volume(c) for r, c in zip(regions, doubtful, strict=True) if not r.radius),
        Fraction(0),
    )
    wrong, lookups = [], 0
    while True:
        for index, region in enumerate(regions):
            cells = doubtful[index][_may_meet(region, doubtful[index])]
            least, most = _margins(ridges, weights, region.label, cells)
            stuck = (most < 0) | ((cells[:, 1] - cells[:, 0]).max(axis=1) < 2)
            wrong.append(cells[(least <= 0) & stuck])
            settled += _volume(wrong[-1])
            doubtful[index] = cells[(least <= 0) & ~stuck]
        volume = settled + sum(map(_volume, doubtful))
        count = sum(map(len, doubtful))
        lookups += 2 * count * len(ridges.directions) * (4 + weights.shape[1])
        enough = volume < goal and (count > _CELLS_FOR_FREE or volume < goal / 8)
        # Doubtful cells line surfaces, so at best their volume falls as the root of the work.
        spent = lookups / _MOST_LOOKUPS
        surely_wrong = spent > 0.1 and (volume - settled) * math.sqrt(spent) > 1.5 * (
            goal - settled
        )
        if enough or not count or settled >= goal or surely_wrong or spent > 1:
            return VolumeCertificate(volume, np.concatenate([*wrong, *doubtful]) / LATTICE)
        doubtful = list(map(_halved, doubtful))


def _margins(
    ridges: Ridges, weights: np.ndarray, label: int, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Bounds, over each open cell, on the label's output minus the largest of the others."""
    lead = weights[:, [label]] - np.delete(weights, label, axis=1)
    gains, losses = ridges.split(np.maximum(lead, 0)), ridges.split(np.minimum(lead, 0))
    least = np.tile(lead[0], (len(cells), 1))
    most = least.copy()
    low, high = cells[:, 0], cells[:, 1]
    for d, offsets, gain, loss in zip(
        ridges.directions, ridges.offsets, gains, losses, strict=True
    ):
        up, down = np.maximum(d, 0), np.minimum(d, 0)
        surely_on = np.searchsorted(offsets, low @ up + high @ down, side="right")
        maybe_on = np.searchsorted(offsets, high @ up + low @ down, side="left")
        least += gain[surely_on] + loss[maybe_on]
        most += gain[maybe_on] + loss[surely_on]
    return least.min(axis=1, initial=1), most.min(axis=1, initial=1)


def _may_meet(region: Region, cells: np.ndarray) -> np.ndarray:
    if region.radius is None:
        return np.ones(len(cells), dtype=bool)
    center = np.array([round(v * LATTICE) for v in region.center])
    gaps = np.maximum(np.maximum(cells[:, 0] - center, center - cells[:, 1]), 0)
    # Rounding moved the centre by less than one step, in up to three dimensions.
    reach = min(math.ceil(region.radius * LATTICE) + 1, 2 * LATTICE)
    return np.square(gaps).sum(axis=1) < reach**2


def _halved(cells: np.ndarray) -> np.ndarray:
    """Across each cell's longest side."""
    rows, axis = np.arange(len(cells)), (cells[:, 1] - cells[:, 0]).argmax(axis=1)
    lower, upper = cells.copy(), cells.copy()
    lower[rows, 1, axis] = upper[rows, 0, axis] = cells[rows, :, axis].sum(axis=1) // 2
    return np.concatenate([lower, upper])


def _volume(cells: np.ndarray) -> Fraction:
    sides = (cells[:, 1] - cells[:, 0]).astype(object)  # a product of three would overflow
    return Fraction(int(sides.prod(axis=1).sum()), LATTICE ** cells.shape[2])
