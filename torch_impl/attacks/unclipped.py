"""Attacks as rates run them: only the end counts, and nothing is clipped unless that is asked.

The attacker sees only the masked network, so it is never told that it has succeeded.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import repeat

import torch
from torch import Tensor, nn

from theorems.errors import InternalError, unknown_name
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import BUILT_IN
from torch_impl.attacks.directions import walk
from torch_impl.attacks.masking import Answers, observe
from torch_impl.attacks.protocol import Attack, Images, Proposal, Query, Settings, next_move
from torch_impl.attacks.referee import check_floats
from torch_impl.bias.streams import differentiating, weighted_gradient
from torch_impl.modules.classifiers import as_classifier
from torch_impl.runtime.precision import full_precision


def sign_attack(
    model: nn.Module, x: Tensor, y: Tensor, *, attack: str, rho: float, steps: int | None = None
) -> Tensor:
    """Where the paper's attack moves x, with no clipping: "direct", "fgsm" or "multistep".

    The target is the leading rival of `model` at x, and stays fixed over the steps. To attack a
    masked network, pass `Masked(model, mask)`.
    """
    choices = {name: known.weights for name, known in BUILT_IN.items() if known.weights}
    if not isinstance(attack, str) or attack not in choices:
        raise unknown_name("attack", attack, sorted(choices))
    steps = (BUILT_IN[attack] if steps is None else BUILT_IN[attack].with_steps(steps)).steps
    stride = rho / steps
    model = as_classifier(model, x) if isinstance(model, nn.Module) else model
    with torch.no_grad(), full_precision(x.device):
        gradient_at = partial(weighted_gradient, model, weights=choices[attack](model(x), y))
        offset = walk(gradient_at(x), lambda so_far: gradient_at(x + stride * so_far), steps)
    return x.detach() + stride * offset


@torch.no_grad()
def last_iterate(
    attack: Attack,
    forward: Callable[[Tensor], Tensor],
    masks: Iterator[Tensor],
    draws: int,
    x: Tensor,
    y: Tensor,
    rho: float,
    generator: torch.Generator,
) -> tuple[Tensor, int]:
    """Where any attack that sees F ends, within `rho` of x in its norm, and how often it asked.

    Each query takes the next `masks`, which hold so many `draws`; see `masking`. An attack in l0
    moves one pixel by `rho` at each step. One that tries several rivals in turn takes only the
    leading one, since it ends at a single point.
    """
    check_floats(x)
    in_l0 = attack.norm not in attack.norms
    budget = Budget("l0", attack.steps) if in_l0 else Budget(attack.norm, rho, attack.queries)
    step_size = None if attack.step_size is None else float(attack.step_size)
    settings = Settings(budget, generator, attack.steps, step_size, most_rivals=1, draws=draws)
    reach = torch.inf if attack.norm == "l2" else rho
    low, high = x - reach, x + reach
    if attack.clip:
        low, high = low.clamp(min=0), high.clamp(max=1)
    images = Images(x=x, y=y, point=x, low=low, high=high)
    moves, point, queries = attack.moves(images, settings), x, 0
    reply = proposed = answers = None
    while move := next_move(moves, reply):
        if isinstance(move, Query):
            if not attack.anywhere:
                raise InternalError(f"{attack.name} asked for other points, without `anywhere`")
            if answers is None or not torch.equal(answers.points, move.points):
                answers = Answers(forward, move.points)
            reply, queries = answers.under(masks), queries + move.points.shape[1]
            continue
        if not _goes_on(proposed, move):
            mask, queries = next(masks), queries + 1
        images.point = point = budget.project(x, move.point, low, high)
        with differentiating(point) as at:
            images.scores, images.gradient = observe(forward(at), at, mask, move.weigh, images)
        reply, proposed = None, move
    # A last proposal with no gradient only says where the attack ends.
    return point, queries - (proposed is not None and proposed.weigh is None)


def _goes_on(before: Proposal | None, move: Proposal) -> bool:
    """The values at a point and then the gradient there are one query, under one mask."""
    return before is not None and before.weigh is None and before.point is move.point


@cache
def query_count(attack: Attack) -> int:
    """Its budget of queries; or if it has none, how many it makes in a dry run."""
    if attack.queries or attack.direction or attack.weights:
        return attack.queries or attack.steps
    x = torch.zeros(1, attack.steps + 1, device="cpu")  # a pixel for each step, and two for logits
    masks, y = repeat(x.new_zeros(1, 2, x.shape[1]).double()), x.new_zeros(1).long()
    return last_iterate(attack, lambda at: at[:, :2], masks, 1, x, y, 1, torch.Generator())[1]
