"""One attack on one setup under one law: its rates at any λ, set against claims."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import torch

from constructions.constants import Certainty, Constants
from montecarlo.intervals import Rate, Ratio
from montecarlo.laws import Law
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import stride_of, unmet_setting
from montecarlo.rates.perturbations import direction_batches
from montecarlo.rates.rare.importance import RareRates
from montecarlo.rates.sampled import chance_rate, sample_attack_rates
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.sweeps.bound_curve import BoundCurve
from montecarlo.sweeps.sweep import (
    Bound,
    ClauseStanding,
    Conditions,
    LargestGradient,
    ParameterStanding,
    Point,
    Standing,
)
from montecarlo.uniformity_tests import Uniformity, uniformity_of_batches
from theorems import symbols
from theorems.claims import Clause, RateBound
from theorems.comparison import Comparison, applicability, assumes_unit_norm, compare
from theorems.evidence import Status
from theorems.expected import is_known_false
from theorems.seeds import derive
from theorems.sizing import LeastScale, ValuesAt, least_scale
from theorems.verdicts import CONFIRMATION
from torch_impl.attacks.protocol import Attack
from torch_impl.attacks.unclipped import query_count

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
    """The plan's confidence is that of each interval. `fixed` may set mu, beta or epsilon."""

    setup: AttackSetup
    law: type[Law]
    attack: Attack
    plan: SamplingPlan
    fixed: Mapping[Any, Fraction] = field(default_factory=dict)
    _measured: dict[Fraction, Measured] = field(default_factory=dict, init=False)
    _at_best: dict[RateBound, LeastScale] = field(default_factory=dict, init=False)

    @cached_property
    def rare(self) -> RareRates | None:
        if self.attack.norm != "linf" or self.attack.clip:  # its method counts whole corners
            return None
        return RareRates.of(self.setup, derive(self.plan.seed, "pilot"))

    @cached_property
    def chance(self) -> Rate:
        plan = self.plan.times(_CHANCE_SURPLUS).seeded_for("chance")
        rare = None if self.setup.corners_are_few else self.rare
        found = rare and rare.chance(plan)
        return found or chance_rate(self.setup, plan, self.attack.norm, self.attack.clip)

    @cached_property
    def blind(self) -> "Experiment":
        """The same draws, when the attack is shown the mask alone."""
        return self.under(self.law, replace(self.attack, blind=True))

    @cached_property
    def on_unit_norm(self) -> "Experiment":
        """The same without the points that fail |x|∞ = 1, unless that leaves none."""
        setup = self.setup.on_unit_norm
        return self if setup is self.setup else replace(self, setup=setup)

    def for_claim(self, claim: RateBound) -> "Experiment":
        return self.on_unit_norm if assumes_unit_norm(claim) else self

    def under(self, law: type[Law], attack: Attack) -> "Experiment":
        """With another law or another form of the attack. C is the same, and is measured once."""
        if (law, attack) == (self.law, self.attack):
            return self
        other = replace(self, law=law, attack=attack)
        vars(other).update(rare=self.rare, chance=self.chance)
        return other

    def on_fresh_draws(self) -> "Experiment":
        """The same on other and more draws, at the confidence that confirms a counterexample."""
        plan = self.plan.times(4).seeded_for("fresh")
        precision = plan.precision and plan.precision / 2
        return replace(self, plan=replace(plan, precision=precision, confidence=CONFIRMATION))

    def constants_for(self, claims: Iterable[RateBound]) -> Constants:
        """Where G is dear, it is computed only if one of the claims could use it."""
        cheap = self.setup.gradient_is_cheap
        if cheap or any(_has_gradient(c) and not self.why_vacuous(c) for c in claims):
            return self.setup.constants(self.attack)
        return self.setup.sampled_constants

    def why_vacuous(self, claim: RateBound) -> LeastScale | None:
        """Where G is dear: why the claim says nothing, even if G is no more than was sampled."""
        if self.setup.gradient_is_cheap or not _has_gradient(claim):
            return None
        if claim.mentions(symbols.G1, symbols.G2):
            passes = len(self.setup) * self.setup.m
            reason = (
                f"its norms would take {passes:,} backward passes, which is more than the trials"
            )
            return LeastScale(None, None, reason) if passes > self.plan.trials else None
        if claim not in self._at_best:
            self._at_best[claim] = self._least_scale(claim, self._best_case(claim).values)
        return None if self._at_best[claim].lam else self._at_best[claim]

    def measure(self, scales: Sequence[Fraction]) -> None:
        """Scales that are measured together share the work of drawing, and come out as if alone."""
        setup, plan = self.setup, self.plan.seeded_for(self.law.name, self.attack.stream)
        plain: dict[Fraction, tuple[Law, Fraction | None]] = {}
        for lam in [lam for lam in scales if lam not in self._measured]:
            law, sampled, exact = self.law(lam), None, None
            if self.attack.steps == 1 and self.rare:
                sampled, exact = self.rare.attack(law, self.attack, plan)
            if exact is None and isinstance(setup, ExactSetup):
                exact = exact_attack_rate(setup.scenario, law, self.attack)
            if sampled:
                self._measured[lam] = Measured(sampled, exact)
            else:
                plain[lam] = law, exact
        laws = [law for law, _ in plain.values()]
        rates = sample_attack_rates(setup, laws, self.attack, plan)
        for (lam, (_, exact)), rate in zip(plain.items(), rates, strict=True):
            self._measured[lam] = Measured(rate, exact)

    def measured(self, lam: Fraction) -> Measured:
        if lam not in self._measured:
            self.measure([lam])
        return self._measured[lam]

    def uniformity(self, lam: Fraction, draws: int = DIRECTION_DRAWS) -> Uniformity:
        """Of the attack's direction at the first point; in l2, of its signs."""
        law, seed = self.law(lam), derive(self.plan.seed, "directions", lam)
        batches = direction_batches(self.setup, law, self.attack, draws, seed)
        batches = map(torch.sign, batches) if self.attack.norm == "l2" else batches
        along = self.setup.x[0].double().cpu().numpy()
        return uniformity_of_batches((b.float().cpu().numpy() for b in batches), draws, along)

    @cached_property
    def facts(self) -> dict[Any, Any]:
        """The value of every symbol that does not depend on λ, on the claim or on the weights."""
        return {
            symbols.n: self.setup.n,
            symbols.m: self.setup.m,
            symbols.k: self.attack.steps,
            symbols.stride: stride_of(self.attack, self.setup.rho),
            symbols.q: query_count(self.attack),
            symbols.C: self.chance.span,
            symbols.x_norm: self.setup.norms,
            **self.fixed,
        }

    def curve(self, claim: RateBound) -> BoundCurve:
        curve = BoundCurve(claim, self.facts, self.constants_for([claim]), self.chance.estimate)
        if not claim.mentions(symbols.blind):
            return curve
        return replace(curve, blind={lam: each.best for lam, each in self.blind._measured.items()})

    def is_exact(self, claim: RateBound, lam: Fraction) -> bool:
        """Whether nothing is sampled in setting the rate against the claim."""
        rates = [self.measured(lam).best, self.chance]
        rates += [self.blind.measured(lam).best] if claim.mentions(symbols.blind) else []
        return all(rate.exact is not None for rate in rates)

    def _best_case(self, claim: RateBound) -> BoundCurve:
        """If G were no more than was sampled."""
        constants = replace(self.setup.sampled_constants, certainty=Certainty.EXACT)
        return BoundCurve(claim, self.facts, constants, self.chance.estimate)

    def compare(self, claim: RateBound, lam: Fraction, clause: Clause | None = None) -> Comparison:
        if claim.mentions(symbols.blind):
            self.blind.measured(lam)
        unmet, values = unmet_setting(claim, self.attack), self.curve(claim).values(lam)
        if not unmet and (vacuous := self.why_vacuous(claim)):
            unmet = applicability(claim, self._best_case(claim).values(lam))[1]
            unmet = unmet if vacuous.limit is None else "G, which could not bring it below 1"
        if unmet:
            return Comparison(Status.INAPPLICABLE, None, unmet, values)
        return compare(claim, values, self.measured(lam).best.span, clause)

    def least_scale(self, claim: RateBound) -> LeastScale:
        """The least λ at which the claim says something here, or why none is enough."""
        return self.why_vacuous(claim) or self._least_scale(claim, self.curve(claim).values)

    def _least_scale(self, claim: RateBound, values: ValuesAt) -> LeastScale:
        if unmet := unmet_setting(claim, self.attack):
            return LeastScale(None, None, f"it needs {unmet}")
        return least_scale(claim, values)

    def conditions(self, claims: Iterable[RateBound]) -> Conditions:
        constants = self.constants_for(claims)
        return Conditions(
            law=self.law.name,
            attack=self.attack.name,
            steps=self.attack.steps,
            queries=query_count(self.attack),
            fresh_masks=self.attack.fresh_masks,
            norm=self.attack.norm,
            clip=self.attack.clip,
            step_size=None if self.attack.step_size is None else float(self.attack.step_size),
            blind=self.attack.blind,
            n=self.setup.n,
            m=self.setup.m,
            points=len(self.setup),
            rho=self.setup.rho,
            largest_gradient=LargestGradient.of(constants),
            largest_bias=float(constants.bias),
            random_rate=self.chance,
        )

    def point(self, lam: Fraction) -> Point:
        measured = self.measured(lam)
        return Point(
            lam=int(lam) if lam.denominator == 1 and lam < 2**53 else float(lam),
            attack_rate=measured.sampled,
            exact_rate=None if measured.exact is None else measured.best,
            ratio=Ratio.of(measured.best, self.chance),
        )

    def bound(self, claim: RateBound, lam: Fraction) -> Bound:
        comparison, curve, settings = self.compare(claim, lam), self.curve(claim), []
        for setting in claim.settings if claim.parameters else ():
            one = compare(claim, {**setting, **curve.values(lam)}, self.measured(lam).best.span)
            settings.append(
                ParameterStanding(**vars(Standing.of(one)), parameters=parameters_of(claim, one))
            )
        return Bound(
            **vars(self._standing(claim, lam)),
            claim=claim.id,
            mu=float(comparison.values[symbols.mu]),
            beta=float(comparison.values[symbols.beta]),
            clauses=[
                ClauseStanding(**vars(self._standing(claim, lam, clause)), clause=clause.name)
                for clause in claim.clauses
            ],
            parameters=parameters_of(claim, comparison),
            settings=settings,
            refuted=is_known_false(claim.id),
        )

    def _standing(self, claim: RateBound, lam: Fraction, clause: Clause | None = None) -> Standing:
        standing = Standing.of(comparison := self.compare(claim, lam, clause))
        is_sampled = self.chance.exact is None or claim.mentions(symbols.blind)
        if comparison.bound and is_sampled:
            return replace(standing, value=self.curve(claim).estimate(lam, clause))
        return standing


def _has_gradient(claim: RateBound) -> bool:
    return claim.mentions(symbols.G, symbols.mu, symbols.G1, symbols.G2)


def parameters_of(claim: RateBound, comparison: Comparison) -> dict[str, float]:
    return {symbol.name: float(comparison.values[symbol]) for symbol in claim.parameters}
