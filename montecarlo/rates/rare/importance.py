"""A rare rate is the known mass of some events, times how often they lead to a success.

The second factor is a plain frequency of independent trials, so its interval is the usual one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
import torch

from montecarlo.intervals import Rate
from montecarlo.laws import Law, masks_at_each_scale
from montecarlo.parallel.jobs import Job, binary_tally
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact import has_one_target
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.perturbations import attack_offsets, masked_logits
from montecarlo.rates.rare.corners import winning_corners
from montecarlo.rates.rare.events import Event, attack_events, pairs_apart, without_a_clear_leader
from montecarlo.rates.sampled import chance_rate
from montecarlo.rates.sampling_plan import SamplingPlan
from theorems.comparison import RARE
from theorems.seeds import numpy_generator
from torch_impl.attacks.directions import cross_entropy_weights, margin_weights
from torch_impl.attacks.protocol import Attack
from torch_impl.runtime.digests import tensor_digest

_MOST_DIMENSIONS = 128
_MOST_LEVELS = 2048  # over all points
_MOST_UNITS = 256
_MOST_CLASSES = 16
_UNITS_JUDGED = 2**24
_PILOT_TRIALS = 20_000
# A conditioned trial costs as much as several plain ones, and is worth at least this many.
_WORTH = 8
_FEWEST_DRAWS = 4096
_MOST_EXACT_BITS = 10_000


@dataclass(frozen=True, eq=False)
class ConditionedTrials(Job):
    """Each draw picks one of the `events` in proportion to its mass, and is drawn given it."""

    events: list[Event]
    law: Law | None = None
    attack: Attack | None = None

    @cached_property
    def mass(self) -> Fraction:
        return sum((event.corners.mass for event in self.events), Fraction(0))

    def tallies(self, block: int) -> Iterator[np.ndarray]:
        chances = [float(event.corners.mass / self.mass) for event in self.events]
        for draws, seed in self.batches(block):
            rng = numpy_generator(seed)
            counts = zip(self.events, rng.multinomial(len(draws), chances), strict=True)
            yield binary_tally(
                torch.cat([self._succeeds(event, k, rng) for event, k in counts if k])
            )

    def identity(self) -> list[object]:
        masses = torch.tensor(
            [float(event.corners.mass) for event in self.events], dtype=torch.float64
        )
        return [
            *super().identity(),
            self.law,
            self.attack and self.attack.full_name,
            tensor_digest([masses]),
        ]

    def _succeeds(self, event: Event, count: int, rng: np.random.Generator) -> torch.Tensor:
        setup, up = self.setup, event.corners.sample(count, rng)
        index = torch.full((count, 1), event.point, device=setup.x.device)
        corners = torch.from_numpy(2.0 * up - 1).to(setup.x)
        changed = setup.changed(index[:, 0], corners)
        if self.law is None or self.attack is None:
            return changed
        masks = self._masks(self.law, event, up, rng)
        table = setup.jacobians_at(index[0])
        moves = attack_offsets(setup, self.attack, masks, index, self.seed, table)
        # Events overlap, so a success counts for just one: that of its own leader and corner.
        logits = masked_logits(setup, masks, index, self.attack.blind)
        leader = margin_weights(logits, setup.y[index]).argmax(-1)[:, 0]
        return changed & (moves == corners).all(1) & (leader == event.target)

    def _masks(
        self, law: Law, event: Event, up: np.ndarray, rng: np.random.Generator
    ) -> torch.Tensor:
        assert event.target is not None
        assert event.thresholds is not None
        setup, label = self.setup, int(self.setup.y[event.point])
        shape, seed = (len(up), setup.m, setup.n), int(rng.integers(2**62))
        (drawn,) = masks_at_each_scale([law], shape, seed, like=setup.x)
        masks = drawn.cpu().numpy()
        for side, rows in enumerate([(label, event.target), (event.target, label)]):
            here = up == side
            least = np.broadcast_to(event.thresholds[side], up.shape)[here]
            above, below = pairs_apart(law.bands(rows[0]), law.bands(rows[1]), least, rng)
            masks[:, rows[0]][here], masks[:, rows[1]][here] = above, below
        return torch.from_numpy(masks).to(setup.x)


class RareRates:
    """A small scenario on which chance rarely changes the label."""

    def __init__(self, setup: ExactSetup) -> None:
        self.setup, scenario = setup, setup.scenario
        network, points = scenario.network, range(len(setup))
        width = _UNITS_JUDGED // (len(setup) * setup.n * network.hidden_units)
        self._corners = [
            winning_corners(network, scenario.points[i], scenario.rho, width) for i in points
        ]
        self._complete = all(corners.complete for corners in self._corners)

    @classmethod
    def of(cls, setup: AttackSetup, seed: int) -> "RareRates | None":
        """A pilot decides, on draws of its own, so that the choice costs no confidence."""
        if not isinstance(setup, ExactSetup):
            return None
        small = (
            setup.n <= _MOST_DIMENSIONS
            and setup.m <= _MOST_CLASSES
            and len(setup) * setup.n <= _MOST_LEVELS
            and 0 < setup.scenario.network.hidden_units <= _MOST_UNITS
        )
        if not small or len(setup) << setup.n <= 1 / RARE:
            return None
        pilot = chance_rate(setup, SamplingPlan(_PILOT_TRIALS, seed=seed))
        return cls(setup) if pilot.estimate < RARE else None

    def chance(self, plan: SamplingPlan) -> Rate | None:
        """None where plain sampling does as well."""
        fair = [(Fraction(1, 2), Fraction(1, 2))] * self.setup.n
        events = [Event(i, corners.weighted(fair)) for i, corners in enumerate(self._corners)]
        job = ConditionedTrials(self.setup, 0, 0, events)
        if self._complete:
            return Rate.exactly(job.mass / len(self.setup))
        return _sampled(job, Fraction(0), plan)

    def attack(
        self, law: Law, attack: Attack, plan: SamplingPlan
    ) -> tuple[Rate | None, Fraction | None]:
        """For one step: the rate by importance sampling, and exactly, where each can be had."""
        setup, scenario = self.setup, self.setup.scenario
        mixed = not has_one_target(attack, setup.m)
        covered = attack.weights in (margin_weights, cross_entropy_weights) and attack.steps == 1
        if not covered or not law.bands(0):
            return None, None
        events, unsampled = [], Fraction(0)
        for i, (corners, label) in enumerate(zip(self._corners, scenario.labels, strict=True)):
            weight = scenario.network.weight_on(scenario.network.pattern(scenario.points[i]))
            weight = weight * 0 if attack.blind else weight
            slopes = (weight + weight[label : label + 1] * -1).fractions()
            events += attack_events(i, corners, slopes, label, law, mixed)
            if mixed:
                x = scenario.points[i].fractions()
                unsampled += without_a_clear_leader(x, corners, slopes, label, law) / len(setup)
        job = ConditionedTrials(setup, 0, 0, events, law, attack)
        mass = job.mass / len(setup)
        known = self._complete and setup.m == 2
        exact = mass if known and mass.denominator.bit_length() <= _MOST_EXACT_BITS else None
        return _sampled(job, unsampled, plan), exact


def _sampled(job: ConditionedTrials, unsampled: Fraction, plan: SamplingPlan) -> Rate | None:
    """None unless it is known, before any draw, to do better than plain sampling."""
    mass = job.mass / len(job.setup)
    resolution = plan.precision / 2 if plan.precision else 1 / plan.trials
    if mass * _WORTH > 1 or unsampled > resolution:
        return None
    if plan.precision and mass:
        # A little under what is left of the precision, since the ends are rounded outward.
        left = (Fraction(plan.precision) - unsampled) * Fraction(999, 1000)
        plan = replace(plan, precision=float(min(left / mass, Fraction(1, 2))))
    else:
        plan = replace(plan, trials=max(plan.trials // _WORTH, min(plan.trials, _FEWEST_DRAWS)))
    given = (
        plan.seeded_for("importance").rates(job, _FEWEST_DRAWS)[0] if mass else Rate(0.0, 0.0, 0.0)
    )
    low, high = mass * Fraction(given.low), mass * Fraction(given.high) + unsampled
    return Rate(
        float(mass * Fraction(given.estimate)),
        math.nextafter(float(low), 0),
        min(math.nextafter(float(high), 1), 1.0) if high else 0.0,
        given.trials, given.draws, method="importance", unsampled=float(unsampled),
    )  # fmt: skip
