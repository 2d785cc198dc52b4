"""That a law's formula is a law, with a bounded density: what a claim about any law needs."""

from collections.abc import Callable, Mapping
from itertools import pairwise

import sympy
from sympy import oo

from theorems.claims import ANY_LAW
from theorems.errors import InputError
from theorems.law_formulas import DISTRIBUTIONS
from theorems.proving.branches import without_branches
from theorems.proving.calculus import require_defined, worked_out
from theorems.proving.definedness import UnknownFunction, users_functions
from theorems.proving.formulas import Unchecked, compare, substituted
from theorems.proving.integrals import between, cuts_between
from theorems.proving.limits import limit
from theorems.proving.premises import Premises
from theorems.proving.second_opinion import require_agreement
from theorems.symbols import d, lam

Rule = Callable[[Premises], None]


def with_bounded_density(rule: Rule, law: str, where: Mapping[sympy.Symbol, sympy.Expr]) -> Rule:
    """The rule for using a claim about any law, in a claim about this one."""
    if law != ANY_LAW and d not in where:
        raise InputError("give a bound on the law's density, as in {d: 1 / (2 * lam)}")

    def both(premises: Premises) -> None:
        rule(premises)  # which shows that the bound is defined, and positive
        require_density_at_most(premises, law, where.get(d, d))

    return both


def require_density_at_most(premises: Premises, law: str, bound: sympy.Expr) -> None:
    """That at scale λ the law's entries are independent, alike, and of density at most `bound`."""
    if law == ANY_LAW:
        return premises.require(compare(d, "<=", bound), f"d is not shown to be at most {bound}")
    if law not in DISTRIBUTIONS:
        raise Unchecked(
            f"the law {law!r} has no density or quantile formula, so its entries are not known to "
            "be independent and alike"
        )
    # The law's own symbol may be one of the claim's, of which the premises know something.
    given, at = DISTRIBUTIONS[law], sympy.Dummy(DISTRIBUTIONS[law].variable.name, real=True)
    formula = substituted(given.formula, {given.variable: at})
    try:
        if names := users_functions(formula):
            raise UnknownFunction(f"the checker does not know {min(names)}")
        rule = _of_density if given.kind == "density" else _of_quantile
        rule(premises, formula, at, bound)
    except (Unchecked, UnknownFunction) as cause:
        reason = f"of the {given.kind} of the law {law!r}, {cause}"
        raise Unchecked(reason, getattr(cause, "denial", ())) from None


def _of_density(premises: Premises, density: sympy.Expr, x: sympy.Dummy, bound: sympy.Expr) -> None:
    alone = Premises(tools=premises.tools)
    require_defined(alone, density)
    _require(alone, compare(density, ">=", 0), "it may be negative")
    _require(premises, compare(density, "<=", bound * lam), f"at scale λ it may exceed {bound}")
    mass = worked_out(alone, sympy.Integral(density, (x, -oo, oo)))
    if not alone.show_equal(mass, sympy.S.One):
        raise Unchecked(f"its integral is {mass}, which is not shown to be 1")


def _of_quantile(
    premises: Premises, quantile: sympy.Expr, u: sympy.Dummy, bound: sympy.Expr
) -> None:
    """The density is 1 over the slope. Between its smooth pieces it may jump, but only upward."""
    alone, pieces = Premises(tools=premises.tools), []
    cuts = cuts_between(alone, quantile, u, sympy.S.Zero, sympy.S.One)
    for start, end in pairwise(cuts):
        alone.require(compare(start, "<", end), f"{start} and {end} may be out of order")
        inside = between(alone, u, start, end)
        require_defined(inside, quantile)
        pieces.append(without_branches(quantile, u, inside.show))
        slope = worked_out(inside, sympy.Derivative(pieces[-1], u))
        steep = compare(slope * bound * lam, ">=", 1)
        _require(between(premises, u, start, end), steep, f"its density may exceed {bound}")
    for cut, (before, after) in zip(cuts[1:-1], pairwise(pieces), strict=True):
        rises = compare(limit(alone, before, u, cut, -1), "<=", limit(alone, after, u, cut, 1))
        alone.require(rises, f"it may fall at {cut}")


def _require(premises: Premises, goal: sympy.Basic, reason: str) -> None:
    premises.require(goal, reason)
    require_agreement(premises.facts, goal, "a bound on a law's density")
