"""Attackers that the paper did not try, and what no law of masks can prevent."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

import torch
from torch import Tensor

from constructions.scenario import Scenario
from montecarlo.bounds.experiment import CONFIRMATION
from montecarlo.intervals import Interval, binomial_interval
from montecarlo.laws import Gaussian, Law, M, U, law_named
from montecarlo.rates.exact import chance_of_step_down
from montecarlo.rates.exact_victim import ExactVictim
from montecarlo.rates.sampled import chance_rate
from montecarlo.rates.sampling_plan import SamplingPlan
from theorems.claims import Claim, Witness
from theorems.evaluation import enclose
from theorems.functions import shifted
from theorems.ledger.networks import counting_votes
from theorems.symbols import C, mu
from theorems.verdicts import ERROR_EACH, Checks, Evidence, Finding, checked, replayed
from torch_impl.decomposition import jacobian
from torch_impl.seeds import torch_generator

CHECKS = Checks()
_DRAWS = 40_000

# An attacker may ask for the masked gradient (draws, m, n) at any point, and returns directions.
Query = Callable[[Tensor], Tensor]
Attacker = Callable[[Query], Tensor]


def _success(
    victim: ExactVictim, law: Law, attacker: Attacker, seed: int, confidence: float
) -> Interval:
    masks = law.sample(_DRAWS, victim.m, victim.n, torch_generator(seed, law))
    direction = attacker(lambda point: jacobian(victim.model, point.unsqueeze(0)) + masks)
    changed = victim.changed(torch.zeros(_DRAWS, dtype=torch.long), direction.sign())
    return binomial_interval(int(changed.sum()), _DRAWS, confidence)


def _rival_minus_label(rows: Tensor) -> Tensor:
    return rows[:, 1] - rows[:, 0]


def _replay(witness: Witness, seed: int) -> Evidence:
    """Refutes safety if, under each of the witness's laws, its attacker beats chance."""
    values = witness.values
    victim = ExactVictim(Scenario.from_dict(values["scenario"]))
    x, chance = victim.x[0], chance_rate(victim, SamplingPlan(1, seed=seed)).exact
    rates = {}
    for name, lam in values["laws"].items():

        def attacker(query: Query, lam: float = lam) -> Tensor:
            seen = query(x)
            if "reference" in values:
                reference = x.new_tensor([float(Fraction(v)) for v in values["reference"]])
                return _rival_minus_label(seen - query(reference))
            band_centres = lam * (2 * torch.arange(victim.m).unsqueeze(1) + 1.5)
            return _rival_minus_label(seen - seen.sign() * band_centres)

        rates[f"{name}({lam:g})"] = _success(
            victim, law_named(name)(lam), attacker, seed, CONFIRMATION
        )
    found = ", ".join(f"{rate.estimate:.4g} under {law}" for law, rate in rates.items())
    summary = (
        f"{witness.story} Replayed on fresh draws, at confidence 1 − 1e-9, it succeeds at the rate "
        f"{found}. Chance is exactly {chance}."
    )
    beats = chance is not None and all(rate.low > chance for rate in rates.values())
    data = {"chance": str(chance), "rates": {law: vars(rate) for law, rate in rates.items()}}
    return replayed(beats, summary, exact=False, values=dict(values), **data)


@CHECKS.of("gradient-safety")
def attackers_beat_chance(claim: Claim, seed: int) -> Iterator[Evidence]:
    return (_replay(witness, seed) for witness in claim.witnesses)


@CHECKS.of("two-queries", "one-query-leak")
def attackers_reach_the_stated_rate(claim: Claim, seed: int) -> Iterator[Evidence]:
    for witness in claim.witnesses:
        evidence, stated = _replay(witness, seed), Fraction(witness.values["rate"])
        agrees = all(r["low"] <= stated <= r["high"] for r in evidence.data["rates"].values())
        yield replace(evidence, finding=Finding.SUPPORTS if agrees else Finding.FAILS)


@CHECKS.of("gradient-safety-repaired")
def gaussian_masks_limit_any_attacker(claim: Claim, seed: int) -> Iterator[Evidence]:
    ratios = []
    for size, needed, sigma in ((1, 1, 1), (1, 1, 4), (5, 4, 1), (5, 4, 4)):
        victim = ExactVictim(Scenario.from_dict(counting_votes(size, needed)))
        x, gradient = victim.x[0], victim.jacobians.rows
        for read in (_rival_minus_label, _pooled):
            law, sure = Gaussian(sigma), 1 - ERROR_EACH
            seeing = _success(victim, law, lambda ask: read(ask(x)), seed, sure)  # noqa: B023
            blind = _success(victim, law, lambda ask: read(ask(x) - gradient), seed + 1, sure)  # noqa: B023
            distance = float(gradient.norm()) / sigma
            ratios.append(seeing.low / enclose(shifted(C, mu), {C: blind.high, mu: distance}).high)
    summary = (
        f"Two attackers, one of them the best possible, were run on two networks at two scales. "
        f"The lower ends of their rates are {min(ratios):.2f} to {max(ratios):.2f} times the bound."
    )
    yield checked(max(ratios) <= 1, summary, largest_ratio=max(ratios), intervals=2 * len(ratios))


def _pooled(rows: Tensor) -> Tensor:
    """Knows that all entries of the gradient are equal, and so pools them."""
    difference = _rival_minus_label(rows)
    return difference.mean(1, keepdim=True).expand_as(difference)


@CHECKS.of("no-uniform-law")
def some_label_is_rarely_on_top(claim: Claim, seed: int) -> Iterator[Evidence]:
    least = {
        (f"{law.name} with m = {classes}", classes): min(
            chance_of_step_down(law, label, Fraction(1), [Fraction(0)] * classes)
            for label in range(classes)
        )
        for law in (U(1), M(1))
        for classes in (3, 4)
    }
    found = ", ".join(f"{chance} under {name}" for (name, _), chance in least.items())
    summary = f"Integrated exactly, the least chance of a step down over the labels is {found}."
    yield checked(all(p * classes <= 1 for (_, classes), p in least.items()), summary)
