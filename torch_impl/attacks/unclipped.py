"""Attacks as the theorems define them: nothing is clipped to [0, 1], and only the end counts.

The attacker sees only the masked network, so it is never told that it has succeeded.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from theorems.errors import InternalError, unknown_name
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import BUILT_IN
from torch_impl.attacks.masking import mean_jacobians, observe
from torch_impl.attacks.protocol import Attack, Images, Query, Settings, next_move
from torch_impl.attacks.referee import check_floats
from torch_impl.directions import walk
from torch_impl.streams import differentiating, weighted_gradient


def sign_attack(
    model: nn.Module, x: Tensor, y: Tensor, *, attack: str, rho: float, steps: int = 1
) -> Tensor:
    """Where the paper's attack moves x, with no clipping: "direct", "fgsm" or "multistep".

    The target is the leading rival of `model` at x, and stays fixed over the steps. To attack a
    masked network, pass `Masked(model, mask)`.
    """
    choices = {name: known.weights for name, known in BUILT_IN.items() if known.weights}
    if not isinstance(attack, str) or attack not in choices:
        raise unknown_name("attack", attack, sorted(choices))
    stride = rho / BUILT_IN[attack].with_steps(steps).steps
    with torch.no_grad():
        gradient_at = partial(weighted_gradient, model, weights=choices[attack](model(x), y))
    offset = walk(gradient_at(x), lambda so_far: gradient_at(x + stride * so_far), steps)
    return x.detach() + stride * offset


@torch.no_grad()
def last_iterate(
    attack: Attack,
    forward: Callable[[Tensor], Tensor],
    masks: Tensor,
    x: Tensor,
    y: Tensor,
    rho: float,
    generator: torch.Generator,
) -> Tensor:
    """Where any attack that sees F ends, within `rho` of x in l∞. See `masking` for `masks`.

    An attack in l0 moves one pixel at each step. One that tries several rivals in turn takes only
    the leading one, since it ends at a single point.
    """
    check_floats(x)
    budget = Budget("linf", rho) if "linf" in attack.norms else Budget("l0", attack.steps)
    settings = Settings(budget, generator, attack.steps, most_rivals=1, draws=len(masks))
    low, high, masks = x - rho, x + rho, masks.double()
    images = Images(x=x, y=y, point=x, low=low, high=high)
    moves, reply, point = attack.moves(images, settings), None, x
    while move := next_move(moves, reply):
        if isinstance(move, Query):
            if not attack.queries:
                raise InternalError(f"{attack.name} asked for other points, without `queries`")
            reply = mean_jacobians(forward, move.points, masks)
            continue
        images.point = point = move.point.to(x.dtype).clamp(low, high)
        with differentiating(point) as at:
            images.scores, images.gradient = observe(forward(at), at, masks, move.weigh, images)
        reply = None
    return point
