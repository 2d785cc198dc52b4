"""One measured rate set against one bound."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import sympy

from theorems.claims import Clause, RateBound
from theorems.evaluation import Span, Undefined, Values, decide, enclose
from theorems.evidence import Status
from theorems.symbols import G1, G2, B, G, beta, epsilon, mu, x_norm

# An interval that contains the bound is `consistent` when it and the bound's own interval are
# together narrower than this.
TOLERANCE = 0.02
# Any interval near a bound below this is that narrow, so there it must be within a share of it.
RARE, RARE_TOLERANCE = 1e-3, 0.25
# Hypotheses such as G < mu/2 are strict, so mu is taken this much above its infimum.
JUST_ABOVE = Fraction(1, 10**6)
DEFAULT_EPSILON = Fraction(1, 10)
ONLY_SAMPLED = "a bound on the gradient's norm, and that is only sampled"


@dataclass(frozen=True)
class Comparison:
    """`bound` is None where the formula is undefined; `failed` names a hypothesis that is unmet."""

    status: Status
    bound: Span | None
    failed: str | None
    values: Values


def assumes_unit_norm(claim: RateBound) -> bool:
    return sympy.Eq(x_norm, 1) in claim.hypotheses.values()


def admits(claim: RateBound, values: Values) -> bool:
    """Whether the hypotheses that mention only these values are met."""
    settled = [h for h in claim.hypotheses.values() if h.free_symbols <= set(values)]
    return all(decide(hypothesis, values) for hypothesis in settled)


def with_constants(claim: RateBound, values: Values) -> dict[sympy.Symbol, Any]:
    """`values` with mu and beta just above the least that the claim allows, unless given."""
    complete: dict[sympy.Symbol, Any] = dict(values)
    if epsilon not in claim.parameters:
        complete.setdefault(epsilon, DEFAULT_EPSILON)
    for constant, measured, usual in ((mu, G, 2 * G), (beta, B, B)):
        if constant not in complete and measured in complete:
            floors = _floors(tuple(claim.hypotheses.values()), constant, measured) or (usual,)
            settings = _with_parameters(claim, complete)
            least = max(Fraction(enclose(f, each).high) for f in floors for each in settings)
            complete[constant] = least * (1 + JUST_ABOVE) if least > 0 else JUST_ABOVE
    return complete


def _with_parameters(claim: RateBound, values: Values) -> list[Values]:
    """`values` at each setting of the claim's parameters, unless they already have one."""
    if set(claim.parameters) <= set(values):
        return [values]
    return [{**setting, **values} for setting in claim.settings]


@cache
def _floors(
    hypotheses: tuple[sympy.Basic, ...], constant: sympy.Symbol, measured: sympy.Symbol
) -> tuple[sympy.Expr, ...]:
    """What `constant` must exceed, by each hypothesis that is linear in it and has `measured`."""
    floors = []
    for relation in hypotheses:
        if hasattr(relation, "gts") and relation.has(constant) and relation.has(measured):
            slack = relation.gts - relation.lts
            slope = slack.diff(constant)
            if slope.is_positive and not slope.has(constant):
                floors.append(-slack.subs(constant, 0) / slope)
    return tuple(floors)


def applicability(
    claim: RateBound, values: Values, clause: Clause | None = None
) -> tuple[Span | None, str | None]:
    """The bound's value, and the first hypothesis that is not certainly met.

    Of the settings of the claim's parameters, it takes the tightest that applies.
    """
    found = [_applicability(claim, each, clause) for each in _with_parameters(claim, values)]
    return min(found, key=lambda pair: _looseness(*pair))


def _applicability(
    claim: RateBound, values: Values, clause: Clause | None
) -> tuple[Span | None, str | None]:
    hypotheses = [*claim.hypotheses.items(), *(clause.hypotheses.items() if clause else ())]
    failed = next((name for name, h in hypotheses if not decide(h, values)), None)
    if claim.mentions(G1, G2) and isinstance(values.get(G1), Span):
        return None, failed or ONLY_SAMPLED
    try:
        return enclose((clause or claim).bound, values), failed
    except Undefined as cause:
        return None, failed or f"the bound is defined (it has {cause})"


def _looseness(bound: Span | None, failed: str | None) -> tuple[bool, Fraction | float]:
    return bool(failed), bound.high if bound else math.inf


def compare(
    claim: RateBound, values: Values, measured: Span, clause: Clause | None = None
) -> Comparison:
    """Where a measured rate stands against the claim, or against one of its clauses.

    Of the settings of its parameters, it takes one that is violated, or else the tightest.
    """
    comparisons = []
    for each in _with_parameters(claim, with_constants(claim, values)):
        bound, failed = _applicability(claim, each, clause)
        if bound is None or failed:
            comparisons.append(Comparison(Status.INAPPLICABLE, bound, failed, each))
        else:
            comparisons.append(
                Comparison(_status(measured, bound, claim.uniform), bound, None, each)
            )
    violated = [c for c in comparisons if c.status is Status.VIOLATED]
    return min(violated or comparisons, key=lambda c: _looseness(c.bound, c.failed))


def _status(measured: Span, bound: Span, equality: bool) -> Status:
    if measured.low > bound.high or (equality and measured.high < bound.low):
        return Status.VIOLATED
    if equality:
        if measured.exact is not None and bound.exact is not None:
            return Status.HOLDS
    elif bound.low >= 1 or (bound.high >= 1 and bound.width < 1e-8):  # 1, but for rounding
        return Status.VACUOUS
    elif measured.high <= bound.low:
        return Status.HOLDS
    tolerance = RARE_TOLERANCE * bound.high if 0 < bound.high < RARE else TOLERANCE
    return Status.CONSISTENT if measured.width + bound.width < tolerance else Status.UNDECIDED
