import math
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.stats import binom

from montecarlo import RandomizedResponse, audit_privacy
from theorems import InputError


def sampler_of(truth):
    return lambda answer, count, rng: RandomizedResponse(truth).respond(np.full(count, answer), rng)


def test_the_fair_coins_have_the_problem_sets_answers():
    fair = RandomizedResponse()
    assert [fair.chance_of_yes(answer) for answer in (0, 1)] == [F(1, 4), F(3, 4)]
    assert fair.posterior("1/10") == F(3, 12)
    assert fair.posterior("1/2", response=0) == F(1, 4)
    assert fair.count_law([1] * 6) == pytest.approx(binom.pmf(range(7), 6, 0.75))


def test_epsilon_from_no_truth_to_the_whole_truth():
    found = [RandomizedResponse(truth).epsilon for truth in (0, 0.5, 0.8, 1)]
    assert found == pytest.approx([0, math.log(3), math.log(9), math.inf])


def test_the_estimator_is_unbiased_and_its_interval_covers():
    mechanism, size, share = RandomizedResponse("2/5"), 30, 0.1
    weights = binom.pmf(range(size + 1), size, 0.3 + 0.4 * share)
    found = [mechanism.estimate([1] * k + [0] * (size - k), 0.9) for k in range(size + 1)]
    assert weights @ [f.estimate for f in found] == pytest.approx(share)
    assert weights @ [f.low <= share <= f.high for f in found] >= 0.9


def test_a_million_draws_come_within_two_percent_of_ln_3():
    assert 0.98 * math.log(3) < audit_privacy(sampler_of(0.5), 0, 1).epsilon <= math.log(3)


def test_a_mechanism_that_overstates_its_privacy_is_caught():
    assert audit_privacy(sampler_of(0.52), 0, 1).epsilon > math.log(3)

    def rarely_tells(answer, count, rng):
        leaks = (rng.random(count) < 0.002) & (answer == "guilty")
        return np.where(leaks, "guilty", rng.choice(["heads", "tails"], count))

    audit = audit_privacy(rarely_tells, "innocent", "guilty", draws=200_000)
    assert (audit.event, audit.likelier) == (("guilty",), "guilty")
    assert audit.epsilon > 3


def test_choosing_among_many_outcomes_does_not_invent_a_leak():
    def blind(_, count, rng):
        return rng.integers(40, size=(count, 2))

    audits = [audit_privacy(blind, 0, 1, draws=3000, seed=s, confidence=0.9) for s in range(40)]
    assert sum(audit.epsilon > 0 for audit in audits) <= 4


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: RandomizedResponse(1.5), "truth"),
        (lambda: RandomizedResponse().respond(["yes"], 0), "0 or 1"),
        (lambda: RandomizedResponse(0).estimate([1]), "above 0"),
        (lambda: RandomizedResponse(1).posterior(0), "cannot occur"),
        (lambda: audit_privacy(lambda *_: 1, 0, 1), "must return"),
        (lambda: audit_privacy(lambda _, count, rng: rng.random(count), 0, 1), "bin them"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
