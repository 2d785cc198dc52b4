"""Values of SymPy expressions: exact where they are rational, else rigorously enclosed.

Enclosures have exponents of any size, so e^10000 and 2^-3072 neither overflow nor vanish.
"""

import math
import operator
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from mpmath.ctx_iv import MPIntervalContext
from mpmath.libmp.libmpi import mpi_atan

from theorems.errors import InputError, RelubiasError, RelubiasWarning
from theorems.normal import normal_cdf
from theorems.symbols import DEFINITIONS

iv = MPIntervalContext()
iv.prec = 160

_MOST_EXACT_BITS = 20_000
_LARGEST_EXPONENT = 10**18
_MOST_FACTORS = 1000


class Undefined(RelubiasError):
    """A division by zero, or a root or logarithm outside its domain."""


@dataclass(frozen=True)
class Span:
    """A number known to lie in [low, high]."""

    low: Fraction | float
    high: Fraction | float

    @property
    def exact(self) -> Fraction | None:
        return Fraction(self.low) if self.low == self.high else None

    @property
    def middle(self) -> float:
        return as_float(self.low) / 2 + as_float(self.high) / 2

    @property
    def width(self) -> float:
        return as_float(self.high) - as_float(self.low)


# Each value is a Fraction, an int, a float or a Span.
Values = Mapping[sympy.Symbol, Any]
# A Fraction, or an mpmath interval.
Number = Any


def as_float(value: Fraction | float) -> float:
    """The nearest finite float."""
    return float(max(-sys.float_info.max, min(sys.float_info.max, value)))


def shown(span: Span) -> str:
    """A fraction where it is exact and short, else a decimal or an interval."""
    if span.exact is not None and span.exact.denominator <= 10**4 and span.exact < 10**4:
        return str(span.exact)
    low, high = f"{as_float(span.low):.4g}", f"{as_float(span.high):.4g}"
    return low if low == high else f"[{low}, {high}]"


def exact_expression(expression: Any) -> sympy.Basic:
    """`expression` with each float replaced by the fraction that was meant: 1/3, not 0.333…"""
    try:
        parsed = sympy.sympify(expression, strict=True)
    except sympy.SympifyError:
        raise InputError(
            f"{expression!r} is not a formula; build one from theorems.symbols, without quotes"
        ) from None
    for value in map(float, parsed.atoms(sympy.Float)):
        near = Fraction(value).limit_denominator(1000)
        if 0 < abs(float(near) - value) < 1e-14 * abs(value):
            message = f"{value!r} is read as it stands, and not as {near}; use sympy.Rational"
            warnings.warn(message, RelubiasWarning, stacklevel=2)
    return parsed.xreplace({f: sympy.Rational(meant(float(f))) for f in parsed.atoms(sympy.Float)})


def meant(value: float) -> Fraction:
    """The simple fraction that rounds to this float, else its shortest decimal."""
    simple = Fraction(value).limit_denominator(10**6)
    return simple if float(simple) == value else Fraction(repr(value))


def enclose(expression: sympy.Basic, values: Values) -> Span:
    """The value of `expression`, rounded outward unless it is rational."""
    return as_span(value_of(expression, values))


def as_span(value: Number) -> Span:
    if isinstance(value, Fraction | int):
        return Span(Fraction(value), Fraction(value))
    low, high = float(value.a), float(value.b)
    if math.isinf(low) or value.a < low:
        low = math.nextafter(low, -math.inf)
    if value.b > high:
        high = math.nextafter(high, math.inf)
    return Span(low, high)


def decide(relation: sympy.Basic, values: Values) -> bool | None:
    """Whether `relation` holds; None when it is undefined or the enclosures cannot tell."""
    if relation in (sympy.true, sympy.false):
        return bool(relation)
    if relation.func in CONNECTIVES:
        return CONNECTIVES[relation.func](*(decide(part, values) for part in relation.args))
    if not relation.is_Relational:
        raise InputError(f"{relation.func.__name__} cannot be evaluated, in {relation}")
    try:
        # Each side first, since the difference may cancel a term that is undefined.
        left, right = (value_of(side, values) for side in relation.args)
        exact = isinstance(left, Fraction) and isinstance(right, Fraction)
        gap = left - right if exact else value_of(relation.lhs - relation.rhs, values)
    except Undefined:
        return None
    low, high = _ends(gap)
    signs = {-1} if low < 0 else set()
    signs |= {1} if high > 0 else set()
    signs |= {0} if low <= 0 <= high else set()
    answers = {COMPARISONS[relation.rel_op](sign, 0) for sign in signs}
    return answers.pop() if len(answers) == 1 else None


def _any(*parts: bool | None) -> bool | None:
    return True if True in parts else None if None in parts else False


def _not(part: bool | None) -> bool | None:
    return None if part is None else not part


CONNECTIVES: dict[Any, Callable[..., bool | None]] = {
    sympy.Not: _not,
    sympy.Or: _any,
    sympy.And: lambda *parts: _not(_any(*map(_not, parts))),
    sympy.Implies: lambda case, consequence: _any(_not(case), consequence),
    sympy.Equivalent: lambda *parts: None if None in parts else len(set(parts)) == 1,
    sympy.ITE: lambda case, then, otherwise: None if case is None else (otherwise, then)[case],
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def interval(value: Number) -> Any:
    if isinstance(value, Fraction):
        return iv.mpf(value.numerator) / value.denominator
    return iv.mpf(value)


def _ends(value: Number) -> tuple[Any, Any]:
    return (value, value) if isinstance(value, Fraction) else (value.a, value.b)


def value_of(expression: sympy.Basic, values: Values) -> Number:
    """A Fraction where it is rational, else an interval that holds it."""
    if expression.is_Symbol or expression in values:
        return _lookup(expression, values)
    if expression.is_Rational:
        return Fraction(int(expression.p), int(expression.q))
    if expression in (sympy.E, sympy.pi):
        return +(iv.e if expression == sympy.E else iv.pi)
    if expression in (sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
        raise Undefined(f"{expression} is not a real number")
    if isinstance(expression, sympy.Heaviside | sympy.sign):
        return value_of(as_piecewise(expression), values)
    if isinstance(expression, sympy.Piecewise):
        return _branch(expression, values)
    if isinstance(expression, sympy.Product) and len(expression.limits) == 1:
        return _finite_product(expression, values)
    rule = _RULES.get(expression.func) or getattr(expression, "enclosure", None)
    if rule is None or (expression.func is sympy.log and len(expression.args) > 1):
        raise InputError(f"{expression.func.__name__} cannot be evaluated, in {expression}")
    return rule(*(value_of(argument, values) for argument in expression.args))


def as_piecewise(step: sympy.Heaviside | sympy.sign) -> sympy.Expr:
    below, at_zero = (0, step.args[1]) if isinstance(step, sympy.Heaviside) else (-1, 0)
    return sympy.Piecewise((1, step.args[0] > 0), (below, step.args[0] < 0), (at_zero, True))


def _lookup(symbol: sympy.Symbol, values: Values) -> Number:
    if symbol not in values:
        if symbol in DEFINITIONS:
            return value_of(DEFINITIONS[symbol], values)
        raise InputError(f"{symbol} has no value")
    value = values[symbol]
    if not isinstance(value, Span):
        return Fraction(value)
    if value.exact is not None:
        return value.exact
    return iv.mpf([interval(value.low).a, interval(value.high).b])


def _branch(expression: sympy.Piecewise, values: Values) -> Number:
    for piece, condition in expression.args:
        taken = decide(condition, values)
        if taken is None:
            break
        if taken:
            return value_of(piece, values)
    raise Undefined(f"no branch of {expression} is certain")


def _finite_product(product: sympy.Product, values: Values) -> Number:
    index, *ends = product.limits[0]
    first, last = (value_of(end, values) for end in ends)
    whole = all(isinstance(end, Fraction) and end.denominator == 1 for end in (first, last))
    if not whole or not 0 <= last - first < _MOST_FACTORS:
        raise Undefined(f"the limits of {product} are not whole, in order and near each other")
    # A value that was given for a larger expression may be that at another index.
    outer = {key: value for key, value in values.items() if key.is_Symbol}
    steps = ({**outer, index: i} for i in range(int(first), int(last) + 1))
    return _RULES[sympy.Mul](*(value_of(product.function, step) for step in steps))


def _fold(combine: Callable[[Any, Any], Any]) -> Callable[..., Number]:
    def rule(*terms: Number) -> Number:
        if all(isinstance(term, Fraction) for term in terms):
            return reduce(combine, terms)
        return reduce(combine, map(interval, terms))

    return rule


def _extreme(pick: Callable[..., Any]) -> Callable[..., Number]:
    def rule(*terms: Number) -> Number:
        if all(isinstance(term, Fraction) for term in terms):
            return pick(terms)
        spans = [interval(term) for term in terms]
        low, high = pick(s.a for s in spans), pick(s.b for s in spans)
        for term, span in zip(terms, spans, strict=True):
            others = [s for s in spans if s is not span]
            wins = all(span.b < s.a if pick is min else span.a > s.b for s in others)
            if wins:
                return term  # which keeps it exact, if it was
        return iv.mpf([low, high])

    return rule


def _exp(power: Number) -> Number:
    low, high = _ends(interval(power))
    return iv.mpf(
        [
            0 if low < -_LARGEST_EXPONENT else iv.exp(min(low, _LARGEST_EXPONENT)).a,
            iv.inf if high > _LARGEST_EXPONENT else iv.exp(max(high, -_LARGEST_EXPONENT)).b,
        ]
    )


def _log(argument: Number) -> Number:
    if _ends(argument)[0] <= 0:
        raise Undefined("the logarithm of a number that is not positive")
    return iv.log(interval(argument))


def _power(base: Number, exponent: Number) -> Number:
    low, high = _ends(base)
    if low <= 0 <= high and _ends(exponent)[0] < 0:
        raise Undefined("a division by zero")
    if isinstance(exponent, Fraction) and exponent.denominator == 1 and abs(exponent) < 10**9:
        if isinstance(base, Fraction):
            bits = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
            if bits * abs(exponent) <= _MOST_EXACT_BITS:
                return base ** int(exponent)
        return interval(base) ** int(exponent)
    if low < 0:
        raise Undefined("a root of a negative number")
    if isinstance(base, Fraction) and exponent in (Fraction(1, 2), Fraction(-1, 2)):
        root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
        if root**2 == base:
            return root ** int(2 * exponent)
    if low == 0 and _ends(exponent)[0] <= 0:
        raise Undefined("0 to a power that may be 0")
    if low == 0:
        return iv.mpf([0, _exp(interval(exponent) * _log(high)).b if high > 0 else 0])
    return _exp(interval(exponent) * _log(base))


_RULES: dict[Any, Callable[..., Number]] = {
    sympy.Add: _fold(operator.add),
    sympy.Mul: _fold(operator.mul),
    sympy.Pow: _power,
    sympy.exp: _exp,
    sympy.log: _log,
    sympy.Min: _extreme(min),
    sympy.Max: _extreme(max),
    sympy.Abs: abs,
    sympy.sin: lambda x: iv.sin(interval(x)),
    sympy.cos: lambda x: iv.cos(interval(x)),
    sympy.atan: lambda x: iv.make_mpf(mpi_atan(interval(x)._mpi_, iv.prec)),
    sympy.erf: lambda x: 2 * normal_cdf(iv.sqrt(2) * interval(x)) - 1,
}
