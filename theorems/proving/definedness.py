"""What must hold for a formula to mean anything: z3 and SymPy would both carry on regardless."""

from collections.abc import Iterator
from itertools import combinations

import sympy
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from theorems.errors import InputError
from theorems.symbols import DEFINITIONS

CALCULUS = (sympy.Integral, sympy.Sum, sympy.Product, sympy.Derivative, sympy.Limit)
_KNOWN = (sympy.exp, sympy.log, sympy.Abs, sympy.Heaviside, sympy.sin, sympy.cos, AppliedUndef)
_SIGNS = {
    "positive": ">",
    "nonnegative": ">=",
    "negative": "<",
    "nonpositive": "<=",
    "nonzero": "!=",
}


def unfolded(formula: sympy.Basic) -> sympy.Basic:
    """With θ written out, so that calculus sees what it depends on."""
    return formula.xreplace(DEFINITIONS)


def declared_signs(symbol: sympy.Symbol) -> list[str]:
    """The comparisons with 0 that `symbol` is declared to meet."""
    return [sign for name, sign in _SIGNS.items() if getattr(symbol, f"is_{name}")]


def sign_of(symbol: sympy.Symbol, value: sympy.Expr) -> sympy.Basic:
    """What `symbol` is declared to be, said of `value`."""
    return sympy.And(*(sympy.Rel(value, 0, sign) for sign in declared_signs(symbol)))


def conditions(formula: sympy.Basic) -> Iterator[sympy.Basic]:
    """Relations that together make every part of `formula` a finite real number."""
    if isinstance(formula, sympy.Implies):
        guard, consequence = formula.args
        yield from conditions(guard)
        yield from (sympy.Implies(guard, c) for c in conditions(consequence))
    elif isinstance(formula, sympy.Piecewise):
        earlier = sympy.false
        for piece, guard in formula.args:
            yield from conditions(guard)
            yield from (sympy.Implies(guard & ~earlier, c) for c in conditions(piece))
            earlier |= guard
        yield earlier
    elif isinstance(formula, CALCULUS):
        yield from _of_calculus(unfolded(formula))
    else:
        yield from _of_operation(formula)
        for argument in formula.args:
            yield from conditions(argument)


def _of_operation(formula: sympy.Basic) -> Iterator[sympy.Basic]:
    if formula in (sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
        yield sympy.false
    elif isinstance(formula, sympy.log):
        yield formula.args[0] > 0
    elif formula.is_Pow:
        base, exponent = formula.args
        if exponent.is_integer:
            yield sympy.Ne(base, 0) | (exponent >= 0)
        else:
            yield (base > 0) | (sympy.Eq(base, 0) & (exponent > 0))
    elif isinstance(formula, sympy.Expr) and formula.args:
        arithmetic = isinstance(formula, (sympy.Add, sympy.Mul, sympy.Min, sympy.Max, *_KNOWN))
        if not (arithmetic or hasattr(formula, "enclosure")):
            raise InputError(f"the checker does not know where {formula.func.__name__} is defined")


def _of_calculus(formula: sympy.Expr) -> Iterator[sympy.Basic]:
    if isinstance(formula, sympy.Derivative):
        yield from conditions(formula.expr)
        yield from _off_the_kinks(formula.expr, set(formula.variables))
        return
    endless = isinstance(formula, sympy.Limit) or sympy.Tuple(*formula.limits).has(
        sympy.oo, -sympy.oo
    )
    if endless:  # it may diverge, so it counts only once SymPy has found a finite value
        value = formula.doit()
        yield from [sympy.false] if value.has(*CALCULUS) else conditions(value)
    if isinstance(formula, sympy.Limit):
        return
    inner = list(conditions(formula.function))
    for variable, *ends in formula.limits:
        if len(ends) != 2:
            raise InputError(f"{formula} needs both of its limits")
        point, (start, end) = sympy.Dummy(variable.name, real=True), ends
        within = ((start <= point) & (point <= end)) | ((end < point) & (point < start))
        stated = [*(c.xreplace({variable: point}) for c in inner), sign_of(variable, point)]
        inner = [sympy.Implies(within, condition) for condition in stated]
        inner += [c for limit in ends if not limit.is_infinite for c in conditions(limit)]
    yield from inner


def _off_the_kinks(function: sympy.Expr, variables: set[sympy.Symbol]) -> Iterator[sympy.Basic]:
    switches = [a.args[0] for a in function.atoms(sympy.Abs, sympy.Heaviside)]
    switches += [p.base for p in function.atoms(sympy.Pow) if not p.exp.is_integer]
    switches += [relation.lhs - relation.rhs for relation in function.atoms(Relational)]
    for extreme in function.atoms(sympy.Min, sympy.Max):
        switches += [a - b for a, b in combinations(extreme.args, 2)]
    return (sympy.Ne(switch, 0) for switch in switches if switch.free_symbols & variables)
