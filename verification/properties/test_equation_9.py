"""Equation (9): a mask is added to the gradient, and leaves the bias part alone."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from constructions.strategies import scenarios
from montecarlo import M, U
from torch_impl import BiasClassifier, Masked, decompose, from_exact, jacobian
from verification.properties.cases import (
    AROUND_ONE,
    draw_mask,
    in_torch,
    mostly_near_the_boundary,
    mu_of,
)

pytestmark = pytest.mark.properties


@mostly_near_the_boundary
@given(scenarios(), st.sampled_from([U, M]), AROUND_ONE, st.data())
def test_the_masked_gradient_is_the_networks_plus_the_mask(scenario, law, ratio, data):
    mask = draw_mask(data, scenario, law(ratio * mu_of(scenario)))
    masked, x, _ = in_torch(scenario, mask)
    weights = [scenario.network.piece_at(point).weight for point in scenario.points.fractions()]
    assert torch.equal(jacobian(masked, x), torch.tensor(np.array(weights, dtype=float)) + mask)


@mostly_near_the_boundary
@given(scenarios(), st.sampled_from([U(1), M(100), U(1e8)]), st.data())
def test_a_mask_of_any_size_leaves_the_bias_part_alone_in_float32(scenario, law, data):
    network = scenario.network
    model, x = from_exact(network, torch.float32), torch.tensor(scenario.points.floats()).float()
    masked = Masked(model, draw_mask(data, scenario, law).float())
    expected = [network.piece_at(point).bias for point in scenario.points.fractions()]
    assert BiasClassifier(masked)(x).tolist() == expected
    assert torch.equal(decompose(masked, x).output, masked(x))
