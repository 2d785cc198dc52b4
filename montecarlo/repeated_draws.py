"""Every interval takes a law's draws to be independent. This notices a sampler that repeats."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from theorems.errors import InputError

_CALLS, _ENTRIES_WATCHED = 8, 8
# Under independence, the variance of a count of equal pairs is about its mean at most.
_DEVIATIONS, _SPARE_PAIRS = 12, 10


def require_independent_draws(sample: Callable[[torch.Generator], Tensor], law: str) -> None:
    """A discrete law repeats too, but no more often within a call than between calls."""
    calls = [_features(sample(torch.Generator().manual_seed(seed))) for seed in range(_CALLS)]
    if not np.array_equal(_features(sample(torch.Generator().manual_seed(0))), calls[0]):
        raise InputError(
            f"{law} draws other masks from the same seed; draw with the generator that is given, "
            "as in torch.randn(shape, generator=generator)"
        )
    whole, *parts = np.stack(calls, 1)
    if whole.any() and (whole == whole[0, 0]).all() and whole.size > _CALLS:
        raise InputError(
            f"{law} repeats one mask every time; draw with the generator that is given, or for a "
            "fixed mask measure torch_impl.Masked(model, mask) under a law that draws zeros"
        )
    for feature in (whole, *parts):
        if _rows_repeat(feature):
            raise InputError(
                f"{law} repeats a mask, or a part of one, within a call, so no interval "
                "would hold; draw each of the shape[0] masks independently"
            )
        if _rows_repeat(feature.T):
            raise InputError(
                f"{law} repeats its masks from call to call, so no interval would hold; draw with "
                "the generator that is given, and do not seed it"
            )


def _features(masks: Tensor) -> np.ndarray:
    """For each mask: a number that stands for all of it, some entries, and their signs."""
    rows = masks.flatten(1).cpu().numpy()
    multipliers = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64)
    bits = (rows + 0.0).view(np.uint64)
    whole = ((bits ^ (bits >> 32)) * (2 * multipliers + 1)).sum(1) >> 11
    entries = rows[:, np.linspace(0, rows.shape[1] - 1, _ENTRIES_WATCHED).astype(int)].T
    return np.vstack([whole, entries, np.sign(entries)])


def _rows_repeat(values: np.ndarray) -> bool:
    """Whether far more equal pairs lie within rows than if the values were shuffled."""
    codes = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    within = _equal_pairs(codes + codes.size * np.arange(len(codes))[:, None])
    expected = _equal_pairs(codes) * (values.shape[1] - 1) / (codes.size - 1)
    return within > expected + _DEVIATIONS * math.sqrt(expected) + _SPARE_PAIRS


def _equal_pairs(codes: np.ndarray) -> int:
    counts = np.unique(codes, return_counts=True)[1]
    return int((counts * (counts - 1)).sum()) // 2
