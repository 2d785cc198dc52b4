import copy

import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch.utils._python_dispatch import TorchDispatchMode

from theorems import InputError
from torch_impl import decompose, load_data
from torch_impl.training.architectures import build_model
from torch_impl.training.augmentation import augmented
from torch_impl.training.ibp_optimiser import as_signed_roots, drawn_by_loss
from torch_impl.training.objectives import Objective
from torch_impl.training.recipe import CHOICES, Recipe
from torch_impl.training.trainer import Trainer
from torch_impl.training.world import World

CPU = World(torch.device("cpu"))


@pytest.mark.parametrize("objective", CHOICES["objective"])
def test_each_objective_learns_the_digits(objective):
    digits = load_data("digits")
    recipe = Recipe("mlp", objective, eps=0.05, epochs=12, inner_steps=2, learning_rate=0.01)
    recipe = recipe.for_data((1, 8, 8), len(digits.train.y))
    torch.manual_seed(0)
    trainer = Trainer(build_model("mlp", (1, 8, 8), 10), digits.train, recipe, CPU)
    for number in range(trainer.total_steps):
        trainer.step(number)
    parts = decompose(trainer.model.eval(), digits.test.x)
    scores = parts.bias if objective == "bias" else parts.output
    assert (scores.argmax(1) == digits.test.y).float().mean() > 0.85


@pytest.mark.parametrize("objective", ["adversarial", "first-order", "trades", "bias", "ibp"])
def test_each_loss_has_its_closed_form_on_a_linear_classifier(objective):
    """With logits (w · x + b, 0), the worst point of the box is a corner."""
    weight, bias, eps = torch.tensor([1.0, -2.0, 0.5]), 0.3, 0.1
    model = nn.Linear(3, 2)
    model.load_state_dict(
        {"weight": torch.stack([weight, 0 * weight]), "bias": torch.tensor([bias, 0])}
    )
    x, y = torch.tensor([[0.5, 0.4, 0.6]]), torch.tensor([0])
    margin, reach = x[0] @ weight + bias, eps * weight.abs().sum()
    loss = nn.functional.softplus
    clean, moved = (torch.distributions.Bernoulli(logits=m) for m in (margin, margin + reach))
    expected = {
        "adversarial": loss(reach - margin),
        "ibp": loss(reach - margin),
        "first-order": loss(-margin) + reach * torch.sigmoid(-margin),
        "trades": loss(-margin) + 6 * torch.distributions.kl_divergence(clean, moved),
        "bias": loss(torch.tensor(-bias)) + 0.5 * loss(reach - margin),
    }
    noise = 0.1 * weight.sign().unsqueeze(0)  # TRADES climbs away on the side where it starts
    found = Objective(model, Recipe(objective=objective, gamma=0.5))(x, y, noise, eps, 0)
    torch.testing.assert_close(found, expected[objective].view(1))


def test_hard_gates_give_the_first_layers_weights_no_gradient_from_the_bias_part(few_digits):
    for gates, reaches in (("hard", False), ("sigmoid", True)):
        model = build_model("lenet5", (1, 8, 8), 10)
        objective = Objective(model, Recipe(gamma=0, gates=gates))
        objective.bias_loss(few_digits.train.x, few_digits.train.y).sum().backward()
        assert bool(model[0].weight.grad.any()) == reaches


def test_batch_norm_takes_its_statistics_from_x_for_both_streams(few_digits):
    torch.manual_seed(0)
    model = build_model("paper-mnist", (1, 8, 8), 10).double()
    x, y, frozen = few_digits.train.x[:16].double(), few_digits.train.y[:16], copy.deepcopy(model)
    found = Objective(model, Recipe(gamma=1)).bias_loss(x, y).sum()
    frozen(x)
    for ours, torchs in zip(model.modules(), frozen.modules(), strict=True):
        if isinstance(ours, nn.BatchNorm2d):
            torch.testing.assert_close(ours.running_var, torchs.running_var)
            torch.testing.assert_close(ours.running_mean, torchs.running_mean)
    h = x
    for layer in frozen.eval():  # the same network, with this batch's statistics as constants
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_var, layer.running_mean = torch.var_mean(h, (0, 2, 3), correction=0)
        h = layer(h).detach()
    output, linear = torch.func.jvp(frozen, (x,), (x,))
    expected = sum(cross_entropy(part, y, reduction="sum") for part in (output, output - linear))
    torch.testing.assert_close(found, expected)


def test_the_gradient_of_loss_6_passes_through_the_batch_statistics(few_digits):
    torch.manual_seed(0)
    model = build_model("paper-mnist", (1, 8, 8), 10).double()
    x, y = few_digits.train.x[:16].double(), few_digits.train.y[:16]
    x = x + 0.01 * torch.rand_like(x)  # so that no window has a tie
    h, b = x, torch.zeros_like(x)
    for layer in model:
        if isinstance(layer, nn.BatchNorm2d):
            variance, mean = torch.var_mean(h, (0, 2, 3), correction=0, keepdim=True)
            scale = layer.weight[:, None, None] / (variance + layer.eps).sqrt()
            h, b = ((z - mean) * scale + layer.bias[:, None, None] for z in (h, b))
        elif isinstance(layer, nn.MaxPool2d):
            h, index = nn.functional.max_pool2d(h, 2, return_indices=True)
            b = b.flatten(2).gather(2, index.flatten(2)).view_as(h)
        else:
            h, b = layer(h), b * (h > 0) if isinstance(layer, nn.ReLU) else layer(b)
    expected = sum(cross_entropy(part, y, reduction="sum") for part in (h, b))
    found = Objective(model, Recipe(gates="hard")).bias_loss(x, y).sum()
    gradients = (torch.autograd.grad(loss, model.parameters()) for loss in (found, expected))
    torch.testing.assert_close(*gradients)


class ConvolutionTypes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op is torch.ops.aten.convolution.default and len(args[0]) > 2:  # not while tracing
            self.seen.append(args[0].dtype)
        return op(*args, **(kwargs or {}))


@pytest.mark.parametrize(
    ("precision", "native", "inner"),
    [
        ("bfloat16", True, torch.bfloat16),
        ("bfloat16", False, torch.float32),
        ("mixed", True, torch.float32),
    ],
)
def test_a_cpu_takes_bfloat16_only_if_asked_and_able_and_never_for_the_bias_part(
    precision, native, inner, few_digits, monkeypatch
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    torch.manual_seed(0)
    model = build_model("paper-mnist", (1, 8, 8), 10)
    x, y = few_digits.train.x[:8], few_digits.train.y[:8]
    objective = Objective(model, Recipe(inner_steps=1, precision=precision))
    objective(x, y, 0 * x, 0.1, 0)  # captures the graph
    with ConvolutionTypes() as watcher:
        objective(x, y, 0 * x, 0.1, 0)
    # The attack's three layers and the gradient of the first, and then the passes that give B.
    assert watcher.seen[:4] == [inner] * 4
    assert set(watcher.seen[4:]) == {torch.float32}


@pytest.mark.parametrize("name", ["paper-mnist", "resnet18-narrow", "transposed"])
def test_an_attack_in_bfloat16_raises_the_loss_as_far_as_one_in_float32(
    name, few_digits, monkeypatch
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    torch.manual_seed(0)
    if name == "transposed":
        layers = nn.Conv2d(1, 4, 3), nn.ReLU(), nn.ConvTranspose2d(4, 2, 3)
        model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(128, 10))
    else:
        model = build_model(name, (1, 8, 8), 10)
    x, y = few_digits.train.x[:32], few_digits.train.y[:32]
    attacked = []
    model.register_forward_pre_hook(lambda _, inputs: attacked.append(inputs[0]))

    def gain(precision):
        Objective(model, Recipe(objective="adversarial", precision=precision))(x, y, 0 * x, 0.2, 0)
        return (cross_entropy(model(attacked[-1]), y) - cross_entropy(model(x), y)).item()

    model.eval()
    exact = gain("float32")
    assert exact > 0
    assert gain("bfloat16") == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize(("images", "hard_ones"), [(20_000, 55), (100, 10)])
def test_images_drawn_by_their_loss_are_weighted_back_to_the_plain_mean(images, hard_ones):
    """A tenth of the images are hard, and in a large set each is 11 times as likely as another."""
    torch.manual_seed(0)
    losses = (torch.arange(images) % 10 == 0) * 3.0
    draws = [drawn_by_loss(losses, 100) for _ in range(200)]
    assert all(len(batch.unique()) == 100 for batch, _ in draws)
    hard = torch.stack([losses[batch].count_nonzero() for batch, _ in draws]).float().mean()
    assert float(hard) == pytest.approx(hard_ones, abs=1.5)
    estimate = torch.stack([losses[batch] @ weights for batch, weights in draws]).mean()
    assert float(estimate) == pytest.approx(0.3, rel=0.03)


def test_a_step_in_the_roots_is_that_of_a_model_written_in_them():
    roots = torch.tensor([-0.7, 0.02, 1.5], dtype=torch.float64, requires_grad=True)
    weight = (roots * roots.abs()).detach().requires_grad_()
    for value in (roots * roots.abs(), weight):
        value.sin().sum().backward()
    torch.optim.SGD([roots], 0.6).step()
    with as_signed_roots([weight]):
        torch.optim.SGD([weight], 0.6).step()
    torch.testing.assert_close(weight, roots * roots.abs())


def test_images_that_are_held_out_are_watched_and_not_trained_on(few_digits):
    data, (x, y) = few_digits.holding_out(7), (few_digits.train.x, few_digits.train.y)
    assert torch.equal(torch.cat([data.train.x, data.test.x]), x)
    assert (data.test.y.tolist(), data.classes) == (y[-7:].tolist(), few_digits.classes)
    with pytest.raises(InputError, match="hold out"):
        few_digits.holding_out(len(y))


def test_augmentation_only_shifts_and_mirrors():
    torch.manual_seed(0)
    x = torch.zeros(400, 3, 16, 16)
    x[:, :, 5, 4] = torch.tensor([0.25, 0.5, 1])
    for kind, columns in (("shift", range(2, 7)), ("shift-flip", [*range(2, 7), *range(9, 14)])):
        moved = augmented(x, kind)
        assert (moved.sum((2, 3)) == torch.tensor([0.25, 0.5, 1])).all()
        _, found_rows, found_columns = moved[:, 2].nonzero().T
        assert found_rows.unique().tolist() == [*range(3, 8)]
        assert found_columns.unique().tolist() == [*columns]


def test_a_nudge_leaves_half_of_the_images_and_moves_the_rest_by_a_pixel():
    torch.manual_seed(0)
    x = torch.zeros(400, 1, 28, 28)
    x[:, :, 5, 4] = 1
    places = augmented(x, "nudge")[:, 0].nonzero()[:, 1:] - torch.tensor([5, 4])
    assert (places[::2].abs().max(), places.abs().max(), len(places.unique(dim=0))) == (0, 1, 9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "bais"}, "did you mean 'bias'"),
        ({"eps": 8}, "eps must be"),
        ({"learning_rate": 0}, "above 0"),
        ({"gamma": float("nan")}, "gamma"),
        ({"objective": "plain", "inner": "smoothed"}, "needs the objective 'bias'"),
    ],
)
def test_a_bad_recipe_is_named(options, message):
    with pytest.raises(InputError, match=message):
        Recipe(**options)
