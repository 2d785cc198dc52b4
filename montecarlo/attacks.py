"""Attacks by name, run on many draws of the mask at once."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from montecarlo.subjects import Gradients, Subject
from theorems.errors import InputError, unknown_name, users_code
from torch_impl.directions import ATTACKS, check_steps, logit_weights, walk

Direction = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]

_CUSTOM: dict[str, Direction] = {}


@dataclass(frozen=True)
class CustomAttack:
    """Holds the function itself, so that it can be sent to workers that never registered it."""

    name: str
    direction: Direction

    def __str__(self) -> str:
        return self.name


Attack = str | CustomAttack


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


def attack_named(attack: str, steps: int) -> Attack:
    check_attack(attack, steps)
    return CustomAttack(attack, _CUSTOM[attack]) if attack in _CUSTOM else attack


def attack_offsets(
    subject: Subject,
    attack: Attack,
    steps: int,
    masks: Tensor,
    index: Tensor,
    table: Gradients | None = None,
) -> Tensor:
    """The attack's total move for each trial, in units of rho / steps.

    `masks` has shape (draws, m, n), and `index` (draws, share) picks the points of each draw. One
    row of `index` serves all draws. Without a `table` of W_x, each trial takes a backward pass.
    """
    logits, common = masked_logits(subject, masks, index), len(index) == 1
    index = index.expand(len(masks), -1)
    y, each = subject.y[index], index.flatten()
    if isinstance(attack, CustomAttack):
        own = subject.jacobian_at(each) if table is None else table.at(each)
        gradient = own.view(*index.shape, subject.m, subject.n) + masks.unsqueeze(1)
        seen = (logits, gradient, subject.x.flatten(1)[index], y)
        return _custom_signs(attack, *(part.flatten(0, 1) for part in seen))
    weights = logit_weights(attack, logits, y)
    each_weights = weights.flatten(0, 1)

    def with_mask(from_network: Tensor) -> Tensor:
        return from_network.view(*index.shape, -1).baddbmm_(weights, masks).flatten(0, 1)

    def gradient_after(offset: Tensor) -> Tensor:
        return with_mask(subject.gradient_at(each, offset, steps, each_weights))

    if table is None:
        first = gradient_after(subject.x.new_zeros(len(each), subject.n))
    elif common:  # one matrix product for each draw, and one for each point
        first = weights @ masks
        first.transpose(0, 1).baddbmm_(weights.transpose(0, 1), table.at(index[0]))
        first = first.flatten(0, 1)
    else:
        first = with_mask(table.weighted(each, each_weights))
    return first.sign_() if steps == 1 else walk(first, gradient_after, steps)


def masked_logits(subject: Subject, masks: Tensor, index: Tensor) -> Tensor:
    """The attacker sees only the masked network, so that is where the target comes from."""
    logits = subject.output[index] + _masks_times_points(subject.x.flatten(1), masks, index)
    if not logits.isfinite().all():
        raise InputError(f"the masked network overflows {logits.dtype}; lower lam, or use float64")
    return logits


def _masks_times_points(x: Tensor, masks: Tensor, index: Tensor) -> Tensor:
    points, place = index.unique(return_inverse=True)
    if len(points) > 2 * index.shape[1]:
        return x.index_select(0, index.flatten()).view(*index.shape, -1) @ masks.mT
    # The draws have most of their points in common, and one large product beats many small ones.
    products = (x[points] @ masks.flatten(0, 1).T).view(len(points), len(masks), -1)
    return products[place, torch.arange(len(masks), device=index.device).unsqueeze(1)]


def _custom_signs(
    attack: CustomAttack, output: Tensor, gradient: Tensor, x: Tensor, y: Tensor
) -> Tensor:
    # Tensors that the user's function makes start on the device of the ones that it is given.
    with users_code(f"the attack {attack.name!r}"), x.device:
        direction = attack.direction(output, gradient, x, y)
    if not isinstance(direction, Tensor) or direction.shape != x.shape:
        raise InputError(f"the attack {attack.name!r} must return a tensor of shape (N, n), like x")
    if direction.isnan().any():
        raise InputError(f"the attack {attack.name!r} returned NaN")
    return torch.sign(direction.detach()).to(x)
