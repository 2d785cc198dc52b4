"""What the paper's attacker sees of F + W_R x.

`masks` has shape (draws, m, n), and the rows of a batch lie under them in equal runs. They are in
float64, so that rounding does not hide F any better than a mask does.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor
from torch.nn.functional import pad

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


class Answers:
    """F and its Jacobian, averaged in each group of `points`, of shape (groups, count, ...).

    A rate's trials ask about one point under many masks, so a run of equal groups is done once.
    """

    def __init__(self, forward: Callable[[Tensor], Tensor], points: Tensor) -> None:
        self.points = points
        is_new = pad((points[1:] != points[:-1]).flatten(1).any(1), (1, 0), value=True)
        self._place, groups = is_new.cumsum(0) - 1, int(is_new.sum())
        pieces = points[is_new].split(max(1, _POINTS_AT_ONCE // len(points)), dim=1)

        def mean(function: Callable[[Tensor], Tensor]) -> Tensor:
            each = (function(some.flatten(0, 1)).unflatten(0, (groups, -1)) for some in pieces)
            sums = (some.double().sum(1) for some in each)
            return sum(sums, next(sums)) / points.shape[1]

        self._means = mean(forward), mean(partial(jacobian_of, forward))

    def under(self, masks: Iterable[Tensor]) -> tuple[Tensor, Tensor]:
        """Each point of a group takes the next `masks`, if there are any."""
        values, jacobians = (mean.index_select(0, self._place) for mean in self._means)
        share = 1 / self.points.shape[1]
        for column, drawn in zip(self.points.unbind(1), masks, strict=False):
            values.add_(linear_logits(column, drawn), alpha=share)
            jacobians.view(len(drawn), -1, *drawn.shape[1:]).add_(drawn.unsqueeze(1), alpha=share)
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
