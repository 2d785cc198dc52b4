"""The scales λ at which bounds say something on one setup."""

import math
from collections.abc import Sequence
from fractions import Fraction

from montecarlo.intervals import Rate
from montecarlo.sweeps.experiment import Experiment
from theorems.claims import RateBound
from theorems.comparison import RARE

MOST_CHOSEN_SCALES = 8
_SCALES = [Fraction(d) * Fraction(10) ** power for power in range(-2, 19) for d in (1, 3)]


def is_rare(chance: Rate) -> bool:
    return chance.low > 0 and chance.high < RARE


def telling_scales(
    bounds: Sequence[tuple[RateBound, Experiment]], most: int, also: Sequence[Fraction] = ()
) -> list[Fraction]:
    """From a little before the first bound falls below 1, to well after the last one does.

    Those two kinds of mark, and `also`, come on top of the `most` that are spread over the range.
    """
    firsts = [first for claim, experiment in bounds for first in _marks(claim, experiment)]
    marks = [*firsts, *map(_SCALES.index, also)]
    start = max(min(marks, default=4) - 2, 0)
    stop = min(max(*marks, start + 4, *(first + 5 for first in firsts), 6), len(_SCALES) - 1)
    stride = -(-(stop - start + 1) // most)
    return [_SCALES[i] for i in sorted({*range(stop, start - 1, -stride), start, *marks})]


def chosen_scales(
    bounds: Sequence[tuple[RateBound, Experiment]], experiment: Experiment
) -> list[Fraction]:
    """A few telling ones. With no bound, from well under the gradient to far above it."""
    if not bounds:
        gradient = experiment.constants_for(()).gradient
        power = math.floor(math.log10(gradient)) if gradient else 0
        return [Fraction(10) ** (min(max(power, -20), 20) + step) for step in range(-1, 4)]
    scales = telling_scales(bounds, MOST_CHOSEN_SCALES)
    last, gaps = len(scales) - 1, MOST_CHOSEN_SCALES - 1
    return sorted({scales[round(i * last / gaps)] for i in range(gaps + 1)})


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
