"""Square: random search over patches of ±ε (Andriushchenko, Croce, Flammarion and Hein, 2020).

In l2 it searches the corners of the largest cube in the ball.
"""

import bisect
import math

import torch
from torch import Tensor

from torch_impl.attacks.protocol import Access, Attack, Images, Moves, Proposal, Query, Settings

# Where each stage ends, as a multiple of the usual queries, and the fraction of the images, those
# nearest to falling, that it searches.
_STAGES = ((0.2, 1), (0.4, 1 / 2), (1, 1 / 4), (3, 1 / 8))
# Where images are still falling, a margin says little about which is next. So up to the usual
# queries, a stage takes at least so many images, and as many for each that just fell.
_FOR_EACH_FALLEN = 8
# A patch covers 0.8 of the image at first, and half as much after each of these queries.
_HALVINGS = (10, 50, 200, 500, 1000, 2000, 4000, 6000, 8000)
_WORTHWHILE_BATCH, _MOST_AT_ONCE = 96, 8


def square(images: Images, settings: Settings) -> Moves:
    x, queries = images.x, settings.search_steps
    channels, height, width = x.shape[1:] if x.ndim == 4 else (1, 1, x[0].numel())
    stripes = settings.signs(x, len(x), channels, 1, width)
    images.signs = stripes.expand(-1, -1, height, -1).contiguous()
    images.margin = x.new_full((len(x),), torch.inf)
    done, before = 0, len(x)
    for end, fraction in _STAGES:
        standing, last = len(images.y), math.ceil(end * queries)
        fewest = _FOR_EACH_FALLEN * (before - standing + 1) if end <= 1 else 0
        images.searched = images.margin.argsort().argsort() < max(fraction * standing, fewest)
        yield from _search(images, settings, done, last)
        done, before = last, standing
    yield Proposal(_moved(images, images.signs, settings))


def _search(images: Images, settings: Settings, query: int, last: int) -> Moves:
    """Few images try several patches at once. Most are rejected, so little is lost by that."""
    while query < last and len(rows := images.searched.nonzero().squeeze(1)):
        at_once = max(1, min(_WORTHWHILE_BATCH // len(rows), _MOST_AT_ONCE, query // 100))
        trials = images.signs[rows].repeat(at_once, 1, 1, 1, 1)
        if query:
            _patch(trials, settings, query)
        searched = Images(x=images.x[rows], low=images.low[rows], high=images.high[rows])
        scores = yield Query(_moved(searched, trials, settings))
        scores, label = scores.unflatten(0, (at_once, -1)), images.y[rows].expand(at_once, -1)
        rivals = scores.scatter(2, label.unsqueeze(2), -torch.inf).amax(2)
        margins = scores.gather(2, label.unsqueeze(2)).squeeze(2) - rivals
        margin, best = margins.nan_to_num(torch.inf).to(images.margin).min(0)
        # A tie counts as progress, or the search would stand still on a flat piece.
        kept = (margin <= images.margin[rows]).nonzero().squeeze(1)
        fell = ((margin <= 0) & (margin < images.margin[rows])).any()
        images.signs[rows[kept]], images.margin[rows[kept]] = trials[best[kept], kept], margin[kept]
        if fell:
            yield Proposal(_moved(images, images.signs, settings))
        query += at_once


def _moved(images: Images, signs: Tensor, settings: Settings) -> Tensor:
    moved = images.x.add(signs.view(-1, *images.x.shape), alpha=settings.budget.per_entry(images.x))
    return moved.clamp_(images.low, images.high).flatten(0, 1)


def _patch(trials: Tensor, settings: Settings, query: int) -> None:
    """Gives each trial, of shape (images, channels, height, width), one patch that changes it."""
    count, images, channels, height, width = trials.shape
    area = 0.8 / 2 ** bisect.bisect_left(_HALVINGS, query) * height * width
    rows = min(max(1, round(math.sqrt(area))), height)
    columns = min(max(1, round(area / rows) if rows == height else rows), width)
    places = settings.uniform(trials, count, 2).tolist()
    patches = settings.signs(trials, count, images, channels, 1, 1)
    for trial, patch, (down, across) in zip(trials, patches, places, strict=True):
        top, left = int(down * (height - rows + 1)), int(across * (width - columns + 1))
        window = trial[:, :, top : top + rows, left : left + columns]
        unchanged = (window == patch).flatten(1).all(1).view(-1, 1, 1, 1)
        window.copy_(torch.where(unchanged, -patch, patch))


ATTACKS = [Attack("square", Access.VALUES, square, steps=5000)]
