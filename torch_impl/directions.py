"""The directions of the attacks (12), (14) and (16).

Each follows the sign of the gradient of a weighted sum of logits: weights that add up to 1 on the
rivals, and −1 on the label.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from theorems.errors import InputError, require_count, unknown_name

ATTACKS = ("direct", "fgsm", "multistep")


def logit_weights(attack: str, logits: Tensor, y: Tensor) -> Tensor:
    """The weight of each logit in what the attack climbs.

    FGSM's softmax runs over the rivals alone. That gives a positive multiple of cross-entropy's
    gradient which cannot underflow, however far ahead the label is.
    """
    label = y.unsqueeze(-1)
    rivals = logits.scatter(-1, label, -torch.inf)
    if attack == "fgsm":
        weights = rivals.softmax(-1)
    else:
        weights = torch.zeros_like(logits).scatter_(-1, rivals.argmax(-1, keepdim=True), 1.0)
    return weights.scatter(-1, label, -1.0)


def weighted_gradient(model: nn.Module, x: Tensor, weights: Tensor) -> Tensor:
    """The gradient at each input of its own weighted sum of logits."""
    with torch.enable_grad():
        x = x.detach().requires_grad_()
        return torch.autograd.grad(model(x), x, weights)[0]


def walk(first_gradient: Tensor, gradient_after: Callable[[Tensor], Tensor], steps: int) -> Tensor:
    """The sum of the signs over the steps of (16). `gradient_after` takes the sum so far."""
    offset = first_gradient.sign()
    for _ in range(steps - 1):
        offset = offset + gradient_after(offset).sign()
    return offset


def check_steps(attack: str, steps: int) -> int:
    steps = require_count("steps", steps, 1, 1000)
    if steps > 1 and attack != "multistep":
        raise InputError(f"the attack {attack!r} takes one step; use 'multistep' for {steps}")
    return steps


def sign_attack(
    model: nn.Module, x: Tensor, y: Tensor, *, attack: str, rho: float, steps: int = 1
) -> Tensor:
    """Where the paper's attack moves x, with no clipping: "direct", "fgsm" or "multistep".

    The target is the leading rival of `model` at x, and stays fixed over the steps. To attack a
    masked network, pass `Masked(model, mask)`.
    """
    if attack not in ATTACKS:
        raise unknown_name("attack", attack, ATTACKS)
    stride = rho / check_steps(attack, steps)
    with torch.no_grad():
        weights = logit_weights(attack, model(x), y)

    def gradient_after(offset: Tensor) -> Tensor:
        return weighted_gradient(model, x + stride * offset, weights)

    return x.detach() + stride * walk(weighted_gradient(model, x, weights), gradient_after, steps)
