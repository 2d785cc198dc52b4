"""Hypothesis strategies for masks."""

from hypothesis import strategies as st
from torch import Tensor

from montecarlo.laws import Law
from torch_impl.seeds import torch_generator

__all__ = ["masks"]


def masks(law: Law, m: int, n: int) -> st.SearchStrategy[Tensor]:
    """Draws from `law`, as float64 tensors of shape (m, n)."""
    return st.integers(0, 2**32).map(lambda seed: law.sample(1, m, n, torch_generator(seed))[0])
