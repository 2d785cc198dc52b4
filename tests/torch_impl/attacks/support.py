"""Small networks, and a user's attack, for the attacks' tests."""

import torch
from torch import nn

from montecarlo import custom_attack
from torch_impl import decompose, run_attack


def linear(weight, bias):
    layer = nn.Linear(len(weight[0]), len(weight))
    layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return layer


@custom_attack("steepest-rival")
def steepest_rival(output, gradient, x, y):
    slopes = gradient - gradient[torch.arange(len(y)), y].unsqueeze(1)
    return slopes[torch.arange(len(y)), slopes.abs().sum(2).argmax(1)]


def random_network(inputs, classes):
    torch.manual_seed(classes)
    hidden = nn.Linear(inputs, 24)
    with torch.no_grad():  # every gate's boundary passes near the middle of the cube
        hidden.bias.copy_(-hidden.weight.sum(1) * torch.rand(24))
    return nn.Sequential(nn.Flatten(), hidden, nn.ReLU(), nn.Linear(24, classes, bias=False))


def labels(model, x, head):
    return getattr(decompose(model, x), head).argmax(1)


def attacked(name, head, norm, model, x, y, eps=0.3, pixels=2, **options):
    eps *= x.shape[1:].numel() ** 0.5 if norm == "l2" else 1  # the ball around the same cube
    budget = {"pixels": pixels} if norm == "l0" else {"eps": eps, "norm": norm}
    surrogate = {"surrogate": model} if name == "transfer" else {}
    return run_attack(
        model, x, y, attack=name, head=head, steps=6, **budget, **surrogate, **options
    )
