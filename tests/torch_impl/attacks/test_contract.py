"""What a caller may rely on, whichever attack runs: budgets, state, warnings and errors."""

import copy
import itertools
import warnings

import pytest
import torch
from torch import nn

from montecarlo import custom_attack
from tests.torch_impl.attacks.support import attacked, labels, linear, random_network
from theorems import InputError, RelubiasWarning
from torch_impl import BiasClassifier, Masked, jacobian, pgd, run_attack
from torch_impl.attacks.catalogue import BUILT_IN, CUSTOM

CASES = [
    (name, head, norm)
    for name, attack in {**BUILT_IN, "steepest-rival": CUSTOM["steepest-rival"]}.items()
    for head, norm in itertools.product(attack.heads, attack.norms)
]
every_attack = pytest.mark.parametrize(("name", "head", "norm"), CASES)


@every_attack
@pytest.mark.parametrize(("shape", "classes"), [((3,), 2), ((3, 2, 2), 3)])
@pytest.mark.filterwarnings("ignore::theorems.RelubiasWarning")
def test_the_contract_of_every_attack(name, head, norm, shape, classes):
    model = random_network(torch.Size(shape).numel(), classes)
    x = torch.rand(60, *shape)
    x[0].view(-1)[:3] = torch.tensor([0, 1, 0.5])
    y = labels(model, x, head)
    y[-1] = (y[-1] + 1) % classes
    before = copy.deepcopy((x, y, model.state_dict(), torch.get_rng_state()))
    found = attacked(name, head, norm, model, x, y)

    moved = found.adversarial
    assert (moved.shape, moved.dtype) == (x.shape, x.dtype)
    assert ((moved >= 0) & (moved <= 1)).all()
    if norm != "l0":
        lengths = (moved.double() - x).flatten(1).norm(2 if norm == "l2" else torch.inf, dim=1)
        assert lengths.max() <= 0.3 * (x[0].numel() ** 0.5 if norm == "l2" else 1)
    else:
        changed = (moved != x).any(1) if len(shape) == 3 else moved != x
        assert changed.flatten(1).sum(1).max() <= 2
    assert torch.equal(found.robust, labels(model, moved, head) == y)
    assert found.correct.tolist() == [True] * 59 + [False]
    assert torch.equal(moved[-1], x[-1])
    # That one stands or falls by a single random point, and has an exact test below.
    assert (found.correct & ~found.robust).any() or name == "unmasking-once"
    after = (x, y, model.state_dict(), torch.get_rng_state())
    torch.testing.assert_close(after, before, rtol=0, atol=0)
    assert all(parameter.grad is None for parameter in model.parameters())

    with torch.inference_mode():
        again = attacked(name, head, norm, model, x.clone(), y)
    assert torch.equal(again.adversarial, moved)
    assert torch.equal(attacked(name, head, norm, model, x, y, 0, 0).adversarial, x)
    for count in (1, 0):
        assert attacked(name, head, norm, model, x[:count], y[:count]).robust.shape == (count,)


@every_attack
def test_every_attack_names_a_wrong_type_or_range(name, head, norm):
    model, y = random_network(2, 2), torch.tensor([0])
    with pytest.raises(InputError, match=r"torch\.uint8"):
        attacked(name, head, norm, model, torch.tensor([[3, 200]], dtype=torch.uint8), y)
    with pytest.raises(InputError, match=r"from -1\.7 to 2\.4, outside \[0, 1\]"):
        attacked(name, head, norm, model, torch.tensor([[-1.7, 2.4]]), y)
    with pytest.raises(InputError, match=r"round away in torch\.bfloat16"):
        attacked(name, head, norm, model, torch.zeros(1, 2, dtype=torch.bfloat16), y)
    with pytest.raises(InputError, match="not finite"):
        attacked(name, head, norm, model, torch.tensor([[0.5, torch.nan]]), y)


def test_a_users_attack_sees_the_masked_network_at_each_image(monkeypatch):
    monkeypatch.setattr("torch_impl.attacks.queries.JACOBIAN_ENTRIES", 7 * 3 * 12)
    model, x, mask, seen = random_network(12, 3), torch.rand(20, 3, 2, 2), torch.randn(3, 12), []
    y = labels(model, x, "bias")

    @custom_attack("spy")
    def spy(*given):
        seen.append(given)
        return -given[2]

    found = run_attack(model, x, y, attack="spy", eps=0.25, mask=mask)
    expected = [Masked(model, mask)(x), jacobian(model, x) + mask, x.flatten(1), y]
    assert len(seen) == 3
    torch.testing.assert_close([torch.cat(part) for part in zip(*seen, strict=True)], expected)
    torch.testing.assert_close(found.adversarial, (x - 0.25).clamp(min=0))


def test_pgd_runs_a_training_model_in_eval_mode_and_leaves_it_training():
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Tanh(), nn.Linear(8, 2)
    )
    x, y, before = torch.rand(9, 4), torch.zeros(9).long(), copy.deepcopy(model.state_dict())
    found = pgd(model, x, y, eps=0.1, steps=3)
    assert all(module.training for module in model.modules())
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert torch.equal(found, pgd(model.eval(), x, y, eps=0.1, steps=3))


def test_a_callers_autocast_changes_no_outcome():
    model, x = random_network(12, 3), torch.rand(200, 12)
    y = labels(model, x, "output")
    with torch.autocast("cpu"):
        found = pgd(model, x, y, eps=0.2)
    assert torch.equal(found, pgd(model, x, y, eps=0.2))


def test_a_subclass_with_a_forward_pass_of_its_own_is_attacked_as_it_is():
    class Inverted(Masked):
        def forward(self, x):
            return super().forward(1 - x)

    model, x = Inverted(random_network(12, 3), torch.randn(3, 12)), torch.rand(60, 12)
    assert run_attack(model, x, labels(model, x, "bias"), attack="pgd", eps=0).correct.all()


class BySubtraction(nn.Module):
    """Equation (4) as users write it. Its gradient is rounding noise."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x):
        weight = jacobian(self.model, x.detach())
        return self.model(x) - (weight @ x.unsqueeze(2)).squeeze(2)


@pytest.mark.parametrize("head", [BiasClassifier, BySubtraction])
def test_a_gradient_that_is_zero_or_noise_gets_a_warning(head):
    model, x = random_network(12, 3), torch.rand(20, 12)
    with pytest.warns(RelubiasWarning) as caught:
        pgd(head(model), x, labels(model, x, "bias"), eps=0.1, steps=2)
    assert any("only rounding noise" in str(warning.message) for warning in caught)


def test_a_small_but_true_gradient_gets_no_warning():
    with warnings.catch_warnings(action="error"):
        pgd(linear([[1e-9], [0.0]], [0.0, 0.0]), torch.tensor([[0.5]]), [0], eps=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attack": "fgms", "eps": 0.1}, "did you mean 'fgsm'"),
        ({"attack": "pgd", "eps": 8}, "8/255"),
        ({"attack": "pgd", "eps": float("nan")}, "eps"),
        ({"attack": "pgd"}, "either eps"),
        ({"attack": "jsma", "eps": 0.1}, "takes pixels"),
        ({"attack": "smoothed", "eps": 0.1, "head": "output"}, "no meaning"),
        ({"attack": "transfer", "eps": 0.1}, "needs a surrogate"),
        ({"attack": "pgd", "eps": 0.1, "mask": torch.zeros(2, 5)}, r"of shape \(2, 3\)"),
        ({"attack": "pgd", "eps": 0.1, "steps": 0}, "steps"),
        ({"attack": "pgd", "eps": 0.1, "norm": "L2"}, "unknown norm 'L2'"),
        ({"attack": "pgd", "eps": -1, "norm": "l2"}, "0 or more"),
        ({"attack": "jsma", "pixels": 2, "norm": "l2"}, "either eps"),
        ({"attack": "dimmed", "eps": 0.1, "norm": "l2"}, "no form in the l2 norm"),
    ],
)
def test_bad_options_are_named(options, message):
    model, x = random_network(3, 2), torch.rand(4, 3)
    with pytest.raises(InputError, match=message):
        run_attack(model, x, labels(model, x, "bias"), **options)
