"""FGSM, PGD, JSMA, the paper's variants of them, and unmasking: steps of one size."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from torch_impl.attacks.budgets import by_pixel
from torch_impl.attacks.directions import (
    cross_entropy_weights,
    label_weights,
    margin_weights,
    steepest,
)
from torch_impl.attacks.masking import linear_gradient, linear_logits
from torch_impl.attacks.protocol import (
    EVERY_NORM,
    Access,
    Attack,
    Images,
    Moves,
    Proposal,
    Query,
    Settings,
    Weigh,
)

PGD_PATH = Fraction(5, 2)


def all_rivals(scores: Tensor, images: Images) -> Tensor:
    """Cross-entropy's direction, in the form that cannot underflow."""
    return cross_entropy_weights(scores, images.y)


def one_rival(scores: Tensor, images: Images) -> Tensor:
    """The logit of `images.rival` minus the label's."""
    return (one_hot(images.rival, scores.shape[1]) - one_hot(images.y, scores.shape[1])).to(scores)


def ranked_rivals(images: Images, settings: Settings) -> Tensor:
    """The leading rivals at the current point, strongest first."""
    rivals = images.scores.scatter(1, images.y.unsqueeze(1), -torch.inf)
    order = rivals.argsort(dim=1, descending=True, stable=True)
    return order[:, : min(settings.most_rivals, rivals.shape[1] - 1)]


def sign_steps(
    images: Images,
    settings: Settings,
    weigh: Weigh,
    softness: float = 0.0,
    direction: Callable[[Images], Tensor] = lambda images: images.gradient,
) -> Moves:
    """The steepest steps in the budget's norm; under l0, one pixel at each step."""
    budget = settings.budget
    if budget.norm == "l0":
        steps = min(int(budget.size), by_pixel(images.x).shape[2])
    else:
        steps = settings.steps
    stride = (
        float(PGD_PATH) * budget.size / steps if settings.step_size is None else settings.step_size
    )
    random = settings.random_start and budget.norm != "l0"
    yield Proposal(settings.nearby(images) if random else images.x, weigh, softness)
    for left in reversed(range(steps)):
        if budget.norm == "l0":
            point = _with_most_salient_pixel(images, direction(images))
        else:
            point = images.point.add(
                images.scaled(steepest(direction(images), budget.norm)), alpha=stride
            )
        yield Proposal(point, weigh if left else None, softness)


def _with_most_salient_pixel(images: Images, gradient: Tensor) -> Tensor:
    """JSMA's step on the softmax, where a pixel's saliency is the slope of the label's probability.

    Of the pixels not yet changed, the most salient one goes to the end of its range.
    """
    point, slope = by_pixel(images.point), by_pixel(gradient)
    end = torch.where(slope > 0, by_pixel(images.high), by_pixel(images.low))
    end = torch.where(slope == 0, point, end)
    saliency = (slope * (end - point)).sum(1)
    saliency.masked_fill_((point != by_pixel(images.x)).any(1), -1)
    chosen = one_hot(saliency.argmax(1), saliency.shape[1]).unsqueeze(1).bool()
    return torch.where(chosen, end, point).view(images.x.shape)


def _straight(settings: Settings) -> Settings:
    """Steps that add up to the budget."""
    if settings.step_size is not None:
        return settings
    return replace(settings, step_size=settings.budget.size / settings.steps)


def pgd(images: Images, settings: Settings) -> Moves:
    return sign_steps(images, settings, all_rivals)


def original_model(images: Images, settings: Settings) -> Moves:
    """Algorithm 2."""
    return pgd(images, _straight(settings))


def fgsm(images: Images, settings: Settings) -> Moves:
    return original_model(images, replace(settings, steps=1))


def multistep(images: Images, settings: Settings) -> Moves:
    """Equation (16). The leading rival at x stays the target."""
    yield Proposal(images.x)
    images.rival = ranked_rivals(images, settings)[:, 0]
    yield from sign_steps(images, _straight(settings), one_rival)


def direct(images: Images, settings: Settings) -> Moves:
    return multistep(images, replace(settings, steps=1))


def label_descent(images: Images, settings: Settings) -> Moves:
    """Lowers the label's logit, and so reads one row of the gradient alone."""
    return sign_steps(images, _straight(settings), lambda scores, at: label_weights(scores, at.y))


def correlation(images: Images, settings: Settings) -> Moves:
    """Algorithm 3: raises the label's linear part over each rival's, so that its bias may fall."""
    yield Proposal(images.x)
    images.rivals = ranked_rivals(images, settings)
    for rank in range(images.rivals.shape[1]):
        images.rival = images.rivals[:, rank]
        yield from sign_steps(images, _straight(settings), lambda *seen: -one_rival(*seen))


def unmasking(references: int, images: Images, settings: Settings) -> Moves:
    """The mask is the same at every point, so subtracting a Jacobian from elsewhere cancels it."""
    elsewhere = settings.uniform(images.x, settings.draws, references, *images.x.shape[1:])
    _, reference = yield Query(elsewhere)

    def weigh(scores: Tensor, images: Images) -> Tensor:
        return all_rivals(scores - linear_logits(images.point, reference), images)

    def direction(images: Images) -> Tensor:
        return images.gradient - linear_gradient(weigh(images.scores, images), reference, images.x)

    yield from sign_steps(images, settings, weigh, direction=direction)


_BIAS = ("bias",)
_straight_attack = partial(Attack, access=Access.GRADIENTS, path_length=1)
_FGSM = _straight_attack("fgsm", moves=fgsm, weights=cross_entropy_weights)
_JSMA = Attack("jsma", Access.GRADIENTS, pgd, ("l0",), steps=40)
_ORIGINAL_MODEL = _straight_attack(
    "original-model", moves=original_model, heads=_BIAS, steps=10, longest_step=0.01
)
_unmasking = partial(
    Attack,
    access=Access.GRADIENTS,
    norms=EVERY_NORM,
    heads=_BIAS,
    steps=40,
    path_length=PGD_PATH,
    anywhere=True,
    masked=True,
)

ATTACKS = [
    _FGSM.with_mask(),
    _ORIGINAL_MODEL.with_mask(),
    _JSMA.with_mask(),
    Attack("transfer", Access.SURROGATE, pgd, EVERY_NORM, steps=40),
    _FGSM,
    _straight_attack("direct", moves=direct, weights=margin_weights),
    _straight_attack("label-descent", moves=label_descent, weights=label_weights, in_audit=False),
    _straight_attack("multistep", moves=multistep, steps=10, weights=margin_weights),
    _unmasking("unmasking-once", moves=partial(unmasking, 1)),
    _unmasking("unmasking", moves=partial(unmasking, 32)),
    _ORIGINAL_MODEL,
    Attack("pgd", Access.GRADIENTS, pgd, steps=40, path_length=PGD_PATH),
    _JSMA,
    _straight_attack("correlation", moves=correlation, norms=EVERY_NORM, heads=_BIAS, steps=10),
]
