"""Confidence intervals for rates. All are valid at every sample size; none is asymptotic."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainccinv, betaincinv

from theorems.errors import InputError, require_count
from theorems.evaluation import Span
from theorems.measurements import Sampled

# The fractions of its capital that each of the gamblers stakes; see `mean_interval`.
_STAKES = 1 / (1 + 2.0 ** np.arange(-4, 23))


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Rate(Interval):
    """A rate from `trials` pairs of a draw and a point, over `draws` independent draws.

    Where it was computed and not sampled, `exact` is the fraction and both counts are 0.
    `method` is "exact", "plain" or "importance". Importance sampling may leave out a part of the
    rate that is at most `unsampled`: `high` includes that, and `estimate` and `low` do not.
    """

    trials: int = 0
    draws: int = 0
    exact: Fraction | None = None
    method: str = "plain"
    unsampled: float = 0.0

    @classmethod
    def exactly(cls, value: Fraction) -> "Rate":
        return cls(float(value), float(value), float(value), exact=value, method="exact")

    @classmethod
    def from_tally(cls, tally: np.ndarray, confidence: float, stopped: bool = False) -> "Rate":
        """`tally[j]` counts the draws at which j of the points that share a draw succeeded.

        `stopped` says that their number depended on how they came out.
        """
        draws, points_per_draw = int(tally.sum()), len(tally) - 1
        trials = draws * points_per_draw
        if points_per_draw == 1 and not stopped:
            found = binomial_interval(int(tally[1]), draws, confidence)
        else:
            found = mean_interval(tally, confidence)
        return cls(found.estimate, found.low, found.high, trials, draws)

    @property
    def span(self) -> Span:
        return Span(self.low, self.high) if self.exact is None else Span(self.exact, self.exact)


@dataclass(frozen=True)
class Proportion(Interval):
    """`count` images `of` so many."""

    count: int
    of: int


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie strictly between 0 and 1, not {confidence}")


def binomial_interval(k: int, n: int, confidence: float = 0.99) -> Interval:
    """The Clopper–Pearson interval for k successes in n independent trials.

    >>> round(binomial_interval(0, 18).high, 6)
    0.254985
    """
    n = require_count("n", n, 1)
    k = require_count("k", k, 0, n)
    check_confidence(confidence)
    tail = (1 - confidence) / 2
    return Interval(k / n, *map(float, clopper_pearson(k, n, tail)))


def clopper_pearson(k: Any, n: int, tail: float) -> tuple[np.ndarray, np.ndarray]:
    """For a count or an array of them, two bounds that each fail with probability `tail`."""
    low = np.where(k > 0, betaincinv(k, n - k + 1, tail), 0)
    return low, np.where(k < n, betainccinv(k + 1, n - k, tail), 1)


def frequency(event: Any) -> Sampled:
    """For a check: the probability of an event, from an array that says at which draws it held."""
    return Sampled(partial(binomial_interval, int(event.sum()), len(event)))


def mean_interval(tally: np.ndarray, confidence: float) -> Interval:
    """An interval for the mean of independent draws in [0, 1]; `tally` counts each level j / J.

    A mean p is ruled out when gamblers who stake on "above p" or "below p" at fair odds have
    together multiplied their capital by 2 / (1 − confidence). By Ville's inequality the true mean
    is ever ruled out with at most the stated probability, whenever the sampling stops. The width
    follows the variance between draws, whatever the dependence within one.
    """
    check_confidence(confidence)
    levels = np.linspace(0, 1, len(tally))
    seen = tally > 0
    goal = math.log(2 / (1 - confidence))
    return Interval(
        float(levels @ tally / tally.sum()),
        _least_mean(levels[seen], tally[seen], goal),
        1 - _least_mean(1 - levels[seen], tally[seen], goal),
    )


def _least_mean(levels: np.ndarray, counts: np.ndarray, goal: float) -> float:
    def surplus(log_mean: float) -> float:
        growth = np.log1p(_STAKES[:, None] * (levels * math.exp(-log_mean) - 1)) @ counts
        return float(np.logaddexp.reduce(growth)) - math.log(len(_STAKES)) - goal

    average = float(levels @ counts / counts.sum())
    if average == 0 or surplus(-100.0) <= 0:
        return 0.0
    return math.exp(brentq(surplus, -100.0, math.log(average), xtol=1e-12))


@dataclass(frozen=True)
class Ratio:
    """Of two rates. It holds when both their intervals do. None means a divisor of 0."""

    estimate: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, top: Interval, bottom: Interval) -> "Ratio":
        pairs = (top.estimate, bottom.estimate), (top.low, bottom.high), (top.high, bottom.low)
        return cls(*(a / b if b > 0 else None for a, b in pairs))
