from math import comb

import numpy as np
import pytest
import torch
from torch import nn

from constructions import Scenario
from montecarlo import U, attack_rate, random_rate
from montecarlo.intervals import Rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampled import sample_attack_rates
from montecarlo.rates.sampling_plan import SamplingPlan, until_narrow
from theorems.errors import InputError, RelubiasWarning
from theorems.ledger.small_scenarios import ONE_UNIT, counting_votes
from torch_impl import from_exact


def votes(size, needed):
    scenario = Scenario.from_dict(counting_votes(size, needed))
    return from_exact(scenario.network), torch.tensor(scenario.points.floats())


@pytest.mark.parametrize("rate", [0.01, 0.3])
def test_intervals_cover_when_sampling_stops_as_soon_as_they_are_narrow(rate):
    rng, plan = np.random.default_rng(0), SamplingPlan.asked(None, 0.05, 1, confidence=0.8)

    def sample(_, draws):
        return rng.multinomial(draws, [1 - rate, rate])

    found = [Rate.from_tally(until_narrow(sample, plan, 9), 0.8, True) for _ in range(100)]
    assert len({r.draws for r in found}) > 10
    widths = [r.high - r.low for r in found]
    assert 0.04 < np.median(widths) <= max(widths) <= 0.05  # narrow enough, and with little waste
    assert sum(r.low <= rate <= r.high for r in found) >= 80


def test_even_one_who_stops_on_purpose_rarely_leaves_the_rate_outside():
    def ever_misses(successes, stopped):
        looks = np.unique(np.geomspace(5, len(successes), 25).astype(int))
        tallies = (np.bincount(successes[:draws], minlength=2) for draws in looks)
        return any(
            not (r := Rate.from_tally(t, 0.8, stopped)).low <= 0.3 <= r.high for t in tallies
        )

    runs = (np.random.default_rng(0).random((50, 20_000)) < 0.3).astype(int)
    assert sum(ever_misses(run, stopped=True) for run in runs) <= 10
    assert sum(ever_misses(run, stopped=False) for run in runs) > 20  # Clopper–Pearson's does


def test_a_precise_rate_of_points_that_fail_together_covers_the_exact_one():
    document = {**ONE_UNIT, "points": [["1/2"]] * 25, "labels": [0] * 25}
    setup, direct = ExactSetup(Scenario.from_dict(document)), rate_attack("direct")
    plans = (SamplingPlan.asked(None, 0.1, 1, seed=seed, confidence=0.9) for seed in range(40))
    runs = [sample_attack_rates(setup, [U(20)], direct, plan) for plan in plans]
    assert all(r.high - r.low <= 0.1 and r.trials == r.draws for (r,) in runs)
    assert sum(r.low <= 2 / 3 <= r.high for (r,) in runs) >= 36


def test_a_large_mask_is_shared_among_points_that_fail_apart():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(300, 16), nn.ReLU(), nn.Linear(16, 10, bias=False))
    x, y = torch.randn(100, 300), torch.randint(10, (100,))
    options = {"law": U(10), "attack": "fgsm", "rho": 0.3, "confidence": 1 - 1e-6}
    shared = attack_rate(model, x, y, **options, precision=0.03)
    alone = attack_rate(model, x, y, **options, trials=8000, seed=1)
    assert shared.trials >= 4 * shared.draws
    assert alone.trials == alone.draws
    assert shared.high - shared.low <= 0.03
    assert 0.1 < alone.low < shared.estimate < alone.high
    # No trial succeeds, so the draws alone set the width and sharing would only add work.
    never = attack_rate(model, x, y, **{**options, "rho": 0}, precision=0.01)
    assert (never.estimate, never.trials) == (0, never.draws)


def test_a_chance_rate_is_sampled_to_a_precision():
    found = random_rate(*votes(31, 19), rho=0.25, precision=0.005)
    expected = sum(comb(31, j) for j in range(19, 32)) / 2**31
    assert found.low <= expected <= found.high <= found.low + 0.005 < found.high + 0.0005


def test_trials_cap_a_precision_and_the_user_is_told():
    with pytest.warns(RelubiasWarning, match="3,000 trials did not reach"):
        found = random_rate(*votes(31, 16), rho=0.25, precision=0.005, trials=3000)
    assert found.trials == 3000


@pytest.mark.parametrize("precision", [0, 1, -0.1, float("nan"), "0.1", 1e-9])
def test_a_precision_out_of_range_or_reach_is_refused(precision):
    with pytest.raises(InputError, match="precision"):
        random_rate(*votes(19, 10), rho=0.25, precision=precision)
