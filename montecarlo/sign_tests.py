"""Tests that sign vectors are uniform on {−1, 1}^n.

No sample can fill 2^784 cells, so each test looks for one way of failing. Every p-value is an upper
bound at every sample size, and they are combined by Bonferroni's inequality.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binom

from theorems.errors import InputError

_MOST_CELL_BITS = 12
_MOST_PAIRED = 4096


@dataclass(frozen=True)
class Uniformity:
    """`p_value` holds for all the tests together; `tests` has each one's own."""

    p_value: float
    tests: Mapping[str, float]
    draws: int

    @property
    def strongest(self) -> str:
        return min(self.tests, key=self.tests.__getitem__)

    def as_json(self) -> dict[str, Any]:
        return {"p_value": self.p_value, "tests": dict(self.tests), "draws": self.draws}


def uniformity(signs: Any, along: Any = None) -> Uniformity:
    """Whether the rows of `signs` could be independent and uniform on {−1, 1}^n.

    `along` is a direction, chosen before seeing them, in which a drift is suspected.
    """
    v = np.asarray(signs, dtype=np.float32)
    if v.ndim != 2 or len(v) < 2 or v.shape[1] < 1:
        raise InputError(f"signs must have two or more rows, each a sign vector, not {v.shape}")
    draws, size = v.shape
    if (np.abs(v) != 1).any():
        return Uniformity(0.0, {"an entry that is not ±1": 0.0}, draws)
    sums = v.sum(0, dtype=np.float64)
    tests = {
        "bias in one coordinate": _fair_coins(sums, draws),
        "bias spread over all": _chi_square_tail(float(sums @ sums) / draws, size),
    }
    along = np.zeros(size) if along is None else np.asarray(along, dtype=float).ravel()
    if along.shape != (size,):
        raise InputError(f"along must have {size} entries, not {along.size}")
    if along.any():
        unit = along / np.linalg.norm(along)
        tests["drift along the given direction"] = 2 * math.exp(-((sums @ unit) ** 2) / (2 * draws))
    if size > 1:
        paired = v[:, :_MOST_PAIRED]
        products = (paired.T @ paired)[np.triu_indices(paired.shape[1], 1)]
        tests["dependence in one pair"] = _fair_coins(products, draws)
        tests["dependence spread over all"] = _common_factor(v)
        tests["the number of plus signs"] = _counts_of_plus(v)
        if size <= _MOST_CELL_BITS:
            counts = np.bincount((v > 0) @ (1 << np.arange(size)), minlength=2**size)
            tests["the frequency of one vector"] = _cells(counts, 0.5**size, draws)
        else:
            tests["a parity shared by all"] = _fixed_parity(v[: size + 200] > 0)
            tests["repeated vectors"] = _repeats(v > 0)
    tests = {name: min(1.0, float(p)) for name, p in tests.items()}
    return Uniformity(min(1.0, len(tests) * min(tests.values())), tests, draws)


def _fair_coins(sums: np.ndarray, draws: int) -> float:
    """Each sum is of `draws` signs, fair and independent if the vectors are uniform."""
    return 2 * len(sums) * binom.cdf((draws - float(np.abs(sums).max())) / 2, draws, 0.5)


def _chi_square_tail(statistic: float, terms: int) -> float:
    """Chernoff's bound, which holds for squares of independent sub-Gaussian terms too."""
    ratio = statistic / terms
    return math.exp(-terms / 2 * (ratio - 1 - math.log(ratio))) if ratio > 1 else 1.0


def _cells(counts: np.ndarray, chances: np.ndarray | float, draws: int) -> float:
    tails = np.minimum(binom.cdf(counts, draws, chances), binom.sf(counts - 1, draws, chances))
    return 2 * len(counts) * float(tails.min())


def _common_factor(v: np.ndarray) -> float:
    """Finds the direction of most variance in one half, and tests it on the other."""
    first, second = v[: len(v) // 2], v[len(v) // 2 :]
    direction = first[0]
    for _ in range(30):
        direction = first.T @ (first @ direction)
        direction /= np.linalg.norm(direction)
    return _chi_square_tail(float(np.square(second @ direction).sum()), len(second))


def _counts_of_plus(v: np.ndarray) -> float:
    draws, size = v.shape
    cuts = np.unique(binom.ppf([0.001, 0.02, 0.15, 0.35, 0.5, 0.65, 0.85, 0.98, 0.999], size, 0.5))
    at_most = ((v > 0).sum(1)[:, None] <= cuts).sum(0)
    return _cells(at_most, binom.cdf(cuts, size, 0.5), draws)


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


def _repeats(bits: np.ndarray) -> float:
    draws, size = bits.shape
    repeats = draws - len({row.tobytes() for row in np.packbits(bits, axis=1)})
    # Each vector repeats an earlier one with probability at most draws / 2^n.
    return binom.sf(repeats - 1, draws, min(1.0, max(math.ldexp(draws, -size), 1e-300)))
