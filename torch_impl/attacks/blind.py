"""Attacks without a gradient: the paper's random baselines, and Square."""

import bisect
import math

import torch

from torch_impl.attacks.budgets import by_pixel
from torch_impl.attacks.protocol import Images, Moves, Proposal, Settings

_QUERIES = 5000
# The share of the image that a square covers starts at 0.8, and halves after each of these steps.
_HALVINGS = (10, 50, 200, 500, 1000, 2000, 4000, 6000, 8000)


def noise(images: Images, settings: Settings) -> Moves:
    """R2 under l∞: uniform noise. R1 under l0: random pixels go from b to 1 − b."""
    for _ in range(settings.steps or 1):
        if settings.budget.norm == "linf":
            yield Proposal(settings.nearby(images.x))
            continue
        pixels = by_pixel(images.x)
        draws = settings.uniform(pixels, len(pixels), 1, pixels.shape[2])
        chosen = draws.argsort(2).argsort(2) < settings.budget.size
        yield Proposal(torch.where(chosen, 1 - pixels, pixels).view(images.x.shape))


def corner(images: Images, settings: Settings) -> Moves:
    """The move of C(F, ρ), clipped like any other attack on images."""
    for _ in range(settings.steps or 1):
        yield Proposal(images.x + settings.budget.size * settings.signs(images.x))


def square(images: Images, settings: Settings) -> Moves:
    """Random search over patches of ±ε (Andriushchenko, Croce, Flammarion and Hein, 2020)."""
    eps, x = settings.budget.size, images.x
    channels, height, width = x.shape[1:] if x.ndim == 4 else (1, 1, x[0].numel())
    stripes = settings.signs(x, len(x), channels, 1, width)
    images.signs = images.trial = stripes.expand(-1, -1, height, -1).contiguous()
    images.margin = torch.full_like(images.y, torch.inf, dtype=torch.float64)
    places = (
        settings.uniform(x, settings.steps_or(_QUERIES), 2).double().clamp_(max=0.9999).tolist()
    )
    for step, (down, across) in enumerate(places):
        yield Proposal(images.x.add(images.trial.view(images.x.shape), alpha=eps))
        label = images.y.unsqueeze(1)
        rivals = images.scores.scatter(1, label, -torch.inf)
        margin = images.scores.gather(1, label).squeeze(1) - rivals.amax(1)
        # A tie counts as progress, or the search would stand still on a flat piece.
        kept = (margin <= images.margin).view(-1, 1, 1, 1)
        images.signs = torch.where(kept, images.trial, images.signs)
        images.margin = torch.fmin(margin, images.margin)

        area = 0.8 / 2 ** bisect.bisect_left(_HALVINGS, step) * height * width
        rows = min(max(1, round(math.sqrt(area))), height)
        columns = min(max(1, round(area / rows) if rows == height else rows), width)
        top, left = int(down * (height - rows + 1)), int(across * (width - columns + 1))
        images.trial = images.signs.clone()
        window = images.trial[:, :, top : top + rows, left : left + columns]
        patch = settings.signs(x, len(window), channels, 1, 1)
        unchanged = (window == patch).flatten(1).all(1).view(-1, 1, 1, 1)
        window.copy_(torch.where(unchanged, -patch, patch))
