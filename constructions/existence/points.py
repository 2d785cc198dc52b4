"""Theorem 2.1 for labelled points: project them on a line, and step wherever the label changes."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from constructions import typed_input
from constructions.existence.construction import Construction
from constructions.existence.labelling import number_labels, read_label
from constructions.existence.step_networks import StepNetwork, relu_network
from constructions.rationals import Rationals
from constructions.rescaling import Rescaling
from theorems.errors import InputError

_MOST_UNITS, _MOST_WEIGHTS = 50_000, 8_000_000
_CANDIDATES = 48
# Gaps are relative to the direction's 1-norm, of which float64 loses about 1e-16.
_COMFORTABLE_GAP = 1e-9
_SMALLEST_GAP = Fraction(1, 10**13)


def construct_for_points(
    points: Any, labels: Any, *, rescale: bool = False, places: Sequence[str] | None = None
) -> Construction:
    """A network with one hidden layer whose bias part is right on every point, also in float64.

    `points` has a row for each point, and `labels` are whole numbers or words. `places` may name
    each point for the errors.
    """
    rows = typed_input.read_matrix(_listed(points), "points")
    given = typed_input.read_list(_listed(labels), "labels")
    if len(given) != len(rows):
        raise InputError(f"there are {len(rows)} points but {len(given)} labels")
    places = places or [f"points[{index}]" for index in range(len(rows))]
    named = [read_label(label, f"the label of {p}") for label, p in zip(given, places, strict=True)]
    outputs, classes = number_labels(named)
    rescaling = Rescaling.fitting(rows) if rescale else None
    exact = Rationals.of(list(map(rescaling, rows)) if rescaling else rows)
    for row, column in np.argwhere((exact.numerators < 0) | (exact.numerators > exact.denominator)):
        raise InputError(
            f"{places[row]} has {float(rows[row][column]):g} as coordinate {column + 1}, outside "
            "the cube [0, 1]; --rescale maps the points into it"
        )
    first_seen: dict[tuple[int, ...], int] = {}
    for index, row in enumerate(exact.numerators.tolist()):
        other = first_seen.setdefault(tuple(row), index)
        if named[other] != named[index]:
            raise InputError(
                f"{places[other]} and {places[index]} are the same point, with the two labels "
                f"{named[other]!r} and {named[index]!r}"
            )
    network = relu_network(_staircase(exact, outputs, max(len(classes), 2), places))
    return Construction(network, classes, points=exact, labels=outputs, rescaling=rescaling)


def _listed(values: Any) -> Any:
    if hasattr(values, "tolist"):
        return values.tolist()
    return [_listed(v) for v in values] if isinstance(values, list | tuple) else values


def _staircase(
    points: Rationals, labels: list[int], classes: int, places: Sequence[str]
) -> StepNetwork:
    direction = _direction(points.floats(), np.array(labels))
    heights = (points @ Rationals.of(direction)).fractions()
    order = sorted(range(len(labels)), key=heights.__getitem__)
    changes = [(a, b) for a, b in pairwise(order) if labels[a] != labels[b]]
    if len(changes) >= (most := min(_MOST_UNITS, _MOST_WEIGHTS // (len(direction) + classes))):
        raise InputError(
            f"these points need {len(changes) + 1:,} hidden units, and with {len(direction):,} "
            f"coordinates and {classes:,} labels the limit is {most:,}"
        )
    output = np.zeros((classes, len(changes) + 1), dtype=np.int64)
    output[labels[order[0]], 0] = 1
    factors, biases = [0], [Fraction(1)]
    for unit, (below, above) in enumerate(changes, 1):
        if heights[above] - heights[below] < _SMALLEST_GAP * int(np.abs(direction).sum()):
            raise InputError(
                f"{places[below]} and {places[above]} have different labels but are too close "
                "for float64 to keep them apart"
            )
        factor, level = _step_between(heights[below], heights[above])
        factors.append(factor)
        biases.append(-level)
        output[labels[below], unit], output[labels[above], unit] = -1, 1
    weight = Rationals.of(np.array(factors)[:, None]) @ Rationals.of(direction[None])
    return StepNetwork(weight, Rationals.of(biases), Rationals.of(output))


def _direction(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The well-spaced integer direction, of those tried, with the fewest changes of label."""
    size = points.shape[1]
    rng = np.random.default_rng(0)  # a fixed list of candidates: the result has no seed
    reaches = np.geomspace(2, 10**6, _CANDIDATES).astype(int)
    candidates = [*np.eye(min(size, 8), size, dtype=np.int64)]
    candidates += [rng.integers(-reach, reach + 1, size) for reach in reaches]

    def cost(direction: np.ndarray) -> tuple[float, int]:
        heights = points @ direction / np.abs(direction).sum()
        order = np.argsort(heights)
        gaps = np.diff(heights[order])[np.diff(labels[order]) != 0]
        return -min(float(gaps.min(initial=1)), _COMFORTABLE_GAP), len(gaps)

    return min((d for d in candidates if d.any()), key=cost)


def _step_between(low: Fraction, high: Fraction) -> tuple[int, Fraction]:
    """A whole factor, and a level of ±10^p, with level / factor in the middle half of the gap.

    Lemma 2.5 divides by each level. Any others would have a vast common denominator.
    """
    quarter = (high - low) / 4
    aim = max((low + high) / 2 - quarter / 2, (low + high) / 2 + quarter / 2, key=abs)
    level = Fraction(10) ** math.ceil(math.log10(abs(aim))) * (1 if aim > 0 else -1)
    while abs(level / round(level / aim) - aim) > quarter / 2:
        level *= 10
    return round(level / aim), level
