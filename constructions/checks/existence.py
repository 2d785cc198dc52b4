"""Theorem 2.1 and its lemmas: build each network, and measure it in exact arithmetic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import sympy
from scipy.stats import binom

from constructions.existence.construction import Construction
from constructions.existence.regions import construct_for_regions, interval_network
from constructions.existence.shapes import Region, labels_at
from constructions.existence.step_networks import (
    StepNetwork,
    move_biases_off_zero,
    relu_network,
    shift_zero_biases,
    slab_volume,
    stack,
)
from constructions.rationals import Rationals
from theorems.claims import BrokenStep, Claim
from theorems.evidence import Check, Evidence, disagreement, replayed_step
from theorems.ledger.theorem_2_1 import W_max, diameter
from theorems.measurements import Measurement, Measurements
from theorems.verdicts import ERROR_EACH

_SAMPLES = 10_000
_EPSILONS = ("0.1", "0.03", "0.01", "0.004")
_SMALL = Fraction(1, 1000)
PICTURED = (2, "0.01")


@dataclass(frozen=True)
class CertifiedNetwork:
    """The volume on which it is wrong is at most `certified`."""

    n: int
    epsilon: float
    units: int
    certified: float
    sampled: float


@dataclass(frozen=True, kw_only=True)
class CertifiedNetworks(Check):
    networks: Sequence[CertifiedNetwork]


def _example_regions(size: int) -> list[dict[str, Any]]:
    """Two boxes that share a face and two balls, with the classes on the diagonals."""

    def box(low: list[float], high: list[float]) -> dict[str, Any]:
        return {"box": {"low": [*low, 0.1][:size], "high": [*high, 0.9][:size]}}

    def ball(center: list[float], radius: float) -> dict[str, Any]:
        return {"ball": {"center": [*center, 0.5][:size], "radius": radius}}

    shapes = [box([0.05, 0.05], [0.5, 0.48]), box([0.5, 0.05], [0.95, 0.4])]
    shapes += [ball([0.73, 0.69], 0.24), ball([0.25, 0.74], 0.23)]
    return [{"label": index % 2, **shape} for index, shape in enumerate(shapes)]


@cache
def example(size: int, epsilon: str) -> Construction:
    return construct_for_regions(_example_regions(size), epsilon)


def _cube(rng: np.random.Generator, count: int, size: int) -> Rationals:
    return Rationals(rng.integers(1, 2**24, (count, size)), 2**24)


def certified_networks(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng = np.random.default_rng(seed)
    for size in (2, 3):
        rows, cases = [], list[Measurement]()
        for epsilon in _EPSILONS:
            built, points = example(size, epsilon), _cube(rng, _SAMPLES, size)
            truth = labels_at(built.regions, points.floats())
            mistakes = int(((built.network.labels(points) != truth) & (truth >= 0)).sum())
            bound = built.facts()["wrong_volume"]
            if binom.sf(mistakes - 1, _SAMPLES, bound) <= ERROR_EACH:
                yield disagreement("the certified volume", bound, mistakes / _SAMPLES)
            cases.append({"n": size, "m": 2, "epsilon": epsilon, "V_D": built.wrong_volume})
            units = built.network.hidden_units
            rows.append(CertifiedNetwork(size, float(epsilon), units, bound, mistakes / _SAMPLES))
        last = rows[-1]
        what = (
            f"Four regions with n = {size}, at ε from {_EPSILONS[0]} to {_EPSILONS[-1]}. At the "
            f"last, {last.units} units are certified wrong on a volume of at most "
            f"{last.certified:.2g}, and sampling finds {last.sampled:.2g}."
        )
        found = Measurements(claim, cases, ["V_D"]).evidence(what)
        yield CertifiedNetworks(**vars(replace(found, intervals=len(rows))), networks=rows)


def deep_network_and_its_shells(claim: Claim, seed: int) -> Iterator[Evidence]:
    size, half, epsilon = 6, Fraction(1, 2), "0.05"
    quarters = [
        {"label": (i + j) % 2, "box": {"low": [i * half, j * half, *[0] * 4], "high": [
            (i + 1) * half, (j + 1) * half, *[1] * 4]}}
        for i in (0, 1)
        for j in (0, 1)
    ]  # fmt: skip
    built = construct_for_regions(quarters, epsilon)
    points = _cube(np.random.default_rng(seed), _SAMPLES, size)
    right = np.eye(2)[labels_at(built.regions, points.floats())]
    bias = built.network.bias_on(built.network.pattern(points)).floats()
    off = int(((built.network.outputs(points).floats() != right) | (bias != right)).any(1).sum())
    volume, layers = built.facts()["wrong_volume"], len(built.network.layers) - 1
    if min(binom.sf(off - 1, _SAMPLES, volume), binom.cdf(off, _SAMPLES, volume)) <= ERROR_EACH:
        yield disagreement("the volume of the shells", volume, off / _SAMPLES)
    case = {"n": size, "m": 2, "epsilon": epsilon, "V_D": built.wrong_volume, "layers": layers}
    what = (
        f"For a chequerboard in {size} dimensions the shells have volume {volume:.4f}. F or its "
        f"bias part differs from the label's unit vector at {off / _SAMPLES:.4f} of random points."
    )
    found = Measurements(claim, [case], ["V_D", "layers"]).evidence(what, volume=volume)
    yield replace(found, intervals=2)


def _classes_on_a_line(seed: int) -> Iterator[list[Region]]:
    """Seven touching intervals, of three classes."""
    rng = np.random.default_rng(seed)
    for _ in range(20):
        ends = [Fraction(int(v), 100) for v in np.sort(rng.choice(101, 8, replace=False))]
        yield [Region(int(rng.integers(3)), (a,), (b,)) for a, b in pairwise(ends)]


def _pieces(regions: Sequence[Region], network: StepNetwork) -> Iterator[tuple[Region, list[Any]]]:
    """The parts of intervals on which a network is constant, each with its outputs there."""
    units = zip(network.weight.fractions(), network.bias.fractions(), strict=True)
    jumps = {-bias / w for (w,), bias in units if w}
    for region in regions:
        (low,), (high,) = region.low, region.high
        for a, b in pairwise([low, *sorted(j for j in jumps if low < j < high), high]):
            yield Region(region.label, (a,), (b,)), network.outputs([(a + b) / 2]).fractions()


def _winner(outputs: list[Fraction]) -> int | None:
    return outputs.index(max(outputs)) if outputs.count(max(outputs)) == 1 else None


def _wrong_length(regions: Sequence[Region], network: StepNetwork) -> Fraction:
    """D is that part, with as little around its ends as one likes."""
    wrong = (part for part, outputs in _pieces(regions, network) if _winner(outputs) != part.label)
    return sum((part.box_volume for part in wrong), Fraction(0))


def one_class_on_a_line(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases = list[Measurement]()
    for regions in _classes_on_a_line(seed):
        pieces = _pieces(regions, interval_network(regions, 0))
        error = max(abs(output - (1 if part.label == 0 else -1)) for part, (output,) in pieces)
        cases.append({"n": 1, "m": 3, "epsilon": _SMALL, "V_D": 0, "error": error})
    what = "For touching intervals on a line, the error was computed exactly, with D empty."
    yield Measurements(claim, cases, ["V_D", "error"]).evidence(what)


def stacked_classes_on_a_line(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases = list[Measurement]()
    for regions in _classes_on_a_line(seed):
        network = stack([interval_network(regions, label) for label in range(3)])
        cases.append({"n": 1, "m": 3, "epsilon": _SMALL, "V_D": _wrong_length(regions, network)})
    what = "For three classes on a line, the stack's wrong volume was computed exactly."
    yield Measurements(claim, cases, ["V_D"]).evidence(what)


def _step_networks(seed: int, size: int) -> Iterator[tuple[StepNetwork, Rationals]]:
    """Each has zero biases, weights of very different sizes, and points that include kinks."""
    rng = np.random.default_rng(seed)
    for _ in range(20):
        weight = Rationals(rng.integers(-2, 3, (5, size)) * 10 ** rng.integers(0, 3, (5, 1)), 100)
        bias, output = Rationals(rng.integers(-1, 2, 5), 4), Rationals(rng.integers(-5, 6, (3, 5)))
        yield StepNetwork(weight, bias, output), Rationals(rng.integers(0, 9, (50, size)), 8)


def _own_classes(network: StepNetwork) -> list[Region]:
    """Where on (0, 1) each of its outputs wins."""
    pieces = _pieces([Region(None, (Fraction(0),), (Fraction(1),))], network)
    won = [Region(_winner(outputs), part.low, part.high) for part, outputs in pieces]
    return [region for region in won if region.label is not None]


def _witness_network(step: BrokenStep) -> StepNetwork:
    values = step.witness.values
    return StepNetwork(values["weight"], values["bias"], values["output"])


def printed_shift(claim: Claim, step: BrokenStep) -> Evidence:
    witness, epsilon = _witness_network(step), Fraction(step.witness.values["epsilon"])
    gamma = epsilon * witness.weight.largest_size() / (4 * len(witness.bias))  # as n = 1
    printed = _wrong_length(_own_classes(witness), shift_zero_biases(witness, gamma))
    summary = f"{step.witness.story} The label is then wrong on a volume of {printed}."
    return replayed_step(step.name, printed >= epsilon, summary, wrong_volume=str(printed))


def repaired_shift(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases, witnesses = list[Measurement](), map(_witness_network, claim.broken_steps)
    for network in (*witnesses, *(network for network, _ in _step_networks(seed, 1))):
        moved = move_biases_off_zero(network, _SMALL)[0]
        case = {"n": 1, "m": len(network.output), "epsilon": _SMALL}
        case["b_min"] = min(map(abs, moved.bias.fractions()))
        cases.append({**case, "V_D": _wrong_length(_own_classes(network), moved)})
    what = "The repaired shift was measured exactly on networks on a line, the witness among them."
    yield Measurements(claim, cases, ["V_D", "b_min"]).evidence(what)


def step_network_and_bias_part(claim: Claim, seed: int) -> Iterator[Evidence]:
    pairs = set()
    for network, points in _step_networks(seed, 3):
        moved = move_biases_off_zero(network, 1)[0]
        relu = relu_network(moved)
        sides = moved.outputs(points), relu.bias_on(relu.pattern(points))
        pairs |= set(zip(*(np.ravel(side.fractions()) for side in sides), strict=True))
    cases = [{"n": 3, "G_x": output, "B_x": bias} for output, bias in sorted(pairs)]
    what = "Both were computed exactly on 20 random networks, kinks included."
    yield Measurements(claim, cases).evidence(what)


def volumes_of_slabs(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng = np.random.default_rng(seed)
    slabs: list[tuple[list[int], Fraction, Fraction]] = [
        ([1], Fraction(-1, 2), Fraction(1, 10)),
        ([1, 1], Fraction(-1), Fraction(1, 100)),
    ]
    for size in rng.integers(1, 7, 100):
        weight = rng.choice([-5, -3, -1, 1, 2, 4], size).tolist()
        middle = -Fraction(sum(weight), 2) + Fraction(int(rng.integers(-8, 9)), 8)
        slabs.append((weight, middle, Fraction(1, int(rng.integers(2, 50)))))
    cases = [
        {
            "V_slab": slab_volume(weight, bias, a),
            "a": a,
            "n": len(weight),
            "diameter": sympy.sqrt(len(weight)),
            "W_2": sympy.sqrt(sum(w * w for w in weight)),
            "W_max": max(map(abs, weight)),
        }
        for weight, bias, a in slabs
    ]
    found = Measurements(claim, cases)
    ratios = {_bound_name(relation): ratio for relation, ratio in found.largest_ratios().items()}
    reach = " and ".join(f"{ratio:.3f} times {name}" for name, ratio in ratios.items())
    what = f"The exact volumes of slabs in 1 to 6 dimensions reach at most {reach}."
    yield found.evidence(what, largest_ratios=ratios)


def _bound_name(relation: sympy.Basic) -> str:
    if relation.has(diameter):
        return "the printed bound"
    return "the first bound" if relation.has(W_max) else "the second"
