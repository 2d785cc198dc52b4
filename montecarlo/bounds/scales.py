"""The scales λ at which bounds say something on one victim."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from montecarlo.bounds.experiment import Experiment
from theorems.claims import RateBound
from theorems.comparison import RARE, applicability
from theorems.evaluation import Span

_SCALES = [Fraction(d) * Fraction(10) ** power for power in range(-2, 19) for d in (1, 3)]


def is_rare(experiment: Experiment) -> bool:
    return experiment.chance.low > 0 and experiment.chance.high < RARE


def bound_at(claim: RateBound, experiment: Experiment, scale: Fraction) -> Span | None:
    """None where a hypothesis fails."""
    bound, failed = applicability(claim, experiment.values(claim, scale))
    return None if failed else bound


def bound_curve(
    claim: RateBound, experiment: Experiment, scales: Sequence[Fraction], points: int = 60
) -> list[tuple[float, Span | None]]:
    """The bound at these scales, and between them."""
    between = np.geomspace(float(min(scales)), float(max(scales)), points)
    finer = sorted({*scales, *(Fraction(f"{scale:.3g}") for scale in between)})
    return [(float(scale), bound_at(claim, experiment, scale)) for scale in finer]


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


def scales_around(gradient: Fraction) -> list[Fraction]:
    """Where no bound says anything: from a mask well under the gradient to one far above it."""
    power = math.floor(math.log10(gradient)) if gradient else 0
    return [Fraction(10) ** (min(max(power, -20), 20) + step) for step in range(-1, 4)]


def _marks(claim: RateBound, experiment: Experiment) -> list[int]:
    """Where it falls below 1. If C is tiny, that is long before it comes near its least."""
    bounds = (bound_at(claim, experiment, scale) for scale in _SCALES)
    highs = (bound.high if bound else math.inf for bound in bounds)
    if not is_rare(experiment):
        return next(([i] for i, high in enumerate(highs) if high < 1), [])
    every = list(highs)
    if min(every) >= 1:
        return []
    below = next(i for i, high in enumerate(every) if high < 1)
    return [below, next(i for i, high in enumerate(every) if high <= max(2 * min(every), 0))]
