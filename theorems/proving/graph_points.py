"""True facts about points on the graphs of exp and of Φ, as z3's polynomials.

A logarithm and a power are points on the graph of exp too, and erf and Φ⁻¹ on that of Φ, so one
set of facts relates them all. Everything here is trusted, and is tested against mpmath.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy
import z3

from theorems.evaluation import enclose
from theorems.functions import Phi

# The constants in a fact are rounded outward to this many bits, since z3 is slow with long ones.
_BITS = 24
_X = sympy.Dummy("x", real=True)
# Bounds on log u from above for every u > 0, as (u − 1)·p(u)/q(u): its Padé approximants at 1.
_LOG_BOUNDS = {1: ((1,), (1,)), 3: ((5, 1), (2, 4)), 5: ((10, 19, 1), (3, 18, 9))}


@dataclass(frozen=True)
class Point:
    """Wherever `defined` holds, (x, y) is on the graph. With `inverse`, the atom is x, not y."""

    x: Any
    y: Any
    defined: Any
    inverse: bool = False

    def then(self, *facts: Any) -> list[Any]:
        return [z3.Implies(self.defined, fact) for fact in facts]

    def number(self, value: Fraction | int) -> Any:
        return z3.RealVal(str(value), self.x.ctx)


def same_order(a: Any, b: Any, c: Any, d: Any) -> Any:
    """a is to b as c is to d: below it, equal to it or above it."""
    return z3.And((a < b) == (c < d), (a > b) == (c > d))


def rising(p: Point, q: Point) -> list[Any]:
    return p.then(*q.then(same_order(p.x, q.x, p.y, q.y)))


def exp_signs(p: Point) -> list[Any]:
    return p.then(p.y > 0, p.y >= 1 + p.x, same_order(p.x, 0, p.y, 1))


def exp_tangents(p: Point, q: Point) -> list[Any]:
    """The curve lies above its tangent at either point."""
    return p.then(*q.then(q.y >= p.y * (1 + q.x - p.x), p.y >= q.y * (1 + p.x - q.x)))


def exp_reciprocal(p: Point, q: Point) -> list[Any]:
    return p.then(*q.then(same_order(p.x + q.x, 0, p.y * q.y, 1)))


def exp_product(p: Point, q: Point, r: Point) -> list[Any]:
    return p.then(*q.then(*r.then(same_order(p.x + q.x, r.x, p.y * q.y, r.y))))


def exp_bounds(p: Point, degree: int, centre: Fraction | None = None) -> list[Any]:
    """From both sides, exact to the odd `degree` at the centre: an x, or for a logarithm a y."""
    if p.inverse:
        centre = centre or Fraction(1)
        low, high = map(p.number, _outward(sympy.log(_X), centre))
        # u = y/centre bounds the logarithm from above, and 1/u from below.
        c = p.number(centre)
        return p.then(
            _log_at_most(p.x - high, p.y, c, degree), _log_at_most(low - p.x, c, p.y, degree)
        )
    low, high = map(p.number, _outward(sympy.exp(_X), centre or Fraction(0)))
    step = p.x - p.number(centre) if centre else p.x
    # A Taylor polynomial of odd degree is below exp everywhere.
    taylor = [p.number(Fraction(1, math.factorial(i))) for i in range(degree + 1)]
    return p.then(p.y >= low * _polynomial(taylor, step), p.y * _polynomial(taylor, -step) <= high)


def _log_at_most(value: Any, top: Any, bottom: Any, degree: int) -> Any:
    """That `value` is at most the bound on log(top/bottom), with no division."""
    above, below = (
        sum(math.prod([c, *[top] * i, *[bottom] * (len(side) - 1 - i)]) for i, c in enumerate(side))
        for side in _LOG_BOUNDS[degree]
    )
    return value * below * bottom <= (top - bottom) * above


def _polynomial(coefficients: list[Any], x: Any) -> Any:
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = coefficient + x * total
    return total


def normal_signs(p: Point) -> list[Any]:
    return p.then(p.y > 0, p.y < 1, same_order(p.x, 0, 2 * p.y, 1))


def normal_symmetry(p: Point, q: Point) -> list[Any]:
    return p.then(*q.then(same_order(p.x + q.x, 0, p.y + q.y, 1)))


def normal_slope(p: Point, q: Point, peak: Any) -> list[Any]:
    """The density is at most `peak`, which is 1/√(2π) or more."""
    return p.then(*q.then(z3.Abs(p.y - q.y) <= peak * z3.Abs(p.x - q.x)))


def normal_tail(p: Point, bell: Any) -> list[Any]:
    """Chernoff's bound, with the factor 1/2. `bell` is exp(−x²/2)."""
    return p.then(
        z3.Implies(p.x >= 0, 2 * (1 - p.y) <= bell), z3.Implies(p.x <= 0, 2 * p.y <= bell)
    )


def normal_bounds(p: Point, centre: Fraction) -> Iterator[Any]:
    """Near its tangent at the centre, since |Φ″| < 1/4."""
    low, high = map(p.number, _outward(Phi(_X), centre))
    least, most = map(p.number, _outward(Phi(_X).diff(_X), centre))
    step = p.x - p.number(centre)
    bend = step * step / 8
    after = z3.And(p.y >= low, p.y >= low + least * step - bend, p.y <= high + most * step + bend)
    before = z3.And(p.y <= high, p.y >= low + most * step - bend, p.y <= high + least * step + bend)
    yield from p.then(z3.Implies(step >= 0, after), z3.Implies(step <= 0, before))


def _outward(function: sympy.Expr, at: Fraction) -> tuple[Fraction, Fraction]:
    span = enclose(function, {_X: at})
    unit = Fraction(2) ** (math.frexp(span.middle)[1] - _BITS)
    low, high = Fraction(span.low) / unit, Fraction(span.high) / unit
    return math.floor(low) * unit, math.ceil(high) * unit
