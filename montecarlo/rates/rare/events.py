"""Events of known probability, one of which must happen for a one-step attack to succeed.

The direct attack with target t moves by the signs of D = W_t − W_y + (W_x)_t − (W_x)_y. Its entries
are independent, so the chance that their signs are a corner that may win is a sum over the diagram
of corners, in fractions. Masks are drawn given that event, and the real attack is run on them.

On three or more classes FGSM mixes the rivals' rows. While the leading rival is ahead by a gap τ,
the others shift each entry of D by less than a small slack, and the event is widened by that much.
Success with two rivals closer than τ is not sampled; its probability is bounded from above.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from montecarlo.laws import Law
from montecarlo.rates.rare.corners import CornerDiagram, WeightedCorners
from montecarlo.rates.splines import Spline
from theorems.errors import TooMuchWork, WorkLimit

# The slack, as a fraction of the narrowest band over n. It adds about as much to an event's mass.
_SLACK = Fraction(1, 100)
_WORK = 100_000

Bands = list[tuple[Fraction, Fraction]]


@dataclass(frozen=True)
class Event:
    """At `point`, D for `target` has the signs of one of `corners`, give or take the slack.

    Coordinate j may go down if W_y − W_t exceeds `thresholds[0, j]`, and up if W_t − W_y exceeds
    `thresholds[1, j]`. With no target, the corners are drawn fairly, and there is no mask.
    """

    point: int
    corners: WeightedCorners
    target: int | None = None
    thresholds: np.ndarray | None = None


def attack_events(
    point: int,
    corners: CornerDiagram,
    slopes: list[list[Fraction]],
    label: int,
    law: Law,
    mixed: bool,
) -> list[Event]:
    """One for each rival. `slopes` is W_x less its row `label`; `mixed` is for FGSM's slack."""
    slack, events = _slack(law, slopes) if mixed else 0, []
    mirrored = Spline.uniform_on([(-high, -low) for low, high in law.bands(label)])
    for target, row in enumerate(slopes):
        if target != label:
            density = Spline.uniform_on(law.bands(target)).convolved(mirrored, WorkLimit(10**9))
            below = cache(density.cumulative().at)
            chances = [(below(slack - u), 1 - below(-slack - u)) for u in row]
            thresholds = np.array([[u - slack for u in row], [-u - slack for u in row]], float)
            events.append(Event(point, corners.weighted(chances), target, thresholds))
    return events


def _slack(law: Law, slopes: list[list[Fraction]]) -> Fraction:
    narrowest = min(high - low for row in range(len(slopes)) for low, high in law.bands(row))
    return _SLACK * narrowest / len(slopes[0])


def without_a_clear_leader(
    x: list[Fraction], corners: CornerDiagram, slopes: list[list[Fraction]], label: int, law: Law
) -> Fraction:
    """At least the probability that FGSM succeeds while its two leading rivals are within τ.

    Fix all columns of the mask but that of the largest |x_j|. The rivals' logits are then
    independent with a density of at most d, so two lead within τ with probability at most
    (m − 1)dτ. And FGSM moves each other coordinate only as some rival's D does.
    """
    bands = [law.bands(row) for row in range(len(slopes))]
    reach = max(abs(end) for row in bands for band in row for end in band)
    largest = 2 * reach + max(abs(u) for row in slopes for u in row)
    gap = math.ceil(math.log((len(slopes) - 2) * largest / _slack(law, slopes)) + 1e-9)
    pivot = max(range(len(x)), key=lambda j: abs(x[j]))
    spread = abs(x[pivot]) * min(sum(high - low for low, high in row) for row in bands)
    close = min(Fraction((len(slopes) - 1) * gap) / spread, Fraction(1)) if spread else Fraction(1)
    work = WorkLimit(_WORK)

    @cache
    def some_rival_goes(column: tuple[Fraction, ...]) -> tuple[Fraction, Fraction]:
        all_up = all_down = Spline.uniform_on(bands[label])
        for rival, u in enumerate(column):
            if rival != label:
                goes_down = Spline.uniform_on(bands[rival]).cumulative().shifted(u)
                all_up = all_up + all_up.multiplied(goes_down, work).times(-1)
                all_down = all_down.multiplied(goes_down, work)
        return 1 - all_up.mass(), 1 - all_down.mass()

    try:
        chances = [some_rival_goes(column) for column in zip(*slopes, strict=True)]
    except TooMuchWork:
        return close
    chances[pivot] = (Fraction(1), Fraction(1))
    return close * min(corners.weighted(chances).mass, Fraction(1))


def pairs_apart(
    first: Bands, second: Bands, least: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Entries a and b, uniform on their bands, given that a − b exceeds each entry of `least`.

    They are proposed in the smallest rectangles around that event, so half or more are kept however
    rare it is.
    """
    pairs = np.array([(*mine, *theirs) for mine in first for theirs in second], dtype=float)
    a_low, a_high, b_low, b_high = pairs.T[:, :, None]
    a_room = (a_high - np.maximum(a_low, b_low + least)).clip(0)
    b_room = (np.minimum(b_high, a_high - least) - b_low).clip(0)
    areas = (a_room * b_room).cumsum(0)
    a, b, waiting = np.empty_like(least), np.empty_like(least), np.arange(len(least))
    for _ in range(80):  # any left by then are in an event too thin for floats, and are at its edge
        pick, across, along = rng.random((3, len(waiting)))
        pair = (areas[:-1, waiting] <= pick * areas[-1, waiting]).sum(0)
        a[waiting] = a_high[pair, 0] - across * a_room[pair, waiting]
        b[waiting] = b_low[pair, 0] + along * b_room[pair, waiting]
        waiting = waiting[a[waiting] - b[waiting] <= least[waiting]]
        if not len(waiting):
            break
    return a, b
