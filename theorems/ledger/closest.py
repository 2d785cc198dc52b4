"""The claims of a ledger that look most like another. They are only a hint at what to cite."""

import math
from collections import Counter
from collections.abc import Iterable

import sympy

from theorems.claims import ANY_LAW, Claim, RateBound
from theorems.probability.variables import read

_MOST, _LEAST_LIKENESS = 3, 0.3


def closest_claims(claim: Claim, among: Iterable[Claim]) -> list[Claim]:
    """By the cosine of their features, each weighted by how few claims have it."""
    is_rate = isinstance(claim, RateBound)
    others = {
        c: _features(c) for c in among if c is not claim and isinstance(c, RateBound) == is_rate
    }
    own = _features(claim)
    counts = Counter(feature for features in (own, *others.values()) for feature in features)

    def weight(features: set[str]) -> float:
        return math.fsum(math.log((len(others) + 2) / counts[each]) ** 2 for each in features)

    likeness = {
        other: weight(own & theirs) / math.sqrt(weight(own) * weight(theirs))
        for other, theirs in others.items()
        if own & theirs and _could_be_cited(other, claim)
    }
    ranked = sorted(likeness, key=lambda other: -likeness[other])[:_MOST]
    return [other for other in ranked if likeness[other] >= _LEAST_LIKENESS or is_rate]


def _could_be_cited(other: Claim, claim: Claim) -> bool:
    if isinstance(other, RateBound) and isinstance(claim, RateBound):
        return other.law in (claim.law, ANY_LAW) and other.covers(claim.attack)
    return not other.quantities or bool(other.quantities.keys() & _stated(claim).free_symbols)


def _stated(claim: Claim) -> sympy.Tuple:
    conclusions = [] if claim.conclusion is None else [claim.conclusion]
    return read(sympy.Tuple(*claim.hypotheses.values(), *conclusions))


def _features(claim: Claim) -> set[str]:
    """Its kinds of operation. Symbols count only where they mean the same in every claim."""
    stated, found = _stated(claim), set()
    for part in sympy.preorder_traversal(stated):
        if part.is_Pow:
            found.add("power" if part.exp.is_Rational else "power with a varying exponent")
        elif isinstance(part, sympy.Expr) and part.args and not (part.is_Add or part.is_Mul):
            found.add(type(part).__name__)
    if isinstance(claim, RateBound):
        found |= {claim.law, claim.attack, *map(str, claim.hypotheses.values())}
    named = stated.free_symbols if isinstance(claim, RateBound) else claim.quantities
    return found | {f"symbol {symbol}" for symbol in named}
