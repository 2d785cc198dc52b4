"""What the paper's attacker sees of F + W_R x.

`masks` has shape (draws, m, n), and the rows of a batch lie under them in equal runs. They are in
float64, so that rounding does not hide F any better than a mask does.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor

from theorems.errors import InputError
from torch_impl.attacks.protocol import Images, Weigh
from torch_impl.bias.streams import gradient_of, jacobian_of
from torch_impl.runtime.seeds import torch_generator

_POINTS_AT_ONCE = 64


def linear_logits(x: Tensor, masks: Tensor) -> Tensor:
    """W_R x, for each row of x."""
    return (x.reshape(len(masks), -1, masks.shape[2]).double() @ masks.mT).flatten(0, 1)


def linear_gradient(weights: Tensor, masks: Tensor, like: Tensor) -> Tensor:
    """The gradient of the weighted sum of those logits."""
    return (weights.reshape(len(masks), -1, masks.shape[1]) @ masks).view(like.shape)


def observe(
    output: Tensor, x: Tensor, masks: Tensor | None, weigh: Weigh | None, images: Images
) -> tuple[Tensor, Tensor | None]:
    """The masked scores, and with `weigh` their gradient. `output` is F(x), with its graph."""
    scores = output.detach()
    if masks is not None:
        scores = scores + linear_logits(x.detach(), masks)
    if weigh is None:
        return scores, None
    weights = weigh(scores, images)
    gradient = gradient_of(output, x, weights.to(output.dtype))
    return scores, gradient if masks is None else gradient + linear_gradient(weights, masks, x)


def mean_answers(forward: Callable[[Tensor], Tensor], points: Tensor) -> tuple[Tensor, Tensor]:
    """F and its Jacobian, averaged in each group of `points`, of shape (groups, count, ...)."""
    groups, count = points.shape[:2]
    pieces = [some.flatten(0, 1) for some in points.split(max(1, _POINTS_AT_ONCE // groups), dim=1)]

    def mean(function: Callable[[Tensor], Tensor]) -> Tensor:
        sums = (function(some).unflatten(0, (groups, -1)).double().sum(1) for some in pieces)
        return sum(sums, next(sums)) / count

    return mean(forward), mean(partial(jacobian_of, forward))


def masked_answers(
    bare: tuple[Tensor, Tensor], points: Tensor, masks: Iterator[Tensor]
) -> tuple[Tensor, Tensor]:
    """What `mean_answers` gave for `points`, when each point of a group takes the next masks."""
    values, jacobians, count = bare[0].clone(), bare[1].clone(), points.shape[1]
    for column, drawn in zip(points.unbind(1), masks, strict=False):
        values.add_(linear_logits(column, drawn), alpha=1 / count)
        jacobians.view(len(drawn), -1, *drawn.shape[1:]).add_(drawn.unsqueeze(1), alpha=1 / count)
    return values, jacobians


@runtime_checkable
class MaskLaw(Protocol):
    def sample(self, draws: int, m: int, n: int, generator: torch.Generator) -> Tensor: ...


def mask_of(given: Tensor | MaskLaw, classes: int, x: Tensor, seed: int) -> Tensor:
    """The tensor itself, or one draw of the law: in float64, for inputs like x."""
    wanted = (classes, x.shape[1:].numel())
    if isinstance(given, MaskLaw) and not isinstance(given, type):
        given = given.sample(1, *wanted, torch_generator(seed, "mask"))[0]
    if not isinstance(given, Tensor):
        raise InputError(f"mask must be a tensor or a law such as U(100), not {given!r}")
    if given.shape != wanted or not given.isfinite().all():
        raise InputError(f"the mask must be finite and of shape {wanted}, not {tuple(given.shape)}")
    return given.detach().to(x.device, torch.float64)
