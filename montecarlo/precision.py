"""Sampling until an interval is narrow enough, and sharing draws so as to get there soonest.

Every choice here follows from counts of successes and of multiplications, never from a clock.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from numbers import Real

import numpy as np

from montecarlo.intervals import mean_interval
from theorems.errors import InputError, require_count

MOST_TRIALS = 10**13
# By how much one round may multiply the draws so far.
_GROWTHS = np.geomspace(1.03, 8, 128)
# What `mean_interval` pays, in nats, for not knowing the best stake beforehand.
_COST_OF_MIXING = 2.5

# Takes the number of a round and of its draws, and returns their tally.
Round = Callable[[int, int], np.ndarray]


@dataclass(frozen=True)
class Effort:
    """So many trials; or with `precision`, until high − low is at most that, within so many."""

    trials: int
    precision: float | None = None

    def __post_init__(self) -> None:
        require_count("trials", self.trials, 1, MOST_TRIALS)
        width = self.precision
        if width is not None and not (isinstance(width, Real) and 0 < float(width) < 1):
            raise InputError(f"precision must lie strictly between 0 and 1, not {width!r}")

    @classmethod
    def asked(cls, trials: int | None, precision: float | None, usual: int) -> "Effort":
        if trials is None:
            trials = usual if precision is None else MOST_TRIALS
        return cls(trials, precision)

    def times(self, factor: int) -> "Effort":
        return Effort(min(factor * self.trials, MOST_TRIALS), self.precision)


def until_narrow(
    sample: Round, effort: Effort, confidence: float, first: float, share: int = 1
) -> np.ndarray:
    """The tally of rounds of draws, each sized by the ones before it, starting with `first`."""
    assert effort.precision is not None
    width, most = effort.precision, -(-effort.trials // share)

    def narrow(tally: np.ndarray) -> bool:
        found = mean_interval(tally, confidence)
        return found.high - found.low <= width

    tally = sample(0, max(1, min(math.ceil(first), most, 2**20)))
    for number in count(1):
        draws = int(tally.sum())
        if narrow(tally) or draws >= most:
            break
        if effort.trials == MOST_TRIALS and not narrow(tally * (most / draws)):
            raise InputError(f"that precision would take more than {MOST_TRIALS:.0e} trials")
        low, high = 0, len(_GROWTHS) - 1
        while low < high:  # the least growth that is enough, if the draws go on as they have
            middle = (low + high) // 2
            low, high = (low, middle) if narrow(tally * _GROWTHS[middle]) else (middle + 1, high)
        # A long step rests on a rough forecast, so it stops short and looks again.
        growth = _GROWTHS[low] if _GROWTHS[low] < 2 else 0.75 * _GROWTHS[low]
        tally = tally + sample(number, min(math.ceil(draws * growth), most) - draws)
    return tally


def draws_needed(variance: float | np.ndarray, width: float, confidence: float) -> np.ndarray:
    """Roughly, where the share of successes in one draw has this variance."""
    nats = math.log(2 / (1 - confidence)) + _COST_OF_MIXING
    return np.asarray(8 * nats * variance / width**2 + nats / width)


def variances_by_share(pilot: np.ndarray, points: int, most: int) -> np.ndarray:
    """The variance of a draw's share of successes with 1, 2, … `most` points, from a pilot's tally.

    One part comes from the mask, and no sharing lowers it. The rest comes from the choice of
    points, and falls as in any sampling without replacement.
    """
    draws, share = pilot.sum(), len(pilot) - 1
    levels = np.linspace(0, 1, share + 1)
    rate = levels @ pilot / draws
    single, shared = rate * (1 - rate), (levels - rate) ** 2 @ pilot / max(draws - 1, 1)

    def left(size: int | np.ndarray) -> np.ndarray:
        return np.asarray((points - size) / (size * (points - 1)))

    estimate = (shared - single * left(share)) / (1 - left(share))
    # The mask's part is a difference, and is not known to be less than its own standard error.
    of_masks = min(single, max(estimate, shared * math.sqrt(2 / draws)))
    return of_masks + (single - of_masks) * left(np.arange(1, most + 1))


def cheapest_share(
    variances: np.ndarray, draw_work: float, trial_work: float, width: float, confidence: float
) -> tuple[int, float]:
    """The number of points to a draw that reaches `width` with least work, and the draws needed."""
    needed = draws_needed(variances, width, confidence)
    best = int(np.argmin(needed * (draw_work + trial_work * np.arange(1, len(needed) + 1))))
    return best + 1, float(needed[best])
