from fractions import Fraction as F
from itertools import product
from math import comb
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from constructions import Network, Scenario
from constructions.rationals import Rationals
from constructions.strategies import scenarios
from montecarlo import M, U
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.rare.corners import winning_corners
from montecarlo.rates.rare.events import pairs_apart
from montecarlo.rates.rare.importance import RareRates
from montecarlo.rates.sampled import sample_attack_rates
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.sweeps.experiment import Experiment
from theorems.ledger.small_scenarios import counting_votes, far_corner

SURE = 1 - 1e-6


def experiment(document, law=U, attack="fgsm", precision=None):
    plan = SamplingPlan.asked(None, precision, 50_000, confidence=SURE)
    return Experiment(ExactSetup(Scenario.from_dict(document)), law, rate_attack(attack), plan)


def conditioned(scenario, law, attack, trials):
    """By importance sampling, even where plain sampling would be chosen."""
    with patch("montecarlo.rates.rare.importance._WORTH", F(1, 10**6)):
        # A width that any remainder below 1/2 allows.
        plan = SamplingPlan(trials, 0.999, confidence=SURE)
        return RareRates(ExactSetup(scenario)).attack(law, rate_attack(attack), plan)


def check_against_every_corner(network, point, rho, width):
    size = network.dimension
    ups = np.array(list(product((0, 1), repeat=size)))
    wins = network.labels(point + Rationals.of(2 * ups - 1) * rho) != network.labels(point)
    corners = winning_corners(network, point, rho, width)
    nodes = np.zeros(len(ups), dtype=int)
    for coordinate, children in zip(corners.order, corners.children, strict=True):
        nodes = children[nodes, ups[:, coordinate]]
    loses, won = nodes == 0, nodes == 1
    assert not wins[loses].any()
    assert wins[won].all()
    assert corners.complete == (loses | won).all()
    assert corners.weighted([(F(1, 2), F(1, 2))] * size).mass == F(int((~loses).sum()), 2**size)
    return corners.complete


@given(scenarios(), st.sampled_from([0, 1, 1000]))
def test_the_diagram_agrees_with_every_corner_of_generated_scenarios(scenario, width):
    if scenario.network.hidden_units:
        check_against_every_corner(scenario.network, scenario.points[0], scenario.rho, width)


@pytest.mark.parametrize("widths", [(11, 6, 3), (11, 5, 4, 3), (11, 5, 4, 4, 2)])
def test_the_diagram_agrees_with_every_corner_when_weights_are_floats(widths):
    rng = np.random.default_rng(0)
    for _ in range(6):
        shapes = zip(widths[1:], widths, strict=False)
        network = Network((rng.normal(size=s), rng.normal(size=s[0])) for s in shapes)
        point = Rationals.of(rng.random(widths[0]))
        assert check_against_every_corner(network, point, F(1, 5), 10_000)
        check_against_every_corner(network, point, F(1, 5), 20)


@pytest.mark.parametrize("needed", [30, 29, 27])
def test_rare_rates_of_two_classes_are_binomial_tails(needed):
    def tail(p):
        return sum(comb(30, j) * p**j * (1 - p) ** (30 - j) for j in range(needed, 31))

    votes = experiment(counting_votes(30, needed))
    assert votes.chance.exact == tail(F(1, 2))
    for lam in (F(5), F(300)):
        # A sign follows the gradient of 1 unless a triangular variable on ±2λ is below −1.
        expected, found = tail(1 - (2 * lam - 1) ** 2 / (8 * lam**2)), votes.measured(lam)
        assert found.exact == expected
        assert found.sampled.method == "importance"
        assert found.sampled.low <= expected <= found.sampled.high < 1.01 * found.sampled.low


@pytest.mark.parametrize("attack", ["direct", "fgsm"])
def test_a_rare_rate_of_three_classes_matches_a_convolution(attack):
    # Each rival is above the label in all 30 columns with probability 2^-30. Its entries are then
    # each the larger of two uniform ones, and it must also have the larger sum of the two rivals.
    grid = (np.arange(400) + 0.5) / 400
    larger, other = 2 * grid / 400, np.full(400, 1 / 400)
    lead = np.fft.irfft(np.fft.rfft(np.convolve(larger, other), 2**15) ** 30)
    expected = 2 * 2.0**-30 * (lead[30 * 399 + 1 :].sum() + lead[30 * 399] / 2)
    found = experiment(far_corner(30, 3), attack=attack).measured(F(10**9)).sampled
    assert found.low <= expected <= found.high < 1.04 * found.low


@pytest.mark.slow
@settings(max_examples=25)
@given(scenarios(), st.sampled_from([U("1/2"), U(3), M("1/4")]))
def test_conditioned_trials_cover_exact_rates_on_generated_scenarios(scenario, law):
    exact = exact_attack_rate(scenario, law, rate_attack("direct"))
    if exact is not None and scenario.network.hidden_units:
        found, by_diagram = conditioned(scenario, law, "direct", 5000)
        assert found.low <= exact <= found.high
        assert by_diagram in (None, exact)


@pytest.mark.parametrize("law", [U("1/10"), U(30), M("1/50"), M(30)], ids=repr)
def test_what_fgsm_does_without_a_clear_leader_is_within_the_interval(law):
    scenario = Scenario.from_dict(far_corner(7, 3))
    setup = ExactSetup(scenario)
    plan = SamplingPlan(300_000, confidence=SURE)
    (plain,) = sample_attack_rates(setup, [law], rate_attack("fgsm"), plan)
    found, _ = conditioned(scenario, law, "fgsm", 5000)
    assert found.low <= plain.high
    assert plain.high <= found.high
    if law.lam < 1:  # where the rivals are often close, the sampled part alone falls short
        assert found.high - found.unsampled < plain.low


def test_corners_left_open_are_sampled_and_not_counted():
    # Weights that differ a little keep sets of corners from merging, and change no vote.
    document = counting_votes(30, 27)
    weights = [1 + F((-2) ** j, 2**40) for j in range(30)]
    document["layers"][0]["weight"] = [weights] * 2
    with patch(
        "montecarlo.rates.rare.importance._UNITS_JUDGED", 30 * 2 * 3000
    ):  # so many sets on a level
        found = experiment(document).chance
    assert found.method == "importance"
    assert found.low <= sum(comb(30, j) for j in range(4)) / 2**30 <= found.high < 1.1 * found.low


def test_a_precision_far_below_one_over_the_trials_is_reached():
    precise = experiment(far_corner(30, 4), M, "direct", 1e-10)
    found = precise.measured(F(1)).sampled
    assert found.high - found.low <= 1e-10 < found.low
    assert found.trials < 200_000


@pytest.mark.parametrize("least", [-9.0, -1.5, 0.3, 5.2])
def test_pairs_drawn_apart_are_like_those_kept_from_plain_draws(least):
    rng, law = np.random.default_rng(0), M(1)
    a, b = pairs_apart(law.bands(1), law.bands(0), np.full(3000, least), rng)
    plain = (rng.random((2, 100_000)) + np.array([[3], [1]])) * rng.choice([-1, 1], (2, 100_000))
    kept = plain[:, plain[0] - plain[1] > least]
    for mine, theirs in ((a, kept[0]), (b, kept[1]), (a - b, kept[0] - kept[1])):
        assert ks_2samp(mine, theirs).pvalue > 1e-3
