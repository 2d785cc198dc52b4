"""Equation (4): off the kinks, B_x = F(x) − ∇F(x) · x."""

import numpy as np
import pytest
import torch
from hypothesis import assume, given

from constructions.strategies import scenarios
from torch_impl import decompose, from_exact
from verification.properties.cases import (
    mostly_near_the_boundary,
)

pytestmark = pytest.mark.properties


@mostly_near_the_boundary
@given(scenarios())
def test_the_bias_part_is_the_output_less_autograds_gradient_times_x(scenario):
    smooth = [x for x in scenario.points.fractions() if not scenario.network.on_kink(x)]
    assume(smooth)
    model, x = from_exact(scenario.network), torch.tensor(np.array(smooth, dtype=float))
    gradients = torch.autograd.functional.jacobian(lambda x: model(x).sum(0), x)
    expected = model(x) - torch.einsum("ipj,pj->pi", gradients, x)
    # The strategy's numbers are dyadic, so float64 makes no rounding error at all.
    assert torch.equal(decompose(model, x).bias, expected)
