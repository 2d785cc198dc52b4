"""Equations (11) and (13), and the printed steps that take a sign to be uniform."""

from collections.abc import Iterator
from fractions import Fraction

from constructions.random_networks import random_network, random_points
from constructions.scenario import Scenario
from montecarlo.intervals import frequency
from montecarlo.laws import M, U
from montecarlo.rates.exact import chance_of_step_down
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.sampled import chance_rate
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.splines import Spline
from theorems.claims import BrokenStep, Claim
from theorems.errors import WorkLimit
from theorems.evidence import Evidence, replayed_step
from theorems.measurements import Measurement, Measurements
from theorems.seeds import numpy_generator
from torch_impl.runtime.seeds import torch_generator


def uniform_directions(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, trials, cases = numpy_generator(seed), 70_000, list[Measurement]()
    for _ in range(400):
        network = random_network(rng)
        points, size = random_points(rng, 4, network.dimension), network.dimension
        scenario = Scenario(network, points, (0,) * 4, Fraction(1, 3))
        chance = chance_rate(ExactSetup(scenario), SamplingPlan(1, seed=seed)).exact
        if chance not in (0, 1):
            index = rng.integers(len(points), size=trials)
            ends = scenario.moved(index, rng.choice([-1, 1], (trials, size)), 1)
            rate = frequency(network.labels(ends) != network.labels(points)[index])
            cases.append({"n": size, "p_corner": Fraction(1, 2**size), "rate": rate, "C": chance})
        if len(cases) == 6:
            break
    what = f"On random networks, C was enumerated and {trials:,} uniform directions were tried."
    yield Measurements(claim, cases).evidence(what)


def closest_rows_of_m(claim: Claim, seed: int) -> Iterator[Evidence]:
    rows = M(1).sample(200, 10, 784, torch_generator(seed)).transpose(0, 1).flatten(1)
    cases, gaps = list[Measurement](), []
    for i in range(len(rows) - 1):
        gap, closest = (rows[i + 1] - rows[i]).abs().min(0)
        w_i, w_j = rows[i : i + 2, closest].tolist()
        gaps.append(gap.item())
        for size in (Fraction(499, 1000), Fraction(3, 5)):
            against = size if w_j > w_i else -size
            case = {"i": i, "j": i + 1, "w_i": w_i, "w_j": w_j, "lam": 1}
            cases.append({**case, "G": size, "u_i": against, "u_j": -against})
    what = (
        "In 200 masks of 10 × 784 from M(1), the gradient was set against the closest entries of "
        f"each two neighbouring rows, which differ by {min(gaps):.4f} or more."
    )
    yield Measurements(claim, cases).evidence(what, smallest_gap=min(gaps))


def sign_depends_on_the_target(claim: Claim, step: BrokenStep) -> Evidence:
    scenario = Scenario.from_dict(step.witness.values["scenario"])
    (x,) = scenario.points[0].fractions()
    positive = 1 - chance_of_step_down(U(step.witness.values["lam"]), 0, x, scenario.network([x]))
    summary = f"{step.witness.story} Integrated exactly: {positive}, against 1/2."
    return replayed_step(step.name, positive != Fraction(1, 2), summary, positive=str(positive))


def difference_is_not_one_row(claim: Claim, step: BrokenStep) -> Evidence:
    classes, lam = step.witness.values["classes"], Fraction(step.witness.values["lam"])
    difference = 1 - chance_of_step_down(U(lam), 0, Fraction(1), [Fraction(0)] * classes)
    positive_half = Spline([(Fraction(0), 0, Fraction(1))])
    one = Spline.uniform_on(U(lam).bands(0)).multiplied(positive_half, WorkLimit(100)).mass()
    leader = 1 - (1 - one) ** (classes - 1)
    summary = f"{step.witness.story} Integrated exactly: {difference} and {leader}."
    return replayed_step(step.name, difference != leader, summary)
