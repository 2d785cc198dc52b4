"""Seeded small networks and points, for checks."""

from itertools import pairwise

import numpy as np

from constructions.network import Network
from constructions.rationals import Rationals


def random_network(rng: np.random.Generator, classes: int | None = None) -> Network:
    """One to three hidden layers, with parameters that are multiples of 1/8."""
    hidden = rng.integers(1, 6, size=rng.integers(1, 4))
    widths = [rng.integers(1, 5), *hidden, classes or rng.integers(2, 5)]
    return Network(
        (
            Rationals(rng.integers(-16, 17, (rows, columns)), 8),
            Rationals(rng.integers(-8, 9, rows), 8),
        )
        for columns, rows in pairwise(widths)
    )


def random_points(rng: np.random.Generator, count: int, dimension: int) -> Rationals:
    """Points of the cube on a grid that floats hold exactly."""
    return Rationals(rng.integers(0, 1025, (count, dimension)), 1024)
