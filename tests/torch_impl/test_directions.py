import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy

from constructions import Network
from constructions.strategies import scenarios
from montecarlo import M, U
from montecarlo.strategies import masks
from theorems import InputError
from torch_impl import Masked, from_exact, jacobian, sign_attack


def masked_case(scenario, law, data):
    network = scenario.network
    mask = data.draw(masks(law, network.classes, network.dimension))
    x, y = torch.tensor(scenario.points.floats()), torch.tensor(scenario.labels)
    return Masked(from_exact(network), mask), mask, x, y


@given(scenarios(), st.data())
def test_equation_15_and_fgsm_agree_with_autograd(scenario, data):
    masked, _, x, y = masked_case(scenario, U(1), data)
    output = masked(x.requires_grad_())
    gradient = torch.autograd.grad(cross_entropy(output, y, reduction="sum"), x)[0]
    rows = jacobian(masked, x)
    formula = (output.softmax(1).unsqueeze(2) * (rows - rows[range(len(y)), y].unsqueeze(1))).sum(1)
    assert torch.allclose(gradient, formula, atol=1e-12)
    signs = (sign_attack(masked, x, y, attack="fgsm", rho=1) - x).sign()
    clear = gradient.abs() > 1e-9  # below that it is autograd that rounds badly
    assert torch.equal(signs[clear], gradient.sign()[clear])


@given(scenarios(), st.sampled_from([1, 4]), st.data())
def test_under_m_the_direct_attack_follows_the_later_row(scenario, steps, data):
    # No gradient of the strategy's networks exceeds 2 · (4 · 2)² = 128.
    masked, mask, x, y = masked_case(scenario, M(257), data)
    moved = sign_attack(masked, x, y, attack="multistep", rho=1, steps=steps)
    for index, label in enumerate(scenario.labels):
        logits = masked(x)[index].tolist()
        target = max((i for i in range(len(mask)) if i != label), key=logits.__getitem__)
        expected = mask[target].sign() if target > label else -mask[label].sign()
        assert torch.equal(moved[index] - x[index], expected)


@given(scenarios(classes=2), st.data())
def test_under_m_with_two_classes_fgsm_follows_the_second_row(scenario, data):
    masked, mask, x, y = masked_case(scenario, M(257), data)
    expected = mask[1].sign() * (1 - 2 * y).unsqueeze(1)
    assert torch.equal(sign_attack(masked, x, y, attack="fgsm", rho=1) - x, expected)


def test_fgsm_moves_when_cross_entropy_has_underflowed():
    model = from_exact(Network([([[1000], [0]], [-300, 0])]), torch.float32)
    moved = sign_attack(model, torch.tensor([[0.5]]), torch.tensor([0]), attack="fgsm", rho=0.3)
    assert moved.item() == pytest.approx(0.2)


def test_no_gradient_vanishes_at_the_papers_scale():
    generator = torch.Generator().manual_seed(0)
    model = from_exact(Network([([[0] * 784] * 2, [0, 0])]), torch.float32)
    x, y = torch.rand(20, 784, generator=generator), torch.arange(20) % 2
    for mask in U(100).sample(10, 2, 784, generator).float():
        assert (sign_attack(Masked(model, mask), x, y, attack="fgsm", rho=0.1) != x).all()


def test_the_target_stays_fixed_over_the_steps():
    # Rival 1 leads at the start and pulls right; rival 2 soon overtakes it, and pulls up too.
    model = from_exact(Network([([[0, 0], [1, -1], [9, 1]], [5, 1, 0])]))
    x = torch.zeros(1, 2, dtype=torch.float64)
    moved = sign_attack(model, x, torch.tensor([0]), attack="multistep", rho=1, steps=4)
    assert moved.tolist() == [[1, -1]]


def test_steps_are_refused_for_a_one_step_attack():
    with pytest.raises(InputError, match="takes one step"):
        sign_attack(
            torch.nn.Identity(), torch.eye(2), torch.arange(2), attack="fgsm", rho=1, steps=2
        )
