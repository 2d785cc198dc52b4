"""Where an attack moves each point, under many draws of the mask at once."""

import torch
from torch import Tensor

from montecarlo.subjects import Jacobians, Subject
from theorems.errors import InputError
from torch_impl.attacks.catalogue import CUSTOM, attack_named
from torch_impl.attacks.protocol import Access, Attack
from torch_impl.attacks.unclipped import last_iterate
from torch_impl.directions import walk
from torch_impl.seeds import derive


def rate_attack(name: str, steps: int | None = None) -> Attack:
    """The attack of that name, if it has a rate; in its usual number of steps, unless told."""
    attack = CUSTOM[name] if isinstance(name, str) and name in CUSTOM else attack_named(name)
    if attack.access is not Access.GRADIENTS:
        raise InputError(
            f"the attack {name!r} sees {attack.access.value}, and a rate is that of an attack on "
            "the masked network; audit it instead"
        )
    return attack if steps is None else attack.with_steps(steps)


def attack_offsets(
    subject: Subject,
    attack: Attack,
    masks: Tensor,
    index: Tensor,
    seed: int,
    table: Jacobians | None = None,
) -> Tensor:
    """The attack's total move for each trial, in units of rho / attack.steps.

    `masks` has shape (draws, m, n), and `index` (draws, points) picks the points of each draw. One
    row of `index` may serve all draws. Without a `table` of W_x, each trial takes a backward pass.
    """
    logits, common, steps = masked_logits(subject, masks, index), len(index) == 1, attack.steps
    index = index.expand(len(masks), -1)
    y, each = subject.y[index], index.flatten()
    if attack.direction:
        own = subject.jacobian_at(each) if table is None else table.at(each)
        gradient = own.view(*index.shape, subject.m, subject.n) + masks.unsqueeze(1)
        seen = (logits, gradient, subject.x.flatten(1)[index], y)
        return attack.direction(*(part.flatten(0, 1) for part in seen))
    if not attack.weights:
        return _played_offsets(subject, attack, masks, each, seed)
    weights = attack.weights(logits, y)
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


def _played_offsets(
    subject: Subject, attack: Attack, masks: Tensor, index: Tensor, seed: int
) -> Tensor:
    x, y, stride = subject.x[index], subject.y[index], subject.rho / attack.steps
    generator = torch.Generator(x.device).manual_seed(derive(seed, "attack"))
    end = last_iterate(attack, subject.streams.output, masks, x, y, subject.rho, generator)
    offsets = (end - x).div_(stride).nan_to_num_(0, 0, 0)
    # What is a whole number of steps but for rounding becomes one, so that a corner is a corner.
    rounding = (attack.steps + 1) * torch.finfo(x.dtype).eps * (x.abs() + subject.rho)
    whole = offsets.round()
    return torch.where((offsets - whole).abs() * stride <= rounding, whole, offsets).flatten(1)
