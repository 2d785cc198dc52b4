"""The exact rates of the networks that attain a bound."""

from collections.abc import Iterator
from dataclasses import replace

from constructions.scenario import Scenario
from montecarlo.laws import M, U
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampled import chance_rate
from montecarlo.rates.sampling_plan import SamplingPlan
from theorems.claims import Claim
from theorems.evidence import Evidence
from theorems.ledger.small_scenarios import ONE_ENTRY, ONE_UNIT
from theorems.measurements import Measurement, Measurements


def direct_attack_on_one_unit(claim: Claim, seed: int) -> Iterator[Evidence]:
    setup, attack = ExactSetup(Scenario.from_dict(ONE_UNIT)), rate_attack("direct")
    case = {
        "rate": exact_attack_rate(setup.scenario, M(1), attack),
        "C": chance_rate(setup, SamplingPlan(1, seed=seed)).exact,
        "G": setup.constants(attack).gradient,
    }
    yield _evidence(claim, case)


def label_descent_on_one_entry(claim: Claim, seed: int) -> Iterator[Evidence]:
    setup, attack = ExactSetup(Scenario.from_dict(ONE_ENTRY)), rate_attack("label-descent")
    case = {
        "rate": exact_attack_rate(setup.scenario, U(1), attack),
        "blind": exact_attack_rate(setup.scenario, U(1), replace(attack, blind=True)),
        "G1": setup.constants(attack).mean_sum,
    }
    yield _evidence(claim, case)


def _evidence(claim: Claim, case: Measurement) -> Evidence:
    found = Measurements(claim, [{**case, "lam": 1}], constructed=list(case))
    return found.evidence(f"At λ = 1, such a network has the exact rate {case['rate']}.")
