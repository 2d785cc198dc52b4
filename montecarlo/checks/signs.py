"""Equations (11) and (13), and the printed steps that take a sign to be uniform."""

from collections.abc import Iterator
from fractions import Fraction

import torch

from constructions.random_networks import random_network, random_points
from constructions.scenario import Scenario
from montecarlo.intervals import binomial_interval
from montecarlo.laws import M, U
from montecarlo.rates.exact import chance_of_step_down
from montecarlo.rates.exact_victim import ExactVictim
from montecarlo.rates.sampled import chance_rate
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.splines import Spline
from theorems.claims import Claim
from theorems.errors import WorkLimit
from theorems.verdicts import ERROR_EACH, Checks, Evidence, checked, replayed_step
from torch_impl.seeds import numpy_generator, torch_generator

CHECKS = Checks()


@CHECKS.of("equation-11")
def uniform_directions_meet_the_chance_rate(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, trials, covered = numpy_generator(seed), 20_000, []
    for _ in range(400):
        network = random_network(rng)
        points = random_points(rng, 4, network.dimension)
        scenario = Scenario(network, points, (0,) * 4, Fraction(1, 3))
        exact = chance_rate(ExactVictim(scenario), SamplingPlan(1, seed=seed)).estimate
        if 0 < exact < 1:
            index = rng.integers(len(points), size=trials)
            ends = scenario.moved(index, rng.choice([-1, 1], (trials, network.dimension)), 1)
            changed = int((network.labels(ends) != network.labels(points)[index]).sum())
            sampled = binomial_interval(changed, trials, 1 - ERROR_EACH)
            covered.append(sampled.low <= exact <= sampled.high)
        if len(covered) == 10:
            break
    summary = (
        f"On {sum(covered)} of {len(covered)} random networks, the rate of {trials:,} uniform "
        "directions has the enumerated C within its interval."
    )
    yield checked(bool(covered) and all(covered), summary, intervals=len(covered))


@CHECKS.of("equation-13")
def rows_of_m_are_apart(claim: Claim, seed: int) -> Iterator[Evidence]:
    masks = M(1).sample(200, 10, 784, torch_generator(seed))
    gap = float(masks.sort(1).values.diff(dim=1).min())
    decided = torch.equal((masks[:, 1:] - masks[:, :1]).sign(), masks[:, 1:].sign())
    summary = f"In 200 masks of 10 × 784 from M(1), the closest two rows differ by {gap:.4f}."
    yield checked(gap >= 1 and decided, summary, smallest_gap=gap)


@CHECKS.of("theorem-4.4")
def sign_depends_on_the_target(claim: Claim, seed: int) -> Iterator[Evidence]:
    step = claim.broken_step("the sign of the target's row minus the label's is uniform")
    scenario = Scenario.from_dict(step.witness.values["scenario"])
    (x,) = scenario.points[0].fractions()
    positive = 1 - chance_of_step_down(U(step.witness.values["lam"]), 0, x, scenario.network([x]))
    summary = f"{step.witness.story} Integrated exactly: {positive}, against 1/2."
    yield replayed_step(step.name, positive != Fraction(1, 2), summary, positive=str(positive))


@CHECKS.of("theorem-4.6")
def difference_is_not_one_row(claim: Claim, seed: int) -> Iterator[Evidence]:
    step = claim.broken_step("the sign of a difference of rows is the sign of one row")
    classes, lam = step.witness.values["classes"], Fraction(step.witness.values["lam"])
    difference = 1 - chance_of_step_down(U(lam), 0, Fraction(1), [Fraction(0)] * classes)
    positive_half = Spline([(Fraction(0), 0, Fraction(1))])
    one = Spline.uniform_on(U(lam).bands(0)).multiplied(positive_half, WorkLimit(100)).mass()
    leader = 1 - (1 - one) ** (classes - 1)
    summary = f"{step.witness.story} Integrated exactly: {difference} and {leader}."
    yield replayed_step(step.name, difference != leader, summary)
