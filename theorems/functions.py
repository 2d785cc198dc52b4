"""Functions that the bounds are written in."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy
from mpmath.libmp import to_rational
from sympy import erf

from theorems.evaluation import Number, Undefined, exact_expression, interval, iv
from theorems.normal import normal_cdf, normal_quantile

__all__ = ["Phi", "Phi_inv", "Psi", "T", "erf", "g", "shifted"]

_EXACT_UP_TO = 64
_TINY = iv.mpf(2) ** -(10**6)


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
        return Fraction(1, 2) if isinstance(x, Fraction) and x == 0 else normal_cdf(interval(x))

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
        return iv.mpf([_quantile(low).a, _quantile(high).b])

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
        low = _best_set(c_low, int(size), t_low, interval)
        same = (c_low, t_low) == (c_high, t_high)
        high = low if same else _best_set(c_high, int(size), t_high, interval)
        return iv.mpf([interval(low).a, min(interval(high).b, 1)])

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
        (low, high), moved = _limits(chance), interval(distance)
        if high == 0 or low == 1:
            return high
        return normal_cdf(iv.mpf([(_quantile(low) + moved).a, (_quantile(high) + moved).b]))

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


@lru_cache(maxsize=256)
def _quantile(chance: Fraction) -> Number:
    """Φ⁻¹. Near 1 it is found from the exact 1 − chance, which rounding would lose."""
    if 2 * chance > 1:
        return -_quantile(1 - chance)
    return normal_quantile(interval(chance)) if chance else iv.mpf(-iv.inf)


def _limits(value: Number) -> tuple[Fraction, Fraction]:
    low = high = value
    if not isinstance(value, Fraction):
        # Outward, so that neither end is infinite or needs a fraction of endless length.
        low, high = (max(min(end, 2), -1) for end in (value.a, value.b))
        low = 0 if abs(low) < _TINY else low
        high = _TINY if 0 < high < _TINY else -_TINY if -_TINY < high < 0 else high
        low, high = (Fraction(*to_rational(iv.mpf(end)._mpi_[0])) for end in (low, high))
    if high < 0 or low > 1:
        raise Undefined("a probability must lie in [0, 1]")
    return max(low, Fraction(0)), min(high, Fraction(1))


def _best_set(chance: Fraction, size: int, bias: Fraction, number: Any) -> Number:
    """Fills the measure `chance` with the vectors that agree in the most bits (Neyman–Pearson)."""
    if chance in (0, 1):
        return chance
    room, agreeing, count = chance * 2**size, size, 1
    whole_room = math.floor(room)
    while count <= whole_room:
        whole_room -= count
        count = count * agreeing // (size - agreeing + 1)
        agreeing -= 1
    if bias == 1:
        return min(room, Fraction(1))
    # The level `agreeing` is filled in part, and every level above it in full.
    part = (whole_room + room % 1) / count
    odds = number((1 + bias) / (1 - bias))
    term = number((1 + bias) / 2) ** agreeing * number((1 - bias) / 2) ** (size - agreeing) * count
    total = term * number(part)
    for level in range(agreeing, size):
        ratio = odds * (size - level) / (level + 1)
        term *= ratio
        total += term
        if number is interval and ratio.b < 1 and term.b < total.a * 1e-20:
            return total + iv.mpf([0, (term * ratio / (1 - ratio)).b])  # the ratios only fall
    return total
