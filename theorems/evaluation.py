"""Values of SymPy expressions: exact where they are rational, else rigorously enclosed."""

import math
import operator
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy

from theorems import enclosures
from theorems.enclosures import LIBRARY, Enclosure, working_at
from theorems.errors import InputError, RelubiasError
from theorems.floats import simplest_fraction
from theorems.symbols import THETA_FORMULA, theta

_MOST_EXACT_BITS = 20_000
_MOST_FACTORS = 1000


class Undefined(RelubiasError):
    """A division by zero, or a root or logarithm outside its domain."""


class _MayBeUndefined(Undefined):
    """An enclosure reaches outside the domain, though the number in it may not."""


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


# Each value is a Fraction, an int, a float, a Span, or a formula in the other values.
Values = Mapping[sympy.Symbol, Any]
Number = Fraction | Enclosure


def as_float(value: Fraction | float) -> float:
    """The nearest finite float."""
    return float(max(-sys.float_info.max, min(sys.float_info.max, value)))


def shown(span: Span) -> str:
    """A fraction where it is exact and short, else a decimal or an interval."""
    if span.exact is not None and span.exact.denominator <= 10**4 and span.exact < 10**4:
        return str(span.exact)
    low, high = f"{as_float(span.low):.4g}", f"{as_float(span.high):.4g}"
    return low if low == high else f"[{low}, {high}]"


def exact_expression(expression: Any, approximate: bool = False) -> sympy.Basic:
    """`expression` with each float replaced by the fraction that was meant: 1/3, not 0.333…

    SymPy turns sqrt(2.0) into 1.414…, and a statement about that is another one. So a float that
    only approximates some number is refused, unless `approximate` values will do.
    """
    try:
        parsed = sympy.sympify(expression, strict=True)
    except sympy.SympifyError:
        raise InputError(
            f"{expression!r} is not a formula; build one from theorems.symbols, without quotes"
        ) from None
    for number in () if approximate else parsed.atoms(sympy.Float):
        _require_no_approximation(number)
    return parsed.xreplace({f: _as_rational(f) for f in parsed.atoms(sympy.Float)})


def _require_no_approximation(number: sympy.Float) -> None:
    read = _as_rational(number)
    is_short = float(f"{float(number):.11e}") == float(number) or number._mpf_[3] <= 40
    if number._prec <= 53 and not is_short and read.q > 10**6:
        raise InputError(
            f"the float {float(number)!r} looks like a rounded value, as SymPy makes of "
            "(2*x)**0.5 or exp(x - 0.5); write exact numbers, such as sympy.Rational(1, 2) and "
            "sympy.log(2)"
        )


def _as_rational(number: sympy.Float) -> sympy.Rational:
    value = float(number)
    if not math.isfinite(value) or sympy.Rational(number) != sympy.Rational(value):
        return sympy.Rational(str(number))  # it has more digits, or more range, than Python's
    near = Fraction(value).limit_denominator(1000)
    if 0 < abs(float(near) - value) < 1e-14 * abs(value):
        raise InputError(
            f"the float {value!r} only just misses {near}, so either may be meant; write "
            f"sympy.Rational({near.numerator}, {near.denominator})"
        )
    return sympy.Rational(simplest_fraction(value))


def enclose(expression: sympy.Basic, values: Values) -> Span:
    """The value of `expression`, rounded outward unless it is rational."""
    *earlier, last = _precisions(values)
    for bits in earlier:
        with working_at(bits), suppress(_MayBeUndefined):
            span = as_span(value_of(expression, values))
            if span.low == span.high or span.high <= _next_float(_next_float(span.low)):
                return span
    with working_at(last):
        return as_span(value_of(expression, values))


def _next_float(value: Fraction | float) -> float:
    return math.nextafter(value, math.inf)


def _precisions(values: Values) -> tuple[int, ...]:
    """More bits do not help where the values themselves are uncertain."""
    uncertain = any(isinstance(v, Span) and v.low != v.high for v in values.values())
    return LIBRARY.get().precisions[: 1 if uncertain else None]


def as_span(value: Number) -> Span:
    return Span(*value.floats()) if isinstance(value, Enclosure) else Span(value, value)


def decide(relation: sympy.Basic, values: Values) -> bool | None:
    """Whether `relation` holds; None when it is undefined, or the most bits cannot tell."""
    if relation in (sympy.true, sympy.false):
        return bool(relation)
    if relation.func in CONNECTIVES:
        return CONNECTIVES[relation.func](*(decide(part, values) for part in relation.args))
    if not relation.is_Relational:
        raise InputError(f"{relation.func.__name__} cannot be evaluated, in {relation}")
    for bits in _precisions(values):
        try:
            with working_at(bits):
                if (holds := _compared(relation, values)) is not None:
                    return holds
        except _MayBeUndefined:
            continue
        except Undefined:
            break
    return None


def _compared(relation: sympy.Basic, values: Values) -> bool | None:
    # Each side first, since the difference may cancel a term that is undefined.
    left, right = (value_of(side, values) for side in relation.args)
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return bool(COMPARISONS[relation.rel_op](left, right))
    low, high = _ends(value_of(relation.lhs - relation.rhs, values))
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


def _ends(value: Number) -> tuple[Any, Any]:
    return (value, value) if isinstance(value, Fraction) else (value.low, value.high)


def value_of(expression: sympy.Basic, values: Values) -> Number:
    """A Fraction where it is rational, else an enclosure at the precision in use."""
    if expression.is_Symbol or expression in values:
        return _lookup(expression, values)
    if expression == theta:
        return value_of(THETA_FORMULA, values)
    if expression.is_Rational:
        return Fraction(int(expression.p), int(expression.q))
    if expression in (sympy.E, sympy.pi):
        return enclosures.exp(1) if expression == sympy.E else enclosures.pi()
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
    positive, negative = (sympy.Rel(step.args[0], 0, sign, evaluate=False) for sign in "><")
    return sympy.Piecewise((1, positive), (below, negative), (at_zero, True), evaluate=False)


def _lookup(symbol: sympy.Symbol, values: Values) -> Number:
    if symbol not in values:
        raise InputError(f"{symbol} has no value")
    value = values[symbol]
    if isinstance(value, sympy.Expr):
        return value_of(value, {key: values[key] for key in values if key != symbol})
    if not isinstance(value, Span):
        return Fraction(value)
    if value.exact is not None:
        return value.exact
    return Enclosure.between(value.low, value.high)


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
    if not (
        isinstance(first, Fraction)
        and isinstance(last, Fraction)
        and first.denominator == last.denominator == 1
        and 0 <= last - first < _MOST_FACTORS
    ):
        raise Undefined(f"the limits of {product} are not whole, in order and near each other")
    # A value that was given for a larger expression may be that at another index.
    outer = {key: value for key, value in values.items() if key.is_Symbol}
    steps = ({**outer, index: i} for i in range(int(first), int(last) + 1))
    return _RULES[sympy.Mul](*(value_of(product.function, step) for step in steps))


def _fold(combine: Callable[[Any, Any], Any]) -> Callable[..., Number]:
    return lambda *terms: reduce(combine, terms)


def _extreme(pick: Callable[..., Any]) -> Callable[..., Number]:
    def rule(*terms: Number) -> Number:
        if all(isinstance(term, Fraction) for term in terms):
            return pick(terms)
        spans = [Enclosure.of(term) for term in terms]
        for index, span in enumerate(spans):
            others = spans[:index] + spans[index + 1 :]
            if all(span.high < s.low if pick is min else span.low > s.high for s in others):
                return terms[index]  # which keeps it exact, if it was
        return Enclosure(pick(s.low for s in spans), pick(s.high for s in spans))

    return rule


def _undefined(argument: Number, reason: str) -> Undefined:
    low, high = _ends(argument)
    return _MayBeUndefined(reason) if low <= 0 < high or low < 0 <= high else Undefined(reason)


def _log(argument: Number) -> Number:
    if _ends(argument)[0] <= 0:
        raise _undefined(argument, "the logarithm of a number that is not positive")
    return enclosures.log(argument)


def _power(base: Number, exponent: Number) -> Number:
    low, high = _ends(base)
    if low <= 0 <= high and _ends(exponent)[0] < 0:
        raise _undefined(base, "a division by zero")
    if isinstance(exponent, Fraction) and exponent.denominator == 1 and abs(exponent) < 10**9:
        if isinstance(base, Fraction):
            bits = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
            if bits * abs(exponent) <= _MOST_EXACT_BITS:
                return base ** int(exponent)
        return Enclosure.of(base) ** int(exponent)
    if low < 0:
        raise _undefined(base, "a root of a negative number")
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and abs(exponent) == 0.5:
        root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
        if root**2 == base:
            return root ** int(2 * exponent)
    if low == 0 and _ends(exponent)[0] <= 0:
        raise _undefined(exponent, "0 to a power that may be 0")
    if low == 0:
        return Enclosure.between(
            0, enclosures.exp(enclosures.log(high) * exponent) if high > 0 else 0
        )
    return enclosures.exp(enclosures.log(base) * exponent)


def _binomial(size: Number, chosen: Number) -> Number:
    whole = [int(v) for v in (size, chosen) if isinstance(v, Fraction) and v.denominator == 1]
    if len(whole) < 2 or not 0 <= whole[0] <= _MOST_EXACT_BITS:
        raise Undefined("a binomial coefficient of anything but two modest whole numbers")
    return Fraction(math.comb(*whole) if whole[1] >= 0 else 0)


_RULES: dict[Any, Callable[..., Number]] = {
    sympy.Add: _fold(operator.add),
    sympy.Mul: _fold(operator.mul),
    sympy.Pow: _power,
    sympy.exp: enclosures.exp,
    sympy.log: _log,
    sympy.Min: _extreme(min),
    sympy.Max: _extreme(max),
    sympy.Abs: abs,
    sympy.binomial: _binomial,
    sympy.sin: enclosures.sin,
    sympy.cos: enclosures.cos,
    sympy.atan: enclosures.atan,
    sympy.erf: enclosures.erf,
}
