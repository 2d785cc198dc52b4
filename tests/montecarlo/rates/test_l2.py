"""Rates in the l2 norm, against the geometry of the sphere."""

from fractions import Fraction

import pytest
import torch
from scipy.stats import beta, nct

from constructions import Scenario
from constructions.constants import Certainty
from montecarlo import Gaussian, U, attack_rate, custom_attack, random_rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.sweeps.experiment import Experiment
from theorems import InputError
from theorems.ledger.small_scenarios import counting_votes
from torch_impl import from_exact

OPTIONS = {"rho": 0.25, "trials": 40_000, "confidence": 1 - 1e-6, "norm": "l2"}


def cap(n, height):
    """The margin's gradient is e₁, and the label changes once x₁ has gone up by height · ρ."""
    first = [1] + [0] * (n - 1)
    layers = [
        {"weight": [first, first], "bias": [0, str(-Fraction(1, 2) - Fraction(height) / 4)]},
        {"weight": [[0, 0], [1, -1e-6]], "bias": [1e-7, 0]},
    ]
    document = {"layers": layers, "points": [["1/2"] * n], "labels": [0], "rho": "1/4"}
    return Scenario.from_dict(document)


def as_model(scenario):
    return from_exact(scenario.network), torch.tensor(scenario.points.floats())


@custom_attack("second-row")
def second_row(output, gradient, x, y):
    return 1e-200 * (gradient[:, 1] - gradient[:, 0])


@pytest.mark.parametrize(("n", "height"), [(3, "1/2"), (2, "9/10"), (40, "1/5")])
def test_chance_is_the_area_of_a_spherical_cap(n, height):
    area = beta(1 / 2, (n - 1) / 2).sf(float(Fraction(height)) ** 2) / 2
    found = random_rate(*as_model(cap(n, height)), **OPTIONS)
    assert found.low <= area <= found.high < found.low + 0.025


@pytest.mark.parametrize("attack", ["fgsm", "direct", "multistep", "pgd", "second-row"])
def test_under_a_gaussian_mask_the_rate_is_a_noncentral_t_tail(attack):
    # The direction is normal with mean e₁ and variance 2λ², and must be within 60° of e₁.
    expected = nct(df=4, nc=1 / 2**0.5).sf((4 / 3) ** 0.5)
    steps = 3 if attack in ("multistep", "pgd") else None
    model, x = as_model(cap(5, "1/2"))
    found = attack_rate(model, x, [0], law=Gaussian(1), attack=attack, steps=steps, **OPTIONS)
    assert found.low <= expected <= found.high < found.low + 0.025


@pytest.mark.parametrize("attack", ["fgsm", "multistep", "pgd", "apgd", "second-row"])
@pytest.mark.parametrize(("height", "rate"), [("99/100", 1), ("101/100", 0)])
def test_with_next_to_no_mask_an_attack_reaches_the_sphere_and_no_further(attack, height, rate):
    model, x = as_model(cap(5, height))
    options = OPTIONS | {"trials": 50}
    assert attack_rate(model, x, [0], law=U(1e-9), attack=attack, **options).estimate == rate


def test_no_exact_or_rare_rate_of_the_cube_passes_for_one_of_the_sphere():
    for votes in (5, 30):
        setup = ExactSetup(Scenario.from_dict(counting_votes(votes, votes)))
        experiment = Experiment(setup, U, rate_attack("direct+l2"), SamplingPlan(500))
        measured = experiment.measured(Fraction(1))
        # The winning corner is √n·ρ away, so nothing wins.
        assert (measured.exact, measured.sampled.estimate, experiment.chance.estimate) == (
            None,
            0,
            0,
        )


def test_g_over_the_cube_is_only_an_upper_bound_for_the_ball():
    setup = ExactSetup(cap(3, "1/2"))
    found = [setup.constants(rate_attack(name)).certainty for name in ("fgsm+l2", "pgd", "pgd+l2")]
    assert found == [Certainty.EXACT, Certainty.EXACT, Certainty.UPPER_BOUND]


def test_bad_norms_are_named():
    model, x = as_model(cap(3, "1/2"))
    with pytest.raises(InputError, match="'jsma' has no form in the l2 norm"):
        attack_rate(model, x, [0], law=U(1), attack="jsma", **OPTIONS)
    with pytest.raises(InputError, match=r"unknown norm 2.*; choose linf, l2"):
        random_rate(model, x, rho=0.1, norm=2)
