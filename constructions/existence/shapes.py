"""Labelled open boxes and balls, and the file that lists them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from constructions.rescaling import Rescaling
from theorems.errors import InputError

if TYPE_CHECKING:
    from constructions.file_formats import RegionEntry

MOST_COORDINATES = 20_000  # over all regions

Vector = tuple[Fraction, ...]


@dataclass(frozen=True)
class Region:
    """The open box (low, high), or with `radius` the open ball inside that box."""

    label: Any
    low: Vector
    high: Vector
    radius: Fraction | None = None

    @property
    def center(self) -> Vector:
        return tuple((a + b) / 2 for a, b in zip(self.low, self.high, strict=True))

    @property
    def box_volume(self) -> Fraction:
        return math.prod(
            (b - a for a, b in zip(self.low, self.high, strict=True)), start=Fraction(1)
        )

    def contains(self, points: np.ndarray) -> np.ndarray:
        """In floats, for sampling and drawing."""
        if self.radius is None:
            low, high = np.array(self.low, dtype=float), np.array(self.high, dtype=float)
            return np.asarray(((points > low) & (points < high)).all(axis=1))
        return np.linalg.norm(points - np.array(self.center, dtype=float), axis=1) < float(
            self.radius
        )

    def overlaps(self, other: "Region") -> bool:
        """Exactly. Regions that only touch do not overlap."""
        (low, high), (other_low, other_high) = self.core(), other.core()
        ends = zip(low, high, other_low, other_high, strict=True)
        gaps = (max(c - b, a - d) for a, b, c, d in ends)
        reach = (self.radius or 0) + (other.radius or 0)
        if reach:
            return sum(gap**2 for gap in gaps if gap > 0) < reach**2
        return all(gap < 0 for gap in gaps)

    def core(self) -> tuple[Vector, Vector]:
        """The box itself, or a ball's centre as a box of no size."""
        return (self.low, self.high) if self.radius is None else (self.center, self.center)


def read_regions(document: Any, rescale: bool = False) -> tuple[list[Region], Rescaling | None]:
    """From the shape of a regions file. A ball may reach past the cube, and is cut off there."""
    from constructions.file_formats import RegionsFile
    from theorems.documents import read_document

    regions = list(map(_region, read_document(RegionsFile, document, "the file").regions))
    if (coordinates := sum(len(region.low) for region in regions)) > MOST_COORDINATES:
        raise InputError(
            f"regions times dimensions come to {coordinates:,}, "
            f"and the limit is {MOST_COORDINATES:,}"
        )
    for index, region in enumerate(regions):
        if len(region.low) != len(regions[0].low):
            raise InputError(
                f"regions[{index}] has {len(region.low)} coordinates, "
                f"but regions[0] has {len(regions[0].low)}"
            )
        outside = [v for corner in region.core() for v in corner if not 0 <= v <= 1]
        if outside and not rescale:
            raise InputError(
                f"regions[{index}] has a coordinate of {float(outside[0]):g}, outside the cube "
                "[0, 1]; --rescale maps the regions into it"
            )
    for (i, first), (j, second) in combinations(enumerate(regions), 2):
        if first.label != second.label and first.overlaps(second):
            raise InputError(
                f"regions[{i}] (label {first.label!r}) and regions[{j}] (label {second.label!r}) "
                "overlap; classes may touch but not overlap"
            )
    return _rescaled(regions) if rescale else (regions, None)


def labels_at(regions: Sequence[Region], points: np.ndarray) -> np.ndarray:
    """The numbered label of each point, or −1 outside every region."""
    labels = np.full(len(points), -1)
    for region in regions:
        labels[region.contains(points)] = region.label
    return labels


def _region(entry: "RegionEntry") -> Region:
    if ball := entry.ball:
        start, end = (tuple(c + side * ball.radius for c in ball.center) for side in (-1, 1))
        return Region(entry.label, start, end, ball.radius)
    assert entry.box
    return Region(entry.label, tuple(entry.box.low), tuple(entry.box.high))


def _rescaled(regions: list[Region]) -> tuple[list[Region], Rescaling]:
    """One scale for all coordinates, so that balls stay balls."""
    each = Rescaling.fitting([corner for region in regions for corner in (region.low, region.high)])
    span = max(each.span)
    even = Rescaling(each.low, (span,) * len(each.low))
    return [
        replace(r, low=even(r.low), high=even(r.high), radius=r.radius and r.radius / span)
        for r in regions
    ], even
