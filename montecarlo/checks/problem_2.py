"""Problem 2 of the problem set, and its link to the masked gradient."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import pairwise, permutations, product

import numpy as np
import torch

from constructions.network import Network
from constructions.rationals import Rationals
from constructions.scenario import Scenario
from montecarlo.intervals import frequency
from montecarlo.laws import U
from montecarlo.privacy import RandomizedResponse, audit_privacy
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.perturbations import sample_directions
from theorems import symbols
from theorems.claims import Claim
from theorems.evaluation import enclose
from theorems.evidence import Check, Evidence, disagreement
from theorems.ledger.homework_2 import PRIVATE, posterior
from theorems.measurements import Measurement, Measurements, Sampled
from theorems.verdicts import ERROR_EACH
from torch_impl.runtime.seeds import derive, numpy_generator

FAIR_COINS = 2 - math.sqrt(2)
_SURE = 1 - ERROR_EACH
_PEOPLE = 300_000
_SIGNS = 200_000


def _survey(share: Fraction, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = numpy_generator(seed, share)
    answers = rng.random(_PEOPLE) < float(share)
    return answers, RandomizedResponse().respond(answers, rng)


def _responses(answer: int, count: int, rng: np.random.Generator) -> np.ndarray:
    return RandomizedResponse().respond(np.full(count, answer), rng)


def share_of_yes(claim: Claim, seed: int) -> Iterator[Evidence]:
    for answer in (0, 1):
        yes = frequency(_responses(answer, _PEOPLE, numpy_generator(seed, answer)))
        found = yes.interval(_SURE)
        what = f"In a simulated survey, {found.estimate:.4f} say yes when the answer is {answer}."
        case = {"b": answer, claim.conclusion.lhs: yes}
        yield Measurements(claim, [case]).evidence(what, **vars(found))


def share_of_true_answers(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases = list[Measurement]()
    for share in (Fraction(1, 4), Fraction(1, 5), Fraction(3, 10)):
        answers, responses = _survey(share, seed)
        cases.append({"q": share, posterior: frequency(answers[responses == 1])})
    found = cases[0][posterior].interval(_SURE)
    what = f"Surveys were simulated. With q = 1/4, {found.estimate:.4f} of the yeses are true."
    yield Measurements(claim, cases).evidence(what, **vars(found))


def estimate_of_the_share(claim: Claim, seed: int) -> Iterator[Evidence]:
    responses = _survey(share := Fraction(3, 10), seed)[1]
    estimate = Sampled(partial(RandomizedResponse().estimate, responses))
    found = estimate.interval(_SURE)
    case = {"q": share, "n": _PEOPLE, "E_A": frequency(responses), "E_estimate": estimate}
    what = (
        f"From {_PEOPLE:,} responses with q = 0.3, the estimate is {found.estimate:.4f} "
        f"[{found.low:.4f}, {found.high:.4f}]."
    )
    yield Measurements(claim, [case]).evidence(what, **vars(found))


def each_set_of_responses(claim: Claim, seed: int) -> Iterator[Evidence]:
    responses = [_responses(answer, _PEOPLE, numpy_generator(seed, answer)) for answer in (0, 1)]
    cases = list[Measurement]()
    for b, b_2, s_0, s_1 in product((0, 1), repeat=4):
        inside = frequency(np.array([s_0, s_1])[responses[b]])
        cases.append({"b": b, "b_2": b_2, "s_0": s_0, "s_1": s_1, PRIVATE.lhs: inside})
    audited = audit_privacy(_responses, 0, 1, seed=seed, confidence=_SURE).epsilon
    if audited > RandomizedResponse().epsilon:
        yield disagreement("the exact privacy loss", RandomizedResponse().epsilon, audited)
    found = Measurements(claim, cases)
    what = (
        "The left side was sampled for each set and pair of answers, and an audit of a million "
        f"draws for each answer gives ε ≥ {audited:.4f}."
    )
    yield replace(found.evidence(what, audited_epsilon=audited), intervals=found.intervals + 1)


def exact_laws_of_the_mean(claim: Claim, seed: int) -> Iterator[Evidence]:
    mechanism, cases = RandomizedResponse(), list[Measurement]()
    for size in range(1, 13):
        laws = [mechanism.count_law([1] * ones + [0] * (size - ones)) for ones in range(size + 1)]
        for first, second in (order for pair in pairwise(laws) for order in permutations(pair)):
            p_1, p_2 = max(zip(first, second, strict=True), key=lambda p: p[0] / p[1])
            cases.append(
                {"n": size, "p_1": p_1, "p_2": p_2, "ratio_all": laws[-1][-1] / laws[-2][-1]}
            )
    what = (
        "For 1 to 12 participants and all neighbouring data sets, the outcome that tells them "
        "apart best was found exactly."
    )
    yield Measurements(claim, cases).evidence(what)


@dataclass(frozen=True)
class SignAudit:
    """The chance that the sign tells the truth, and its privacy loss: exact, and as measured."""

    mu_over_lam: float
    truth: float
    epsilon: float
    sampled_truth: float
    audited_epsilon: float


@dataclass(frozen=True, kw_only=True)
class SignAudits(Check):
    audits: Sequence[SignAudit]


def sign_mechanism(mu_over_lam: float) -> RandomizedResponse:
    """What one coordinate of the direction is, where the gradient's entry has size μ."""
    values = {symbols.mu: mu_over_lam, symbols.lam: 1}
    return RandomizedResponse(enclose(symbols.theta, values).exact)


def _fgsm_sign(gradient: Fraction, count: int, rng: np.random.Generator) -> torch.Tensor:
    """FGSM's own direction under U(1), on a network whose rival has this gradient."""
    network = Network([([[0], [gradient]], [0, 0])])
    setup = ExactSetup(Scenario(network, Rationals.of([[1]]), (0,), Fraction(1)))
    seed = int(rng.integers(2**62))
    return sample_directions(setup, U(1), rate_attack("fgsm"), count, seed)[:, 0]


def the_attacks_own_sign(claim: Claim, seed: int) -> Iterator[Evidence]:
    rows, cases = list[SignAudit](), list[Measurement]()
    for index, ratio in enumerate((0.1, 0.3, FAIR_COINS, 0.9, 1.2, 1.5)):
        u, mechanism, own = (
            (-1) ** index * Fraction(ratio),
            sign_mechanism(ratio),
            derive(seed, ratio),
        )
        audit = audit_privacy(_fgsm_sign, u, -u, draws=_SIGNS, seed=own, confidence=_SURE)
        if audit.epsilon > mechanism.epsilon:
            yield disagreement("the exact privacy loss", mechanism.epsilon, audit.epsilon)
        agreement = _fgsm_sign(u, _SIGNS, numpy_generator(own)) * float(u)
        true, false = frequency(agreement > 0), frequency(agreement < 0)
        cases.append({"u": u, "mu": ratio, "lam": 1, "p_true": true, "p_false": false})
        sampled = 2 * true.interval(_SURE).estimate - 1
        rows.append(
            SignAudit(ratio, float(mechanism.truth), mechanism.epsilon, sampled, audit.epsilon)
        )
    fair = next(row for row in rows if row.mu_over_lam == FAIR_COINS)
    found = Measurements(claim, cases)
    what = (
        f"FGSM's own sign was sampled and audited at {len(rows)} values of μ/λ. At 2 − √2 the "
        f"audit gives ε ≥ {fair.audited_epsilon:.3f}, and exactly it is {fair.epsilon:.4f}."
    )
    check = replace(found.evidence(what), intervals=found.intervals + len(rows))
    yield SignAudits(**vars(check), audits=rows)
