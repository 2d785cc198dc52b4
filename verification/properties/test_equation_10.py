"""Equation (10): the attack rate is the same by sampling, by integration and by attacking."""

from dataclasses import replace

import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from constructions import Network
from constructions.strategies import scenarios
from montecarlo import M, U
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.perturbations import attack_offsets
from montecarlo.rates.sampled import sample_attack_rates
from montecarlo.rates.sampling_plan import SamplingPlan
from torch_impl import sign_attack
from verification.properties.cases import (
    AROUND_ONE,
    draw_mask,
    in_torch,
    mostly_near_the_boundary,
    mu_of,
)

pytestmark = pytest.mark.properties


@mostly_near_the_boundary
@settings(max_examples=40)
@given(scenarios(), st.sampled_from([U, M]), AROUND_ONE, st.integers(1, 3), st.booleans())
def test_sampled_rates_cover_exact_ones(scenario, law, ratio, steps, mirrored):
    if mirrored:  # negative coordinates turn the integrals around
        scenario = mirror_image(scenario)
    law, attack = law(ratio * mu_of(scenario, steps)), rate_attack("multistep", steps)
    exact = exact_attack_rate(scenario, law, attack)
    assume(exact is not None)
    plan = SamplingPlan(20_000, confidence=1 - 1e-6)
    (found,) = sample_attack_rates(ExactSetup(scenario), [law], attack, plan)
    assert found.low <= exact <= found.high


def mirror_image(scenario):
    """The same decisions, at −x."""
    (weight, bias), *later = ((layer.weight, layer.bias) for layer in scenario.network.layers)
    network = Network([(weight * -1, bias), *later])
    return replace(scenario, network=network, points=scenario.points * -1)


@mostly_near_the_boundary
@given(
    scenarios(),
    st.sampled_from([("fgsm", 1), ("direct", 1), ("multistep", 4)]),
    AROUND_ONE,
    st.data(),
)
def test_batched_trials_go_where_the_attack_on_the_masked_model_goes(scenario, run, ratio, data):
    setup, (attack, steps) = ExactSetup(scenario), run
    mask = draw_mask(data, scenario, U(ratio * mu_of(scenario, steps)))
    index = torch.arange(len(setup))[None]
    offsets = attack_offsets(setup, rate_attack(attack, steps), mask[None], index, 0)
    masked, x, y = in_torch(scenario, mask)
    moved = sign_attack(masked, x, y, attack=attack, rho=setup.rho, steps=steps)
    assert torch.equal(x + setup.rho / steps * offsets, moved)
