"""Equation (3): F(x) = W_x x + B_x, and both parts are constant on a linear region."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from constructions import linear_regions
from constructions.strategies import networks, points, scenarios
from torch_impl import decompose, from_exact, jacobian
from verification.properties.cases import (
    mostly_near_the_boundary,
)

pytestmark = pytest.mark.properties


def layer_by_layer(network, x):
    for index, layer in enumerate(network.layers):
        x = [max(v, 0) for v in x] if index else x
        rows = zip(layer.weight.fractions(), layer.bias.fractions(), strict=True)
        x = [sum(w * v for w, v in zip(row, x, strict=True)) + bias for row, bias in rows]
    return x


@given(networks(), st.data())
def test_output_is_weight_times_x_plus_bias_exactly(network, data):
    x = data.draw(points(network.dimension))
    piece = network.piece_at(x)
    assert (
        list(np.dot(np.array(piece.weight), x) + piece.bias)
        == layer_by_layer(network, x)
        == network(x)
    )


@given(networks(), st.data())
def test_the_bias_part_is_constant_on_a_region(network, data):
    x = data.draw(points(network.dimension))
    pattern = tuple(tuple(on.tolist()) for on in network.pattern(x))
    (region,) = [region for region in linear_regions(network) if region.pattern == pattern]
    between = [(2 * a + b) / 3 for a, b in zip(x, region.point, strict=True)]
    for z in (x, between, region.point):
        assert (
            list(np.array(layer_by_layer(network, z)) - np.dot(np.array(region.weight), z))
            == region.bias
        )


@mostly_near_the_boundary
@given(scenarios())
def test_torch_agrees_with_the_rational_network(scenario):
    # The strategy's numbers are dyadic, so float64 makes no rounding error at all.
    model, x = from_exact(scenario.network), torch.tensor(scenario.points.floats())
    parts = decompose(model, x)
    for index, point in enumerate(scenario.points.fractions()):
        piece = scenario.network.piece_at(point)
        assert parts.output[index].tolist() == scenario.network(point)
        assert parts.bias[index].tolist() == piece.bias
        assert jacobian(model, x)[index].tolist() == piece.weight
    assert torch.equal(parts.linear, (jacobian(model, x) @ x.unsqueeze(2)).squeeze(2))
