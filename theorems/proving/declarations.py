"""What a symbol is declared to be: real, positive, whole, even, prime and so on."""

from collections import Counter
from collections.abc import Iterable, Set
from fractions import Fraction
from functools import cache

import sympy
from sympy.core.function import AppliedUndef

from theorems.proving.formulas import (
    Unchecked,
    compare,
    require_no_quantity_held,
    require_true_signs,
)
from theorems.symbols import theta

_SIGNS = {
    "positive": ">",
    "nonnegative": ">=",
    "negative": "<",
    "nonpositive": "<=",
    "nonzero": "!=",
}
_TELLING = ("integer", "even", "odd", "prime", "rational")


def declared_signs(symbol: sympy.Symbol) -> list[str]:
    """The comparisons with 0 that `symbol` is declared to meet."""
    return [sign for name, sign in _SIGNS.items() if getattr(symbol, f"is_{name}")]


def sign_of(symbol: sympy.Symbol, value: sympy.Expr) -> sympy.Basic:
    """The sign that `symbol` is declared to have, said of `value`."""
    signs = declared_signs(symbol)
    strict = [sign for sign in signs if sign in "<>"]
    return sympy.And(*(compare(value, sign, 0) for sign in strict or signs))


def unmet_declaration(symbol: sympy.Symbol, value: sympy.Expr) -> str | None:
    """A declaration of `symbol`, other than its sign, that the real `value` may not meet."""
    for name, wanted in _beyond_signs(symbol):
        if getattr(value, f"is_{name}") is not wanted:
            return name if wanted else f"not {name}"
    return None


@cache
def _beyond_signs(symbol: sympy.Symbol) -> list[tuple[str, bool]]:
    signs = {name: True for name in _SIGNS if getattr(symbol, f"is_{name}")}
    implied = sympy.Dummy(real=True, **signs).assumptions0
    left = [pair for pair in symbol.assumptions0.items() if pair not in implied.items()]
    return sorted(left, key=lambda pair: (not (pair[1] and pair[0] in _TELLING), pair))


def admits(symbol: sympy.Symbol, value: Fraction) -> bool:
    number = sympy.Rational(value)
    return bool(sign_of(symbol, number)) and unmet_declaration(symbol, number) is None


def require_real(term: sympy.Symbol | AppliedUndef) -> None:
    """One that is declared nothing at all is read as real."""
    declared = term.assumptions0 if term.is_Symbol else term.func.default_assumptions
    if not term.is_real and {**declared, "commutative": True} != {"commutative": True}:
        raise Unchecked(f"{term} may not be a real number; declare it with real=True")
    if not term.is_commutative:
        raise Unchecked(f"{term} is not a real number, since it does not commute")


def require_plain_reading(formulas: Iterable[sympy.Basic], quantities: Set[sympy.Symbol]) -> None:
    """A statement must mean what it looks like: real symbols, and one for each name."""
    statement = sympy.Tuple(*formulas)
    require_no_quantity_held(statement, quantities)
    require_true_signs(statement)
    symbols = sorted(statement.atoms(sympy.Symbol), key=str)
    unknowns = sorted(statement.atoms(AppliedUndef), key=str)
    for term in (*symbols, *unknowns):
        require_real(term)
    names = Counter(term.name for term in (*symbols, *{unknown.func for unknown in unknowns}))
    names.update(term.name for term in statement.atoms(type(theta)))
    for name, count in names.items():
        if count > 1:
            raise Unchecked(f"two different symbols are named {name}; declare it once")
