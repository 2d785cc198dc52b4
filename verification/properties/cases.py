"""What the properties run on: scenarios near their decision boundary, and masks with λ near μ."""

import json
from fractions import Fraction
from functools import wraps
from itertools import product

import numpy as np
import torch
from hypothesis import note
from hypothesis import strategies as st

from montecarlo.strategies import masks
from torch_impl import Masked, from_exact

# Values of λ/μ. The theorems on M(λ) need λ ≥ μ.
AT_LEAST_ONE = st.sampled_from([1, Fraction(9, 8), 2])
AROUND_ONE = st.sampled_from([1, Fraction(1, 2), 2, 4])


def corners_that_change_the_label(scenario):
    """C, from its definition: the share of the corners x + ρV, over all points."""
    network = scenario.network
    changes = [
        network.labels(np.array(x) + scenario.rho * np.array(v)) != network.labels(x)
        for x in scenario.points.fractions()
        for v in product((-1, 1), repeat=network.dimension)
    ]
    return Fraction(int(sum(changes)), len(changes))


def mostly_near_the_boundary(test):
    """Goes above `given`, and fails unless half the scenarios that the test saw have 0 < C < 1."""
    check, chances = test.hypothesis.inner_test, []

    @wraps(check)
    def counted(scenario, **others):
        note(json.dumps(scenario.to_dict()))  # so that a failure shows a scenario file
        check(scenario, **others)
        chances.append(corners_that_change_the_label(scenario))

    @wraps(test)
    def whole(**parameters):
        chances.clear()
        test(**parameters)
        near = sum(0 < chance < 1 for chance in chances)
        assert near >= len(chances) / 2 > 0, f"only {near} of {len(chances)} cases have 0 < C < 1"

    test.hypothesis.inner_test = counted
    return whole


def mu_of(scenario, steps=1):
    """Just above twice the largest gradient entry that so many steps of size ρ/steps can meet."""
    network = scenario.network
    offsets = np.array(list(product(range(1 - steps, steps), repeat=network.dimension)))
    patterns = {}
    for index in range(len(scenario.labels)):
        for pattern in zip(*network.pattern(scenario.moved(index, offsets, steps)), strict=True):
            patterns[np.concatenate(pattern).tobytes()] = pattern
    largest = max(network.weight_on(pattern).largest_size() for pattern in patterns.values())
    return 2 * largest + Fraction(1, 64)


def draw_mask(data, scenario, law):
    return data.draw(masks(law, scenario.network.classes, scenario.network.dimension))


def in_torch(scenario, mask):
    """The masked network, the points and the labels."""
    x, y = torch.tensor(scenario.points.floats()), torch.tensor(scenario.labels)
    return Masked(from_exact(scenario.network), mask), x, y
