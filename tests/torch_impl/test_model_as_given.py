"""What is certified, audited or decomposed is the module that the user will run."""

import random
import secrets
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from montecarlo import U, attack_rate
from theorems.errors import InputError, UnsupportedModelError
from torch_impl import audit, certify, decompose, jacobian, on_kink, with_saturated_head
from torch_impl.attacks.budgets import Budget
from torch_impl.certification.verifier import Verifier
from torch_impl.runtime.precision import full_precision

pytestmark = pytest.mark.filterwarnings("ignore::theorems.errors.RelubiasWarning")


def toy():
    """The logits (1/2, x)."""
    net = nn.Linear(1, 2)
    net.load_state_dict({"weight": torch.tensor([[0.0], [1.0]]), "bias": torch.tensor([0.5, 0.0])})
    return net


class Around(nn.Module):
    def __init__(self, function, **attributes):
        super().__init__()
        self.net, self.function = toy(), function
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, x):
        return self.function(self, x)


def points(count=4):
    return torch.full((count, 1), 0.2), torch.zeros(count, dtype=torch.long)


def certified(model, count=4, head="output"):
    return certify(model, *points(count), 0.1, head=head, attacks=[]).certified.tolist()


class OwnEval(Around):
    def eval(self):
        self.net.bias.data[0] = -0.5
        self.switched = True
        return super().eval()


class Merging(Around):
    """As a low-rank adapter does."""

    def train(self, mode=True):
        if mode != self.training:
            self.net.bias.data[0] += 1 if mode else -1
        return super().train(mode)


def reads_the_flag(self, x):
    return self.net(x) - torch.tensor([0.0 if self.training else 1.0, 0])


@pytest.mark.parametrize(
    "build",
    [
        lambda: OwnEval(lambda self, x: self.net(x)),
        lambda: nn.Sequential(Merging(lambda self, x: self.net(x))),
        lambda: Around(reads_the_flag),
    ],
)
def test_the_model_is_taken_as_its_own_eval_leaves_it_and_is_left_as_it_was(build):
    model, (x, y) = build(), points()
    assert decompose(model, x).bias[0].tolist() == [-0.5, 0]
    assert certified(model) == certified(model, head="bias") == [False] * 4
    assert certified(with_saturated_head(model), head="bias") == [False] * 4
    for head in ("bias", "output"):
        assert not audit(model, x, y, 0.1, head=head, attacks=["pgd"]).correct.any()
    assert model.training
    assert not hasattr(model, "switched")
    assert model(x)[0].tolist() == pytest.approx([0.5, 0.2])
    assert model.eval()(x)[0].tolist() == pytest.approx([-0.5, 0.2])


def test_dropout_in_training_mode_is_off_for_an_audit_and_a_jacobian():
    model, (x, y) = nn.Sequential(nn.Dropout(0.9), toy()), points()
    assert audit(model, x, y, 0.1, attacks=["pgd"]).robust.all()
    assert jacobian(model, x)[0].tolist() == [[0], [1]]


OTHER = nn.Linear(1, 2)


@pytest.mark.parametrize(
    ("count", "function"),
    [
        (4, lambda self, x: self.net(x) if len(x) < 4 else -self.net(x)),
        (700, lambda self, x: self.net(x) if x.shape[0] < 700 else self.net(x) + 1e-9),
        (5, lambda self, x: (self.net if x.numel() != 5 else OTHER)(x)),
        (3, lambda self, x: self.net(x) * torch.tensor(1.0 if x.size(0) < 3 else -1.0)),
        (4, lambda self, x: self.net(x) * (1 if torch.ones_like(x).sum() < 4 else -1)),
        (1, lambda self, x: self.net(x) if len(x) > 1 else -self.net(x)),
    ],
)
def test_a_path_that_depends_on_the_batch_is_refused_though_its_twin_was_seen(count, function):
    assert all(certified(Around(lambda self, x: self.net(x)), count))
    model, (x, y) = Around(function).eval(), points(count)
    for attempt in (
        lambda: certified(model, count),
        lambda: decompose(model, x),
        lambda: attack_rate(model, x, y, law=U(1), attack="fgsm", rho=0.1, trials=10),
    ):
        with pytest.raises(UnsupportedModelError, match="batch"):
            attempt()


def test_an_audit_of_the_output_refuses_it_too_even_without_a_graph():
    model = Around(lambda self, x: self.net(x.tanh()) * (1 if len(x) < 200 else -1))
    with pytest.raises(UnsupportedModelError, match="batch of 200"):
        audit(model, *points(200), 0.1, head="output")


def test_a_model_that_only_reshapes_by_the_batch_is_certified():
    assert all(certified(Around(lambda self, x: self.net(x.view(x.size(0), -1))), 50))


GENERATOR = np.random.default_rng(0)


@pytest.mark.parametrize(
    "draw",
    [
        lambda self: random.random(),
        lambda self: self.python.random(),
        lambda self: secrets.randbelow(100) / 100,
        lambda self: np.random.rand(),
        lambda self: self.numpy.random(),
        lambda self: GENERATOR.random(),
    ],
)
def test_random_numbers_from_outside_torch_are_refused_however_seldom_they_matter(draw):
    model = Around(
        lambda self, x: self.net(1 - x if draw(self) < 1e-9 else x),
        python=random.Random(0),
        numpy=np.random.default_rng(0),
    )
    for attempt in (lambda: certified(model), lambda: decompose(model, points()[0])):
        with pytest.raises(UnsupportedModelError, match="random numbers from Python"):
            attempt()


def test_outputs_that_nearly_cancel_are_not_blamed_on_the_batch():
    torch.manual_seed(0)
    wide, first, second = nn.Linear(64, 256), nn.Linear(256, 2), nn.Linear(256, 2)
    second.load_state_dict({"weight": first.weight.flip(1), "bias": first.bias})
    model = Around(lambda _, x: first(wide(x.view(len(x), -1))) - second(wide(x).flip(1)))
    x, y = torch.rand(1, 64), torch.zeros(1, dtype=torch.long)
    assert decompose(model, x).output.abs().max() < 1e-5
    assert not certify(model, x, y, 0.1, head="output", attacks=[]).certified.any()


def linear(weight, bias):
    layer = nn.Linear(len(weight[0]), len(weight))
    layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return layer


def normalised(eps, variance=0.0):
    norm = nn.BatchNorm1d(1, eps=eps)
    norm.running_var.fill_(variance)
    norm.weight.data.fill_((eps + variance) ** 0.5)  # so that exactly, it is the identity
    return nn.Sequential(norm, linear([[0.0], [1.0]], [0.301, 0.0]))


@pytest.mark.parametrize(
    "model",
    [
        nn.Sequential(linear([[0.0], [-1e9]], [1.0, 0.0]), nn.PReLU(init=1e30)),
        nn.Sequential(linear([[0.0], [-1e9]], [1.0, 0.0]), nn.LeakyReLU(1e14), nn.LeakyReLU(1e14)),
        normalised(1e-44),
        normalised(1e39),
        Around(lambda self, x: self.net(x * 0 / 1e-46)),
        Around(lambda self, x: self.net(x * 0 * 1e39)),
    ],
)
def test_nothing_is_certified_whose_floats_may_overflow_or_lose_a_constant(model):
    verifier, (x, y) = Verifier(model.eval(), points()[0], "output"), points()
    assert not verifier.by_intervals(x, y, Budget("linf", 0.1)).any()
    assert not verifier.by_linear_bounds(x[:1], y[:1], Budget("linf", 0.1))


def test_an_ordinary_batch_norm_of_the_same_form_is_certified():
    assert all(certified(normalised(1e-5).eval()))


def test_nnpack_is_off_in_our_passes_and_back_afterwards():
    with full_precision(torch.device("cpu")):
        assert not torch._C._get_nnpack_enabled()
    assert torch._C._get_nnpack_enabled()


@pytest.mark.parametrize(
    "squash",
    [
        torch.sigmoid,
        nn.functional.logsigmoid,
        nn.functional.softplus,
        lambda z: 1 / (1 + torch.exp(-z)),
        lambda z: 100 * (z.tanh() + 1) / 2,
        lambda z: z.softmax(1),
    ],
)
def test_one_output_that_is_no_logit_is_refused(squash):
    layer = linear([[1.0]], [-0.5])
    with pytest.raises(InputError, match="return the logit"):
        audit(Around(lambda _, x: squash(layer(x))), *points(), 0.1, head="output")


def test_a_logit_that_happens_to_stay_in_the_unit_interval_is_taken():
    model = nn.Sequential(nn.Hardtanh(0, 1), linear([[0.5]], [0.1]))
    assert certified(model) == [False] * 4


def test_a_pool_of_one_entry_may_be_dilated():
    torch.manual_seed(0)
    model = nn.Sequential(nn.MaxPool2d(1, dilation=2), nn.Flatten(), nn.Linear(9, 2))
    x = torch.rand(3, 1, 3, 3)
    assert certify(model, x, model(x).argmax(1), 1e-4, head="output").certified.all()
    assert not on_kink(model, x).any()


def test_an_audit_draws_its_mask_from_a_law():
    found = audit(toy(), *points(), 0.1, mask=U(100), attacks=["pgd+mask"])
    assert found.robust.all()
    with pytest.raises(InputError, match=r"a tensor or a law such as U\(100\)"):
        audit(toy(), *points(), 0.1, mask=U)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda s, x: s.net(x + (torch.arange(len(x)) > 3).float()[:, None] / 4), "place"),
        (lambda s, x: s.net(x.roll(6, 0)), "place in the batch"),
        (lambda s, x: s.net(x + torch.is_grad_enabled() / 4), "autograd"),
        (lambda s, x: s.net(x + x.requires_grad / 4), "autograd"),
        (lambda s, x: s.net(x if s.config.rng["noise"].random() else -x), "random numbers"),
    ],
)
def test_what_two_rows_without_autograd_do_not_show_is_refused(function, cause):
    model = Around(function, config=SimpleNamespace(rng={"noise": np.random.default_rng(0)}))
    with pytest.raises(UnsupportedModelError, match=cause):
        certified(model, 8)


def test_what_a_models_own_train_writes_to_its_config_is_undone():
    class Signed(Around):
        def train(self, mode=True):
            self.config.sign = 1 if mode else -1
            return super().train(mode)

    model = Signed(lambda s, x: s.config.sign * s.net(x), config=SimpleNamespace(sign=1))
    assert (decompose(model, points()[0]).bias[0, 0], model.config.sign) == (-0.5, 1)
