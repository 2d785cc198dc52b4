"""What a sweep found. It is plain data, which holds no model and so pickles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from constructions.constants import Certainty, Constants
from montecarlo.intervals import Rate, Ratio
from montecarlo.uniformity_tests import Uniformity
from theorems.comparison import Comparison
from theorems.evaluation import as_float
from theorems.evidence import Status
from theorems.expected import is_known_proved
from theorems.sizing import LeastScale


@dataclass(frozen=True)
class LargestGradient:
    """G, with G1 and G2, which are of the same `kind`.

    Beside an upper bound on G, `sampled` may hold the largest entry that was seen.
    """

    value: float
    kind: Certainty
    sampled: float | None
    G1: float
    G2: float

    @classmethod
    def of(cls, found: Constants) -> "LargestGradient":
        seen = None if found.sampled is None else float(found.sampled)
        norms = float(found.mean_sum), float(found.frobenius)
        return cls(float(found.gradient), found.certainty, seen, *norms)


@dataclass(frozen=True)
class Conditions:
    """What a rate was measured on. `random_rate` is the chance rate C.

    Of several budgets, `queries` is the largest.
    """

    law: str
    attack: str
    steps: int
    queries: int
    fresh_masks: bool
    norm: str
    clip: bool
    step_size: float | None
    blind: bool
    n: int
    m: int
    points: int
    rho: float
    largest_gradient: LargestGradient
    largest_bias: float
    random_rate: Rate


@dataclass(frozen=True)
class Standing:
    """Where a rate stands against a formula, which lies in [low, high] over the intervals of
    C and of the blind rate."""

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
    """A claim at one point, with its `value` at the estimates of C and of the blind rate.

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
class BestBound:
    """`high` allows for the intervals of C and of the blind rate."""

    claim: str
    clause: str | None
    value: float
    high: float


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
    """`blind` is the rate of the same attack, on the same draws, when it is shown the mask alone.

    `comparisons` has every claim that speaks of this law and attack.
    """

    law: str
    queries: int
    blind: Rate
    comparisons: Sequence[Bound]
    uniformity: Uniformity | None

    @property
    def bounds(self) -> list[Bound]:
        """Those whose hypotheses hold."""
        return [bound for bound in self.comparisons if bound.status is not Status.INAPPLICABLE]

    @property
    def best(self) -> BestBound | None:
        """The least of the ledger's proved bounds and clauses that hold on all the points."""
        found = [
            BestBound(bound.claim, getattr(part, "clause", None), part.value, part.high)
            for bound in self.bounds
            if is_known_proved(bound.claim) and not bound.points_left_out
            for part in (bound, *bound.clauses)
            if not part.failed_hypothesis and part.value is not None and part.high is not None
        ]
        return min(found, key=lambda best: best.value, default=None)

    def against(self, claim_id: str) -> Bound:
        return next(bound for bound in self.comparisons if bound.claim == claim_id)


@dataclass(frozen=True)
class ClaimScale(LeastScale):
    claim: str = ""
    law: str = ""
    is_printed: bool = False


@dataclass(frozen=True)
class Sweep:
    """`rows` has a row for each law, budget of queries and scale. Its intervals hold together at
    `confidence`.

    `least_lambda` has, for each true bound, the least λ at which it says something. `featured`
    has the same for the bounds that tables and figures show unasked: the paper's, and the user's.
    """

    title: str
    conditions: Conditions
    bias_accuracy: float
    seed: int
    confidence: float
    precision: float | None
    laws: Sequence[str]
    budgets: Sequence[int]
    scales: Sequence[Fraction]
    rows: Sequence[Row]
    featured: Sequence[ClaimScale]
    least_lambda: Sequence[ClaimScale]

    @property
    def chance(self) -> Rate:
        """The chance rate C."""
        return self.conditions.random_rate

    @property
    def featured_ids(self) -> list[str]:
        return list(dict.fromkeys(each.claim for each in self.featured))
