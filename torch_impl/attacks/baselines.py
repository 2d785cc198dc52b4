"""The paper's random baselines."""

import torch

from torch_impl.attacks.budgets import by_pixel
from torch_impl.attacks.protocol import (
    EVERY_NORM,
    Access,
    Attack,
    Images,
    Moves,
    Proposal,
    Settings,
)


def noise(images: Images, settings: Settings) -> Moves:
    """R2 under l∞ or l2: uniform noise. R1 under l0: random pixels go from b to 1 − b."""
    for _ in range(settings.steps):
        if settings.budget.norm != "l0":
            yield Proposal(settings.nearby(images))
            continue
        pixels = by_pixel(images.x)
        draws = settings.uniform(pixels, len(pixels), 1, pixels.shape[2])
        chosen = draws.argsort(2).argsort(2) < settings.budget.size
        yield Proposal(
            torch.where(chosen, sum(settings.budget.bounds) - pixels, pixels).view(images.x.shape)
        )


def corner(images: Images, settings: Settings) -> Moves:
    """The move of C(F, ρ), clipped like any other attack on images."""
    for _ in range(settings.steps):
        yield Proposal(images.x + settings.full_step(images.x))


ATTACKS = [
    Attack("noise", Access.NOTHING, noise, EVERY_NORM),
    Attack("corner", Access.NOTHING, corner),
]
