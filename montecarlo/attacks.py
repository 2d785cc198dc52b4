"""Attacks by name, run on many draws of the mask at once."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from montecarlo.subjects import Subject
from theorems.errors import InputError, unknown_name, users_code
from torch_impl.directions import ATTACKS, check_steps, logit_weights, walk

Direction = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]

_CUSTOM: dict[str, Direction] = {}


def custom_attack(name: str) -> Callable[[Direction], Direction]:
    """Registers a one-step attack under `name`, for claims and commands to use.

    The function gets what the paper's attacker sees, for a batch of N trials: the masked
    network's `output` (N, m) and `gradient` (N, m, n), the point `x` (N, n) and its label `y` (N).
    It returns a direction (N, n), and the attack moves by ρ along its signs.
    """
    if not isinstance(name, str):
        raise InputError('custom_attack takes a name, as in @custom_attack("weakest-rival")')
    if name in ATTACKS:
        raise InputError(f"the attack {name!r} is built in; give yours another name")

    def register(direction: Direction) -> Direction:
        _CUSTOM[name] = direction
        return direction

    return register


def check_attack(attack: str, steps: int = 1) -> None:
    if not isinstance(attack, str) or (attack not in ATTACKS and attack not in _CUSTOM):
        raise unknown_name("attack", attack, [*ATTACKS, *_CUSTOM])
    check_steps(attack, steps)


def attack_offsets(
    subject: Subject, attack: str, steps: int, masks: Tensor, index: Tensor
) -> Tensor:
    """The attack's total move for each trial, in units of rho / steps.

    `masks` has shape (draws, m, n), and `index` (draws, share) picks the points of each draw.
    """
    x, y = subject.x.flatten(1)[index], subject.y[index]
    # The attacker sees only the masked network, so that is where the target comes from.
    logits = subject.output[index] + x @ masks.mT
    if attack in _CUSTOM:
        gradient = subject.jacobian[index] + masks.unsqueeze(1)
        return _custom_signs(attack, *(t.flatten(0, 1) for t in (logits, gradient, x, y)))
    weights = logit_weights(attack, logits, y)
    from_mask = (weights @ masks).flatten(0, 1)
    weights, index = weights.flatten(0, 1), index.flatten()
    # The weighted sum of each point's rows of W_x, without a copy of W_x for each trial.
    rows = index.unsqueeze(1) * subject.m + torch.arange(subject.m, device=index.device)
    table = subject.jacobian.flatten(0, 1)
    from_network = embedding_bag(rows, table, mode="sum", per_sample_weights=weights)

    def gradient_after(offset: Tensor) -> Tensor:
        return from_mask + subject.gradient_at(index, offset, steps, weights)

    return walk(from_mask + from_network, gradient_after, steps)


def _custom_signs(attack: str, output: Tensor, gradient: Tensor, x: Tensor, y: Tensor) -> Tensor:
    with users_code(f"the attack {attack!r}"):
        direction = _CUSTOM[attack](output, gradient, x, y)
    if not isinstance(direction, Tensor) or direction.shape != x.shape:
        raise InputError(f"the attack {attack!r} must return a tensor of shape (N, n), like x")
    if direction.isnan().any():
        raise InputError(f"the attack {attack!r} returned NaN")
    return torch.sign(direction).to(x.dtype)
