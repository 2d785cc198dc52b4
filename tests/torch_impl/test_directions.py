import pytest
import torch

from constructions import Network
from montecarlo import U
from theorems import InputError
from torch_impl import Masked, from_exact, sign_attack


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
