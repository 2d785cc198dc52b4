"""Models as public projects write them. Each gives the result of its plain form."""

import copy
from collections import namedtuple
from types import SimpleNamespace

import pytest
import torch
from torch import nn

import relubias
import torch_impl
from montecarlo import U, attack_rate, random_rate
from theorems import InputError
from theorems.errors import UnsupportedModelError
from torch_impl.data import Data, Split
from torch_impl.graph.capture import _cache_entry
from torch_impl.training.architectures import build_model

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore:masked gradients|training has"
)


class Then(nn.Module):
    def __init__(self, model, function):
        super().__init__()
        self.model, self.function = model, function

    def forward(self, x):
        return self.function(self.model(x))


def perceptron(outputs=3):
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Linear(8, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, outputs)
    ).eval()


@pytest.fixture
def x():
    return torch.rand(12, 8, generator=torch.Generator().manual_seed(1))


def ends(rate):
    return torch.tensor([rate.estimate, rate.low, rate.high])


def trained(model, x, y):
    model, classes = copy.deepcopy(model), ("a", "b")
    y = y.clamp(max=1)
    history = torch_impl.train(
        model, Data(Split(x, y), Split(x, y), classes), epochs=2, batch_size=4
    )
    return torch.tensor([history[-1][name] for name in ("loss", "output", "bias")])


USES = {
    "pgd": lambda f, x, y: torch_impl.pgd(f, x, y, 0.3, steps=3),
    "sign_attack": lambda f, x, y: torch_impl.sign_attack(f, x, y, attack="fgsm", rho=0.1),
    "audit": lambda f, x, y: (
        torch_impl.audit(f, x, y, 0.2, attacks=["fgsm", "smoothed"]).adversarial
    ),
    "audit of F": lambda f, x, y: (
        torch_impl.audit(f, x, y, 0.2, head="output", attacks=["fgsm", "noise"]).adversarial
    ),
    "certify": lambda f, x, y: (
        torch_impl.certify(f, x, y, 0.05, head="output", attacks=[]).certified
    ),
    "saturated": lambda f, x, y: (
        torch_impl.certify(
            torch_impl.with_saturated_head(f), x, y, 0.05, attacks=["fgsm+logits"]
        ).adversarial
    ),
    "gradient_bound": lambda f, x, y: torch_impl.gradient_bound(f, x, 0.1).float(),
    "attack_rate": lambda f, x, y: ends(
        attack_rate(f, x, y, law=U(1), attack="fgsm", rho=0.3, trials=300)
    ),
    "random_rate": lambda f, x, y: ends(random_rate(f, x, rho=0.3)),
    "train": trained,
}
DECOMPOSITIONS = {
    "decompose": lambda f, x, y: torch_impl.decompose(f, x).bias,
    "jacobian": lambda f, x, y: torch_impl.jacobian(f, x),
    "masked": lambda f, x, y: (
        torch_impl.decompose(torch_impl.Masked(f, x[:3].flatten(1)), x).output
    ),
}
EVERY = USES | DECOMPOSITIONS
RETURNS = {
    "pair": lambda z: (z, None),
    "with a loss and maps": lambda z: [z.sum(), z, z.expand(2, -1, -1).movedim(0, 2)],
    "mapping": lambda z: {"features": 2 * z, "logits": z},
    "mapping of one": lambda z: {"out": z, "label": z.argmax(1)},
    "object": lambda z: SimpleNamespace(logits=z),
    "named tuple": lambda z: namedtuple("Outputs", "aux logits")(-z, z),
}


def assert_alike(use, model, plain, x, given=None):
    y = plain(x).argmax(1)
    found = EVERY[use](model, x if given is None else given, y)
    torch.testing.assert_close(found.flatten(), EVERY[use](plain, x, y).flatten())


@pytest.mark.parametrize(
    ("use", "form"),
    [
        *((use, "pair") for use in EVERY),
        *((use, f) for use in ("pgd", "decompose") for f in RETURNS),
    ],
)
def test_logits_are_found_in_what_a_model_returns(use, form, x):
    assert_alike(use, Then(perceptron(), RETURNS[form]).eval(), perceptron(), x)


def test_the_error_says_how_to_point_at_the_logits(x):
    model = Then(perceptron(), lambda z: (z, 2 * z)).eval()
    with pytest.raises(InputError, match=r"output\[1\] of shape \(2, 3\)") as error:
        torch_impl.decompose(model, x)
    eval(str(error.value).partition("as in ")[2], {"model": model})
    assert_alike("decompose", model, perceptron(), x)


@pytest.mark.parametrize(
    ("use", "shaped"),
    [*((use, torch.clone) for use in USES), ("pgd", torch.squeeze), ("audit", torch.squeeze)],
)
def test_one_logit_means_two_classes(use, shaped, x):
    one = perceptron(1)
    one[-1].bias.data -= one(x).detach().mean()
    plain = Then(one, lambda z: torch.cat([0 * z, z], 1)).eval()
    assert 0 < plain(x).argmax(1).sum() < len(x)
    assert_alike(use, Then(one, shaped).eval(), plain, x)


def test_one_logit_still_decomposes_as_one(x):
    assert torch_impl.decompose(perceptron(1), x).bias.shape == (12, 1)


@pytest.mark.parametrize("use", USES)
def test_rows_reach_a_model_that_takes_rows(use, x):
    assert_alike(use, perceptron(), perceptron(), x, given=x.view(12, 1, 1, 8))


@pytest.mark.parametrize("use", ["pgd", "sign_attack", "audit of F"])
@pytest.mark.parametrize("frozen", [False, True])
def test_torchscript_serves_where_only_f_is_needed(use, frozen, x):
    scripted = torch.jit.script(perceptron())
    assert_alike(use, torch.jit.freeze(scripted) if frozen else scripted, perceptron(), x)


def test_torchscript_is_otherwise_right_or_refused_by_name(x):
    assert_alike("decompose", torch.jit.script(perceptron()), perceptron(), x)
    with pytest.raises(UnsupportedModelError, match="TorchScript"):
        USES["certify"](torch.jit.script(perceptron()), x, torch.zeros(12))
    with pytest.raises(UnsupportedModelError, match=r"gelu.*TorchScript"):
        torch_impl.decompose(torch.jit.script(perceptron().append(nn.GELU())), x)


@pytest.mark.parametrize("use", [*EVERY, "sweep"])
def test_a_callers_autocast_changes_nothing_on_the_first_call(use):
    def swept(f, x, y):
        found = relubias.sweep(f, x, y, rho=0.1, lam=1, trials=64).as_json()
        return torch.tensor(
            [found["largest_gradient"]["value"], *found["rows"][0]["uniformity"]["tests"].values()]
        )

    torch.manual_seed(0)
    model, x = build_model("lenet5", (1, 8, 8), 3).eval(), torch.rand(8, 1, 8, 8)
    y, run = model(x).argmax(1), EVERY.get(use, swept)
    _cache_entry.cache_clear()
    with torch.autocast("cpu"):
        found = run(model, x, y)
    assert torch.equal(found, run(model, x, y))


def scaled_in_place(h):
    h[h < 0] *= 0.1
    return h


def assigned(h):
    h[h < 0] = 0.1 * h[h < 0]
    return h


def divided_by_zero_elsewhere(h):
    divisors = 10.0 * (h < 0)
    h[h < 0] /= divisors[h < 0]
    return h


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (divided_by_zero_elsewhere, lambda h: nn.functional.leaky_relu(h, 0.1)),
        (scaled_in_place, lambda h: nn.functional.leaky_relu(h, 0.1)),
        (assigned, lambda h: nn.functional.leaky_relu(h, 0.1)),
        (lambda h: h + h.norm(p=1, dim=1, keepdim=True), lambda h: h + h.abs().sum(1, True)),
        (lambda h: torch.linalg.norm(h, 1, 1)[:, None], lambda h: h.abs().sum(1, True)),
        (lambda h: h.norm(torch.inf, -1, True), lambda h: h.abs().amax(1, True)),
    ],
)
def test_other_spellings_of_piecewise_affine_steps(written, plain, x):
    ours, theirs = (Then(perceptron(), function).eval() for function in (written, plain))
    assert (perceptron()(x) < 0).any()
    for use in ("decompose", "jacobian"):
        assert_alike(use, ours, theirs, x)


def under_another_mask(h):
    h[h < 0] = h[-h > 0.1]
    return h


def less_its_mean(h):
    h[h < 0] -= h[h < 0].mean()
    return h


def by_its_length(h):
    h[h < 0] *= len(h[h < 0])
    return h


@pytest.mark.parametrize(
    "function", [under_another_mask, less_its_mean, by_its_length, lambda h: h[h < 9]]
)
def test_any_other_use_of_a_selection_is_refused(function, x):
    with pytest.raises(UnsupportedModelError, match="shape depends on the data"):
        torch_impl.decompose(Then(perceptron(), function).eval(), x)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0] * 11, r"shape \(11,\)"),
        ([0] * 11 + [7], r"y\[11\] is 7"),
        ([0.5] * 12, r"y\[0\] is 0.5"),
        (None, "is None"),
    ],
)
def test_an_error_says_what_labels_it_got(y, message, x):
    with pytest.raises(InputError, match=f"12 whole labels from 0 to 2.*{message}"):
        torch_impl.pgd(perceptron(), x, y, 0.1)
