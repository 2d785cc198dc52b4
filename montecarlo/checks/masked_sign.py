"""The masked gradient's sign, as randomized response."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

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
from theorems.measurements import Measurement, Measurements
from theorems.seeds import derive, numpy_generator
from theorems.verdicts import ERROR_EACH

FAIR_COINS = 2 - math.sqrt(2)
_SURE = 1 - ERROR_EACH
_SIGNS = 200_000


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
