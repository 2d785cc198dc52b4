"""Problem 2 of the problem set, and its link to the masked gradient."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import torch

from constructions.network import Network
from constructions.rationals import Rationals
from constructions.scenario import Scenario
from montecarlo.intervals import binomial_interval
from montecarlo.laws import U
from montecarlo.privacy import RandomizedResponse, audit_privacy
from montecarlo.rates.exact_victim import ExactVictim
from montecarlo.rates.perturbations import rate_attack, sample_directions
from theorems import symbols
from theorems.claims import Claim
from theorems.evaluation import enclose
from theorems.verdicts import ERROR_EACH, Checks, Evidence, checked
from torch_impl.seeds import derive, numpy_generator

CHECKS = Checks()
FAIR_COINS = 2 - math.sqrt(2)
_SURE = 1 - ERROR_EACH
_PEOPLE = 200_000


def _survey(share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = numpy_generator(seed)
    answers = rng.random(_PEOPLE) < share
    return answers, RandomizedResponse().respond(answers, rng)


def _matches(event: np.ndarray, chance: Fraction, what: str) -> Evidence:
    found = binomial_interval(int(event.sum()), len(event), _SURE)
    summary = f"In a simulated survey, {what} is {found.estimate:.4f}; the formula gives {chance}."
    return checked(found.low <= chance <= found.high, summary, **vars(found), intervals=1)


@CHECKS.of("homework-2a")
def responses_follow_their_law(claim: Claim, seed: int) -> Iterator[Evidence]:
    answers, responses = _survey(0.5, seed)
    for answer in (0, 1):
        what = f"the share of yes among those whose answer is {answer}"
        yield _matches(
            responses[answers == answer], RandomizedResponse().chance_of_yes(answer), what
        )


@CHECKS.of("homework-2b")
def posterior_is_a_frequency(claim: Claim, seed: int) -> Iterator[Evidence]:
    answers, responses = _survey(0.25, seed)
    what = "with q = 1/4, the share of true answers among those who said yes"
    yield _matches(answers[responses == 1], RandomizedResponse().posterior("1/4"), what)


@CHECKS.of("homework-2c")
def estimator_finds_the_share(claim: Claim, seed: int) -> Iterator[Evidence]:
    found = RandomizedResponse().estimate(_survey(0.3, seed)[1], _SURE)
    summary = (
        f"From {_PEOPLE:,} responses with q = 0.3, the estimate is {found.estimate:.4f} "
        f"[{found.low:.4f}, {found.high:.4f}]."
    )
    yield checked(found.low <= 0.3 <= found.high, summary, **vars(found), intervals=1)


@CHECKS.of("homework-2d")
def audit_approaches_ln_3(claim: Claim, seed: int) -> Iterator[Evidence]:
    def sampler(answer: int, count: int, rng: np.random.Generator) -> np.ndarray:
        return RandomizedResponse().respond(np.full(count, answer), rng)

    found = audit_privacy(sampler, 0, 1, seed=seed, confidence=_SURE).epsilon
    summary = f"An audit of a million draws for each answer gives ε ≥ {found:.4f}; ln 3 is 1.0986."
    yield checked(found <= math.log(3), summary, audited_epsilon=found, intervals=1)


@CHECKS.of("homework-2d-any-size")
def exact_ratio_for_many_participants(claim: Claim, seed: int) -> Iterator[Evidence]:
    mechanism, largest = RandomizedResponse(), set()
    for size in range(1, 13):
        laws = [mechanism.count_law([1] * ones + [0] * (size - ones)) for ones in range(size + 1)]
        pairs = [pair for i in range(size) for pair in zip(laws[i], laws[i + 1], strict=True)]
        largest.add(max(max(a / b, b / a) for a, b in pairs))
    summary = (
        "For 1 to 12 participants, over all neighbouring data sets and all outcomes, the largest "
        f"ratio of probabilities is exactly {', '.join(map(str, sorted(largest)))}."
    )
    yield checked(largest == {3}, summary)


def sign_mechanism(mu_over_lam: float) -> RandomizedResponse:
    """What one coordinate of the direction is, where the gradient's entry has size μ."""
    values = {symbols.mu: mu_over_lam, symbols.lam: 1}
    return RandomizedResponse(enclose(symbols.theta, values).exact)


def _fgsm_sign(gradient: Fraction, count: int, rng: np.random.Generator) -> torch.Tensor:
    """FGSM's own direction under U(1), on a network whose rival has this gradient."""
    network = Network([([[0], [gradient]], [0, 0])])
    victim = ExactVictim(Scenario(network, Rationals.of([[1]]), (0,), Fraction(1)))
    seed = int(rng.integers(2**62))
    return sample_directions(victim, U(1), rate_attack("fgsm"), count, seed)[:, 0]


@CHECKS.of("sign-is-randomized-response")
def audit_of_the_attacks_own_sign(claim: Claim, seed: int) -> Iterator[Evidence]:
    rows: list[dict[str, Any]] = []
    sound = True
    for ratio in (0.1, 0.3, FAIR_COINS, 0.9, 1.2, 1.5):
        gradient, mechanism, own = Fraction(ratio), sign_mechanism(ratio), derive(seed, ratio)
        audited = audit_privacy(
            _fgsm_sign, gradient, -gradient, draws=_PEOPLE, seed=own, confidence=_SURE
        )
        kept = int((_fgsm_sign(gradient, _PEOPLE, numpy_generator(own)) > 0).sum())
        share = binomial_interval(kept, _PEOPLE, _SURE)
        sound &= audited.epsilon <= mechanism.epsilon
        sound &= share.low <= mechanism.chance_of_yes(1) <= share.high
        exact = {
            "mu_over_lam": ratio,
            "truth": float(mechanism.truth),
            "epsilon": mechanism.epsilon,
        }
        rows.append(
            exact | {"sampled_truth": 2 * share.estimate - 1, "audited_epsilon": audited.epsilon}
        )
    fair = next(row for row in rows if row["mu_over_lam"] == FAIR_COINS)
    summary = (
        f"FGSM's own sign was audited at {len(rows)} values of μ/λ. At 2 − √2 the audit gives "
        f"ε ≥ {fair['audited_epsilon']:.3f}, where the exact value is {fair['epsilon']:.4f}."
    )
    yield checked(sound, summary, audits=rows, intervals=2 * len(rows))
