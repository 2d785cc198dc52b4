import pytest
import torch
from scipy.stats import kstest

from montecarlo import Gaussian, Law, M, U
from montecarlo.laws import law_named, masks_at_each_scale
from theorems import InputError


def test_entries_have_the_stated_distributions():
    def entries(law):
        return law.sample(500, 3, 20, torch.Generator().manual_seed(0))

    assert kstest(entries(U(3)).flatten(), "uniform", (-3, 6)).pvalue > 1e-3
    assert kstest(entries(Gaussian(3)).flatten(), "norm", (0, 3)).pvalue > 1e-3
    for row, values in enumerate(entries(M(3)).unbind(1)):
        for side in (values[values > 0], -values[values < 0]):
            assert kstest(side, "uniform", (3 * (2 * row + 1), 3)).pvalue > 1e-3
            assert len(side) == pytest.approx(5000, abs=200)  # four standard deviations


@pytest.mark.parametrize("lam", [0, -1, float("nan"), float("inf"), "many", None, 1e-300])
def test_a_scale_that_is_not_a_positive_number_is_refused(lam):
    with pytest.raises(InputError, match="lam"):
        U(lam)


def test_a_law_that_draws_otherwise_does_not_inherit_exact_rates():
    class Positive(U):
        def draw(self, shape, generator):
            return super().draw(shape, generator).abs()

    assert (U(1).bands(0), Positive(1).bands(0)) == ([(-1, 1)], [])


@pytest.mark.parametrize("law", [U(3), M(3), Gaussian(3)], ids=repr)
def test_trials_and_users_draw_from_one_sampler(law):
    (in_trials,) = masks_at_each_scale([law], (4, 3, 5), 7, torch.zeros(1, dtype=torch.float64))
    generator = torch.Generator().manual_seed(7)
    assert torch.equal(in_trials, law.sample(4, 3, 5, generator))
    assert not torch.equal(in_trials, law.sample(4, 3, 5, generator))


def test_seeds_that_agree_in_their_low_bits_give_other_masks():
    first, second = (U(1).sample(1, 2, 2, torch.Generator().manual_seed(s)) for s in (1, 2**32 + 1))
    assert not torch.equal(first, second)


@pytest.mark.parametrize("law", [U, M, Gaussian])
def test_the_names_that_theorems_speak_of_cannot_be_taken(law):
    for parent in (Law, law):
        with pytest.raises(InputError, match="is built in"):
            type("Mine", (parent,), {"name": law.name})
    assert law_named(law.name) is law
