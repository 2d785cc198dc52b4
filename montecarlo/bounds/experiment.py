"""One attack on one victim under one law: its rates at any λ, set against claims."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import torch

from constructions.constants import Certainty, Constants
from montecarlo.intervals import Rate, ratio_interval
from montecarlo.laws import Law
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.exact_victim import ExactVictim
from montecarlo.rates.named_attacks import unmet_setting
from montecarlo.rates.perturbations import direction_batches
from montecarlo.rates.rare.importance import RareRates
from montecarlo.rates.sampled import chance_rate, sample_attack_rates
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.victim import Victim
from montecarlo.uniformity_tests import Uniformity, uniformity_of_batches
from theorems import symbols
from theorems.claims import Clause, RateBound
from theorems.comparison import (
    Comparison,
    Status,
    applicability,
    assumes_unit_norm,
    compare,
    with_constants,
)
from theorems.evaluation import Span, as_float
from theorems.sizing import Prospect, ValuesAt, prospect
from theorems.verdicts import CONFIRMATION
from torch_impl.attacks.protocol import Attack
from torch_impl.attacks.unclipped import query_count
from torch_impl.seeds import derive

DIRECTION_DRAWS = 4096
# C enters the bound at every λ, often multiplied, and its trials are cheap.
_CHANCE_SURPLUS = 4


@dataclass(frozen=True)
class Measured:
    """The sampled rate, and the exact one where it can be had."""

    sampled: Rate
    exact: Fraction | None

    @property
    def best(self) -> Rate:
        return self.sampled if self.exact is None else Rate.exactly(self.exact)


@dataclass(frozen=True, eq=False)
class Experiment:
    """The plan's confidence is that of each interval. `constants` may fix mu, beta or epsilon."""

    victim: Victim
    law: type[Law]
    attack: Attack
    plan: SamplingPlan
    constants: Mapping[Any, Fraction] = field(default_factory=dict)
    _measured: dict[Fraction, Measured] = field(default_factory=dict, init=False)
    _at_best: dict[RateBound, Prospect] = field(default_factory=dict, init=False)

    @cached_property
    def rare(self) -> RareRates | None:
        if self.attack.norm != "linf":  # its method counts corners
            return None
        return RareRates.of(self.victim, derive(self.plan.seed, "pilot"))

    @cached_property
    def chance(self) -> Rate:
        plan = self.plan.times(_CHANCE_SURPLUS).seeded_for("chance")
        rare = None if self.victim.corners_are_few else self.rare
        return (rare and rare.chance(plan)) or chance_rate(self.victim, plan, self.attack.norm)

    @cached_property
    def on_unit_norm(self) -> "Experiment":
        """The same without the points that fail |x|∞ = 1, unless that leaves none."""
        victim = self.victim.on_unit_norm
        return self if victim is self.victim else replace(self, victim=victim)

    def for_claim(self, claim: RateBound) -> "Experiment":
        return self.on_unit_norm if assumes_unit_norm(claim) else self

    def under(self, law: type[Law]) -> "Experiment":
        """The same under another law. C does not depend on the law, and is measured once."""
        other = replace(self, law=law)
        vars(other).update(rare=self.rare, chance=self.chance)
        return other

    def fresh(self) -> "Experiment":
        """The same on other and more draws, at the confidence that confirms a counterexample."""
        plan = self.plan.times(4).seeded_for("fresh")
        precision = plan.precision and plan.precision / 2
        return replace(self, plan=replace(plan, precision=precision, confidence=CONFIRMATION))

    def constants_for(self, claims: Iterable[RateBound]) -> Constants:
        """Where G is dear, it is computed only if one of the claims could use it."""
        cheap = self.victim.gradient_is_cheap
        if cheap or any(_has_gradient(c) and not self.hopeless(c) for c in claims):
            return self.victim.constants(self.attack)
        return self.victim.glimpse

    def hopeless(self, claim: RateBound) -> Prospect | None:
        """Where G is dear: why the claim says nothing, even if G is no more than was glimpsed."""
        if self.victim.gradient_is_cheap or not _has_gradient(claim):
            return None
        if claim not in self._at_best:
            best = replace(self.victim.glimpse, certainty=Certainty.EXACT)
            self._at_best[claim] = self._prospect(claim, partial(self._values, best, claim))
        return None if self._at_best[claim].lam else self._at_best[claim]

    def measure(self, scales: Sequence[Fraction]) -> None:
        """Scales that are measured together share the work of drawing, and come out as if alone."""
        victim, plan = self.victim, self.plan.seeded_for(self.law.name, self.attack.name)
        plain: dict[Fraction, tuple[Law, Fraction | None]] = {}
        for lam in [lam for lam in scales if lam not in self._measured]:
            law, sampled, exact = self.law(lam), None, None
            if self.attack.steps == 1 and self.rare:
                sampled, exact = self.rare.attack(law, self.attack, plan)
            if exact is None and isinstance(victim, ExactVictim):
                exact = exact_attack_rate(victim.scenario, law, self.attack)
            if sampled:
                self._measured[lam] = Measured(sampled, exact)
            else:
                plain[lam] = law, exact
        laws = [law for law, _ in plain.values()]
        rates = sample_attack_rates(victim, laws, self.attack, plan)
        for (lam, (_, exact)), rate in zip(plain.items(), rates, strict=True):
            self._measured[lam] = Measured(rate, exact)

    def measured(self, lam: Fraction) -> Measured:
        if lam not in self._measured:
            self.measure([lam])
        return self._measured[lam]

    def uniformity(self, lam: Fraction, draws: int = DIRECTION_DRAWS) -> Uniformity:
        """Of the attack's direction at the first point; in l2, of its signs."""
        law, seed = self.law(lam), derive(self.plan.seed, "directions", lam)
        batches = direction_batches(self.victim, law, self.attack, draws, seed)
        batches = map(torch.sign, batches) if self.attack.norm == "l2" else batches
        along = self.victim.x[0].double().cpu().numpy()
        return uniformity_of_batches((b.float().cpu().numpy() for b in batches), draws, along)

    @cached_property
    def facts(self) -> dict[Any, Any]:
        """The value of every symbol that does not depend on λ, on the claim or on the weights."""
        return {
            symbols.n: self.victim.n,
            symbols.m: self.victim.m,
            symbols.k: self.attack.steps,
            symbols.q: query_count(self.attack),
            symbols.C: self.chance.span,
            symbols.x_norm: self.victim.norms,
            **self.constants,
        }

    def values(self, claim: RateBound, lam: Fraction) -> dict[Any, Any]:
        """Of every symbol, with the constants that the claim takes."""
        return self._values(self.constants_for([claim]), claim, lam)

    def _values(self, constants: Constants, claim: RateBound, lam: Fraction) -> dict[Any, Any]:
        # μ follows the largest entry seen, but hypotheses are decided on all that G may be.
        values = {symbols.G: constants.gradient, symbols.B: constants.bias, symbols.lam: lam}
        if constants.certainty is not Certainty.SAMPLED:
            values[symbols.G] = constants.gradient_span  # type: ignore[assignment]
        return {**with_constants(claim, values | self.facts), symbols.G: constants.gradient_span}

    def compare(self, claim: RateBound, lam: Fraction, clause: Clause | None = None) -> Comparison:
        unmet = unmet_setting(claim, self.attack)
        if not unmet and (hopeless := self.hopeless(claim)):
            at_best = replace(self.victim.glimpse, certainty=Certainty.EXACT)
            unmet = applicability(claim, self._values(at_best, claim, lam))[1]
            unmet = unmet if hopeless.limit is None else "G, which could not bring it below 1"
        if unmet:
            return Comparison(Status.INAPPLICABLE, None, unmet, self.values(claim, lam))
        return compare(claim, self.values(claim, lam), self.measured(lam).best.span, clause)

    def estimate(self, claim: RateBound, lam: Fraction) -> float | None:
        """The bound at the estimate of C. The middle of its enclosure may be some way from that."""
        values = self.values(claim, lam)
        if self.chance.estimate:  # at 0, any multiple of C would look like a perfect guarantee
            values[symbols.C] = Fraction(self.chance.estimate)
        bound = applicability(claim, values)[0]
        return None if bound is None else bound.middle

    def prospect(self, claim: RateBound) -> Prospect:
        """The least λ at which the claim says something here, or why none is enough."""
        return self.hopeless(claim) or self._prospect(claim, partial(self.values, claim))

    def _prospect(self, claim: RateBound, values: ValuesAt) -> Prospect:
        if unmet := unmet_setting(claim, self.attack):
            return Prospect(None, None, f"it needs {unmet}")
        return prospect(claim, values)

    def description(self, claims: Iterable[RateBound]) -> dict[str, Any]:
        constants = self.constants_for(claims)
        gradient = {"value": float(constants.gradient), "kind": constants.certainty}
        if constants.sampled is not None:
            gradient["sampled"] = float(constants.sampled)
        return {
            "law": self.law.name,
            "attack": self.attack.name,
            "steps": self.attack.steps,
            "queries": query_count(self.attack),
            "fresh_masks": self.attack.fresh_masks,
            "norm": self.attack.norm,
            "n": self.victim.n,
            "m": self.victim.m,
            "points": len(self.victim),
            "rho": self.victim.rho,
            "largest_gradient": gradient,
            "largest_bias": float(constants.bias),
            "random_rate": self.chance.as_json(),
        }

    def row(self, lam: Fraction) -> dict[str, Any]:
        measured = self.measured(lam)
        return {
            "lam": int(lam) if lam.denominator == 1 and lam < 2**53 else float(lam),
            "attack_rate": measured.sampled.as_json(),
            "exact_rate": None if measured.exact is None else measured.best.as_json(),
            "ratio": ratio_interval(measured.best, self.chance),
        }

    def bound_entry(self, claim: RateBound, lam: Fraction) -> dict[str, Any]:
        comparison = self.compare(claim, lam)
        clauses = [
            {"clause": clause.name, **comparison_data(self.compare(claim, lam, clause))}
            for clause in claim.clauses
        ]
        constants = {s.name: float(comparison.values[s]) for s in (symbols.mu, symbols.beta)}
        entry = {"claim": claim.id, **comparison_data(comparison), **constants, "clauses": clauses}
        if comparison.bound and self.chance.exact is None:
            entry["value"] = self.estimate(claim, lam)
        if claim.parameters:
            values, rate = self.values(claim, lam), self.measured(lam).best.span
            each = [compare(claim, setting | values, rate) for setting in claim.settings]
            entry["parameters"] = parameter_data(claim, comparison)
            entry["settings"] = [
                {"parameters": parameter_data(claim, c), **comparison_data(c)} for c in each
            ]
        return entry


def _has_gradient(claim: RateBound) -> bool:
    parts: list[RateBound | Clause] = [claim, *claim.clauses]
    return any(
        f.has(symbols.G, symbols.mu) for p in parts for f in (p.bound, *p.hypotheses.values())
    )


def comparison_data(comparison: Comparison) -> dict[str, Any]:
    bound: Span | None = comparison.bound
    return {
        "status": comparison.status.value,
        "value": bound and bound.middle,
        "low": bound and as_float(bound.low),
        "high": bound and as_float(bound.high),
        "failed_hypothesis": comparison.failed,
    }


def parameter_data(claim: RateBound, comparison: Comparison) -> dict[str, float]:
    return {symbol.name: float(comparison.values[symbol]) for symbol in claim.parameters}
