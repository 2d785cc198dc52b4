"""Arrays of exact rationals: integer numerators over one common denominator."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import numpy as np

from theorems.errors import InputError

_EXACT_IN_FLOAT = 2**53
_SAFE_IN_INT64 = 2**62
_MOST_BYTES = 2**30


@dataclass(frozen=True, eq=False)
class Rationals:
    """Numerators are int64 while nothing can overflow, and Python integers after that."""

    numerators: np.ndarray
    denominator: int = 1

    @classmethod
    def of(cls, values: Any) -> "Rationals":
        """From nested lists or an array of integers, fractions or floats, all taken exactly."""
        if isinstance(values, Rationals):
            return values
        if isinstance(values, np.ndarray) and values.dtype.kind in "ib":
            return cls(values.astype(np.int64))
        given = np.asarray(values, dtype=object)
        entries = [v if isinstance(v, int | Fraction) else _fraction(v) for v in given.flat]
        denominator = _common_denominator(entries)
        scaled = [entry.numerator * (denominator // entry.denominator) for entry in entries]
        small = max(map(abs, scaled), default=0) < _SAFE_IN_INT64
        numerators = np.array(scaled, dtype=np.int64 if small else object)
        return cls(numerators.reshape(given.shape), denominator)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numerators.shape

    @property
    def T(self) -> "Rationals":
        return Rationals(self.numerators.T, self.denominator)

    @cached_property
    def _peak(self) -> int:
        return int(np.abs(self.numerators).max(initial=0))

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, index: Any) -> "Rationals":
        picked = np.asarray(self.numerators[index], dtype=self.numerators.dtype)
        return Rationals(picked, self.denominator)

    def __add__(self, other: "Rationals") -> "Rationals":
        common = math.lcm(self.denominator, other.denominator)
        mine, theirs = (
            self._times(common // self.denominator),
            other._times(common // other.denominator),
        )
        return Rationals(mine + theirs, common)

    def __mul__(self, factor: Fraction | int) -> "Rationals":
        return Rationals(self._times(factor.numerator), self.denominator * factor.denominator)

    def __matmul__(self, other: "Rationals") -> "Rationals":
        denominator, terms = self.denominator * other.denominator, self.shape[-1]
        if max(self._peak, 1) * max(other._peak, 1) * terms < _EXACT_IN_FLOAT:
            return Rationals(_small_product(self.numerators, other.numerators), denominator)
        bits = (_EXACT_IN_FLOAT // terms).bit_length() // 2 - 1
        counts = [array._peak.bit_length() // bits + 1 for array in (self, other)]
        if 4 * math.prod(counts) > terms or min(self.numerators.ndim, other.numerators.ndim) < 2:
            product = self.numerators.astype(object) @ other.numerators.astype(object)
            return Rationals(np.asarray(product, dtype=object), denominator)
        # Long multiplication, with digits small enough for BLAS.
        mine, theirs = self._digits(bits, counts[0]), other._digits(bits, counts[1])
        parts = (
            _small_product(a, b).astype(object) << bits * (i + j)
            for i, a in enumerate(mine)
            for j, b in enumerate(theirs)
        )
        return Rationals(reduce(np.add, parts), denominator)

    def _digits(self, bits: int, count: int) -> list[np.ndarray]:
        """In base 2^bits, lowest first. The last has the sign."""
        shifted = [self.numerators >> bits * place for place in range(count)]
        return [*(digit & 2**bits - 1 for digit in shifted[:-1]), shifted[-1]]

    def _times(self, factor: int) -> np.ndarray:
        fits = max(self._peak, 1) * max(abs(factor), 1) < _SAFE_IN_INT64
        kind = np.int64 if fits else object
        return np.asarray(self.numerators.astype(kind) * factor, dtype=kind)

    def times_columns(self, factors: "Rationals") -> "Rationals":
        """Each column multiplied by its own factor, in lowest terms."""
        product = self.numerators.astype(object) * factors.numerators.astype(object)
        denominator = self.denominator * factors.denominator
        common = math.gcd(denominator, *product.flat)
        return Rationals(Rationals.of(product // common).numerators, denominator // common)

    def where(self, keep: np.ndarray) -> "Rationals":
        """Zero wherever `keep` is false."""
        return Rationals(np.where(keep, self.numerators, 0), self.denominator)

    def clipped(self) -> "Rationals":
        """To [0, 1]."""
        return Rationals(
            np.clip(self.numerators.astype(object), 0, self.denominator), self.denominator
        )

    def positive(self) -> np.ndarray:
        return np.asarray(self.numerators > 0, dtype=bool)

    def largest_size(self) -> Fraction:
        return Fraction(self._peak, self.denominator)

    def fractions(self) -> Any:
        """Nested lists of Fractions."""
        exact = np.frompyfunc(lambda top: Fraction(int(top), self.denominator), 1, 1)
        return np.asarray(exact(self.numerators), dtype=object).tolist()

    def floats(self) -> np.ndarray:
        """Each entry correctly rounded."""
        if max(self._peak, self.denominator) < _EXACT_IN_FLOAT:
            return self.numerators.astype(float) / self.denominator
        return np.asarray(self.numerators.astype(object) / self.denominator, dtype=float)


def _common_denominator(entries: list[Fraction | int]) -> int:
    """Every entry but 0 will be as long as it is, so many unlike denominators are refused."""
    most_bits, common = 8 * _MOST_BYTES // max(sum(map(bool, entries)), 1), 1
    for denominator in {entry.denominator for entry in entries}:
        common = math.lcm(common, denominator)
        if common.bit_length() > most_bits:
            raise InputError(
                "over one denominator its numbers would take more than the limit of 1 GiB; "
                "round them to a few decimals"
            )
    return common


def _fraction(value: Any) -> Fraction:
    return Fraction(value.item() if isinstance(value, np.generic) else value)


def _small_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Where every partial sum is an exact float, so that BLAS can do the work."""
    return (left.astype(float) @ right.astype(float)).astype(np.int64)
