"""Attacks that follow a gradient in steps of one size: the paper's, and unmasking."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from torch_impl.attacks.budgets import by_pixel
from torch_impl.attacks.protocol import Images, Moves, Proposal, Query, Settings, Weigh
from torch_impl.directions import logit_weights

MOST_RIVALS = 9
_PAPERS_STEP = 0.01


def all_rivals(scores: Tensor, images: Images) -> Tensor:
    """Cross-entropy's direction, in the form that cannot underflow."""
    return logit_weights("fgsm", scores, images.y)


def one_rival(scores: Tensor, images: Images) -> Tensor:
    """The logit of `images.rival` minus the label's."""
    return (one_hot(images.rival, scores.shape[1]) - one_hot(images.y, scores.shape[1])).to(scores)


def ranked_rivals(images: Images) -> Tensor:
    """The leading rivals at the current point, strongest first."""
    rivals = images.scores.scatter(1, images.y.unsqueeze(1), -torch.inf)
    order = rivals.argsort(dim=1, descending=True, stable=True)
    return order[:, : min(MOST_RIVALS, rivals.shape[1] - 1)]


def climb(
    images: Images,
    settings: Settings,
    weigh: Weigh,
    softness: float = 0.0,
    direction: Callable[[Images], Tensor] = lambda images: images.gradient,
) -> Moves:
    """Steps along the gradient's signs under l∞; under l0, one pixel at each step."""
    budget = settings.budget
    if budget.norm == "l0":
        steps = min(int(budget.size), by_pixel(images.x).shape[2])
    else:
        steps = settings.steps or 40
    stride = 2.5 * budget.size / steps if settings.step_size is None else settings.step_size
    random = settings.random_start and budget.norm == "linf"
    yield Proposal(settings.nearby(images.x) if random else images.x, weigh, softness)
    for left in reversed(range(steps)):
        if budget.norm == "l0":
            point = _with_most_salient_pixel(images, direction(images))
        else:
            point = images.point.add(direction(images).sign(), alpha=stride)
        yield Proposal(point, weigh if left else None, softness)


def _with_most_salient_pixel(images: Images, gradient: Tensor) -> Tensor:
    """JSMA's step on the softmax, where the saliency of a pixel is the slope of the label's share.

    Of the pixels not yet changed, the one that promises most goes to the end of its range.
    """
    point, slope = by_pixel(images.point), by_pixel(gradient)
    end = torch.where(slope == 0, point, (slope > 0).to(point.dtype))
    promise = (slope * (end - point)).sum(1)
    promise.masked_fill_((point != by_pixel(images.x)).any(1), -1)
    chosen = one_hot(promise.argmax(1), promise.shape[1]).unsqueeze(1).bool()
    return torch.where(chosen, end, point).view(images.x.shape)


def _straight(settings: Settings, steps: int) -> Settings:
    """Steps that add up to the budget."""
    steps = settings.steps or steps
    stride = settings.budget.size / steps if settings.step_size is None else settings.step_size
    return replace(settings, steps=steps, step_size=stride)


def pgd(images: Images, settings: Settings) -> Moves:
    return climb(images, settings, all_rivals)


def fgsm(images: Images, settings: Settings) -> Moves:
    return pgd(images, _straight(replace(settings, steps=1), 1))


def original_model(images: Images, settings: Settings) -> Moves:
    """Algorithm 2, with the experiments' steps of 0.01, or ten steps if those would be fewer."""
    steps = max(10, math.ceil(settings.budget.size / _PAPERS_STEP - 1e-9))
    return pgd(images, _straight(settings, steps))


def multistep(images: Images, settings: Settings) -> Moves:
    """Equation (16). The leading rival at x stays the target."""
    yield Proposal(images.x)
    images.rival = ranked_rivals(images)[:, 0]
    yield from climb(images, _straight(settings, 10), one_rival)


def direct(images: Images, settings: Settings) -> Moves:
    return multistep(images, replace(settings, steps=1))


def correlation(images: Images, settings: Settings) -> Moves:
    """Algorithm 3: raises the label's linear part over each rival's, so that its bias may fall."""
    yield Proposal(images.x)
    images.rivals = ranked_rivals(images)
    for rank in range(images.rivals.shape[1]):
        images.rival = images.rivals[:, rank]
        yield from climb(images, _straight(settings, 10), lambda *seen: -one_rival(*seen))


def unmasking(references: int, images: Images, settings: Settings) -> Moves:
    """The mask is the same at every point, so subtracting a Jacobian from elsewhere cancels it."""
    reference = yield Query(settings.uniform(images.x, references, *images.x.shape[1:]))

    def weigh(scores: Tensor, images: Images) -> Tensor:
        unmasked = scores - images.point.flatten(1).double() @ reference.T
        return logit_weights("fgsm", unmasked, images.y)

    def direction(images: Images) -> Tensor:
        return images.gradient - (weigh(images.scores, images) @ reference).view(images.x.shape)

    yield from climb(images, settings, weigh, direction=direction)
