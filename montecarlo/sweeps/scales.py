"""The scales λ at which an attack and its bounds show something on one setup."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction

from montecarlo.intervals import Rate
from montecarlo.sweeps.experiment import Experiment
from theorems.claims import RateBound
from theorems.comparison import RARE
from theorems.expected import is_known_proved
from theorems.sizing import PAPER_SCALE

MOST_CHOSEN_SCALES = 12
_SCALES = [Fraction(d) * Fraction(10) ** power for power in range(-2, 19) for d in (1, 3)]
_POWERS = range(-28, 30)
# A bound has met the rate once it is within this factor of its own limit.
_NEAR = 1.1

Bounds = Sequence[tuple[RateBound, Experiment]]


def is_rare(chance: Rate) -> bool:
    return chance.low > 0 and chance.high < RARE


def telling_scales(bounds: Bounds, most: int, also: Sequence[Fraction] = ()) -> list[Fraction]:
    """To test bounds: from a little before the first falls below 1, to well after the last does.

    Those two kinds of mark, and `also`, come on top of the `most` that are spread over the range.
    """
    firsts = [first for claim, experiment in bounds for first in _marks(claim, experiment)]
    marks = [*firsts, *map(_SCALES.index, also)]
    start = max(min(marks, default=4) - 2, 0)
    stop = min(max(*marks, start + 4, *(first + 5 for first in firsts), 6), len(_SCALES) - 1)
    stride = -(-(stop - start + 1) // most)
    return [_SCALES[i] for i in sorted({*range(stop, start - 1, -stride), start, *marks})]


def _marks(claim: RateBound, experiment: Experiment) -> list[int]:
    """Where it falls below 1. If C is tiny, that is long before it comes near its least."""
    bounds = map(experiment.curve(claim).enclosure, _SCALES)
    highs = (bound.high if bound else math.inf for bound in bounds)
    if not is_rare(experiment.chance):
        return next(([i] for i, high in enumerate(highs) if high < 1), [])
    every = list(highs)
    if min(every) >= 1:
        return []
    below = next(i for i, high in enumerate(every) if high < 1)
    return [below, next(i for i, high in enumerate(every) if high <= max(2 * min(every), 0))]


def chosen_scales(series: Sequence[tuple[Experiment, Bounds]], asked: Bounds) -> list[Fraction]:
    """To plot: from where the attack works as if unmasked, to where the best proved bound of each
    series has met the rate, and so has each bound that was `asked` for. They include the
    paper's."""
    first = min(unmasked_power(experiment) for experiment, _ in series)
    proved = ([pair for pair in bounds if is_known_proved(pair[0].id)] for _, bounds in series)
    ends = [_power_that_meets(bounds, first) for bounds in (*proved, *([pair] for pair in asked))]
    paper = round(math.log10(PAPER_SCALE))
    first, last = min(first, paper), max(paper, *ends)
    # In half decades, counted from the paper's scale.
    for stride in (1, *range(2, 60, 2)):
        halves = range(2 * (first - paper) // stride, -(2 * (paper - last) // stride) + 1)
        if len(halves) <= MOST_CHOSEN_SCALES:
            break
    powers = (divmod(stride * half, 2) for half in halves)
    scales = (PAPER_SCALE * Fraction(10) ** whole * (3 if half else 1) for whole, half in powers)
    return [scale for scale in scales if 1e-30 < scale < 1e30]


def unmasked_power(experiment: Experiment) -> int:
    """Of ten, at which the mask's entries are a tenth of the gradient's usual ones, or less."""
    setup = experiment.setup
    usual = float(setup.sampled_constants.mean_sum) / setup.n
    largest = max((float(high) for _, high in experiment.law(1).bands(setup.m - 1)), default=1)
    power = math.floor(math.log10(usual / largest)) - 1 if usual else -1
    return min(max(power, _POWERS[0]), _POWERS[-5])


def _power_that_meets(bounds: Bounds, first: int) -> int:
    """With no bound that says anything, it is far enough for the rate to have stopped falling."""
    curves = [experiment.curve(claim) for claim, experiment in bounds]

    def best(power: int) -> float:
        spans = (curve.enclosure(Fraction(10) ** power) for curve in curves)
        return min((float(min(span.high, 1)) for span in spans if span), default=1)

    if (limit := best(_POWERS[-1])) >= 1:
        return first + 4
    enough = min(_NEAR * limit or RARE, (1 + limit) / 2)
    powers = range(first + 2, _POWERS[-1])
    met = powers[min(bisect_left(powers, True, key=lambda p: best(p) <= enough), len(powers) - 1)]
    return met if best(met - 1) < 1 else met + 1  # two scales make a line
