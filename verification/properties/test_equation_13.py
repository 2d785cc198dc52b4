"""Equation (13): under M(λ) with λ ≥ μ, the mask alone decides the direct attack's signs."""

from itertools import combinations

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from constructions.strategies import scenarios
from montecarlo import M
from torch_impl import sign_attack
from torch_impl.runtime.seeds import torch_generator
from verification.properties.cases import (
    AT_LEAST_ONE,
    draw_mask,
    in_torch,
    mostly_near_the_boundary,
    mu_of,
)

pytestmark = pytest.mark.properties


@given(st.sampled_from([0.001, 1, 100, 1e8]), st.integers(2, 10), st.integers(0, 2**32))
def test_the_rows_of_m_are_more_than_lambda_apart_everywhere(lam, m, seed):
    (mask,) = M(lam).sample(1, m, 50, torch_generator(seed))
    assert min((a - b).abs().min() for a, b in combinations(mask, 2)) > lam


@mostly_near_the_boundary
@given(scenarios(), st.sampled_from([1, 4]), AT_LEAST_ONE, st.data())
def test_under_m_the_direct_attack_follows_the_later_row(scenario, steps, ratio, data):
    mask = draw_mask(data, scenario, M(ratio * mu_of(scenario, steps)))
    (masked, x, y), rho = in_torch(scenario, mask), float(scenario.rho)
    moved = sign_attack(masked, x, y, attack="multistep", rho=rho, steps=steps)
    for index, label in enumerate(scenario.labels):
        logits = masked(x)[index].tolist()
        target = max((i for i in range(len(mask)) if i != label), key=logits.__getitem__)
        expected = mask[target].sign() if target > label else -mask[label].sign()
        assert torch.equal(moved[index] - x[index], rho * expected)
