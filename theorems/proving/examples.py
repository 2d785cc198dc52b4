"""Values that meet some relations. z3 suggests them, and exact arithmetic confirms them."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import sympy
import z3

from theorems.errors import InputError
from theorems.evaluation import Undefined, decide, enclose
from theorems.proving import solver
from theorems.proving.calculus import require_defined, worked_out
from theorems.proving.declarations import admits
from theorems.proving.formulas import (
    CALCULUS,
    Unchecked,
    substituted,
    sympy_may_fail,
    unfolded,
)
from theorems.proving.premises import Premises
from theorems.proving.refinement import refine
from theorems.proving.solver import Assignment
from theorems.proving.translation import Translation
from theorems.symbols import theta

_PINNED_TRIES = 120
_REALS = [Fraction(v, 100) for v in (100, 50, 200, 10, 1000, 25, 10**4, 1, 10**6, 0, -100, -50)]
_WHOLE = [Fraction(v) for v in (1, 2, 3, 10, 4, 0, 100, -1)]


def find_example(relations: Sequence[sympy.Basic]) -> Assignment | None:
    """Values that meet every relation, confirmed in exact or interval arithmetic."""
    simple = simple_example(tuple(relations))
    return refine(relations).values if simple is None else dict(simple)


@lru_cache(maxsize=16)
def simple_example(relations: tuple[sympy.Basic, ...]) -> Assignment | None:
    """As `find_example`, but only among z3's first model and round numbers."""
    answer, values = solver.solve(relations)
    if answer == z3.unsat:
        return None
    if values is not None and confirmed(relations, values):
        return values
    # The model leaned on the slack in an atom. Fix the atoms' symbols, and so the atoms.
    translation = Translation()
    for relation in relations:
        translation.formula(relation)
    inner = sympy.Tuple(*translation.atoms).free_symbols
    symbols = sorted(inner or set(translation.variables) - {theta}, key=str)
    plain = [r for r in relations if r.free_symbols <= set(symbols) and not r.has(*CALCULUS)]
    all_pinned = sympy.Tuple(*relations).free_symbols <= set(symbols)
    for attempt, pinned in enumerate(_spread(symbols)):
        if all_pinned:
            if confirmed(relations, pinned):
                return pinned
        elif all(holds_at(relation, pinned) for relation in plain):
            try:
                values = solver.solve(relations, partial(_pins, pinned, attempt % 2 == 0))[1]
            except (Undefined, OverflowError, InputError):
                continue
            if values is not None and confirmed(relations, values | pinned):
                return values | pinned
    return None


def _pins(pinned: Assignment, upper: bool, translation: Translation) -> list[Any]:
    pins = [translation.term(s) == translation.number(value) for s, value in pinned.items()]
    for atom, variable in translation.atoms.items():
        span = enclose(atom, _with_calculus(atom, pinned))
        pins.append(variable == translation.number(span.high if upper else span.low))
    return [*pins, *translation.plain_facts]


def confirmed(relations: Sequence[sympy.Basic], values: Assignment) -> bool:
    if not all(admits(symbol, value) for symbol, value in values.items()):
        return False
    return all(holds_at(relation, values) for relation in relations)


def holds_at(relation: sympy.Basic, values: Assignment) -> bool | None:
    """As `decide`, for relations that may have sums, integrals, derivatives and limits."""
    try:
        return decide(relation, _with_calculus(relation, values))
    except (InputError, Undefined):
        return None


def _with_calculus(formula: sympy.Basic, values: Assignment) -> dict[Any, Any]:
    """`values`, and the value of each piece of calculus in `formula` that has one."""
    found: dict[Any, Any] = dict(values)
    for part in outer_calculus(formula):
        own = frozenset((s, values[s]) for s in part.free_symbols if s in values)
        value = _value_at(part, own) if len(own) == len(part.free_symbols) else None
        if value is not None:
            found[part] = value
    return found


def outer_calculus(formula: sympy.Basic) -> Iterator[sympy.Expr]:
    if isinstance(formula, CALCULUS):
        yield formula
    else:
        for argument in formula.args:
            yield from outer_calculus(argument)


@lru_cache(maxsize=1024)
def _value_at(part: sympy.Expr, values: frozenset[tuple[Any, Fraction]]) -> sympy.Expr | None:
    """By the rules that a proof must follow, since a counterexample must be as sure as a proof."""
    exact = {symbol: sympy.Rational(value) for symbol, value in values}
    there = Premises(tuple(sympy.Eq(s, exact[s], evaluate=False) for s in sorted(exact, key=str)))
    try:
        with sympy_may_fail():
            if part.has(sympy.Derivative, sympy.Limit):
                return worked_out(there, part)
            require_defined(there, part)
            return worked_out(Premises(), substituted(unfolded(part), exact))
    except (Unchecked, InputError):
        return None


def _spread(symbols: Sequence[sympy.Symbol]) -> Iterator[Assignment]:
    """Simple values for the symbols, spread evenly by an additive recurrence."""
    choices = [[v for v in (_WHOLE if s.is_integer else _REALS) if admits(s, v)] for s in symbols]
    strides = [sympy.prime(i + 1) ** 0.5 for i in range(len(symbols))]
    for attempt in range((_PINNED_TRIES if symbols else 1) if all(choices) else 0):
        yield {
            symbol: values[int(attempt * stride % 1 * len(values))]
            for symbol, values, stride in zip(symbols, choices, strides, strict=True)
        }
