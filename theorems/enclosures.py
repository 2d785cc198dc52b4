"""Interval arithmetic on Arb, which bounds the error of each value that it computes.

Arb's own balls are loose for a wide range such as [0, 1], so an enclosure keeps its two ends. Their
exponents may be of any size: e^10000 and 2^-3072 neither overflow nor vanish.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from threading import RLock
from typing import Union

from flint import arb, ctx, fmpq

INFINITY = arb.pos_inf()
_LARGEST_EXPONENT = arb(10**18)

Real = Union["Enclosure", Fraction, int, float, arb]


@dataclass(frozen=True)
class Library:
    """Each function takes a finite number to a ball that holds its value there.

    A comparison is tried at each of the `precisions`, in bits, until it is decided.
    """

    functions: Mapping[str, Callable[[arb], arb]]
    precisions: tuple[int, ...]


ARB = Library(
    {
        "exp": arb.exp,
        "log": arb.log,
        "sin": arb.sin,
        "cos": arb.cos,
        "atan": arb.atan,
        "erf": arb.erf,
        "ncdf": lambda x: (-x / arb(2).sqrt()).erfc() / 2,
        "ncdf_inverse": lambda chance: -arb(2).sqrt() * (2 * chance).erfcinv(),
    },
    precisions=(256, 2048, 16384),
)
LIBRARY = ContextVar("library", default=ARB)
_PRECISION_IN_USE = RLock()  # Arb has one for all threads


@contextmanager
def working_at(bits: int, library: Library | None = None) -> Iterator[None]:
    with _PRECISION_IN_USE, ctx.workprec(bits):
        before = LIBRARY.set(library or LIBRARY.get())
        try:
            yield
        finally:
            LIBRARY.reset(before)


def precision() -> int:
    return int(ctx.prec)


@dataclass(frozen=True)
class Enclosure:
    """A real number between two exact ends, which may be infinite."""

    low: arb
    high: arb

    @staticmethod
    def of(value: Real) -> "Enclosure":
        if isinstance(value, Enclosure):
            return value
        if isinstance(value, Fraction):
            value = arb(fmpq(value.numerator, value.denominator))
        ball = arb(value)
        if ball.is_nan():
            return Enclosure(-INFINITY, INFINITY)
        if ball.is_exact():
            return Enclosure(ball, ball)
        return Enclosure(ball.lower(), ball.upper())

    @staticmethod
    def between(first: Real, last: Real) -> "Enclosure":
        return Enclosure(Enclosure.of(first).low, Enclosure.of(last).high)

    @staticmethod
    def hull(*values: Real) -> "Enclosure":
        parts = [Enclosure.of(value) for value in values]
        return Enclosure(min(part.low for part in parts), max(part.high for part in parts))

    @property
    def width(self) -> arb:
        return Enclosure.of(self.high - self.low).high

    def floats(self) -> tuple[float, float]:
        """Rounded outward."""
        low, high = float(self.low), float(self.high)
        while low == math.inf or arb(low) > self.low:
            low = math.nextafter(low, -math.inf)
        while high == -math.inf or arb(high) < self.high:
            high = math.nextafter(high, math.inf)
        return low, high

    def clipped(self, least: Real, most: Real) -> "Enclosure":
        """For a number that is known to lie between these too."""
        known = Enclosure.between(least, most)
        return Enclosure(max(self.low, known.low), min(self.high, known.high))

    def __neg__(self) -> "Enclosure":
        return Enclosure.between(-self.high, -self.low)

    def __abs__(self) -> "Enclosure":
        return Enclosure.hull(self, -self).clipped(max(self.low, (-self).low, arb(0)), INFINITY)

    def __add__(self, other: Real) -> "Enclosure":
        other = Enclosure.of(other)
        return Enclosure.between(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Real) -> "Enclosure":
        return self + -Enclosure.of(other)

    def __rsub__(self, other: Real) -> "Enclosure":
        return -self + other

    def __mul__(self, other: Real) -> "Enclosure":
        other = Enclosure.of(other)
        corners = [(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        # An infinite end is never reached, so 0 times it is 0.
        return Enclosure.hull(*(0 if a.is_zero() or b.is_zero() else a * b for a, b in corners))

    def __truediv__(self, other: Real) -> "Enclosure":
        return self * Enclosure.of(other) ** -1

    def __rtruediv__(self, other: Real) -> "Enclosure":
        return self**-1 * other

    def __pow__(self, exponent: int) -> "Enclosure":
        if exponent < 0:
            if self.low <= 0 <= self.high:
                return Enclosure(-INFINITY, INFINITY)
            return Enclosure.between(1 / self.high, 1 / self.low) ** -exponent
        if exponent == 0:
            return Enclosure.of(1)
        base = self if exponent % 2 else abs(self)
        ends = (end**exponent if end.is_finite() else end for end in (base.low, base.high))
        return Enclosure.between(*ends)

    __radd__ = __add__
    __rmul__ = __mul__


def as_fraction(end: arb) -> Fraction:
    mantissa, exponent = end.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def pi() -> Enclosure:
    return Enclosure.of(arb.pi())


def exp(power: Real) -> Enclosure:
    x, far = Enclosure.of(power), _LARGEST_EXPONENT
    low = min(x.low, far) if x.low >= -far else -INFINITY
    high = max(x.high, -far) if x.high <= far else INFINITY
    return _rising("exp", Enclosure(low, high), 0, INFINITY)


def log(positive: Real) -> Enclosure:
    return _rising("log", positive, -INFINITY, INFINITY)


def atan(x: Real) -> Enclosure:
    return _rising("atan", x, -pi() / 2, pi() / 2)


def erf(x: Real) -> Enclosure:
    return _rising("erf", x, -1, 1)


def normal_cdf(x: Real) -> Enclosure:
    return _rising("ncdf", x, 0, 1)


def normal_quantile(chance: Real) -> Enclosure:
    """Of a chance strictly between 0 and 1."""
    return _rising("ncdf_inverse", chance, -INFINITY, INFINITY)


def sin(x: Real) -> Enclosure:
    return _wave("sin", Enclosure.of(x))


def cos(x: Real) -> Enclosure:
    return _wave("cos", Enclosure.of(x))


def _rising(name: str, argument: Real, least: Real, most: Real) -> Enclosure:
    """Of a function that rises from `least` to `most`."""
    x, function = Enclosure.of(argument), LIBRARY.get().functions[name]
    low = function(x.low) if x.low.is_finite() else least
    high = function(x.high) if x.high.is_finite() else most
    return Enclosure.between(low, high).clipped(least, most)


def _wave(name: str, x: Enclosure) -> Enclosure:
    """Its slope is at most 1 in size."""
    if not x.width < 4:
        return Enclosure.between(-1, 1)
    middle = ((x.low + x.high) / 2).mid()
    reach = abs(x - middle).high
    return (Enclosure.between(-reach, reach) + LIBRARY.get().functions[name](middle)).clipped(-1, 1)
