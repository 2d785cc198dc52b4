import pytest
import torch
from hypothesis import find, given
from hypothesis import strategies as st
from scipy.stats import norm

from montecarlo import Gaussian, M, U
from montecarlo.strategies import masks


@given(masks(U(3), 2, 4), masks(M(3), 3, 4))
def test_entries_lie_strictly_inside_their_bands(uniform, banded):
    assert (uniform.shape, banded.shape, banded.dtype) == ((2, 4), (3, 4), torch.float64)
    assert (uniform.abs() < 3).all()
    assert ((banded.abs() - torch.tensor([[4.5], [10.5], [16.5]])).abs() < 1.5).all()


@pytest.mark.parametrize(
    ("law", "least"),
    # The first multiple of 1/256 at which each quantile function is above 1.
    [(U(2), 2 * (2 * 193 / 256 - 1)), (Gaussian(2), 2 * norm.ppf(178 / 256))],
    ids=["U", "gaussian"],
)
def test_a_mask_shrinks_to_the_one_entry_that_matters(law, least):
    smallest = find(masks(law, 2, 3), lambda mask: mask[1, 2] > 1)
    assert smallest.flatten().tolist() == pytest.approx([0] * 5 + [least], abs=1e-6)


class Positive(Gaussian):
    def draw(self, shape, generator):
        return super().draw(shape, generator).abs()


@given(masks(Positive(1), 2, 3))
def test_a_law_with_its_own_sampler_is_not_drawn_by_its_parents_formula(mask):
    assert (mask > 0).all()


@given(st.data())
def test_a_mask_may_be_as_large_as_the_papers(data):
    assert data.draw(masks(U(100), 10, 784)).unique().numel() == 7840
