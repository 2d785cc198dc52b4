"""Equation (11): an attack whose signs are uniformly random succeeds at the chance rate C."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from constructions.strategies import scenarios
from montecarlo import M
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampled import chance_rate
from montecarlo.rates.sampling_plan import SamplingPlan
from verification.properties.cases import (
    AT_LEAST_ONE,
    corners_that_change_the_label,
    mostly_near_the_boundary,
    mu_of,
)

pytestmark = pytest.mark.properties


@mostly_near_the_boundary
@given(scenarios())
def test_the_chance_rate_is_the_share_of_corners_that_change_the_label(scenario):
    found = chance_rate(ExactSetup(scenario), SamplingPlan(1))
    assert found.exact == corners_that_change_the_label(scenario)


@mostly_near_the_boundary
@given(scenarios(classes=2), st.sampled_from(["direct", "fgsm"]), AT_LEAST_ONE)
def test_under_m_with_two_classes_the_attack_succeeds_at_exactly_the_chance_rate(
    scenario, attack, ratio
):
    rate = exact_attack_rate(scenario, M(ratio * mu_of(scenario)), rate_attack(attack))
    assert rate == corners_that_change_the_label(scenario)
