from fractions import Fraction as F
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from constructions import Network, Scenario, linear_regions
from constructions.constants import constants_near, upper_bounds
from constructions.hinge import hinge_loss
from constructions.rationals import Rationals
from constructions.strategies import scenarios
from theorems import InputError
from theorems.ledger.small_scenarios import ONE_UNIT

# relu(z) − relu(−z) − z, with z = x − 1/2: zero everywhere, yet not on its kink's own pattern.
HIDDEN_KINK = Network([([[1], [-1], [1]], ["-1/2", "1/2", 1]), ([[1, -1, -1]], ["3/2"])])


def test_the_one_unit_network_has_the_bias_parts_worked_by_hand():
    network = Scenario.from_dict(ONE_UNIT).network
    assert network.piece_at(["1/2"]).bias == [F(1, 8), 0, 0]
    assert network.piece_at(["3/4"]).bias == [F(1, 8), F(1, 4), 0]
    assert network.labels([["1/4"], ["5/8"], ["3/4"]]).tolist() == [0, 0, 1]


def test_a_unit_on_its_kink_is_off():
    network = Network([([[1], [-1]], ["-1/2", "1/2"]), ([[1, -1]], [0])])
    assert [network.piece_at([x]).bias for x in ("1/4", "1/2", "3/4")] == [[-0.5], [0], [-0.5]]
    assert [network.on_kink([x]) for x in ("1/4", "1/2")] == [False, True]


@given(st.lists(st.fractions(max_denominator=10**12), min_size=6, max_size=6))
def test_rational_arrays_never_overflow(entries):
    a, b = np.array(entries[:4]).reshape(2, 2), np.array(entries[4:])
    found = Rationals.of(a) @ Rationals.of(b) + Rationals.of(b) * F(10**18, 7)
    assert found.fractions() == list(a @ b + b * F(10**18, 7))
    assert found.floats().tolist() == [float(v) for v in found.fractions()]


@pytest.mark.parametrize(("left_bits", "right_bits"), [(10, 10), (61, 3), (90, 61), (44, 44)])
def test_long_products_of_large_numbers_are_exact(left_bits, right_bits):
    rng = Random(0)
    a, b = (
        np.array(
            [[rng.randint(-(2**bits), 2**bits) for _ in range(300)] for _ in "ab"], dtype=object
        )
        for bits in (left_bits, right_bits)
    )
    assert (Rationals.of(a) @ Rationals.of(b).T).fractions() == (a @ b.T).tolist()


def test_lines_in_general_position_cut_the_square_into_seven_regions():
    network = Network([([[1, 0], [0, 1], [1, 1]], ["-1/4", "-1/4", -1]), ([[1, 1, 1]], [0])])
    assert [region.has_interior for region in linear_regions(network)] == [True] * 7


def test_a_kink_with_a_gradient_of_its_own_counts_toward_g():
    regions = linear_regions(HIDDEN_KINK)
    assert sorted((r.has_interior, r.weight[0][0]) for r in regions) == [(0, -1), (1, 0), (1, 0)]
    quarter = Rationals.of([["1/4"]])
    assert constants_near(HIDDEN_KINK, quarter, F(1, 5)).gradient == 0
    assert constants_near(HIDDEN_KINK, quarter, F(1, 4)).gradient == 1


@given(scenarios(dimension=2))
def test_sampled_then_exact_then_bounded_constants_are_in_order(scenario):
    network, first = scenario.network, scenario.points[:1]
    grid = scenario.moved(0, np.array(list(product(range(-2, 3), repeat=2))), 2)
    seen, exact = constants_near(network, grid, F(0)), constants_near(network, first, scenario.rho)
    bounded = upper_bounds(network, first, scenario.rho)
    assert (exact.certainty, bounded.certainty) == ("exact", "upper bound")
    assert seen.gradient <= exact.gradient <= bounded.gradient
    assert seen.bias <= exact.bias <= bounded.bias


def test_a_point_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match="dimension 1"):
        HIDDEN_KINK([0, 0])


def test_floats_decide_no_gate_within_their_rounding():
    """Many points at once. Each is on a unit's kink, or 1e-30 to either side of it."""
    kinks = [F(k, 307) for k in range(300)]
    network = Network([([[1]] * 300, [-k for k in kinks]), ([[1] * 300], [0])])
    points = [[k + F(i % 3 - 1, 10**30)] for i, k in enumerate(kinks)]
    (on,) = network.pattern(points)
    assert on.tolist() == [[point > kink for kink in kinks] for (point,) in points]


def test_the_hinge_loss_refuses_labels_of_0_and_1():
    with pytest.raises(InputError, match=r"labels\[0\] is 0"):
        hinge_loss(Network([([[1]], [0])]), [[-1], [1]], [0, 1])
