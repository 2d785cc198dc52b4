from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import irwinhall

from constructions import (
    StepNetwork,
    hinge_loss,
    interpolate,
    move_biases_off_zero,
    relu_network,
    slab_volume,
    stack,
)
from constructions.checks.problem_1 import stated_gradient
from constructions.hinge import descend
from constructions.strategies import points
from theorems import InputError
from theorems.ledger.homework_1 import GRADIENT, LABELS, POINTS

NUMBERS = st.integers(-4, 4).map(lambda top: F(top, 4))


@st.composite
def step_networks(draw):
    units = draw(st.integers(1, 4))
    rows = [st.lists(NUMBERS, min_size=size, max_size=size) for size in (2, units)]
    weight, output = (
        [draw(row) for _ in range(count)] for row, count in zip(rows, (units, 2), strict=True)
    )
    return StepNetwork(weight, draw(rows[1]), output)


def by_hand(network, x):
    on = np.dot(np.array(network.weight.fractions()), x) + network.bias.fractions() > 0
    return list(np.array(network.output.fractions()) @ on.astype(int))


@given(step_networks(), step_networks(), points(2))
def test_a_stack_has_the_outputs_of_its_parts(first, second, x):
    assert stack([first, second]).outputs(x).fractions() == by_hand(first, x) + by_hand(second, x)


@given(step_networks(), st.sampled_from([F(1), F(1, 50)]))
def test_moving_biases_off_zero_changes_less_than_it_reports(network, epsilon):
    moved, reported = move_biases_off_zero(network, epsilon)
    units = zip(
        network.weight.fractions(), network.bias.fractions(), moved.bias.fractions(), strict=True
    )
    slabs = [slab_volume(w, (old + new) / 2, (old - new) / 2) for w, old, new in units if any(w)]
    assert all(moved.bias.fractions())
    assert sum(slabs) <= reported < epsilon / 2


@given(step_networks(), points(2))
def test_the_relu_networks_bias_part_is_the_step_network(network, x):
    moved = move_biases_off_zero(network, 1)[0]
    assert relu_network(moved).piece_at(x).bias == by_hand(moved, x)


def test_a_zero_bias_cannot_be_divided_by():
    with pytest.raises(InputError, match="unit 1 has bias 0"):
        relu_network(StepNetwork([[1], [1]], [1, 0], [[1, 1]]))


def test_slab_volumes_known_in_closed_form():
    assert slab_volume([1, 1], -1, "1/10") == F(2, 10) - F(1, 100)
    assert slab_volume([0, -2, 0], 1, "1/2") == F(1, 2)
    assert slab_volume([0, 0], 0, 1) == 1
    assert float(slab_volume([1] * 12, -5, 1)) == pytest.approx(
        np.diff(irwinhall(12).cdf([4, 6]))[0]
    )


@given(st.lists(NUMBERS, min_size=1, max_size=5).filter(any), NUMBERS, st.integers(1, 20))
def test_a_slab_is_within_all_three_bounds(weight, bias, thinness):
    a, size, length = F(1, thinness), len(weight), sum(w * w for w in weight)
    volume = slab_volume(weight, bias, a)
    assert volume <= 2 * a / max(map(abs, weight))
    assert volume**2 * length <= 4 * a**2 * min(2, size ** (size - 1))


@given(st.dictionaries(points(2).map(tuple), st.sampled_from([-1, 1]), min_size=1, max_size=12))
def test_any_consistent_labels_are_fitted(labelled):
    network = interpolate(list(labelled), list(labelled.values()))
    assert [network(x)[0] for x in labelled] == list(labelled.values())
    assert network.hidden_units <= len(labelled)


def test_a_point_with_both_labels_is_refused():
    with pytest.raises(InputError, match=r"\(1, 2\) has both labels"):
        interpolate([[1, 2], [0, 0], [1, 2]], [1, 1, -1])


@pytest.mark.parametrize("seed", range(5))
def test_descent_reaches_zero_hinge_loss(seed):
    network, epochs = descend(POINTS, LABELS, stated_gradient(GRADIENT), units=16, seed=seed)
    assert epochs > 0
    assert min(y * network(x)[0] for x, y in zip(POINTS, LABELS, strict=True)) >= 1
    assert hinge_loss(network, POINTS, [-y for y in LABELS]) >= 2
