"""Ways to rebuild a formula that respect its bound variables."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from theorems.errors import InputError, RelubiasError
from theorems.evaluation import decide
from theorems.symbols import THETA_FORMULA, theta

CALCULUS = (sympy.Integral, sympy.Sum, sympy.Product, sympy.Derivative, sympy.Limit)
INFINITIES = (sympy.oo, -sympy.oo)
NOT_REAL = (sympy.zoo, sympy.nan, sympy.I, *INFINITIES)
_CHOICES = (sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Min, sympy.Max)
# SymPy takes a second over the sign of a longer sum, which is left to the solver.
_MOST_SETTLED_TERMS = 8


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
    """With θ written out, so that calculus sees its branches."""
    return formula.xreplace({theta: THETA_FORMULA})


def variables_of_calculus(formula: sympy.Basic) -> set[sympy.Symbol]:
    parts = formula.atoms(*CALCULUS)
    return {v for part in parts for v in getattr(part, "variables", part.args[1:2])}


def require_no_quantity_held(
    formula: sympy.Basic, quantities: Set[sympy.Symbol], unrelated: Set[sympy.Symbol] = frozenset()
) -> None:
    """A quantity may depend on any symbol but a Dummy and the `unrelated`, so calculus cannot take
    it as constant."""
    for part in sympy.ordered(formula.atoms(*CALCULUS)):
        inner_limits = part.limits[:-1] if hasattr(part, "limits") else ()
        inside = sympy.Tuple(part.args[0], *inner_limits).free_symbols
        for variable in sympy.ordered(getattr(part, "variables", part.args[1:2])):
            held = (inside & quantities) - {variable}
            if held and not variable.is_Dummy and variable not in unrelated:
                raise Unchecked(
                    f"{part} would hold {min(held, key=str)} constant, but that is a quantity, "
                    f"which may depend on {variable}. If it does not, make {variable} a sympy.Dummy"
                )


def compare(left: Any, sign: str, right: Any) -> sympy.Basic:
    """A relation, which SymPy may settle from declared signs but never from a numerical guess."""
    sides = sympy.Tuple(left, right)
    guesses = bool(_irrationals(sides)) or sides.has(*CALCULUS, *NOT_REAL)
    is_long = any(len(side.args) > _MOST_SETTLED_TERMS for side in sides)
    return sympy.Rel(*sides, sign, evaluate=not (guesses or is_long))


def _irrationals(formula: sympy.Basic) -> list[sympy.Expr]:
    """Its constants whose signs SymPy can only guess, from a few digits."""
    parts = (part for part in formula.atoms(sympy.Expr) if part.is_number)
    return [part for part in parts if not (part.is_Rational or part.has(*CALCULUS, *NOT_REAL))]


def require_true_signs(formula: sympy.Basic) -> None:
    """SymPy takes log(cos(2⁻⁹⁰)) for 0, and simplifies whatever is built on it accordingly."""
    for number in _irrationals(formula):
        if not _has_the_sign_that_sympy_gives(number):
            raise Unchecked(
                f"SymPy's guess at the sign of {number} is not confirmed; write that constant "
                "with a symbol, and give the symbol's value in a hypothesis"
            )


@lru_cache(maxsize=4096)
def _has_the_sign_that_sympy_gives(number: sympy.Expr) -> bool:
    guesses = {">": number.is_positive, "<": number.is_negative, "==": number.is_zero}
    try:
        return not number.is_real or all(
            guess is None or decide(sympy.Rel(number, 0, sign, evaluate=False), {}) is guess
            for sign, guess in guesses.items()
        )
    except InputError:  # the checker knows nothing of that function, and says so elsewhere
        return True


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
        require_true_signs(sympy.Tuple(left, right))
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
    arguments = sympy.Tuple(*(substituted(argument, where) for argument in formula.args))
    require_true_signs(arguments)
    if isinstance(formula, _CHOICES) and _irrationals(arguments):
        return formula.func(*arguments, evaluate=False)
    if formula.is_Pow and _too_long_to_write_out(*arguments):
        raise Unchecked(f"{formula} would have an exponent of over a million")
    return formula.func(*arguments)


def _too_long_to_write_out(base: sympy.Expr, exponent: sympy.Expr) -> bool:
    return bool(exponent.is_Rational and abs(exponent) > 2**20 and base not in (0, 1, -1))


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
        elif value.free_symbols & variables:
            raise Unchecked(f"{value} cannot replace {symbol}: it has a variable of calculus")
