"""Ways to rebuild a formula that respect its bound variables."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from theorems.errors import RelubiasError
from theorems.symbols import DEFINITIONS

CALCULUS = (sympy.Integral, sympy.Sum, sympy.Product, sympy.Derivative, sympy.Limit)
INFINITIES = (sympy.oo, -sympy.oo)
NOT_REAL = (sympy.zoo, sympy.nan, sympy.I, *INFINITIES)


class Unchecked(RelubiasError):
    """Something is not shown. Values that meet all of `denial`, if any do, prove it false."""

    def __init__(self, reason: str, denial: tuple[sympy.Basic, ...] = ()) -> None:
        super().__init__(reason)
        self.denial = denial


@contextmanager
def sympy_may_fail() -> Iterator[None]:
    """SymPy gives up with exceptions of any class. That can lose a proof, and never make one."""
    try:
        yield
    except RelubiasError:
        raise
    except Exception as cause:
        said = " ".join(str(cause).split())
        raise Unchecked(f"SymPy could not go on ({type(cause).__name__}: {said})") from cause


def unfolded(formula: sympy.Basic) -> sympy.Basic:
    """With θ written out, so that calculus sees what it depends on."""
    for symbol in variables_of_calculus(formula) & set(DEFINITIONS):
        raise Unchecked(f"{symbol} stands for a formula, so it cannot be a variable of calculus")
    return formula.xreplace(DEFINITIONS)


def variables_of_calculus(formula: sympy.Basic) -> set[sympy.Symbol]:
    parts = formula.atoms(*CALCULUS)
    return {v for part in parts for v in getattr(part, "variables", part.args[1:2])}


def symbols_of(formula: sympy.Basic) -> set[sympy.Symbol]:
    """The symbols whose values decide it: μ and λ, in place of θ."""
    return set().union(*(DEFINITIONS.get(s, s).free_symbols for s in formula.free_symbols))


def compare(left: Any, sign: str, right: Any) -> sympy.Basic:
    """A relation, which SymPy may settle from declared signs but never from a numerical guess."""
    sides = sympy.Tuple(left, right)
    irrational = not sides.free_symbols and not all(side.is_Rational for side in sides)
    return sympy.Rel(*sides, sign, evaluate=not (irrational or sides.has(*CALCULUS, *NOT_REAL)))


def negation(relation: sympy.Basic) -> sympy.Basic:
    if relation in (sympy.true, sympy.false):
        return ~relation
    return relation.negated if relation.is_Relational else sympy.Not(relation, evaluate=False)


def is_calculus(node: sympy.Basic) -> bool:
    """Whether there is something to work out, as there is not in f′(x) for an unknown f."""
    if isinstance(node, sympy.Derivative) and isinstance(node.expr, AppliedUndef):
        return not all(part.is_Symbol for part in (*node.expr.args, *node.variables))
    return isinstance(node, CALCULUS)


def has_calculus(formula: sympy.Basic) -> bool:
    return any(map(is_calculus, formula.atoms(*CALCULUS)))


def outermost(part: sympy.Expr) -> tuple[sympy.Expr, sympy.Symbol, sympy.Expr, sympy.Expr]:
    """The body, the variable and the two ends of an integral, a sum or a product."""
    *inner, last = part.limits
    if len(last) != 3 or not last[0].is_Symbol:
        raise Unchecked(f"{part} needs a variable and both of its limits")
    variable, start, end = last
    return (part.func(part.function, *inner) if inner else part.function), variable, start, end


def substituted(formula: sympy.Basic, where: Mapping[Any, Any]) -> sympy.Basic:
    """With free symbols replaced, all at once.

    SymPy simplifies as it builds, so the result may be defined where `formula` is not: x/y becomes
    1. Whoever substitutes must show that `formula` itself is defined.
    """
    if formula in where:
        return sympy.sympify(where[formula], strict=True)
    if not formula.has(*where):
        return formula
    if formula.is_Relational:
        left, right = (substituted(side, where) for side in formula.args)
        return compare(left, formula.rel_op, right)
    if isinstance(formula, sympy.Derivative):
        _require_no_capture(formula.expr, set(formula.variables), where)
    elif isinstance(formula, sympy.Limit):
        body, variable, point, side = formula.args
        body = _inside(body, variable, where)
        return sympy.Limit(body, variable, substituted(point, where), side)
    elif isinstance(formula, CALCULUS):
        body, variable, *ends = outermost(formula)
        ends = [substituted(end, where) for end in ends]
        return formula.func(_inside(body, variable, where), (variable, *ends))
    return formula.func(*(substituted(argument, where) for argument in formula.args))


def _inside(body: sympy.Expr, variable: sympy.Symbol, where: Mapping[Any, Any]) -> sympy.Expr:
    free = {symbol: value for symbol, value in where.items() if symbol != variable}
    _require_no_capture(body, {variable}, free)
    return substituted(body, free)


def _require_no_capture(body: sympy.Expr, variables: set[Any], where: Mapping[Any, Any]) -> None:
    for symbol in sorted(body.free_symbols & set(where), key=str):
        value = sympy.sympify(where[symbol], strict=True)
        if symbol in variables:
            others = [v for s, v in where.items() if s != symbol]
            if not value.is_Symbol or sympy.Tuple(body, *others).has(value):
                raise Unchecked(f"a derivative is taken in {symbol}, so {value} cannot replace it")
        elif symbols_of(value) & variables:
            raise Unchecked(f"{value} cannot replace {symbol}: it has a variable of calculus")
