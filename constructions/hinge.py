"""The problem set's networks: sums of α·relu(w·x + b), with labels ±1 and no output bias."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np

from constructions.network import Network
from constructions.rationals import Rationals
from theorems.errors import InputError


def hinge_loss(network: Network, points: Any, labels: Sequence[int]) -> Fraction:
    """The exact mean of max(0, 1 − y·ŷ)."""
    outputs = network.outputs(points).fractions()
    labels = _signs(labels, len(outputs))
    if network.classes != 1:
        raise InputError(f"the hinge loss is of a network with 1 output, not {network.classes}")
    losses = [max(1 - y * row[0], Fraction(0)) for y, row in zip(labels, outputs, strict=True)]
    return sum(losses, Fraction(0)) / len(losses)


def _signs(labels: Any, points: int) -> list[int]:
    labels = list(labels.tolist() if hasattr(labels, "tolist") else labels)
    wanted = "there must be one label, −1 or 1, for each of one or more points"
    if not points or len(labels) != points:
        raise InputError(f"{wanted}, and there are {len(labels)} for {points}")
    for index, label in enumerate(labels):
        if label not in (-1, 1):
            raise InputError(
                f"{wanted}, and labels[{index}] is {label!r}; write 2y − 1 for 0 and 1"
            )
    return list(map(int, labels))


def of_units(units: Sequence[Sequence[Any]]) -> Network:
    """Each unit is (α, w₁, …, wₙ, b)."""
    hidden = [unit[1:-1] for unit in units], [unit[-1] for unit in units]
    return Network([hidden, ([[unit[0] for unit in units]], [0])])


def interpolate(points: Any, labels: Sequence[int]) -> Network:
    """A network with ŷ = y at every point, and at most one unit for each.

    The points get distinct heights along a direction, and each unit starts at the height before its
    own. So it leaves the earlier points alone, and its weight is free to fit its own.
    """
    wanted: dict[tuple[Fraction, ...], int] = {}
    rows = Rationals.of(points).fractions()
    for point, label in zip(map(tuple, rows), _signs(labels, len(rows)), strict=True):
        if wanted.setdefault(point, label) != label:
            raise InputError(f"the point ({', '.join(map(str, point))}) has both labels")
    # Each pair of points rules out fewer than n values of the base, so the search ends.
    for base in count(1):
        direction = [base**power for power in range(len(rows[0]))]
        heights = {np.dot(np.array(point), direction): y for point, y in wanted.items()}
        if len(heights) == len(wanted):
            break
    units, start, value, slope = [], min(heights) - 1, 0, Fraction(0)
    for height in sorted(heights):
        needed = (heights[height] - value) / (height - start)
        if needed != slope:
            units.append((needed - slope, *direction, -start))
        start, value, slope = height, heights[height], needed
    return of_units(units)


def descend(
    points: Any, labels: Sequence[int], gradient: Callable[..., Any], *, units: int, seed: int
) -> tuple[Network, int]:
    """Stochastic gradient descent to zero hinge loss, and the epochs it took: 2,000 at most.

    `gradient(α, w₁, w₂, b, x₁, x₂, y, r)` is that of one point's loss in each unit's parameters,
    where r is the output of the other units.
    """
    rng, x, y = np.random.default_rng(seed), Rationals.of(points).floats(), np.array(labels)
    rows = rng.normal(size=(units, 4))

    def terms(at: np.ndarray) -> np.ndarray:
        return rows[:, 0] * np.maximum(at @ rows[:, 1:3].T + rows[:, 3], 0)

    epochs = 0
    while epochs < 2000 and min(y * terms(x).sum(1)) <= 1:
        epochs += 1
        for index in rng.permutation(len(x)):
            own = terms(x[index])
            rows -= 0.03 * np.stack(gradient(*rows.T, *x[index], y[index], own.sum() - own), axis=1)
    return of_units(rows.tolist()), epochs
