"""Definite integrals, by the fundamental theorem of calculus. SymPy only proposes."""

from itertools import pairwise

import sympy
from sympy import oo

from theorems.functions import Phi
from theorems.proving.branches import without_branches
from theorems.proving.definedness import JUMPS, conditions, off_the_kinks, switches
from theorems.proving.formulas import (
    INFINITIES,
    Unchecked,
    compare,
    has_calculus,
    substituted,
    sympy_may_fail,
)
from theorems.proving.limits import limit
from theorems.proving.premises import Premises


def ordered(low: sympy.Expr, sign: str, high: sympy.Expr) -> sympy.Basic:
    """low < high or low ≤ high, where either may be infinite."""
    if low == oo or high == -oo:
        return sympy.false
    return sympy.true if low == -oo or high == oo else compare(low, sign, high)


def between(
    premises: Premises, x: sympy.Dummy, start: sympy.Expr, end: sympy.Expr, sign: str = "<"
) -> Premises:
    """With `x` between the two ends, whichever is the larger."""
    ways = [ordered(a, sign, x) & ordered(x, sign, b) for a, b in ((start, end), (end, start))]
    return premises.assuming(
        ways[0] if premises.show(ordered(start, "<=", end)) else sympy.Or(*ways)
    )


def is_bounded(
    premises: Premises, function: sympy.Expr, x: sympy.Dummy, start: sympy.Expr, end: sympy.Expr
) -> bool:
    """Whether each of its branches is continuous on the closed, finite range."""
    if start in INFINITIES or end in INFINITIES or has_calculus(function):
        return False
    for part in function.atoms(sympy.Pow, sympy.log):
        if part.has(*JUMPS) and not (part.is_Pow and part.exp.is_Integer and part.exp > 0):
            return False  # what jumps can come close to a pole and never reach it
    closed = between(premises, x, start, end, "<=")
    return all(closed.show(condition) for _, condition in conditions(function))


def integral(
    premises: Premises, function: sympy.Expr, x: sympy.Dummy, start: sympy.Expr, end: sympy.Expr
) -> sympy.Expr:
    """Of a function that is defined between the ends. It is split where it changes branch."""
    if not premises.show(ordered(start, "<=", end)) and premises.show(ordered(end, "<=", start)):
        return -integral(premises, function, x, end, start)
    cuts = cuts_between(premises, function, x, start, end)
    return sympy.Add(*(_over_piece(premises, function, x, *ends) for ends in pairwise(cuts)))


def cuts_between(
    premises: Premises, function: sympy.Expr, x: sympy.Dummy, start: sympy.Expr, end: sympy.Expr
) -> list[sympy.Expr]:
    """Points in order from `start` to `end`. A cut that is missed only leaves a branch unknown."""
    cuts = [start, end]
    for switch in switches(function, x):
        try:
            with sympy_may_fail():
                roots = sympy.solve(switch, x, simplify=False, check=False)
        except Unchecked:
            continue
        for root in roots:
            try:
                premises.require_defined(root)
            except (Unchecked, ValueError):
                continue
            for place, (low, high) in enumerate(pairwise(cuts), 1):
                within = ordered(low, "<=", root) & ordered(root, "<=", high)
                if root not in cuts and premises.show(within):
                    cuts.insert(place, root)
                    break
    return cuts


def _over_piece(
    premises: Premises, function: sympy.Expr, x: sympy.Dummy, start: sympy.Expr, end: sympy.Expr
) -> sympy.Expr:
    inside = between(premises, x, start, end)
    function = without_branches(function, x, inside.show)
    primitive = _proposal(inside, function, x)
    try:
        inside.require_defined(primitive)
        for condition in off_the_kinks(primitive, x):
            inside.require_condition(condition)
        slope = primitive.diff(x)
        inside.require_defined(slope)
    except Unchecked as cause:
        reason = f"the antiderivative {primitive} is not shown to be smooth throughout ({cause})"
        raise Unchecked(reason) from None
    premises.tools.add("sympy")
    if not inside.show_equal(slope, function):
        raise Unchecked(f"the derivative of {primitive} is not shown to be {function}")
    return _at_end(premises, primitive, x, end, start) - _at_end(premises, primitive, x, start, end)


def _proposal(inside: Premises, function: sympy.Expr, x: sympy.Dummy) -> sympy.Expr:
    """SymPy's antiderivative, in functions that the checker knows. Nothing here is trusted."""
    signs = inside.silent_on(x).known_signs(function)
    found = sympy.integrate(substituted(function, signs).rewrite([Phi], sympy.erf), x)
    if found.has(sympy.Integral):
        raise Unchecked(f"SymPy proposes no antiderivative of {function}")
    found = found.xreplace({dummy: symbol for symbol, dummy in signs.items()})
    found = found.rewrite([sympy.asinh], sympy.log).rewrite([sympy.erfc], sympy.erf)
    found = found.replace(sympy.asin, lambda u: 2 * sympy.atan(u / (1 + sympy.sqrt(1 - u**2))))
    found = without_branches(found, x, inside.show)
    return found.replace(sympy.log, lambda u: sympy.log(-u if _is_negative(inside, u) else u))


def _is_negative(premises: Premises, value: sympy.Expr) -> bool:
    return not premises.show(compare(value, ">", 0)) and premises.show(compare(value, "<", 0))


def _at_end(
    premises: Premises, primitive: sympy.Expr, x: sympy.Dummy, end: sympy.Expr, other: sympy.Expr
) -> sympy.Expr:
    if end not in INFINITIES:
        try:  # with no branches, it is continuous wherever it is defined
            return premises.value_at(primitive, x, end)
        except Unchecked:
            pass
    for side, (low, high) in ((1, (end, other)), (-1, (other, end))):
        if premises.show(ordered(low, "<", high)):
            return limit(premises, primitive, x, end, side)
    raise Unchecked(f"{primitive} may be undefined at {end}, and the ends may not be in order")
