from fractions import Fraction as F
from unittest.mock import patch

import pytest
import torch
from hypothesis import given

from constructions import Scenario
from constructions.strategies import scenarios
from montecarlo import Gaussian, M, U, attack_rate, random_rate
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampled import chance_rate, sample_attack_rates
from montecarlo.rates.sampling_plan import SamplingPlan
from theorems import InputError
from theorems.ledger.small_scenarios import ONE_UNIT, counting_votes, far_corner, traps
from torch_impl import from_exact

SURE = 1 - 1e-6


def sampled(setup, law, attack, steps, trials, seed, confidence):
    plan = SamplingPlan(trials, seed=seed, confidence=confidence)
    return sample_attack_rates(setup, [law], rate_attack(attack, steps), plan)[0]


def as_tensors(document):
    scenario = Scenario.from_dict(document)
    x, y = torch.tensor(scenario.points.floats()), torch.tensor(scenario.labels)
    return from_exact(scenario.network), x, y


@pytest.mark.parametrize(
    ("document", "law", "attack", "steps", "expected"),
    [
        # One of two fair signs is positive; the label's entry is not the largest of three.
        (ONE_UNIT, M(1), "direct", 1, F(3, 4)),
        (ONE_UNIT, U(20), "direct", 1, F(2, 3)),
        # P[Bin(5, 23/32) ≥ 4], where 23/32 = T(2, 1).
        (counting_votes(5, 4), U(2), "fgsm", 1, F(4757297, 8388608)),
        # Some coordinate of three has |Z| < 1, each with probability θ = 39/400.
        (traps(3), U(10), "multistep", 3, 1 - F(361, 400) ** 3),
        # Any all-positive rival row leads at x = (1, 1, 1), and there are three.
        (far_corner(3, 4), M(1), "direct", 1, 1 - F(7, 8) ** 3),
    ],
)
def test_exact_and_sampled_rates_match_those_worked_by_hand(document, law, attack, steps, expected):
    scenario = Scenario.from_dict(document)
    assert exact_attack_rate(scenario, law, rate_attack(attack, steps)) == expected
    found = attack_rate(
        *as_tensors(document), law=law, attack=attack, rho=float(scenario.rho), steps=steps,
        confidence=SURE,
    )  # fmt: skip
    assert found.low <= expected <= found.high < found.low + 0.02


def test_a_chance_rate_over_many_corners_is_sampled():
    model, x, _ = as_tensors(counting_votes(31, 16))  # a majority of an odd number: C = 1/2
    found = random_rate(model, x, rho=0.25, confidence=SURE)
    assert found.exact is None
    assert 0.48 < found.low < 0.5 < found.high < 0.52


def test_the_gradient_counts_wherever_the_attack_can_ask_for_it():
    # The unit switches on past 5/8. Two steps ask at 5/8 at most, and three at 2/3.
    setup = ExactSetup(Scenario.from_dict(ONE_UNIT))
    found = [setup.constants(rate_attack("multistep", steps)) for steps in (1, 2, 3)]
    assert [constants.gradient for constants in found] == [0, 0, F(2, 5)]
    # PGD's first step goes all the way, and unmasking asks about points anywhere.
    assert setup.constants(rate_attack("pgd", 2)).gradient == F(2, 5)
    assert setup.constants(rate_attack("unmasking")).gradient == F(2, 5)


@given(scenarios())
def test_a_network_too_large_for_exact_gradients_gets_floats_and_an_upper_bound(scenario):
    small, large = ExactSetup(scenario), ExactSetup(scenario)
    with patch("constructions.constants._MOST_MULTIPLICATIONS", 0):
        rounded, bounded = large.jacobians.rows, large.constants(rate_attack("fgsm"))
    assert torch.equal(rounded, small.jacobians.rows)
    assert bounded.certainty == "upper bound"
    assert bounded.gradient >= small.constants(rate_attack("fgsm")).gradient


def test_a_corner_on_a_kink_is_judged_in_fractions():
    # In floats 0.1 + 0.2 is above 0.3, which would switch the unit on.
    layers = [{"weight": [[1]], "bias": ["-3/10"]}, {"weight": [[0], [-1]], "bias": ["1/8", 0]}]
    document = {"layers": layers, "points": [["1/10"]], "labels": [0], "rho": "1/5"}
    assert chance_rate(AttackSetup(*as_tensors(document), 0.2), SamplingPlan(1)).exact == F(1, 2)
    assert chance_rate(ExactSetup(Scenario.from_dict(document)), SamplingPlan(1)).exact == 0


@pytest.mark.parametrize("points_per_draw", [1, 25])
def test_intervals_cover_an_exact_rate_when_points_share_their_draws(points_per_draw, monkeypatch):
    # The points are all the same, so those that share a draw succeed or fail together.
    monkeypatch.setattr(
        "montecarlo.rates.sampled.choose_points_per_draw", lambda *_: points_per_draw
    )
    document = {**ONE_UNIT, "points": [["1/2"]] * 25, "labels": [0] * 25}
    setup = ExactSetup(Scenario.from_dict(document))
    found = [sampled(setup, U(20), "direct", 1, 2000, s, 0.9) for s in range(200)]
    assert {(rate.trials, rate.draws) for rate in found} == {(2000, 2000 // points_per_draw)}
    # Three standard deviations under 90% of 200.
    assert sum(rate.low <= 2 / 3 <= rate.high for rate in found) >= 167


def test_the_seed_alone_decides_the_numbers():
    def rate(seed):
        options = {"law": Gaussian(1), "attack": "fgsm", "rho": 0.25, "trials": 5000}
        return attack_rate(*as_tensors(ONE_UNIT), **options, seed=seed)

    before = torch.get_rng_state()
    assert rate(1) == rate(1) != rate(2)
    assert torch.equal(torch.get_rng_state(), before)


def test_success_is_a_change_of_label_and_not_an_error():
    model, x, _ = as_tensors(ONE_UNIT)
    assert attack_rate(model, x, torch.tensor([2]), law=U(1), attack="fgsm", rho=0).estimate == 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"attack": "fgms"}, "did you mean 'fgsm'"),
        ({"law": "U"}, "such as U"),
        ({"rho": -1}, "rho"),
        ({"trials": 0}, "trials"),
        ({"seed": -1}, "seed"),
        ({"y": torch.tensor([3])}, "from 0 to 2"),
        ({"x": torch.tensor([[float("nan")]])}, "not finite"),
    ],
)
def test_bad_arguments_are_named(changes, cause):
    model, x, y = as_tensors(ONE_UNIT)
    with pytest.raises(InputError, match=cause):
        attack_rate(model, **{"x": x, "y": y, "law": U(1), "attack": "fgsm", "rho": 0.1, **changes})
