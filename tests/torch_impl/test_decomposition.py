import copy
import warnings
from contextlib import nullcontext

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from theorems import InputError, RelubiasWarning, UnsupportedModelError
from torch_impl import BiasClassifier, Masked, decompose, jacobian, on_kink
from torch_impl.graph import capture
from torch_impl.training.architectures import MODELS, build_model


def test_the_mask_reaches_the_gradient_at_pixels_that_are_zero():
    model = nn.Sequential(nn.ReLU(), nn.Linear(2, 2))
    mask = torch.tensor([[1.0, 2], [3, 4]])
    assert torch.equal(jacobian(Masked(model, mask), torch.zeros(1, 2))[0], mask)


def test_inputs_of_the_wrong_type_are_refused():
    with pytest.raises(ValueError, match=r"type torch\.float64.*Double and Float"):
        decompose(nn.Linear(2, 2), torch.zeros(1, 2, dtype=torch.float64))


def test_a_smooth_activation_is_refused_by_name():
    with pytest.raises(UnsupportedModelError, match="GELU"):
        decompose(nn.Sequential(nn.Linear(2, 2), nn.GELU()), torch.zeros(1, 2))


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def zero_where_negative(z):
    z[z < 0] = 0
    return z


@pytest.mark.parametrize(
    "spelling",
    [
        torch.relu,
        lambda z: z.clamp(min=0),
        lambda z: z.clamp_(0, 9),
        lambda z: torch.maximum(z, torch.zeros_like(z)),
        lambda z: torch.maximum(torch.tensor(0.0), z),
        lambda z: -torch.minimum(-z, torch.tensor(0.0)),
        lambda z: torch.where(z > 0, z, 0),
        lambda z: torch.where(z >= 0, z, 0),
        lambda z: torch.where(z < 0, 0, z),
        lambda z: torch.where(~(z < 0), z, 0),
        lambda z: z * (z >= 0).float(),
        lambda z: z * (z >= 0).float().detach(),
        lambda z: z.relu().detach(),
        lambda z: z.masked_fill(z < 0, 0),
        lambda z: (z + z.abs()) / 2 - z / 2 + z.relu() / 2 - (-z).relu() / 2,
        lambda z: F.threshold(z, 0, 0),
        F.relu6,
        zero_where_negative,
    ],
)
def test_a_unit_at_zero_is_off_however_it_is_written(spelling):
    model, x = Function(lambda x: spelling(x - 0.5)), torch.tensor([[0.25], [0.5], [0.75]])
    assert decompose(model, x).bias.flatten().tolist() == [0, 0, -0.5]
    assert jacobian(model, x).flatten().tolist() == [0, 0, 1]
    assert on_kink(model, x).tolist() == [False, True, False]


def test_a_kink_can_have_the_bias_of_no_region_and_is_reported():
    model = Function(lambda x: (x - 0.5).relu() - (0.5 - x).relu())
    x = torch.tensor([[0.25], [0.5], [0.75]])
    assert decompose(model, x).bias.flatten().tolist() == [-0.5, 0, -0.5]
    assert on_kink(model, x).tolist() == [False, True, False]


@pytest.mark.parametrize(
    "largest",
    [
        lambda h: F.max_pool2d(h.view(-1, 1, 2, 2), 2).flatten(1),
        lambda h: F.adaptive_max_pool1d(h.unsqueeze(1), 1).flatten(1),
        lambda h: h.amax(1, keepdim=True),
        lambda h: h.max(1, keepdim=True).values,
        lambda h: h.topk(1).values,
        lambda h: torch.maximum(h[:, :1], h[:, 3:]),
    ],
)
def test_a_tie_between_variables_goes_to_the_first(largest):
    model = Function(lambda x: largest(x + torch.tensor([0.25, 0, 0, 0.5])))
    x = torch.tensor([[0.5, 0, 0, 0.25], [0.5, 0, 0, 0.5]])
    assert decompose(model, x).bias.flatten().tolist() == [0.25, 0.5]
    assert on_kink(model, x).tolist() == [True, False]


def test_a_tie_between_dead_units_is_no_kink():
    model = Function(lambda x: F.max_pool2d((x - 2).view(-1, 1, 1, 2).relu(), (1, 2))[:, 0, 0])
    assert on_kink(model, torch.tensor([[0.5, 0.25], [0.25, 0.25]])).tolist() == [False] * 2


def test_without_biases_the_bias_part_is_exactly_zero_and_the_user_is_told():
    torch.manual_seed(0)
    model = nn.Sequential(
        *(nn.Conv2d(1, 3, 1, bias=False), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(12, 3, bias=False)),
    )
    x = torch.cat([torch.full((1, 1, 4, 4), 0.3), torch.rand(5, 1, 4, 4)])
    with pytest.warns(RelubiasWarning, match="cannot classify"):
        assert not BiasClassifier(model)(x).any()


def test_a_bias_part_that_is_zero_only_here_gets_no_warning():
    with warnings.catch_warnings(action="error"):
        assert decompose(Function(lambda x: (x - 0.5).relu()), torch.zeros(1, 1)).bias == 0


def small_convolutional():
    torch.manual_seed(0)
    model = build_model("paper-mnist", (1, 8, 8), 3).double()
    model(torch.rand(8, 1, 8, 8).double())  # gives the batch norms some statistics
    return model.eval(), torch.rand(4, 1, 8, 8).double()


def by_jvp(model, x):
    with torch.no_grad():
        output, linear = torch.func.jvp(model, (x,), (x,))
    return output - linear


@pytest.mark.parametrize("name", MODELS)
def test_each_architecture_agrees_with_forward_differentiation(name):
    torch.manual_seed(0)
    model, x = build_model(name, (3, 8, 8), 5).eval().double(), torch.rand(2, 3, 8, 8).double()
    with torch.no_grad():
        torch.testing.assert_close(decompose(model, x).bias, by_jvp(model, x))


@pytest.mark.parametrize(
    "mode", [nullcontext, torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")]
)
def test_any_grad_mode_and_any_batch_size(mode):
    model, _ = small_convolutional()
    x = torch.rand(1100, 1, 8, 8, generator=torch.Generator().manual_seed(0)).double()
    expected, weight = by_jvp(model, x), jacobian(model, x[:2])
    capture._cache_entry.cache_clear()
    with mode():
        torch.testing.assert_close(decompose(model, x.clone()).bias, expected)
        torch.testing.assert_close(BiasClassifier(model)(x[:1]), expected[:1])
        torch.testing.assert_close(jacobian(model, x[:2].clone()), weight)


def test_a_model_made_in_inference_mode():
    with torch.inference_mode():
        model, x = small_convolutional()
        parts, weight = decompose(model, x), jacobian(model, x)
    torch.testing.assert_close(parts.linear, torch.einsum("nmi,ni->nm", weight, x.flatten(1)))


def test_every_call_follows_the_model_and_a_loop_captures_once(monkeypatch):
    model, x = small_convolutional()
    head, captures, examined = BiasClassifier(model), [], capture._examined
    head(x)
    monkeypatch.setattr(capture, "_examined", lambda *a: captures.append(1) or examined(*a))

    def step():
        model(x).sum().backward()
        torch.optim.Adam(model.parameters(), 0.01, fused=True).step()

    for change in (
        lambda: model[0].bias.data.add_(0.1),
        lambda: model[1].running_mean.data.mul_(2),
        lambda: setattr(model[-1], "bias", nn.Parameter(torch.ones(3).double())),
        step,
    ):
        before = head(x)
        change()
        assert not torch.allclose(head(x), before)
        torch.testing.assert_close(head(x[:3]), by_jvp(model, x[:3]))
    assert not captures
    model[1].eps, model[2] = 0.5, nn.LeakyReLU(0.3)
    torch.testing.assert_close(head(x), by_jvp(model, x))
    model.train()
    with pytest.raises(UnsupportedModelError, match=r"model\.1 \(BatchNorm2d\).*model\.eval"):
        head(x)


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("call", [decompose, jacobian, on_kink])
def test_a_call_leaves_the_model_and_its_input_as_they_were(call, training):
    inner, x = small_convolutional()
    model = nn.Sequential(Function(lambda x: x.sub_(0.5) if not training else x), inner)
    model.train(training)
    before, images = copy.deepcopy(model.state_dict()), x.clone()
    refused = training and call is not jacobian
    with pytest.raises(UnsupportedModelError) if refused else nullcontext():
        call(model, x)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert torch.equal(x, images)
    assert {module.training for module in model.modules()} == {training}
    assert all(parameter.grad is None for parameter in model.parameters())


def test_the_bias_part_is_differentiable_in_the_parameters():
    model, x = small_convolutional()
    output, linear = torch.func.jvp(model, (x,), (x,))
    expected = torch.autograd.grad((output - linear).square().sum(), model.parameters())
    found = torch.autograd.grad(decompose(model, x).bias.square().sum(), model.parameters())
    torch.testing.assert_close(found, expected)


def test_the_smoothed_gradient_is_that_of_sigmoid_gates_and_softmax_pools():
    offsets = torch.tensor([0.3, -0.2, 0.1, 0.4]).double()
    x = torch.tensor([[0.1, 0.7, 0.2, 0.15]], dtype=torch.float64, requires_grad=True)
    h = x + offsets

    def smoothed(function):
        return torch.autograd.grad(BiasClassifier(Function(function), softness=0.5)(x).sum(), x)

    gates = torch.sigmoid(h / (0.5 * h.detach().square().mean().sqrt()))
    expected = torch.autograd.grad((gates * offsets).sum(), x, retain_graph=True)
    torch.testing.assert_close(smoothed(lambda x: (x + offsets).relu()), expected)
    shares = (h / (0.5 * h.detach().max())).softmax(1)
    expected = torch.autograd.grad((shares * offsets).sum(), x)
    for pool in (nn.MaxPool2d(2), nn.MaxPool2d(3, 2, 1), nn.AdaptiveMaxPool2d(1)):
        found = smoothed(lambda x, pool=pool: pool((x + offsets).view(-1, 1, 2, 2)).flatten(1))
        torch.testing.assert_close(found, expected)


def test_the_true_gradient_is_zero_with_a_warning():
    model, x = small_convolutional()
    with pytest.warns(RelubiasWarning, match="gradient is zero"):
        (gradient,) = torch.autograd.grad(BiasClassifier(model)(x.requires_grad_()).sum(), x)
    assert not gradient.any()


def test_an_input_that_is_not_finite_gets_no_label():
    model, x = small_convolutional()
    x[1, 0, 0, 0] = torch.nan
    assert BiasClassifier(model)(x).isnan().all(1).tolist() == [False, True, False, False]


def test_a_way_out_through_data_does_not_hide_a_write():
    def through_data(x):
        h = x - 0.5
        h.data.clamp_(min=0)
        return h

    assert decompose(Function(through_data), torch.tensor([[0.25, 0.75]])).bias.tolist() == [
        [0, -0.5]
    ]


@pytest.mark.parametrize(
    ("model", "x", "message"),
    [
        (nn.Linear(2, 2), torch.zeros(1, 2, dtype=torch.uint8), "torch.uint8"),
        (nn.Linear(2, 2), torch.zeros(2), "a batch"),
        (nn.Linear(2, 2), torch.zeros(1, 3), r"does not run on a batch of shape \(2, 3\)"),
        (Function(lambda x: (x, x)), torch.zeros(1, 3), "more than one could be the logits"),
        (torch.relu, torch.zeros(1, 3), "torch.nn.Module"),
        (BiasClassifier(nn.Linear(2, 2)), torch.zeros(1, 2), "bias part already"),
    ],
)
def test_bad_input_is_named(model, x, message):
    with pytest.raises(InputError, match=message):
        decompose(model, x)
