"""Each accepted step, evaluated at points that meet its premises, without z3 or the rules.

Functions take their values from mpmath here, and from Arb everywhere else.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

import mpmath
import sympy
from flint import arb
from sympy.core.relational import Relational

from theorems.enclosures import ARB, Library, working_at
from theorems.errors import InputError, InternalError
from theorems.evaluation import Undefined, decide, value_of
from theorems.proving.declarations import admits
from theorems.proving.definedness import conditions, users_functions
from theorems.proving.estimates import with_estimates
from theorems.proving.formulas import CALCULUS, Unchecked, sympy_may_fail
from theorems.proving.solver import Assignment

_POINTS, _POINTS_WITH_CALCULUS, _TRIES = 8, 3, 6
_REALS = [Fraction(v, 150) for v in (0, 150, -150, 75, 50, 300, -225, 105, 750, -20, 3, 60_000)]
_WHOLE = [Fraction(v) for v in (0, 1, 2, 3, 4, 7, -1, -2)]
_LARGEST_WHOLE = 200
_BITS = 160
_MP = mpmath.mp.clone()
_MP.prec = 2 * _BITS


def _by_mpmath(name: str) -> Callable[[arb], arb]:
    """mpmath bounds no error, so half of its bits are given up."""

    def function(x: arb) -> arb:
        at = _MP.mpf(tuple(map(int, x.man_exp())))
        if abs(_MP.mag(at)) > 10**4 and at:  # it might never return
            return arb.nan()
        if name != "ncdf_inverse":
            value = getattr(_MP, name)(at)
        elif at > 2.0**-_BITS:
            value = _MP.sqrt(2) * _MP.erfinv(2 * at - 1)
        else:
            return arb.nan()
        return arb(value) * arb(1, 2.0**-_BITS)

    return function


_MPMATH = Library({name: _by_mpmath(name) for name in ARB.functions}, (_BITS,))


def require_agreement(premises: Sequence[sympy.Basic], fact: sympy.Basic, place: str) -> None:
    """Raises only where each premise is surely true, and `fact` surely false or undefined."""
    if fact == sympy.true or users_functions(sympy.Tuple(fact, *premises)):
        return
    with working_at(_BITS, _MPMATH):
        point = disagreement(premises, fact)
    if point is not None:
        at = ", ".join(f"{symbol.name} = {value}" for symbol, value in point.items())
        raise InternalError(f"{place} was accepted, but mpmath finds it false at {at or 'once'}")


def disagreement(premises: Sequence[sympy.Basic], fact: sympy.Basic) -> Assignment | None:
    own = fact.free_symbols
    others = sympy.Tuple(*premises).free_symbols - own
    cases = [fact.args[0]] if isinstance(fact, sympy.Implies) else []
    wanted = [(r, r.free_symbols) for r in (*premises, *cases) if not r.has(*CALCULUS)]
    edged = [(r, r.free_symbols) for r in sympy.Tuple(fact, *premises).atoms(Relational)]
    edged = sorted(((r, s) for r, s in edged if not r.has(*CALCULUS)), key=_in_order)
    rng = random.Random(0)
    for _ in range(1 if not own else _POINTS_WITH_CALCULUS if fact.has(*CALCULUS) else _POINTS):
        point: Assignment = {}
        if not _extend(point, own, wanted, edged, rng) or not _fails(fact, point):
            continue
        # Only now do the symbols that the fact lacks matter.
        met = _extend(point, others, wanted, edged, rng)
        if met and all(_holds(premise, point) for premise in premises):
            return point
    return None


Relations = list[tuple[sympy.Basic, set[sympy.Symbol]]]


def _in_order(pair: tuple[sympy.Basic, set[sympy.Symbol]]) -> str:
    return _text(pair[0])


@lru_cache(maxsize=4096)
def _text(relation: sympy.Basic) -> str:
    return sympy.sstr(relation, order="none")


def _extend(
    point: Assignment,
    symbols: set[sympy.Symbol],
    wanted: Relations,
    edged: Relations,
    rng: random.Random,
) -> bool:
    """Gives the symbols values one by one, each meeting the relations that it completes."""
    for symbol in rng.sample(sorted(symbols, key=str), len(symbols)):
        known = {*point, symbol}
        due, near = ([r for r, s in rs if symbol in s and s <= known] for rs in (wanted, edged))
        for value in _candidates(symbol, point, near, rng):
            if all(_holds(relation, {**point, symbol: value}) for relation in due):
                point[symbol] = value
                break
        else:
            return False
    return True


def _candidates(
    symbol: sympy.Symbol, point: Assignment, near: list[sympy.Basic], rng: random.Random
) -> Iterator[Fraction]:
    """Plain values, and values at which one of the relations is an equality."""
    plain = _plain_values(symbol)
    for value in rng.sample(plain, min(_TRIES, len(plain))):
        if near and rng.random() < 0.5:
            edge = _edge(rng.choice(near), symbol, point)
            modest = edge is not None and (not symbol.is_integer or abs(edge) <= _LARGEST_WHOLE)
            if edge is not None and modest and admits(symbol, edge):
                yield edge
        yield value


@lru_cache(maxsize=4096)
def _plain_values(symbol: sympy.Symbol) -> list[Fraction]:
    return [value for value in (_WHOLE if symbol.is_integer else _REALS) if admits(symbol, value)]


def _edge(relation: sympy.Basic, symbol: sympy.Symbol, point: Assignment) -> Fraction | None:
    """Where the two sides meet, if they are affine in `symbol`. Otherwise just another value."""
    try:
        sides = [value_of(side, {**point, symbol: x}) for x in (1, 2) for side in relation.args]
    except (Undefined, InputError):
        return None
    exact = [side for side in sides if isinstance(side, Fraction)]
    if len(exact) < len(sides):
        return None
    at_one, at_two = exact[0] - exact[1], exact[2] - exact[3]
    return None if at_one == at_two else 1 + at_one / (at_one - at_two)


def _fails(fact: sympy.Basic, point: Assignment) -> bool:
    holds = _holds(fact, point)
    if holds is not None or fact.has(*CALCULUS):
        return holds is False
    return any(
        all(_holds(guard, point) for guard in guards) and _holds(condition, point) is False
        for guards, condition in conditions(fact)
    )


def _holds(relation: sympy.Basic, point: Assignment) -> bool | None:
    try:
        with sympy_may_fail():
            return decide(relation, with_estimates(relation, point))
    except (InputError, Unchecked):
        return None
