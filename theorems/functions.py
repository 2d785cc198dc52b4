"""Functions that the bounds are written in."""

import math
import operator
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import Any

import sympy
from flint import arb
from sympy import erf

from theorems.enclosures import (
    INFINITY,
    Enclosure,
    as_fraction,
    normal_cdf,
    normal_quantile,
    precision,
)
from theorems.evaluation import Number, Undefined, exact_expression

__all__ = ["Phi", "Phi_inv", "Psi", "T", "erf", "g", "shifted"]

_EXACT_UP_TO = 64
_TINY = arb(2) ** -(10**6)


def T(scale: Any, a: Any) -> sympy.Expr:
    """P(x₁ − x₂ < a) for independent x₁, x₂ uniform on [−scale, scale], and a ≥ 0.

    Lemma 4.3's closed form falls again past a = 2·scale, where the probability stays at 1.
    """
    scale, a = exact_expression(scale), exact_expression(a)
    return 1 - sympy.Max(0, 2 * scale - a) ** 2 / (8 * scale**2)


def Psi(count: Any, chance: Any) -> sympy.Expr:
    """Ψ: the chance that at least one of `count` independent tries succeeds."""
    return 1 - (1 - exact_expression(chance)) ** exact_expression(count)


any_of = Psi


class Phi(sympy.Function):
    """Φ, the distribution function of the standard normal law."""

    nargs = 1
    is_real = True

    @staticmethod
    def enclosure(x: Number) -> Number:
        return Fraction(1, 2) if isinstance(x, Fraction) and x == 0 else normal_cdf(x)

    def domain(self) -> list[sympy.Basic]:
        return []

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sympy.exp(-(self.args[0] ** 2) / 2) / sympy.sqrt(2 * sympy.pi)

    def _eval_rewrite_as_erf(self, x: sympy.Expr, **_: Any) -> sympy.Expr:
        return (1 + sympy.erf(x / sympy.sqrt(2))) / 2

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return _raised(rf"\Phi\left({printer._print(self.args[0])}\right)", exp)

    def _sympystr(self, printer: Any) -> str:
        return f"Φ({printer._print(self.args[0])})"


class Phi_inv(sympy.Function):
    """Φ⁻¹, the quantile function of the standard normal law, strictly between 0 and 1."""

    nargs = 1
    is_real = True

    @staticmethod
    def enclosure(chance: Number) -> Number:
        low, high = _limits(chance)
        if low == 0 or high == 1:
            raise Undefined("Φ⁻¹ of 0 or of 1")
        if low == high == Fraction(1, 2):
            return Fraction(0)
        return Enclosure.between(_quantile(low), _quantile(high))

    def domain(self) -> list[sympy.Basic]:
        """What must hold of its argument."""
        return [_at_most(0, self.args[0], "<"), _at_most(self.args[0], 1, "<")]

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return _raised(rf"\Phi^{{-1}}\left({printer._print(self.args[0])}\right)", exp)

    def _sympystr(self, printer: Any) -> str:
        return f"Φ⁻¹({printer._print(self.args[0])})"


class g(sympy.Function):
    """g(c, n, θ): the most that n bits, each of bias θ, can weigh a set of uniform measure c.

    It is the concave broken line through (P[Bin(n, 1/2) ≥ j], P[Bin(n, (1+θ)/2) ≥ j]).
    """

    nargs = 3
    is_real = True

    @staticmethod
    def enclosure(chance: Number, size: Number, bias: Number) -> Number:
        if not isinstance(size, Fraction) or size.denominator != 1 or size < 1:
            raise Undefined("g needs a whole number of bits")
        exact = isinstance(chance, Fraction) and isinstance(bias, Fraction)
        (c_low, c_high), (t_low, t_high) = _limits(chance), _limits(bias)
        if exact and size <= _EXACT_UP_TO:
            return _best_set(c_low, int(size), t_low, Fraction)
        # g rises with both c and θ.
        low = _best_set(c_low, int(size), t_low, Enclosure.of)
        same = (c_low, t_low) == (c_high, t_high)
        high = low if same else _best_set(c_high, int(size), t_high, Enclosure.of)
        return Enclosure.between(low, high).clipped(0, 1)

    def domain(self) -> list[sympy.Basic]:
        """What must hold of its arguments."""
        chance, size, bias = self.args
        whole = size >= 1 if size.is_integer else sympy.false
        return [*_is_probability(chance), whole, *_is_probability(bias)]


class shifted(sympy.Function):
    """Φ(Φ⁻¹(c) + d): the most that a set of Gaussian measure c weighs once the mean moves by d."""

    nargs = 2
    is_real = True

    @staticmethod
    def enclosure(chance: Number, distance: Number) -> Number:
        low, high = _limits(chance)
        if high == 0 or low == 1:
            return high
        return normal_cdf(Enclosure.between(_quantile(low), _quantile(high)) + distance)

    def domain(self) -> list[sympy.Basic]:
        """What must hold of its arguments."""
        return _is_probability(self.args[0])

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        chance, distance = map(printer._print, self.args)
        return _raised(rf"\Phi\left(\Phi^{{-1}}({chance}) + {distance}\right)", exp)

    def _sympystr(self, printer: Any) -> str:
        return "Φ(Φ⁻¹({}) + {})".format(*map(printer._print, self.args))


def _is_probability(value: sympy.Expr) -> list[sympy.Basic]:
    return [_at_most(0, value), _at_most(value, 1)]


def _at_most(small: Any, large: Any, sign: str = "<=") -> sympy.Basic:
    """Left for the checker to decide, since SymPy would settle it on a numerical guess."""
    return sympy.Rel(small, large, sign, evaluate=False)


def _raised(call: str, exponent: str | None) -> str:
    return call if exponent is None else f"{call}^{{{exponent}}}"


def _quantile(chance: Fraction) -> Enclosure:
    """Φ⁻¹. Near 1 it is found from the exact 1 − chance, which rounding would lose."""
    if 2 * chance > 1:
        return -_quantile(1 - chance)
    return normal_quantile(chance) if chance else Enclosure.of(-INFINITY)


def _limits(value: Number) -> tuple[Fraction, Fraction]:
    if isinstance(value, Fraction):
        low = high = value
    else:
        # Outward, so that neither end is infinite or needs a fraction of endless length.
        first, last = (max(min(end, arb(2)), arb(-1)) for end in (value.low, value.high))
        first = arb(0) if abs(first) < _TINY else first
        last = _TINY if 0 < last < _TINY else -_TINY if -_TINY < last < 0 else last
        low, high = as_fraction(first), as_fraction(last)
    if high < 0 or low > 1:
        raise Undefined("a probability must lie in [0, 1]")
    return max(low, Fraction(0)), min(high, Fraction(1))


def _best_set(chance: Fraction, size: int, bias: Fraction, number: Any) -> Number:
    """Fills the measure `chance` with the vectors that agree in the most bits (Neyman–Pearson)."""
    if chance in (0, 1):
        return chance
    if bias == 1:
        return min(chance * 2**size, Fraction(1))
    agreeing, count, part = _last_level(chance, size)
    right, wrong = (1 + bias) / 2, (1 - bias) / 2
    term = number(right) ** agreeing * number(wrong) ** (size - agreeing) * count
    if number is Fraction or right * (size - agreeing) <= wrong * (agreeing + 1):
        return term * (number(part) + _levels_above(agreeing, size, right / wrong, number))
    # Most of the weight is in the set, and it is the levels outside that fall away.
    outside = 1 - number(part) + _levels_above(size - agreeing, size, wrong / right, number)
    return 1 - term * outside


@lru_cache(maxsize=64)
def _last_level(chance: Fraction, size: int) -> tuple[int, int, Fraction]:
    """The level that is filled in part, below those filled in full; its size; and that part."""
    room = chance * 2**size
    whole_room = math.floor(room)
    if whole_room.bit_length() < size // 2:
        level, count, above = size, 1, 0
    else:  # from the middle, where symmetry gives the sum, it is only some √n levels away
        level, count = size // 2, _middle_count(size)
        above = (2**size - count * (size % 2 == 0)) // 2
    while above > whole_room:
        level, count = level + 1, count * (size - level) // (level + 1)
        above -= count
    while above + count <= whole_room:
        above += count
        level, count = level - 1, count * level // (size - level + 1)
    return level, count, (room - above) / count


@lru_cache(maxsize=8)
def _middle_count(size: int) -> int:
    return math.comb(size, size // 2)


def _levels_above(start: int, size: int, odds: Fraction, number: Any) -> Number:
    """Their weight, over that of the level `start`. For an enclosure, they must only fall."""
    if number is Fraction:
        ratios = (odds * (size - level) / (level + 1) for level in range(start, size))
        return sum(accumulate(ratios, operator.mul), Fraction(0))
    # Whole numbers, rounded down and up, are a hundred times as fast as intervals.
    unit, negligible = 2 ** precision(), 2 ** (precision() // 2)
    least, most = math.floor(odds * unit), math.ceil(odds * unit)
    low, high, lows, highs = unit, unit, 0, 0
    for level in range(start, size):
        low = low * least * (size - level) // ((level + 1) * unit)
        high = -(-high * most * (size - level) // ((level + 1) * unit))
        lows, highs = lows + low, highs + high
        if high < negligible:
            highs += high * (size - level - 1)
            break
    return Enclosure.between(lows, highs) / unit
