import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from constructions.strategies import scenarios
from montecarlo import M, U
from montecarlo.strategies import masks
from theorems import UnsupportedModelError
from torch_impl import BiasClassifier, Masked, decompose, from_exact, jacobian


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


@given(scenarios(), st.sampled_from([U(1), M(100), U(1e8)]), st.data())
def test_a_mask_of_any_size_leaves_the_bias_part_alone_in_float32(scenario, law, data):
    network = scenario.network
    model, x = from_exact(network, torch.float32), torch.tensor(scenario.points.floats()).float()
    masked = Masked(model, data.draw(masks(law, network.classes, network.dimension)).float())
    expected = [network.piece_at(point).bias for point in scenario.points.fractions()]
    assert BiasClassifier(masked)(x).tolist() == expected
    assert torch.equal(decompose(masked, x).output, masked(x))


def test_the_mask_reaches_the_gradient_at_pixels_that_are_zero():
    model = nn.Sequential(nn.ReLU(), nn.Linear(2, 2))
    mask = torch.tensor([[1.0, 2], [3, 4]])
    assert torch.equal(jacobian(Masked(model, mask), torch.zeros(1, 2))[0], mask)


def test_inputs_of_the_wrong_type_are_refused():
    with pytest.raises(ValueError, match=r"2 inputs of torch\.float32, not 2 of torch\.float64"):
        decompose(nn.Linear(2, 2), torch.zeros(1, 2, dtype=torch.float64))


def test_a_smooth_activation_is_refused_by_name():
    with pytest.raises(UnsupportedModelError, match="GELU"):
        decompose(nn.Sequential(nn.Linear(2, 2), nn.GELU()), torch.zeros(1, 2))
