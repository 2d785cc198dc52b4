"""Where an attack moves each point, under many draws of the mask at once."""

import sys
from collections.abc import Iterator
from itertools import chain, count, repeat

import torch
from torch import Tensor

from montecarlo.laws import Law, masks_at_each_scale
from montecarlo.parallel.threads import one_thread
from montecarlo.rates.attack_setup import AttackSetup, Jacobians
from theorems.errors import InputError, InternalError
from theorems.seeds import derive
from torch_impl.attacks.directions import steepest, walk
from torch_impl.attacks.protocol import Attack
from torch_impl.attacks.queries import JACOBIAN_ENTRIES
from torch_impl.attacks.unclipped import last_iterate, query_count
from torch_impl.runtime.precision import full_precision

_MASK_ENTRIES_PER_BATCH = 2**20
_PROBED_TRIALS = 32


def most_trials_at_once(setup: AttackSetup, attack: Attack) -> int:
    if attack.weights:
        return sys.maxsize
    with_jacobians = max(1, JACOBIAN_ENTRIES // (setup.m * setup.n))
    if attack.direction:
        return with_jacobians
    with_graphs = setup.streams.block  # each keeps its graph until the backward pass
    return min(with_graphs, with_jacobians) if attack.queries else with_graphs


def mask_type(setup: AttackSetup, attack: Attack) -> Tensor:
    """Masks for an attack that reads whole Jacobians fill all the bits of float64.

    Under a coarser mask, the low bits of an answer would be the gradient itself.
    """
    empty = setup.x.new_empty(0)
    return empty.double() if attack.direction or attack.queries else empty


def attack_offsets(
    setup: AttackSetup,
    attack: Attack,
    masks: Tensor,
    index: Tensor,
    seed: int,
    table: Jacobians | None = None,
    law: Law | None = None,
) -> Tensor:
    """The attack's total move for each trial, in units of rho / attack.steps.

    `masks` has shape (draws, m, n), and `index` (draws, points) picks the points of each draw. One
    row of `index` may serve all draws. Without a `table` of W_x, each trial takes a backward pass.
    Fresh masks, after the first, are drawn from `law`.
    """
    logits = masked_logits(setup, masks, index, attack.blind)
    common, steps = len(index) == 1, attack.steps
    index = index.expand(len(masks), -1)
    y, each = setup.y[index], index.flatten()
    if attack.direction:
        if attack.blind:
            own = masks.new_zeros(len(each), setup.m, setup.n)
        else:
            own = setup.jacobian_at(each) if table is None else table.at(each)
        gradient = own.view(*index.shape, setup.m, setup.n) + masks.unsqueeze(1)
        output, x = logits.flatten(0, 1), setup.x.flatten(1)[each]
        generator = _generator(setup, seed)
        shown = output.to(x), gradient.flatten(0, 1).to(x)
        direction = attack.direction(*shown, x, y.flatten(), generator)
        return steepest(direction, attack.norm).to(setup.x)
    if not attack.weights:
        later = _fresh_masks(law, masks, seed) if attack.fresh_masks else repeat(masks.double())
        return _played_offsets(setup, attack, chain([masks.double()], later), index, seed)
    weights = attack.weights(logits, y)
    if attack.blind:  # every step goes the same way
        return steepest((weights @ masks).flatten(0, 1), attack.norm).mul_(steps)
    each_weights = weights.flatten(0, 1)

    def with_mask(from_network: Tensor) -> Tensor:
        return from_network.view(*index.shape, -1).baddbmm_(weights, masks).flatten(0, 1)

    def gradient_after(offset: Tensor) -> Tensor:
        return with_mask(setup.gradient_at(each, offset, steps, each_weights))

    if table is None:
        first = gradient_after(setup.x.new_zeros(len(each), setup.n))
    elif common:  # one matrix product for each draw, and one for each point
        first = weights @ masks
        first.transpose(0, 1).baddbmm_(weights.transpose(0, 1), table.at(index[0]))
        first = first.flatten(0, 1)
    else:
        first = with_mask(table.weighted(each, each_weights))
    if steps == 1 and attack.norm == "linf":
        return first.sign_()  # in place, since this is the usual case
    return walk(first, gradient_after, steps, attack.norm)


def masked_logits(setup: AttackSetup, masks: Tensor, index: Tensor, blind: bool = False) -> Tensor:
    """The attacker sees only the masked network, so that is where the target comes from."""
    own = setup.bias if blind else setup.output
    logits = own[index] + _masks_times_points(setup.x.flatten(1), masks, index)
    if not logits.to(own).isfinite().all():
        raise InputError(f"the masked network overflows {own.dtype}; lower lam, or use float64")
    return logits


def _masks_times_points(x: Tensor, masks: Tensor, index: Tensor) -> Tensor:
    points, place = index.unique(return_inverse=True)
    if len(points) > 2 * index.shape[1]:
        return x.index_select(0, index.flatten()).view(*index.shape, -1).to(masks) @ masks.mT
    # The draws have most of their points in common, and one large product beats many small ones.
    products = (x[points].to(masks) @ masks.flatten(0, 1).T).view(len(points), len(masks), -1)
    return products[place, torch.arange(len(masks), device=index.device).unsqueeze(1)]


def _fresh_masks(law: Law | None, like: Tensor, seed: int) -> Iterator[Tensor]:
    assert law is not None
    draws, m, n = like.shape
    for query in count(1):
        (masks,) = masks_at_each_scale([law], (draws, m, n), derive(seed, "query", query), like)
        yield masks.double()


def _played_offsets(
    setup: AttackSetup, attack: Attack, masks: Iterator[Tensor], index: Tensor, seed: int
) -> Tensor:
    """`index` has a row for each draw."""
    x, y, stride = (
        setup.x[index.flatten()],
        setup.y[index.flatten()],
        setup.rho / attack.steps,
    )

    def forward(at: Tensor) -> Tensor:
        return (
            setup.streams.bias(at.detach()).detach() if attack.blind else setup.streams.output(at)
        )

    generator = _generator(setup, seed)
    end, asked = last_iterate(attack, forward, masks, len(index), x, y, setup.rho, generator)
    if not attack.queries and asked > query_count(attack):  # one with a budget is stopped at it
        raise InternalError(f"{attack.name} made {asked} queries, which is more than its q")
    offsets = (end - x).div_(stride).nan_to_num_(0, 0, 0)
    # What is a whole number of steps but for rounding becomes one, so that a corner is a corner.
    rounding = (attack.steps + 1) * torch.finfo(x.dtype).eps * (x.abs() + setup.rho)
    whole = offsets.round()
    offsets = torch.where((offsets - whole).abs() * stride <= rounding, whole, offsets)
    if attack.clip:  # the whole way, so that it is clipped to exactly the edge again
        offsets = torch.where((end == 0) | (end == 1), offsets.sign() * attack.steps, offsets)
    return offsets.flatten(1)


def _generator(setup: AttackSetup, seed: int) -> torch.Generator:
    return torch.Generator(setup.x.device).manual_seed(derive(seed, "attack"))


def require_separate_trials(setup: AttackSetup, law: Law, attack: Attack, seed: int) -> None:
    """Refuses an attack that pools the answers of a batch, and so has more than its budget.

    Half of a batch gets other answers, and the moves of the other half must stay as they were.
    The halves are chosen so that each row is kept once while any other one changes.
    """
    trials = torch.arange(min(_PROBED_TRIALS, most_trials_at_once(setup, attack)))
    index, like = (trials % len(setup))[:, None].to(setup.x.device), setup.x[:1].flatten(1).double()
    others = _fresh_masks(law, like.expand(len(trials), setup.m, -1), seed)
    fixed = next(others)

    def moves(masks: Iterator[Tensor]) -> Tensor:
        with one_thread(), full_precision(setup.x.device):
            if attack.direction:
                return attack_offsets(setup, attack, next(masks), index, seed)
            return _played_offsets(setup, attack, masks, index, seed)

    usual = moves(repeat(fixed))
    if not torch.allclose(moves(repeat(fixed)), usual, atol=1e-4):
        raise InputError(
            f"the attack {attack.name!r} moves differently on the same answers; keep no state, and "
            "take random numbers from an argument named `generator`"
        )
    bits = range((len(trials) - 1).bit_length())
    for kept in ((trials >> bit) % 2 == side for bit in bits for side in (0, 1)):
        rows = kept.to(fixed.device).view(-1, 1, 1)
        found = moves(torch.where(rows, fixed, other) for other in others)
        if not torch.allclose(found[kept], usual[kept], atol=1e-4):
            raise InputError(
                f"the attack {attack.name!r} moves one row differently when only other rows' "
                "answers change; each row is a trial with its own budget, so treat it alone"
            )


def direction_batches(
    setup: AttackSetup, law: Law, attack: Attack, draws: int, seed: int
) -> Iterator[Tensor]:
    """The attack's move at the first point, as a multiple of rho, for independent masks."""
    size = _MASK_ENTRIES_PER_BATCH // (setup.m * setup.n) + 1
    size = min(size, most_trials_at_once(setup, attack))
    index = torch.zeros(1, 1, dtype=torch.long, device=setup.x.device)
    table = setup.jacobians_at(index[0]) if draws >= setup.m and setup.table_room else None
    for first in range(0, draws, size):
        shape, own_seed = (min(size, draws - first), setup.m, setup.n), derive(seed, first)
        with one_thread(), full_precision(setup.x.device):
            drawn = masks_at_each_scale([law], shape, own_seed, mask_type(setup, attack))
            moves = attack_offsets(setup, attack, next(drawn), index, own_seed, table, law)
        yield moves / attack.steps


def sample_directions(
    setup: AttackSetup, law: Law, attack: Attack, draws: int, seed: int
) -> Tensor:
    return torch.cat(list(direction_batches(setup, law, attack, draws, seed)))
