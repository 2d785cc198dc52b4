import numpy as np
import pytest
from scipy.stats import binom, binomtest

from montecarlo import binomial_interval
from montecarlo.intervals import mean_interval
from theorems import InputError


def test_the_ends_of_the_range_have_their_closed_forms():
    none, every = binomial_interval(0, 18), binomial_interval(18, 18)
    assert (none.low, none.high) == (0, pytest.approx(1 - 0.005 ** (1 / 18)))
    assert (every.low, every.high) == (pytest.approx(0.005 ** (1 / 18)), 1)
    assert binomial_interval(0, 10**12, 0.95).high == pytest.approx(3.689e-12, rel=1e-3, abs=0)


@pytest.mark.parametrize(("k", "n"), [(1, 10), (37, 100), (99_000, 100_000)])
def test_it_is_the_clopper_pearson_interval(k, n):
    found = binomial_interval(k, n, 0.99)
    assert (found.low, found.high) == pytest.approx(binomtest(k, n).proportion_ci(0.99))


@pytest.mark.parametrize("arguments", [(1, 0), (5, 4), (-1, 4), (0.5, 4), (1, 4, 1), (1, 4, 99)])
def test_impossible_counts_and_confidences_are_refused(arguments):
    with pytest.raises(InputError):
        binomial_interval(*arguments)


def all_or_nothing(k, n, confidence):
    """Draws whose five points all succeed or all fail: the worst case of sharing."""
    return mean_interval(np.array([n - k, 0, 0, 0, 0, k]), confidence)


@pytest.mark.parametrize("interval", [binomial_interval, all_or_nothing])
def test_coverage_summed_exactly_reaches_the_confidence_at_every_rate(interval):
    intervals = [interval(k, 60, 0.9) for k in range(61)]
    for rate in np.linspace(0.001, 0.999, 300):
        covering = [k for k, found in enumerate(intervals) if found.low <= rate <= found.high]
        assert binom.pmf(covering, 60, rate).sum() >= 0.9


def test_sharing_narrows_the_interval_only_as_far_as_the_draws_agree():
    steady = mean_interval(np.array([0, 0, 5000, 0, 0, 0]), 0.99)
    erratic = all_or_nothing(2000, 5000, 0.99)
    assert steady.estimate == erratic.estimate == pytest.approx(0.4)
    assert steady.low < 0.4 < steady.high
    assert 10 * (steady.high - steady.low) < erratic.high - erratic.low < 0.06


def test_a_whole_number_may_come_as_a_float_or_a_scalar_array():
    assert binomial_interval(np.float64(3.0), np.array(4)) == binomial_interval(3, 4)
    with pytest.raises(InputError, match=r"3\.5"):
        binomial_interval(3.5, 4)
