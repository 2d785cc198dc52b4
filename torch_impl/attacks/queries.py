"""Attacks that ask for the masked network's values and Jacobian: users' own, and two-query.

A strategy is a generator that yields points and is sent the answers. It is handed nothing that
leads to the network or the mask, so those answers are all that it can know of them.
"""

import inspect
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import torch
from torch import Tensor

from theorems.errors import InputError, users_code
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.directions import cross_entropy_weights
from torch_impl.attacks.gradient_sign import all_rivals
from torch_impl.attacks.protocol import (
    Access,
    Attack,
    Direction,
    Images,
    Moves,
    Proposal,
    Query,
    Settings,
)

JACOBIAN_ENTRIES = 2**21  # in the answers to one batch of queries

# Yields points (N, n), is sent their values (N, m) and Jacobians (N, m, n), and returns points.
Dialogue = Generator[Tensor, tuple[Tensor, Tensor], Tensor]
Strategy = Callable[[Tensor, Tensor, Budget, torch.Generator], Dialogue]


def query_attack(name: str, strategy: Strategy, queries: int) -> Attack:
    moves = partial(_moves, partial(_within_budget, name, strategy))
    return Attack(name, Access.GRADIENTS, moves, queries=1, anywhere=True).with_queries(queries)


def one_step_attack(name: str, direction: Callable[..., Tensor]) -> Attack:
    takes_generator = "generator" in inspect.signature(direction).parameters
    checked = partial(_checked_direction, name, direction, takes_generator)
    moves = partial(_moves, partial(_one_step, checked))
    return Attack(name, Access.GRADIENTS, moves, direction=checked)


def two_query(x: Tensor, y: Tensor, budget: Budget, generator: torch.Generator) -> Dialogue:
    """One step along the difference of two Jacobians, in which a fixed mask cancels.

    The second is taken far on the other side of the origin, where most first-layer units are in
    the other state. Near the data, a trained network's two Jacobians would cancel as well.
    """
    output, gradient = yield x
    _, opposite = yield -10 * x
    bias = output - (gradient @ x.unsqueeze(2)).squeeze(2)  # equation (4), under any mask
    weights = cross_entropy_weights(bias, y)
    return x + budget.step((weights.unsqueeze(1) @ (gradient - opposite)).squeeze(1))


def _one_step(
    direction: Direction, x: Tensor, y: Tensor, budget: Budget, generator: torch.Generator
) -> Dialogue:
    output, gradient = yield x
    return x + budget.step(direction(output.to(x), gradient.to(x), x.clone(), y, generator))


def _moves(strategy: Strategy, images: Images, settings: Settings) -> Moves:
    size = len(images.x)
    if settings.draws == 1:  # as in an audit, which hands over many images and warns of a flat F
        yield Proposal(images.x, all_rivals)
        size = JACOBIAN_ENTRIES // (images.scores.shape[1] * images.x[0].numel()) + 1
    ends = []
    for x, y in zip(images.x.split(size), images.y.split(size), strict=True):
        dialogue = strategy(x.flatten(1), y.clone(), settings.budget, settings.generator)
        try:
            points = next(dialogue)
            while True:
                points = dialogue.send((yield Query(points.reshape(x.shape).unsqueeze(1))))
        except StopIteration as end:
            ends.append(end.value.to(x))
    yield Proposal(torch.cat(ends).view(images.x.shape))


def _within_budget(
    name: str, strategy: Strategy, x: Tensor, y: Tensor, budget: Budget, generator: torch.Generator
) -> Dialogue:
    """`strategy` in float64, like its answers, and stopped at the first rule that it breaks."""
    attack = f"the attack {name!r}"
    with users_code(attack):
        dialogue: Any = strategy(x.to(torch.float64, copy=True), y, replace(budget), generator)
    if not isinstance(dialogue, Generator):
        raise InputError(f"{attack} must yield its queries, as in `output, gradient = yield x`")
    answer = None
    for asked in count():
        # Tensors that the user's code makes start on the device of the ones that it is given.
        with users_code(attack), x.device:
            try:
                points = dialogue.send(answer)
            except StopIteration as end:
                points = end.value
                break
        if asked == budget.queries:
            raise InputError(f"{attack} went over its budget of queries, which is {asked}")
        answer = yield _checked_points(points, x, f"{attack} must yield")
    return _checked_points(points, x, f"{attack} must return")


def _checked_points(points: object, x: Tensor, demand: str) -> Tensor:
    if not isinstance(points, Tensor) or points.shape != x.shape:
        found = tuple(points.shape) if isinstance(points, Tensor) else type(points).__name__
        raise InputError(f"{demand} points of shape {tuple(x.shape)}, like x, not {found}")
    if not (points := points.detach().to(x, copy=True)).isfinite().all():
        raise InputError(f"{demand} points that are finite in {x.dtype}")
    return points.contiguous()


def _checked_direction(
    name: str,
    direction: Callable[..., Tensor],
    takes_generator: bool,
    output: Tensor,
    gradient: Tensor,
    x: Tensor,
    y: Tensor,
    generator: torch.Generator,
) -> Tensor:
    with users_code(f"the attack {name!r}"), x.device:
        found = direction(
            output, gradient, x, y, **({"generator": generator} if takes_generator else {})
        )
    if not isinstance(found, Tensor) or found.shape != x.shape:
        given = tuple(found.shape) if isinstance(found, Tensor) else type(found).__name__
        raise InputError(
            f"the attack {name!r} must return a tensor of shape (N, n), like x, not {given}"
        )
    if found.isnan().any():
        raise InputError(f"the attack {name!r} returned NaN")
    return found.detach().to(x.device, torch.promote_types(found.dtype, x.dtype))


# An audit has `unmasking-once`, which goes on from the same idea with more steps.
ATTACKS = [replace(query_attack("two-query", two_query, 2), heads=("bias",), in_audit=False)]
