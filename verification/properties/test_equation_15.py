"""Equation (15): the loss's gradient is a softmax average of rivals' rows less the label's."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy

from constructions.strategies import scenarios
from montecarlo import M, U
from torch_impl import jacobian, sign_attack
from verification.properties.cases import (
    AROUND_ONE,
    AT_LEAST_ONE,
    draw_mask,
    in_torch,
    mostly_near_the_boundary,
    mu_of,
)

pytestmark = pytest.mark.properties


@mostly_near_the_boundary
@given(scenarios(), AROUND_ONE, st.data())
def test_the_formula_and_fgsm_agree_with_autograd(scenario, ratio, data):
    masked, x, y = in_torch(scenario, draw_mask(data, scenario, U(ratio * mu_of(scenario))))
    output = masked(x.requires_grad_())
    gradient = torch.autograd.grad(cross_entropy(output, y, reduction="sum"), x)[0]
    rows = jacobian(masked, x)
    formula = (output.softmax(1).unsqueeze(2) * (rows - rows[range(len(y)), y].unsqueeze(1))).sum(1)
    assert torch.allclose(gradient, formula, atol=1e-12)
    signs = (sign_attack(masked, x, y, attack="fgsm", rho=1) - x).sign()
    clear = gradient.abs() > 1e-9  # below that it is autograd that rounds badly
    assert torch.equal(signs[clear], gradient.sign()[clear])


@mostly_near_the_boundary
@given(scenarios(classes=2), AT_LEAST_ONE, st.data())
def test_under_m_with_two_classes_fgsm_follows_the_second_row(scenario, ratio, data):
    mask = draw_mask(data, scenario, M(ratio * mu_of(scenario)))
    masked, x, y = in_torch(scenario, mask)
    expected = mask[1].sign() * (1 - 2 * y).unsqueeze(1)
    assert torch.equal(sign_attack(masked, x, y, attack="fgsm", rho=1) - x, expected)
