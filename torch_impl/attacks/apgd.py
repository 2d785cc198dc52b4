"""Auto-PGD (Croce and Hein, 2020): gradient ascent with a step that adapts.

Through smoothed gates it is the attack that a bias classifier has to withstand.
"""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any

import torch
from torch import Tensor

from torch_impl.attacks.directions import steepest
from torch_impl.attacks.gradient_sign import all_rivals, one_rival, ranked_rivals, sign_steps
from torch_impl.attacks.protocol import (
    EVERY_NORM,
    Access,
    Attack,
    Images,
    Moves,
    Proposal,
    Query,
    Settings,
)

SOFTNESSES = (0.3, 0.1, 1.0, 0.03)
_DEPTHS = (1.0, 0.5)


def lead_of_rivals(images: Images) -> Tensor:
    """Increases with cross-entropy, and does not saturate."""
    label = images.y.unsqueeze(1)
    rivals = images.scores.scatter(1, label, -torch.inf)
    return rivals.logsumexp(1) - images.scores.gather(1, label).squeeze(1)


def _lead_of_target(images: Images) -> Tensor:
    return (images.scores * one_rival(images.scores, images)).sum(1)


def _ascend(
    images: Images, settings: Settings, steps: int, targeted: bool, softness: float
) -> Moves:
    """At each review, an image whose loss has stalled halves its step and returns to its best."""
    weigh = one_rival if targeted else all_rivals
    loss_of: Callable[[Images], Tensor] = _lead_of_target if targeted else lead_of_rivals
    eps, column = settings.budget.size, (-1, *[1] * (images.x.ndim - 1))
    yield Proposal(settings.nearby(images), weigh, softness)
    images.best = images.previous = images.point
    images.best_gradient = images.gradient
    images.loss = images.best_loss = images.reviewed_loss = loss_of(images)
    images.stride = torch.full_like(images.loss, 2 * eps)
    images.rises = torch.zeros_like(images.y)
    images.just_halved = torch.ones_like(images.y, dtype=torch.bool)
    period, waited = max(1, round(0.22 * steps)), 0
    for step in range(steps):
        direction = images.scaled(steepest(images.gradient, settings.budget.norm))
        ahead = torch.addcmul(images.point, direction, images.stride.view(column))
        ahead = settings.budget.project(images.x, ahead, images.low, images.high)
        if step:
            ahead = ahead.lerp_(2 * images.point - images.previous, 0.25)  # momentum
        images.previous = images.point
        yield Proposal(ahead, weigh, softness)
        loss = loss_of(images)
        images.rises, images.loss = images.rises + (loss > images.loss), loss
        better = (loss > images.best_loss).view(column)
        images.best = torch.where(better, images.point, images.best)
        images.best_gradient = torch.where(better, images.gradient, images.best_gradient)
        images.best_loss = torch.fmax(loss, images.best_loss)
        if (waited := waited + 1) == period:
            stuck = ~images.just_halved & (images.best_loss <= images.reviewed_loss)
            halved = images.just_halved = stuck | (images.rises <= 0.75 * period)
            images.stride = torch.where(halved, images.stride / 2, images.stride)
            images.point = torch.where(halved.view(column), images.best, images.point)
            images.gradient = torch.where(
                halved.view(column), images.best_gradient, images.gradient
            )
            images.reviewed_loss, images.rises = images.best_loss, torch.zeros_like(images.y)
            period, waited = max(period - round(0.03 * steps), round(0.06 * steps), 1), 0


def apgd(images: Images, settings: Settings) -> Moves:
    return _ascend(images, settings, settings.search_steps, targeted=False, softness=0.0)


def targeted(images: Images, settings: Settings, softness: float = 0.0) -> Moves:
    """One ascent toward each leading rival."""
    yield Proposal(images.x)
    images.rivals = ranked_rivals(images, settings)
    for rank in range(images.rivals.shape[1]):
        images.rival = images.rivals[:, rank]
        yield from _ascend(images, settings, settings.search_steps, True, softness)


def smoothed(images: Images, settings: Settings) -> Moves:
    """A short ascent at each temperature, and long ones at those that got furthest."""
    if settings.budget.norm == "l0":
        for softness in SOFTNESSES:
            yield from sign_steps(images, settings, all_rivals, softness)
        return
    steps = settings.search_steps
    ranked = yield from _ranked_softnesses(images, settings, max(1, steps // 5))
    for softness in ranked[:2]:
        yield from _ascend(images, settings, steps, False, softness)


def smoothed_targeted(images: Images, settings: Settings) -> Moves:
    steps = settings.search_steps
    ranked = yield from _ranked_softnesses(images, settings, max(1, steps // 5))
    yield from targeted(images, settings, ranked[0])


def dimmed(softness: float, images: Images, settings: Settings) -> Moves:
    """Ascents under a ceiling below the brightest pixel.

    Lowering a maximum takes all the pixels near it at once, which no gradient shows.
    """
    for depth in _DEPTHS:
        brightest = images.x.amax(tuple(range(1, images.x.ndim)), keepdim=True)
        images.ceiling = brightest - depth * settings.budget.size
        for move in _ascend(images, settings, settings.search_steps, False, softness):
            assert isinstance(move, Proposal)
            yield move._replace(point=move.point.minimum(images.ceiling))


def _ranked_softnesses(
    images: Images, settings: Settings, steps: int
) -> Generator[Proposal | Query, Any, list[float]]:
    images.reached = images.x.new_zeros(len(images.x), len(SOFTNESSES))
    for column, softness in enumerate(SOFTNESSES):
        yield from _ascend(images, settings, steps, False, softness)
        images.reached[:, column] = images.best_loss
    return [SOFTNESSES[i] for i in images.reached.mean(0).argsort(descending=True).tolist()]


_on_output = partial(Attack, access=Access.GRADIENTS, heads=("output",), steps=100)
_on_bias = partial(Attack, access=Access.WEIGHTS, heads=("bias",), steps=100)

ATTACKS = [
    _on_output("apgd", moves=apgd, stream_name="adaptive"),
    Attack("dimmed", Access.GRADIENTS, partial(dimmed, 0.0), ("linf",), steps=50),
    _on_output("apgd-targeted", moves=targeted, stream_name="targeted"),
    _on_bias("smoothed", moves=smoothed, norms=EVERY_NORM),
    _on_bias("smoothed-dimmed", moves=partial(dimmed, 0.3), norms=("linf",), steps=50),
    _on_bias("smoothed-targeted", moves=smoothed_targeted),
]
