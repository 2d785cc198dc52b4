"""What the bounds say at a given size, with no network at hand."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

from theorems.claims import ANY_LAW, RateBound
from theorems.comparison import JUST_ABOVE, ONLY_SAMPLED, admits, applicability, with_constants
from theorems.errors import InputError, require_count
from theorems.evaluation import Span, Undefined, Values, as_float, enclose
from theorems.evidence import EmptyBound, Evidence, Finding, NeededScales, Saving
from theorems.expected import is_known_false
from theorems.floats import simplest_fraction
from theorems.functions import Psi
from theorems.ledger import built_in
from theorems.symbols import (
    G1,
    G2,
    B,
    C,
    G,
    beta,
    blind,
    epsilon,
    k,
    lam,
    m,
    mu,
    n,
    q,
    stride,
    x_norm,
)

PAPER_SCALE = 100
PAPER_CLASSES = 10
IMAGE_SIZES = {"MNIST": 784, "CIFAR-10": 3072}

_POWERS_OF_TEN = range(-12, 31)
_JUST_UNDER_ONE = 1 - JUST_ABOVE

# The value of every symbol of a claim, at a given λ.
ValuesAt = Callable[[Fraction], Values]


@dataclass(frozen=True)
class LeastScale:
    """The least `lam` at which a bound meets a target, or else the `reason` why none does.

    `limit` is what the bound tends to as λ grows, if it applies there.
    """

    lam: float | None
    limit: float | None
    reason: str | None = None


class LeastScales(dict[str, float | None]):
    """A least λ by claim. Where there is none, `reasons` says why."""

    def __init__(self, least_scales: Mapping[str, LeastScale]) -> None:
        super().__init__({name: found.lam for name, found in least_scales.items()})
        self.reasons = {name: found.reason for name, found in least_scales.items() if found.reason}

    def __repr__(self) -> str:
        remarks = {name: f"  # {reason}" for name, reason in self.reasons.items()}
        lines = (
            f"    {name!r}: {found!r},{remarks.get(name, '')}\n" for name, found in self.items()
        )
        return f"{{\n{''.join(lines)}}}"


def smallest_lambda(
    *,
    n: int,
    m: int,
    mu: float,
    C: float,
    rate: float,
    beta: float = 0.0,
    blind: float | None = None,
    G1: float | None = None,
    G2: float | None = None,
    queries: int = 1,
) -> LeastScales:
    """For each true bound that covers m classes, the least λ at which it promises `rate` or less.

    The gradient is below mu/2, the bias part below beta, and points have norm 1. None means that
    no λ up to 1e30 is enough, and the result's `.reasons` then says why. Each λ is rounded up, by
    at most one part in 10,000.

    The bounds on any attacker take its `blind` rate, `G1`, `G2` and its number of `queries`, each
    under a fresh mask. A sweep measures those. By default every entry of the gradient is as large
    as mu allows, and the blind rate is the most that the direct attack's can be.

    >>> round(smallest_lambda(n=784, m=2, mu=1, C=0.01, rate=0.011)["theorem-4.5"], -1)
    8230.0
    """
    facts = _facts(n, m, mu, C, beta)
    facts |= _of_any_attacker(facts, blind, G1, G2, queries)
    if not (hasattr(rate, "__float__") and 0 < rate < 1):
        raise InputError(f"rate must lie strictly between 0 and 1, not {rate}")
    return LeastScales(
        {
            claim.id: least_scale(claim, _with_scale(claim, facts), simplest_fraction(float(rate)))
            for claim in built_in().rate_bounds()
            if claim.law != ANY_LAW
            and not is_known_false(claim.id)
            and admits(claim, facts)
            and (queries == 1 or claim.mentions(q))
        }
    )


def _facts(size: int, classes: int, gradient: float, chance: float, bias: float) -> dict[Any, Any]:
    for name, value in {"mu": gradient, "C": chance, "beta": bias}.items():
        if not hasattr(value, "__float__"):
            raise InputError(f"{name} must be a number, not {type(value).__name__}")
    if not (0 < gradient < math.inf and 0 <= bias < math.inf):
        raise InputError(f"mu must be above 0 and beta not negative, not {gradient} and {bias}")
    if not 0 <= chance <= 1:
        raise InputError(f"C must lie in [0, 1], not {chance}")
    return {
        n: require_count("n", size, 1, 10**6),
        m: require_count("m", classes, 2),
        k: 1,
        stride: 1,
        C: simplest_fraction(float(chance)),
        G: simplest_fraction(float(gradient)) / 2 / (1 + JUST_ABOVE),
        B: simplest_fraction(float(bias)) / (1 + JUST_ABOVE),
        x_norm: 1,
    }


def _of_any_attacker(
    facts: Values, blind_rate: Any, mean_sum: Any, frobenius: Any, queries: int
) -> dict[Any, Any]:
    entries = facts[m] * facts[n]
    found = {
        q: require_count("queries", queries, 1),
        blind: enclose(Psi(m - 1, C), facts).high,
        G1: entries * facts[G],
        G2: Fraction(enclose(sympy.sqrt(entries) * G, facts).high),
    }
    for symbol, value in {blind: blind_rate, G1: mean_sum, G2: frobenius}.items():
        if value is not None:
            most = 1 if symbol == blind else sys.float_info.max
            if not (hasattr(value, "__float__") and 0 <= value <= most):
                allowed = "lie in [0, 1]" if symbol == blind else "be a number, 0 or more"
                raise InputError(f"{symbol} must {allowed}, not {value}")
            found[symbol] = simplest_fraction(float(value))
    return found


def _with_scale(claim: RateBound, facts: Values) -> ValuesAt:
    return lambda scale: with_constants(claim, {**facts, lam: scale})


def least_scale(
    claim: RateBound, values: ValuesAt, target: Fraction = _JUST_UNDER_ONE
) -> LeastScale:
    """By default, the target is that the bound says anything at all."""
    far = values(Fraction(10) ** _POWERS_OF_TEN[-1])
    bound, failed = applicability(claim, far)
    limit = None if failed or bound is None else as_float(bound.high)
    # A hypothesis that has no λ in it fails at every λ.
    unmet = claim.hypotheses.get(failed or "")
    fails_at_every_scale = unmet is not None and not unmet.has(lam)
    if least := not fails_at_every_scale and _bisect(claim, values, target):
        return LeastScale(least, limit)
    if limit is None:
        sampled = far[G].high == math.inf if isinstance(far[G], Span) else False
        if sampled and failed == ONLY_SAMPLED:
            return LeastScale(None, None, f"it needs {ONLY_SAMPLED}")
        unknown = sampled and unmet is not None and unmet.has(G)
        advice = ", and G is only sampled; for an attack of one step it is exact" if unknown else ""
        return LeastScale(None, None, f"it needs “{failed}”{advice}")
    if isinstance(far[C], Span) and far[C].exact is None and claim.mentions(C):
        at_best = applicability(claim, {**far, C: far[C].low})[0]
        if at_best is not None and at_best.high <= target:
            known = f"C is only known to be below {as_float(far[C].high):.3g}"
            return LeastScale(None, limit, f"{known}; more trials or a smaller ρ may lower that")
    if claim.mentions(blind):
        return LeastScale(None, limit, f"as λ grows it falls only to the blind rate, {limit:.3g}")
    # Its limit may be the union bound over the rivals, which only a smaller C can lower.
    if math.isclose(limit, as_float(enclose((m - 1) * C, far).high), rel_tol=1e-6):
        floor = f"(m − 1)C = {limit:.3g}" if far[m] > 2 else f"C = {limit:.3g}"
        return LeastScale(None, limit, f"{floor} rules out every λ; a smaller ρ lowers C")
    return LeastScale(None, limit, f"as λ grows it falls only to {limit:.3g}; a smaller ρ lowers C")


def _bisect(claim: RateBound, values: ValuesAt, target: Fraction) -> float | None:
    """By bisection, below the first power of ten that is enough."""

    def enough(scale: float) -> bool:
        bound, failed = applicability(claim, values(Fraction(scale)))
        return bound is not None and not failed and bound.high <= target

    high = next((10.0**power for power in _POWERS_OF_TEN if enough(10.0**power)), None)
    if high is None:
        return None
    low = high / 10
    while high / low > 1.0001:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def size_evidence(claim: RateBound, refined: RateBound) -> Iterator[Evidence]:
    """Whether the bound is empty in the paper's own setting, and what a sharper one saves."""
    if any(c.mentions(q, stride, blind, G1, G2) for c in (claim, refined)):
        return  # that setting has no value for those
    if claim.law == ANY_LAW:  # it has no λ
        return
    yield from _empty_at_the_papers_scale(claim)
    if claim is not refined and not is_known_false(refined.id):
        yield from _saving(claim, refined)


def least_bound(claim: RateBound, size: int) -> float:
    """Over all networks with so many inputs, at the paper's λ and number of classes."""
    anything = dict.fromkeys((mu, beta, G, B, epsilon), Span(0, 1e300))
    values = {n: size, m: PAPER_CLASSES, k: 1, x_norm: 1, C: Span(0, 1), lam: PAPER_SCALE}
    try:
        lows = (enclose(claim.bound, values | anything | each).low for each in claim.settings)
        return as_float(min(lows))
    except Undefined:
        return -math.inf


def _empty_at_the_papers_scale(claim: RateBound) -> Iterator[Evidence]:
    setting = {n: IMAGE_SIZES["MNIST"], m: PAPER_CLASSES, k: 1, x_norm: 1}
    least = least_bound(claim, IMAGE_SIZES["MNIST"])
    if least >= 1 and admits(claim, setting):
        summary = (
            f"With {PAPER_CLASSES} classes and the paper's λ = {PAPER_SCALE}, the bound is at "
            f"least {float(least):.3g} for every network, so it says nothing."
        )
        yield EmptyBound(
            Finding.SILENT, summary, m=PAPER_CLASSES, lam=PAPER_SCALE, least_bound=float(least)
        )


def _saving(claim: RateBound, refined: RateBound) -> Iterator[Evidence]:
    classes = PAPER_CLASSES if all(admits(c, {m: PAPER_CLASSES}) for c in (claim, refined)) else 2
    gradient, bias, chance = 1, 10, 0.01
    target = Fraction(11, 10) * (classes - 1) / 100
    rows = []
    for name, size in IMAGE_SIZES.items():
        facts = _facts(size, classes, gradient, chance, bias)
        theirs, ours = (_bisect(c, _with_scale(c, facts), target) for c in (refined, claim))
        if theirs and ours:
            rows.append(NeededScales(name, size, theirs, ours, theirs / ours))
    if rows:
        parts = [
            f"{r.ours:,.0f} at {r.data}'s size, where {refined.id} needs "
            f"{r.theirs:,.0f} ({r.ratio:,.{2 if r.ratio < 100 else 0}f} times as much)"
            for r in rows
        ]
        summary = (
            f"To promise a rate of {float(target):g}, with m = {classes}, μ = 1, β = 10 and "
            f"C = 0.01, it needs a λ of {'; and '.join(parts)}."
        )
        yield Saving(
            Finding.SILENT,
            summary,
            m=classes,
            mu=gradient,
            beta=bias,
            C=chance,
            rate=float(target),
            beside=refined.id,
            sizes=rows,
        )
