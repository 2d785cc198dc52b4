"""Tests that sign vectors are uniform on {−1, 1}^n.

No sample can fill 2^784 cells, so each test looks for one way of failing. Every p-value is an upper
bound at every sample size, and they are combined by Bonferroni's inequality.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binom

from theorems.errors import InputError

_MOST_CELL_BITS = 12
_MOST_PAIRED = 4096
_PAIRED_AT_ONCE = 256
_ENTRIES_AT_ONCE = 2**19
# A random matrix of bits with this many more rows than columns, or fewer, all but has full rank.
_SPARE_RANK = 200
_SIGNS_OF_BYTE = np.unpackbits(np.arange(256, dtype="u1")[:, None], axis=1).astype("f4") * 2 - 1


@dataclass(frozen=True)
class Uniformity:
    """`p_value` holds for all the tests together; `tests` has each one's own."""

    p_value: float
    tests: Mapping[str, float]
    draws: int

    @property
    def strongest(self) -> str:
        return min(self.tests, key=self.tests.__getitem__)


def uniformity(signs: Any, along: Any = None) -> Uniformity:
    """Whether the rows of `signs` could be independent and uniform on {−1, 1}^n.

    `along` is a direction, chosen before seeing them, in which a drift is suspected.
    """
    v = np.asarray(signs)
    if v.ndim != 2 or len(v) < 2 or v.shape[1] < 1:
        raise InputError(f"signs must have two or more rows, each a sign vector, not {v.shape}")
    batches = np.array_split(v, min(-(-v.size // _ENTRIES_AT_ONCE), len(v)))
    return uniformity_of_batches((np.asarray(b, np.float32) for b in batches), len(v), along)


def uniformity_of_batches(batches: Iterable[np.ndarray], draws: int, along: Any) -> Uniformity:
    """The same, for rows that arrive a few at a time. Each sign is kept in one bit."""
    bits, sums, filled = np.zeros((0, 0), dtype=np.uint8), np.zeros(1), 0
    for batch in batches:
        if (np.abs(batch) != 1).any():
            return Uniformity(0.0, {"an entry that is not ±1": 0.0}, draws)
        if not filled:  # all at once: small arrays kept among large freed ones fragment the heap
            bits = np.empty((draws, -(-batch.shape[1] // 8)), dtype=np.uint8)
        bits[filled : filled + len(batch)] = np.packbits(batch > 0, axis=1)
        sums, filled = sums + batch.sum(0, dtype=np.float64), filled + len(batch)
    size = len(sums)
    tests = {
        "bias in one coordinate": _fair_coins(float(np.abs(sums).max()), size, draws),
        "bias spread over all": _chi_square_tail(float(sums @ sums) / draws, size),
    }
    along = np.zeros(size) if along is None else np.asarray(along, dtype=float).ravel()
    if along.shape != (size,):
        raise InputError(f"along must have {size} entries, not {along.size}")
    if along.any():
        unit = along / np.linalg.norm(along)
        tests["drift along the given direction"] = 2 * math.exp(-((sums @ unit) ** 2) / (2 * draws))
    if size > 1:
        tests["dependence in one pair"] = _pairs(bits, min(size, _MOST_PAIRED))
        tests["dependence spread over all"] = _common_factor(bits, size)
        tests["the number of plus signs"] = _counts_of_plus(np.bitwise_count(bits).sum(1), size)
        if size <= _MOST_CELL_BITS:
            codes = np.unpackbits(bits, axis=1, count=size) @ (1 << np.arange(size))
            counts = np.bincount(codes, minlength=2**size)
            tests["the frequency of one vector"] = _cells(counts, 0.5**size, draws)
        else:
            columns = min(size, draws + _SPARE_RANK)
            some = np.unpackbits(bits[: size + _SPARE_RANK], axis=1, count=columns)
            tests["a parity shared by all"] = _fixed_parity(some)
            tests["repeated vectors"] = _repeats(bits, size)
    tests = {name: min(1.0, float(p)) for name, p in tests.items()}
    return Uniformity(min(1.0, len(tests) * min(tests.values())), tests, draws)


def _signs(bits: np.ndarray, size: int) -> np.ndarray:
    """The first `size` signs of each row."""
    return _SIGNS_OF_BYTE.take(bits[:, : -(-size // 8)], axis=0).reshape(len(bits), -1)[:, :size]


def _few_rows(bits: np.ndarray, size: int) -> Iterator[np.ndarray]:
    rows = _ENTRIES_AT_ONCE // size + 1
    return (_signs(bits[first : first + rows], size) for first in range(0, len(bits), rows))


def _pairs(bits: np.ndarray, size: int) -> float:
    v, largest = _signs(bits, size), 0.0
    for first in range(0, size, _PAIRED_AT_ONCE):
        products = v[:, first : first + _PAIRED_AT_ONCE].T @ v[:, first:]
        largest = max(largest, float(np.abs(np.triu(products, 1)).max()))
    return _fair_coins(largest, math.comb(size, 2), len(v))


def _fair_coins(largest: float, sums: int, draws: int) -> float:
    """For the largest in size of so many sums, each of `draws` fair and independent signs."""
    return 2 * sums * binom.cdf((draws - largest) / 2, draws, 0.5)


def _chi_square_tail(statistic: float, terms: int) -> float:
    """Chernoff's bound, which holds for squares of independent sub-Gaussian terms too."""
    ratio = statistic / terms
    return math.exp(-terms / 2 * (ratio - 1 - math.log(ratio))) if ratio > 1 else 1.0


def _cells(counts: np.ndarray, chances: np.ndarray | float, draws: int) -> float:
    tails = np.minimum(binom.cdf(counts, draws, chances), binom.sf(counts - 1, draws, chances))
    return 2 * len(counts) * float(tails.min())


def _common_factor(bits: np.ndarray, size: int) -> float:
    """Finds the direction of most variance in one half, and tests it on the other."""
    first, second = bits[: len(bits) // 2], bits[len(bits) // 2 :]
    direction = _signs(first[:1], size)[0]
    for _ in range(30):
        direction = sum((v @ direction @ v for v in _few_rows(first, size)), 0 * direction)
        direction /= np.linalg.norm(direction)
    squares = sum(float(np.square(v @ direction).sum()) for v in _few_rows(second, size))
    return _chi_square_tail(squares, len(second))


def _counts_of_plus(pluses: np.ndarray, size: int) -> float:
    cuts = np.unique(binom.ppf([0.001, 0.02, 0.15, 0.35, 0.5, 0.65, 0.85, 0.98, 0.999], size, 0.5))
    at_most = (pluses[:, None] <= cuts).sum(0)
    return _cells(at_most, binom.cdf(cuts, size, 0.5), len(pluses))


def _fixed_parity(bits: np.ndarray) -> float:
    """A product of any set of coordinates that never varies lowers the rank over GF(2)."""
    basis: dict[int, int] = {}
    for row in np.packbits(bits[1:] ^ bits[0], axis=1):
        vector = int.from_bytes(row.tobytes())
        while vector and vector.bit_length() in basis:
            vector ^= basis[vector.bit_length()]
        if vector:
            basis[vector.bit_length()] = vector
    rows, columns = len(bits) - 1, bits.shape[1]
    return 1.0 if len(basis) == min(rows, columns) else 2.0 ** -abs(rows - columns)


def _repeats(bits: np.ndarray, size: int) -> float:
    draws = len(bits)
    repeats = draws - len({row.tobytes() for row in bits})
    # Each vector repeats an earlier one with probability at most draws / 2^n.
    return binom.sf(repeats - 1, draws, min(1.0, max(math.ldexp(draws, -size), 1e-300)))
