"""What a sweep found. It is plain data, which holds no model and so pickles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from constructions.constants import Certainty, Constants
from montecarlo.intervals import Rate, Ratio
from montecarlo.uniformity_tests import Uniformity
from theorems import symbols
from theorems.claims import RateBound
from theorems.comparison import Comparison, Status, applicability, with_constants
from theorems.evaluation import Span, Values, as_float
from theorems.sizing import LeastScale


@dataclass(frozen=True)
class LargestGradient:
    """Beside an upper bound on G, `sampled` may hold the largest entry that was seen."""

    value: float
    kind: Certainty
    sampled: float | None


@dataclass(frozen=True)
class Conditions:
    """What a rate was measured on. `random_rate` is the chance rate C."""

    law: str
    attack: str
    steps: int
    queries: int
    fresh_masks: bool
    norm: str
    n: int
    m: int
    points: int
    rho: float
    largest_gradient: LargestGradient
    largest_bias: float
    random_rate: Rate


@dataclass(frozen=True)
class Standing:
    """Where a rate stands against a formula, which lies in [low, high] over C's interval."""

    status: Status
    value: float | None
    low: float | None
    high: float | None
    failed_hypothesis: str | None

    @classmethod
    def of(cls, comparison: Comparison) -> "Standing":
        if (bound := comparison.bound) is None:
            return Standing(comparison.status, None, None, None, comparison.failed)
        ends = as_float(bound.low), as_float(bound.high)
        return Standing(comparison.status, bound.middle, *ends, comparison.failed)

    @property
    def was_tested(self) -> bool:
        """Whether it could have been violated here, and was not."""
        return self.status in (Status.HOLDS, Status.CONSISTENT)


@dataclass(frozen=True)
class ClauseStanding(Standing):
    clause: str


@dataclass(frozen=True)
class ParameterStanding(Standing):
    parameters: Mapping[str, float]


@dataclass(frozen=True)
class Bound(Standing):
    """A claim at one point, with its `value` at the estimate of C.

    A `refuted` claim is no guarantee, even where it holds. With `points_left_out`, the bound and
    its status are those on the other points, whose rates are `attack_rate` and `random_rate`. Of
    the `settings` of its parameters, it takes a violated one, or else the tightest.
    """

    claim: str
    mu: float
    beta: float
    clauses: Sequence[ClauseStanding]
    parameters: Mapping[str, float]
    settings: Sequence[ParameterStanding]
    refuted: bool
    points_left_out: int = 0
    attack_rate: Rate | None = None
    random_rate: Rate | None = None


@dataclass(frozen=True)
class Point:
    """The sampled rate at one scale, the exact one where it can be had, and their ratio to C."""

    lam: float
    attack_rate: Rate
    exact_rate: Rate | None
    ratio: Ratio

    @property
    def rate(self) -> Rate:
        return self.exact_rate or self.attack_rate


@dataclass(frozen=True)
class Row(Point):
    """`comparisons` has every claim that speaks of this law and attack."""

    law: str
    comparisons: Sequence[Bound]
    uniformity: Uniformity | None

    @property
    def bounds(self) -> list[Bound]:
        """Those whose hypotheses hold."""
        return [bound for bound in self.comparisons if bound.status is not Status.INAPPLICABLE]

    def against(self, claim_id: str) -> Bound:
        return next(bound for bound in self.comparisons if bound.claim == claim_id)


@dataclass(frozen=True)
class BoundCurve:
    """A claim's bound on one network, as a function of λ."""

    claim: RateBound
    facts: Values
    constants: Constants
    chance: float
    points_left_out: int = 0

    def values(self, lam: Fraction) -> Values:
        """Of every symbol, with the μ and β that the claim takes."""
        # μ follows the largest entry seen, but hypotheses are decided on all that G may be.
        gradient, sampled = self.constants.gradient_span, self.constants.gradient
        seen = sampled if self.constants.certainty is Certainty.SAMPLED else gradient
        known = {symbols.G: seen, symbols.B: self.constants.bias, symbols.lam: lam, **self.facts}
        return {**with_constants(self.claim, known), symbols.G: gradient}

    def enclosure(self, lam: Fraction) -> Span | None:
        """Over the interval of C. None where a hypothesis fails."""
        bound, failed = applicability(self.claim, self.values(lam))
        return None if failed else bound

    def estimate(self, lam: Fraction) -> float | None:
        """At the estimate of C. The middle of its enclosure may be some way from that."""
        values = dict(self.values(lam))
        if self.chance:  # at 0, any multiple of C would look like a perfect guarantee
            values[symbols.C] = Fraction(self.chance)
        bound = applicability(self.claim, values)[0]
        return None if bound is None else bound.middle

    def at_each_setting(self) -> list["BoundCurve"]:
        """Of the claim's parameters."""
        listed = ({s: [value] for s, value in each.items()} for each in self.claim.settings)
        return [replace(self, claim=replace(self.claim, parameters=one)) for one in listed]


@dataclass(frozen=True)
class ClaimScale(LeastScale):
    claim: str = ""
    law: str = ""


@dataclass(frozen=True)
class Sweep:
    """`rows` has a row for each law and scale. Its intervals hold together at `confidence`.

    `least_lambda` has, for each true bound, the least λ at which it says something.
    """

    title: str
    conditions: Conditions
    bias_accuracy: float
    seed: int
    confidence: float
    precision: float | None
    laws: Sequence[str]
    scales: Sequence[Fraction]
    rows: Sequence[Row]
    curves: Sequence[BoundCurve]
    least_lambda: Sequence[ClaimScale]

    @property
    def chance(self) -> Rate:
        """The chance rate C."""
        return self.conditions.random_rate
