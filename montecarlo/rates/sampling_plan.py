"""How long to sample: a fixed number of trials, or until the interval is narrow enough."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from numbers import Real
from typing import Any

import numpy as np

from montecarlo.intervals import Rate, check_confidence, mean_interval
from montecarlo.parallel.jobs import Job
from montecarlo.parallel.runner import IN_PROCESS, Runner
from theorems.errors import InputError, require_count
from theorems.seeds import derive

MOST_TRIALS = 10**13
# By how much one round may multiply the draws so far.
_GROWTHS = np.geomspace(1.03, 8, 128)
# What `mean_interval` pays, in nats, for not knowing the best stake beforehand.
_COST_OF_MIXING = 2.5

# Takes the number of a round and of its draws, and returns their tally.
Round = Callable[[int, int], np.ndarray]


@dataclass(frozen=True)
class SamplingPlan:
    """So many trials; or with `precision`, until high − low is at most that, within so many."""

    trials: int
    precision: float | None = None
    seed: int = 0
    confidence: float = 0.99
    runner: Runner = IN_PROCESS

    def __post_init__(self) -> None:
        object.__setattr__(self, "trials", require_count("trials", self.trials, 1, MOST_TRIALS))
        width = self.precision
        if width is not None and not (isinstance(width, Real) and 0 < float(width) < 1):
            raise InputError(f"precision must lie strictly between 0 and 1, not {width!r}")
        check_confidence(self.confidence)
        if width is not None and self.trials == MOST_TRIALS and width < 1 / MOST_TRIALS:
            raise InputError(
                f"a precision of {width} would take more than {MOST_TRIALS:.0e} trials"
            )

    @classmethod
    def asked(
        cls, trials: int | None, precision: float | None, usual: int, **rest: Any
    ) -> "SamplingPlan":
        if trials is None:
            trials = usual if precision is None else MOST_TRIALS
        return cls(trials, precision, **rest)

    def times(self, factor: int) -> "SamplingPlan":
        return replace(self, trials=min(factor * self.trials, MOST_TRIALS))

    def seeded_for(self, *purpose: object) -> "SamplingPlan":
        return replace(self, seed=derive(self.seed, *purpose))

    @property
    def fewest_draws(self) -> int:
        """Roughly what the precision takes when no trial succeeds."""
        assert self.precision is not None
        nats = math.log(2 / (1 - self.confidence)) + _COST_OF_MIXING
        return math.ceil(min(nats / self.precision, MOST_TRIALS))

    def rates(self, job: Job, first: int | None = None) -> list[Rate]:
        """One for each of the job's scales; with a precision, it must have only one.

        The job's own number of draws and its seed are replaced. `first` sizes the first round.
        """
        points = job.shape[1] - 1

        def sample(number: int, draws: int) -> np.ndarray:
            return self.runner.tally(replace(job, draws=draws, seed=derive(self.seed, number)))

        if self.precision is None:
            tallies = sample(0, -(-self.trials // points))
            return [Rate.from_tally(tally, self.confidence) for tally in tallies]
        first = first or self.fewest_draws
        tally = until_narrow(lambda *round_: sample(*round_)[0], self, first, points)
        return [Rate.from_tally(tally, self.confidence, stopped=True)]


def until_narrow(
    sample: Round, plan: SamplingPlan, first: int, points_per_draw: int = 1
) -> np.ndarray:
    """The tally of rounds of draws, each sized by the ones before it, starting with `first`."""
    assert plan.precision is not None
    width, most = plan.precision, -(-plan.trials // points_per_draw)

    def narrow(growth: float) -> bool:
        found = mean_interval(tally * growth, plan.confidence)
        return found.high - found.low <= width

    tally = sample(0, min(first, most, 2**20))
    for number in count(1):
        draws = int(tally.sum())
        if narrow(1) or draws >= most:
            break
        if plan.trials == MOST_TRIALS and not narrow(most / draws):
            raise InputError(f"that precision would take more than {MOST_TRIALS:.0e} trials")
        # The least growth that is enough, if the draws go on as they have.
        growth = _GROWTHS[bisect_left(_GROWTHS[:-1], True, key=narrow)]
        # A long step rests on a rough forecast, so it stops short and looks again.
        growth *= 1 if growth < 2 else 0.75
        tally = tally + sample(number, min(math.ceil(draws * growth), most) - draws)
    return tally
