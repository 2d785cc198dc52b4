import numpy as np
import pytest

from constructions import Scenario
from montecarlo import M, U, uniformity
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.perturbations import sample_directions
from theorems.ledger.small_scenarios import counting_votes, far_corner


def fair(rng, size, draws=4096):
    return rng.choice([-1, 1], (draws, size))


def one_biased(v, rng):
    v[rng.random(len(v)) < 0.15, -1] = 1


def all_a_little_biased(v, rng):
    v[rng.random(v.shape) < (0.02 if v.shape[1] > 100 else 0.1)] = 1


def one_pair_dependent(v, rng):
    copied = rng.random(len(v)) < 0.2
    v[copied, -1] = -v[copied, 0]


def pairwise_independent(v, rng):
    v[:, -1] = v[:, 0] * v[:, 1]


def a_hidden_common_factor(v, rng):
    shared = fair(rng, 1, len(v)) * fair(rng, v.shape[1], 1)
    np.copyto(v, shared, where=rng.random(v.shape) < (0.06 if v.shape[1] > 100 else 0.4))


def some_repeats(v, rng):
    v[: 3 if v.shape[1] > 100 else 400] = v[0]


def a_zero(v, rng):
    v[0, 0] = 0


@pytest.mark.parametrize("size", [3, 784])
@pytest.mark.parametrize(
    "spoil",
    [
        one_biased,
        all_a_little_biased,
        one_pair_dependent,
        pairwise_independent,
        a_hidden_common_factor,
        some_repeats,
        a_zero,
    ],
)
def test_bias_and_dependence_are_noticed(size, spoil):
    rng = np.random.default_rng(0)
    signs = fair(rng, size)
    assert uniformity(signs).p_value > 0.01
    spoil(signs, rng)
    assert uniformity(signs).p_value < 1e-6


@pytest.mark.parametrize("size", [1, 3, 20, 100])
def test_uniform_signs_raise_few_false_alarms(size):
    rng = np.random.default_rng(1)
    p_values = [uniformity(fair(rng, size, 300), np.ones(size)).p_value for _ in range(200)]
    assert sum(p < 0.05 for p in p_values) <= 19  # three standard deviations over 5% of 200


@pytest.mark.parametrize("size", [3, 784])
@pytest.mark.parametrize(
    ("classes", "law", "attack", "uniform"),
    [
        (2, M(2), "direct", True),
        (2, M(2), "fgsm", True),
        (2, U(2), "fgsm", False),
        (10, M(2), "direct", False),
        (10, U(100), "fgsm", False),
    ],
)
def test_the_attacks_direction_is_uniform_just_when_it_should_be(
    size, classes, law, attack, uniform
):
    document = counting_votes(size, size) if classes == 2 else far_corner(size, classes)
    setup = ExactSetup(Scenario.from_dict(document))
    signs = sample_directions(setup, law, rate_attack(attack), 2000, seed=0)
    p_value = uniformity(signs, along=setup.x[0]).p_value
    assert p_value > 1e-3 if uniform else p_value < 1e-9
