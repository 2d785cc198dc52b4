"""Piecewise polynomials with rational coefficients: densities of sums of uniform variables."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from math import comb, factorial

from theorems.errors import WorkLimit

Polynomial = list[Fraction]


class Spline:
    """The sum of c · (s − a)₊ᵏ over terms (a, k) → c. It is 0 left of its first knot."""

    def __init__(self, terms: Iterable[tuple[Fraction, int, Fraction]] = ()) -> None:
        total: dict[tuple[Fraction, int], Fraction] = defaultdict(Fraction)
        for knot, degree, coefficient in terms:
            total[knot, degree] += coefficient
        self.terms = [(knot, degree, c) for (knot, degree), c in total.items() if c]

    @classmethod
    def uniform_on(cls, bands: list[tuple[Fraction, Fraction]]) -> "Spline":
        height = 1 / sum((high - low for low, high in bands), Fraction(0))
        return cls(term for low, high in bands for term in ((low, 0, height), (high, 0, -height)))

    def __add__(self, other: "Spline") -> "Spline":
        return Spline([*self.terms, *other.terms])

    def times(self, factor: Fraction | int) -> "Spline":
        return Spline((a, k, c * factor) for a, k, c in self.terms)

    def shifted(self, by: Fraction) -> "Spline":
        return Spline((a + by, k, c) for a, k, c in self.terms)

    def stretched(self, factor: Fraction) -> "Spline":
        """The density of factor · X, where this is X's and has bounded support."""
        return Spline((a * factor, k, c / factor ** (k + 1)) for a, k, c in self.terms)

    def cumulative(self) -> "Spline":
        return Spline((a, k + 1, c / (k + 1)) for a, k, c in self.terms)

    def at(self, s: Fraction) -> Fraction:
        return sum((c * (s - a) ** k for a, k, c in self.terms if a < s), Fraction(0))

    def mass(self) -> Fraction:
        """The integral, where the support is bounded."""
        return self.cumulative().at(max((a for a, _, _ in self.terms), default=Fraction(0)))

    def convolved(self, other: "Spline", work: WorkLimit) -> "Spline":
        work.spend(len(self.terms) * len(other.terms))
        return Spline(
            (a + b, j + k + 1, c * d * factorial(j) * factorial(k) / factorial(j + k + 1))
            for a, j, c in self.terms
            for b, k, d in other.terms
        )

    def multiplied(self, other: "Spline", work: WorkLimit) -> "Spline":
        """Sweeps the knots from the left, with each factor expanded about the current knot."""
        jumps = defaultdict(list)
        for side, spline in enumerate((self, other)):
            for knot, degree, coefficient in spline.terms:
                jumps[knot].append((side, degree, coefficient))
        sizes = [1 + max((k for _, k, _ in s.terms), default=0) for s in (self, other)]
        work.spend(len(jumps) * sum(sizes) ** 2 // 2)
        factors = [[Fraction(0)] * size for size in sizes]
        terms, previous = [], Fraction(0)
        for knot in sorted(jumps):
            factors = [_expanded(factor, knot - previous) for factor in factors]
            before = _product(*factors)
            for side, degree, coefficient in jumps[knot]:
                factors[side][degree] += coefficient
            after = _product(*factors)
            terms += [(knot, k, after[k] - before[k]) for k in range(len(after))]
            previous = knot
        return Spline(terms)


def _expanded(polynomial: Polynomial, offset: Fraction) -> Polynomial:
    """The coefficients of p(offset + t)."""
    size = len(polynomial)
    return [
        sum((polynomial[j] * comb(j, k) * offset ** (j - k) for j in range(k, size)), Fraction(0))
        for k in range(size)
    ]


def _product(first: Polynomial, second: Polynomial) -> Polynomial:
    product = [Fraction(0)] * (len(first) + len(second) - 1)
    for j, a in enumerate(first):
        for k, b in enumerate(second):
            product[j + k] += a * b
    return product
