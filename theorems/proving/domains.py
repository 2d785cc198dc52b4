"""What holds of a claim's symbols by their meaning."""

from collections.abc import Iterable

import sympy

from theorems.attack_names import BUDGETS
from theorems.claims import Claim, RateBound
from theorems.symbols import G1, G2, C, G, blind, k, m, n, q, rate

RATE_DOMAIN: tuple[sympy.Basic, ...] = (m >= 2, C <= 1, rate <= 1)
# A claim that does not speak of these may take the least bounds for them.
_LEAST_NORMS = {G1: G1 <= m * n * G, G2: G2**2 <= m * n * G**2}


def domain_of(claim: Claim, used: Iterable[Claim] = ()) -> list[sympy.Basic]:
    """Of the rarer symbols, only those that it or a claim that it uses speaks of."""
    if not isinstance(claim, RateBound):
        return []
    bounds = [claim, *(other for other in used if isinstance(other, RateBound))]

    def is_in_play(symbol: sympy.Symbol) -> bool:
        return any(bound.mentions(symbol) for bound in bounds)

    facts = list(RATE_DOMAIN)
    if claim.attack in ("direct", "fgsm"):
        facts.append(sympy.Eq(k, 1))
    if is_in_play(blind):
        facts.append(blind <= 1)
    if is_in_play(q) or is_in_play(blind) or claim.attack_name.base in BUDGETS:
        facts += budget_of(claim)
    return facts + [f for s, f in _LEAST_NORMS.items() if is_in_play(s) and not claim.mentions(s)]


def budget_of(claim: RateBound) -> list[sympy.Eq]:
    """A claim that does not speak of q is about the budget that its attack was registered with."""
    name = claim.attack_name
    if name.asks_once:
        return [sympy.Eq(q, 1)]
    return (
        [sympy.Eq(q, BUDGETS[name.base])] if name.base in BUDGETS and not claim.mentions(q) else []
    )
