"""Hypothesis strategies for masks."""

from fractions import Fraction

import numpy as np
import torch
from hypothesis import strategies as st
from torch import Tensor

from montecarlo.distributions import quantile_function
from montecarlo.laws import Law, law_named
from theorems.law_formulas import DISTRIBUTIONS
from torch_impl.runtime.seeds import torch_generator

__all__ = ["masks"]

__all__ = ["masks"]

# Hypothesis limits the choices that make up one example.
_MOST_ENTRIES = 256
# Strictly between 0 and 1. They shrink to 1/2.
_LEVELS = st.integers(-127, 127).map(lambda step: Fraction(128 + step, 256))


def masks(law: Law, m: int, n: int) -> st.SearchStrategy[Tensor]:
    """Masks that `law` can draw, as float64 tensors of shape (m, n).

    Each entry is drawn by itself, and shrinks to the middle of a band or to the median. A mask of
    over 256 entries, or from a law that has only a sampler, comes whole from a seed.
    """
    entries = [_entries(law, row) for row in range(m)]
    rows = [st.lists(entry, min_size=n, max_size=n) for entry in entries if entry is not None]
    if not rows or m * n > _MOST_ENTRIES:
        return st.integers(0, 2**32).map(lambda seed: law.sample(1, m, n, torch_generator(seed))[0])
    return st.tuples(*rows).map(lambda mask: torch.tensor(mask, dtype=torch.float64))


def _entries(law: Law, row: int) -> st.SearchStrategy[float] | None:
    if bands := law.bands(row):
        return st.builds(_within, st.sampled_from(bands), _LEVELS)
    name = getattr(law, "name", "")
    if name in DISTRIBUTIONS and law_named(name) is type(law):  # a subclass may draw otherwise
        quantile = quantile_function(DISTRIBUTIONS[name])
        return _LEVELS.map(lambda level: float(law.lam) * quantile(np.array([float(level)])).item())
    return None


def _within(band: tuple[Fraction, Fraction], level: Fraction) -> float:
    low, high = band
    return float(low + level * (high - low))
