"""Where an attack moves each point, under many draws of the mask at once."""

import sys
from collections.abc import Iterator

import torch
from torch import Tensor

from montecarlo.laws import Law, masks_at_each_scale
from montecarlo.parallel.threads import one_thread
from montecarlo.rates.victim import Jacobians, Victim
from theorems.errors import InputError
from torch_impl.attacks.catalogue import CUSTOM, attack_named
from torch_impl.attacks.protocol import Access, Attack
from torch_impl.attacks.unclipped import last_iterate
from torch_impl.directions import walk
from torch_impl.seeds import derive

_JACOBIAN_ENTRIES_PER_BATCH = 2**21
_MASK_ENTRIES_PER_BATCH = 2**20


def rate_attack(name: str, steps: int | None = None) -> Attack:
    """The attack of that name, if it has a rate; in its usual number of steps, unless told."""
    attack = CUSTOM[name] if isinstance(name, str) and name in CUSTOM else attack_named(name)
    if attack.access is not Access.GRADIENTS:
        raise InputError(
            f"the attack {name!r} sees {attack.access.value}, and a rate is that of an attack on "
            "the masked network; audit it instead"
        )
    return attack if steps is None else attack.with_steps(steps)


def most_trials_at_once(victim: Victim, attack: Attack) -> int:
    if attack.weights:
        return sys.maxsize
    if attack.direction:  # it is handed a masked Jacobian for each trial
        return max(1, _JACOBIAN_ENTRIES_PER_BATCH // (victim.m * victim.n))
    return victim.streams.block  # each keeps its graph until the backward pass


def attack_offsets(
    victim: Victim,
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
    logits, common, steps = masked_logits(victim, masks, index), len(index) == 1, attack.steps
    index = index.expand(len(masks), -1)
    y, each = victim.y[index], index.flatten()
    if attack.direction:
        own = victim.jacobian_at(each) if table is None else table.at(each)
        gradient = own.view(*index.shape, victim.m, victim.n) + masks.unsqueeze(1)
        seen = (logits, gradient, victim.x.flatten(1)[index], y)
        return attack.direction(*(part.flatten(0, 1) for part in seen))
    if not attack.weights:
        return _played_offsets(victim, attack, masks, each, seed)
    weights = attack.weights(logits, y)
    each_weights = weights.flatten(0, 1)

    def with_mask(from_network: Tensor) -> Tensor:
        return from_network.view(*index.shape, -1).baddbmm_(weights, masks).flatten(0, 1)

    def gradient_after(offset: Tensor) -> Tensor:
        return with_mask(victim.gradient_at(each, offset, steps, each_weights))

    if table is None:
        first = gradient_after(victim.x.new_zeros(len(each), victim.n))
    elif common:  # one matrix product for each draw, and one for each point
        first = weights @ masks
        first.transpose(0, 1).baddbmm_(weights.transpose(0, 1), table.at(index[0]))
        first = first.flatten(0, 1)
    else:
        first = with_mask(table.weighted(each, each_weights))
    return first.sign_() if steps == 1 else walk(first, gradient_after, steps)


def masked_logits(victim: Victim, masks: Tensor, index: Tensor) -> Tensor:
    """The attacker sees only the masked network, so that is where the target comes from."""
    logits = victim.output[index] + _masks_times_points(victim.x.flatten(1), masks, index)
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
    victim: Victim, attack: Attack, masks: Tensor, index: Tensor, seed: int
) -> Tensor:
    x, y, stride = victim.x[index], victim.y[index], victim.rho / attack.steps
    generator = torch.Generator(x.device).manual_seed(derive(seed, "attack"))
    end = last_iterate(attack, victim.streams.output, masks, x, y, victim.rho, generator)
    offsets = (end - x).div_(stride).nan_to_num_(0, 0, 0)
    # What is a whole number of steps but for rounding becomes one, so that a corner is a corner.
    rounding = (attack.steps + 1) * torch.finfo(x.dtype).eps * (x.abs() + victim.rho)
    whole = offsets.round()
    return torch.where((offsets - whole).abs() * stride <= rounding, whole, offsets).flatten(1)


def direction_batches(
    victim: Victim, law: Law, attack: Attack, draws: int, seed: int
) -> Iterator[Tensor]:
    """The attack's move at the first point, as a multiple of rho, for independent masks."""
    size = _MASK_ENTRIES_PER_BATCH // (victim.m * victim.n) + 1
    size = min(size, most_trials_at_once(victim, attack))
    index = torch.zeros(1, 1, dtype=torch.long, device=victim.x.device)
    table = victim.jacobians_at(index[0])
    for first in range(0, draws, size):
        shape, own_seed = (min(size, draws - first), victim.m, victim.n), derive(seed, first)
        with one_thread():
            (masks,) = masks_at_each_scale([law], shape, own_seed, like=victim.x)
            moves = attack_offsets(victim, attack, masks, index, own_seed, table)
        yield moves / attack.steps


def sample_directions(victim: Victim, law: Law, attack: Attack, draws: int, seed: int) -> Tensor:
    return torch.cat(list(direction_batches(victim, law, attack, draws, seed)))
