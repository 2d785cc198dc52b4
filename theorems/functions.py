"""Functions that the bounds are written in."""

import math
from fractions import Fraction
from typing import Any

import sympy
from mpmath.libmp import to_rational
from scipy.special import ndtr, ndtri

from theorems.evaluation import Number, Undefined, interval, iv

_EXACT_UP_TO = 64


def T(scale: Any, a: Any) -> sympy.Expr:
    """P(x₁ − x₂ < a) for independent x₁, x₂ uniform on [−scale, scale], and a ≥ 0.

    Lemma 4.3's closed form falls again past a = 2·scale, where the probability stays at 1.
    """
    return 1 - sympy.Max(0, 2 * scale - a) ** 2 / (8 * scale**2)


def any_of(count: Any, chance: Any) -> sympy.Expr:
    """The chance that at least one of `count` independent tries succeeds."""
    return 1 - (1 - chance) ** count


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


class shifted(sympy.Function):
    """Φ(Φ⁻¹(c) + d): the most that a set of Gaussian measure c weighs once the mean moves by d."""

    nargs = 2
    is_real = True

    @staticmethod
    def enclosure(chance: Number, distance: Number) -> Number:
        # mpmath has no interval form of Φ. SciPy's is good to about 1e-15, far inside this margin.
        (low, high), moved, margin = _limits(chance), interval(distance), 1e-9
        if high == 0 or low == 1:
            return high
        least = ndtr(ndtri(float(low)) + min(float(moved.a), 1e9)) * (1 - margin)
        most = ndtr(ndtri(max(float(high), 1e-300)) + min(float(moved.b), 1e9)) * (1 + margin)
        return iv.mpf([float(least), min(float(most), 1)])

    def _latex(self, printer: Any) -> str:
        return r"\Phi\left(\Phi^{{-1}}({}) + {}\right)".format(*map(printer._print, self.args))

    def _sympystr(self, printer: Any) -> str:
        return "Φ(Φ⁻¹({}) + {})".format(*map(printer._print, self.args))


def _limits(value: Number) -> tuple[Fraction, Fraction]:
    low = high = value
    if not isinstance(value, Fraction):
        low, high = (Fraction(*to_rational(end)) for end in value._mpi_)
    if high < 0 or low > 1:
        raise Undefined("g takes probabilities")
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
