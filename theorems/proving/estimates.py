"""Sums, integrals, derivatives and limits at given values, from their definitions.

None of the checker's rules is used, so that a fault in one of them shows as a disagreement.
"""

import math
from fractions import Fraction
from itertools import pairwise, product
from typing import Any

import sympy

from theorems.enclosures import Enclosure
from theorems.errors import InputError
from theorems.evaluation import Span, Undefined, Values, as_span, enclose, value_of
from theorems.proving.examples import outer_calculus
from theorems.proving.formulas import INFINITIES, Unchecked, outermost, unfolded

_CELLS, _MOST_TERMS = 32, 64
_STEP = Fraction(1, 2**50)
_DISTANCES = [Fraction(1, 2**bits) for bits in (40, 400, 4000)]
_SETTLED, _MODERATE = 1e-6, 1e4


def with_estimates(formula: sympy.Basic, values: Values) -> dict[Any, Any]:
    """`values`, and a span for each piece of calculus in `formula` that can be estimated."""
    found = dict(values)
    for part in set(outer_calculus(formula)):
        try:
            found[part] = as_span(_ESTIMATES[part.func](unfolded(part), values))
        except (Undefined, Unchecked, InputError):
            continue
    return found


def _at(function: sympy.Expr, values: Values, variable: sympy.Symbol, place: Any) -> Any:
    return value_of(function, with_estimates(function, {**values, variable: place}))


def _place(end: sympy.Expr, values: Values) -> Span:
    if end in INFINITIES:
        return Span(float(end), float(end))
    return enclose(end, with_estimates(end, values))


def _range_on(body: sympy.Expr, values: Values, variable: sympy.Symbol, cell: Span) -> Any:
    """Holds every value of `body` on the cell."""
    if isinstance(body, sympy.Piecewise):  # a cell may reach into several branches
        try:
            return Enclosure.of(_at(body, values, variable, cell))
        except Undefined:
            return Enclosure.hull(*(_range_on(p, values, variable, cell) for p, _ in body.args))
    return Enclosure.of(_at(body, values, variable, cell))


def _integral(part: sympy.Integral, values: Values) -> Any:
    """Between its lower and upper Riemann sums. An endless range may give only one bound."""
    body, variable, *ends = outermost(part)
    if body.has(sympy.Integral, sympy.Sum, sympy.Product):
        raise Unchecked("nested sums are too dear")
    start, end = (_place(end, values) for end in ends)
    sign, (start, end) = (1, (start, end)) if start.low <= end.low else (-1, (end, start))
    if start.high > end.low or math.isinf(start.high) != (start.low == -math.inf):
        raise Unchecked("the ends cannot be told apart")
    low = Fraction(start.high) if math.isfinite(start.high) else Fraction(min(end.low, 0)) - 8
    high = Fraction(end.low) if math.isfinite(end.low) else max(low, Fraction(0)) + 8
    cuts = [low + (high - low) * i / _CELLS for i in range(_CELLS + 1)]
    total = Enclosure.of(0)
    for left, right in pairwise(cuts):
        total += _range_on(body, values, variable, Span(left, right)) * (right - left)
    for first, last in ((start.low, low), (high, end.high)):
        if first < last:  # what lies beyond the cuts, whose length is known only roughly
            length = Enclosure.between(0, Enclosure.of(last) - first)
            total += _range_on(body, values, variable, Span(first, last)) * length
    return sign * total


def _sum(part: sympy.Sum | sympy.Product, values: Values) -> Any:
    """Term by term. Of a long sum, the terms that are left out may give only one bound."""
    body, index, *ends = outermost(part)
    start, end = (_place(end, values) for end in ends)
    if any(s.low != s.high or (math.isfinite(s.low) and s.low % 1) for s in (start, end)):
        raise Unchecked("the limits are not whole")
    if math.isinf(start.low) or end.low < start.low - 1:
        raise Unchecked("the limits are out of order")
    last = int(min(end.low, start.low + _MOST_TERMS))
    terms = [_at(body, values, index, i) for i in range(int(start.low), last + 1)]
    if last < end.low:
        if isinstance(part, sympy.Product):
            raise Unchecked("too many factors")
        rest = _range_on(body, values, index, Span(last + 1, end.high))
        terms.append(rest * Enclosure.between(0, math.inf))
    if isinstance(part, sympy.Product):
        return math.prod(terms, start=Fraction(1))
    return sum(terms, Fraction(0))


def _derivative(part: sympy.Derivative, values: Values) -> Any:
    """A difference quotient. By the mean value theorem it errs by no more than the slope varies."""
    *earlier, variable = part.variables
    function = part.expr.diff(*earlier) if earlier else part.expr
    if variable not in values or not isinstance(values[variable], Fraction | int):
        raise Unchecked("a derivative is taken at one point")
    here, further = values[variable], values[variable] + _STEP
    slopes = Enclosure.of(
        _at(function.diff(variable), values, variable, Span(here - _STEP, further))
    )
    for jump in function.atoms(sympy.Piecewise, sympy.Heaviside, sympy.sign):
        _at(jump, values, variable, Span(here - _STEP, further))  # Undefined if it may jump
    after, before = (Enclosure.of(_at(function, values, variable, x)) for x in (further, here))
    return (after - before) / _STEP + (slopes - slopes)


def _limit(part: sympy.Limit, values: Values) -> Any:
    """Where the values have settled. No number of values proves a limit, so this is cautious."""
    body, variable, point, direction = part.args
    if point in INFINITIES:
        paths = [[int(sympy.sign(point)) / distance for distance in _DISTANCES]]
    elif (centre := _place(point, values).exact) is not None:
        sides = [1 if side == "+" else -1 for side in direction.name]
        paths = [[centre + side * distance for distance in _DISTANCES] for side in sides]
    else:
        raise Unchecked("the point is not rational")
    # A term that is extreme, or still on its way, may take effect only closer in.
    for term, path in product(body.atoms(sympy.Expr), paths):
        found = [Enclosure.of(_at(term, values, variable, place)) for place in path]
        if term.has(variable):
            growing = all(abs(later).low > 2 * abs(first).high for first, later in pairwise(found))
            tame = growing or Enclosure.hull(*found).width < _SETTLED
        else:
            tame = term == 0 or 1 / _MODERATE < abs(found[0]).low < _MODERATE
        if not tame:
            raise Unchecked(f"{term} has not shown where it goes")
    hull = Enclosure.hull(*(_at(body, values, variable, x) for path in paths for x in path))
    if not hull.width < _SETTLED:
        raise Unchecked("the values have not settled")
    return hull + Enclosure.between(-1, 1) * _MODERATE * _SETTLED


_ESTIMATES = {
    sympy.Integral: _integral,
    sympy.Sum: _sum,
    sympy.Product: _sum,
    sympy.Derivative: _derivative,
    sympy.Limit: _limit,
}
