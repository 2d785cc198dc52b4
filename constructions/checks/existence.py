"""Theorem 2.1 and its lemmas: build each network, and test it in exact arithmetic."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.stats import binom

from constructions.existence.lemmas import (
    StepNetwork,
    move_biases_off_zero,
    relu_network,
    shift_zero_biases,
    slab_volume,
    stack,
)
from constructions.existence.regions import construct_for_regions, interval_network
from constructions.existence.result import Construction
from constructions.existence.shapes import Region, labels_at
from constructions.rationals import Rationals
from theorems.claims import Claim
from theorems.verdicts import ERROR_EACH, Checks, Evidence, checked, replayed_step

CHECKS = Checks()
_SAMPLES = 10_000
_EPSILONS = ("0.1", "0.03", "0.01", "0.004")
PICTURED = (2, "0.01")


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


def _plausible(mistakes: int, bound: Fraction | None) -> bool:
    return bool(binom.sf(mistakes - 1, _SAMPLES, float(bound or 0)) > ERROR_EACH)


@CHECKS.of("theorem-2.1")
def certified_networks(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng = np.random.default_rng(seed)
    for size in (2, 3):
        rows, sound = [], True
        for epsilon in _EPSILONS:
            built, points = example(size, epsilon), _cube(rng, _SAMPLES, size)
            truth = labels_at(built.regions, points.floats())
            mistakes = int(((built.network.labels(points) != truth) & (truth >= 0)).sum())
            bound = built.facts()["wrong_volume"]
            sound &= bound < Fraction(epsilon) and _plausible(mistakes, built.wrong_volume)
            sizes = {"n": size, "epsilon": float(epsilon), "units": built.network.hidden_units}
            rows.append({**sizes, "certified": bound, "sampled": mistakes / _SAMPLES})
        last = rows[-1]
        summary = (
            f"Four regions with n = {size}, at ε from {_EPSILONS[0]} to {_EPSILONS[-1]}. At the "
            f"last, {last['units']} units are certified wrong on a volume of at most "
            f"{last['certified']:.2g}, and sampling finds {last['sampled']:.2g}."
        )
        yield checked(sound, summary, networks=rows, intervals=len(rows))


@CHECKS.of("theorem-2.1-boxes")
def deep_network_is_right_off_its_shells(claim: Claim, seed: int) -> Iterator[Evidence]:
    size, half = 6, Fraction(1, 2)
    quarters = [
        {"label": (i + j) % 2, "box": {"low": [i * half, j * half, *[0] * 4], "high": [
            (i + 1) * half, (j + 1) * half, *[1] * 4]}}
        for i in (0, 1)
        for j in (0, 1)
    ]  # fmt: skip
    built = construct_for_regions(quarters, "0.05")
    points = _cube(np.random.default_rng(seed), _SAMPLES, size)
    right = np.eye(2)[labels_at(built.regions, points.floats())]
    bias = built.network.bias_on(built.network.pattern(points)).floats()
    off = int(((built.network.outputs(points).floats() != right) | (bias != right)).any(1).sum())
    volume = built.facts()["wrong_volume"]
    agrees = _plausible(off, built.wrong_volume) and binom.cdf(off, _SAMPLES, volume) > ERROR_EACH
    summary = (
        f"For a chequerboard in {size} dimensions the shells have volume {volume:.4f}. F or its "
        f"bias part differs from the label's unit vector at {off / _SAMPLES:.4f} of random points."
    )
    yield checked(volume < 0.05 and agrees, summary, volume=volume, intervals=2)


@CHECKS.of("lemma-2.1")
def printed_tolerance_on_a_line(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, errors = np.random.default_rng(seed), []
    for _ in range(20):
        ends = [Fraction(int(v), 100) for v in np.sort(rng.choice(101, 8, replace=False))]
        regions = [Region(int(rng.integers(3)), (a,), (b,)) for a, b in pairwise(ends)]
        network = interval_network(regions, 0)
        # The network is constant between the ends, so the midpoints speak for every point.
        within = {-bias for bias in network.bias.fractions()[1:]} <= set(ends)
        found = network.outputs([region.center for region in regions]).fractions()
        wanted = [1 if region.label == 0 else -1 for region in regions]
        errors += [abs(g[0] - w) if within else 2 for g, w in zip(found, wanted, strict=True)]
    summary = (
        f"On {len(errors)} touching intervals, the construction in one dimension is within "
        f"{max(errors)} of ±1 everywhere but at their ends."
    )
    yield checked(max(errors) == 0, summary)


def _step_networks(seed: int, size: int) -> Iterator[tuple[StepNetwork, Rationals]]:
    """Each has zero biases, weights of very different sizes, and points that include kinks."""
    rng = np.random.default_rng(seed)
    for _ in range(20):
        weight = Rationals(rng.integers(-2, 3, (5, size)) * 10 ** rng.integers(0, 3, (5, 1)), 100)
        bias, output = Rationals(rng.integers(-1, 2, 5), 4), Rationals(rng.integers(-5, 6, (3, 5)))
        yield StepNetwork(weight, bias, output), Rationals(rng.integers(0, 9, (50, size)), 8)


@CHECKS.of("lemma-2.2")
def stacking_keeps_each_output(claim: Claim, seed: int) -> Iterator[Evidence]:
    same = []
    for (first, points), (second, _) in pairwise(_step_networks(seed, 2)):
        apart = np.hstack([np.array(g.outputs(points).fractions()) for g in (first, second)])
        same.append(stack([first, second]).outputs(points).fractions() == apart.tolist())
    yield checked(all(same), f"{sum(same)} of {len(same)} random stacks keep every output exactly.")


def _changed_length(before: StepNetwork, after: StepNetwork) -> Fraction:
    """On a line, the exact length on which the labels of two networks differ."""
    cuts = {Fraction(0), Fraction(1)}
    for network in (before, after):
        units = zip(network.weight.fractions(), network.bias.fractions(), strict=True)
        cuts |= {-bias / w for (w,), bias in units if w and 0 < -bias / w < 1}
    pieces = [(b - a, [(a + b) / 2]) for a, b in pairwise(sorted(cuts))]
    return Fraction(sum(length for length, x in pieces if before.labels(x) != after.labels(x)))


@CHECKS.of("lemma-2.4")
def repaired_and_printed_shifts(claim: Claim, seed: int) -> Iterator[Evidence]:
    step = claim.broken_step("the shift may scale with the largest row norm")
    values = step.witness.values
    witness = StepNetwork(values["weight"], values["bias"], values["output"])
    epsilon = Fraction(values["epsilon"])
    gamma = epsilon * witness.weight.largest_size() / (4 * len(witness.bias))  # as n = 1
    printed = _changed_length(witness, shift_zero_biases(witness, gamma))
    summary = f"{step.witness.story} The label is then wrong on a volume of {printed}."
    yield replayed_step(step.name, printed >= epsilon, summary, wrong_volume=str(printed))

    sound = []
    for network in (witness, *(network for network, _ in _step_networks(seed, 1))):
        moved, bound = move_biases_off_zero(network, epsilon)
        nonzero = all(moved.bias.fractions())
        sound.append(nonzero and _changed_length(network, moved) <= bound < epsilon / 2)
    summary = (
        f"The repaired shift leaves no zero bias and changes an exact length below ε/2 on "
        f"{sum(sound)} of {len(sound)} networks on a line, the witness among them."
    )
    yield checked(all(sound), summary)


@CHECKS.of("lemma-2.5")
def bias_part_is_the_step_network(claim: Claim, seed: int) -> Iterator[Evidence]:
    same = []
    for network, points in _step_networks(seed, 3):
        moved = move_biases_off_zero(network, 1)[0]
        relu = relu_network(moved)
        same.append(
            relu.bias_on(relu.pattern(points)).fractions() == moved.outputs(points).fractions()
        )
    summary = f"They agree exactly, kinks included, on {sum(same)} of {len(same)} random networks."
    yield checked(all(same), summary)


@CHECKS.of("lemma-2.3", "lemma-2.3-largest-weight", "lemma-2.3-sharp")
def slabs_against_their_bounds(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng = np.random.default_rng(seed)
    slabs: list[tuple[list[int], Fraction, Fraction]] = [
        ([1], Fraction(-1, 2), Fraction(1, 10)),
        ([1, 1], Fraction(-1), Fraction(1, 100)),
    ]
    for size in rng.integers(1, 7, 200):
        weight = rng.choice([-5, -3, -1, 1, 2, 4], size).tolist()
        middle = -Fraction(sum(weight), 2) + Fraction(int(rng.integers(-8, 9)), 8)
        slabs.append((weight, middle, Fraction(1, int(rng.integers(2, 50)))))
    # In squares, so that each ratio of volume to bound is rational.
    worst: dict[str, Fraction] = {}
    for weight, bias, a in slabs:
        size, length = len(weight), sum(w * w for w in weight)
        bounds = {"the printed bound": 4 * a**2 * size ** (size - 1) / length}
        if claim.id != "lemma-2.3":
            bounds = {"the first bound": (2 * a / max(map(abs, weight))) ** 2}
            bounds["the second"] = 8 * a**2 / length
        for name, bound in bounds.items():
            worst[name] = max(
                worst.get(name, Fraction(0)), slab_volume(weight, bias, a) ** 2 / bound
            )
    ratios = {name: float(square) ** 0.5 for name, square in worst.items()}
    found = " and ".join(f"{ratio:.3f} times {name}" for name, ratio in ratios.items())
    summary = f"The exact volumes of {len(slabs)} slabs in 1 to 6 dimensions reach at most {found}."
    yield checked(max(worst.values()) <= 1, summary, largest_ratios=ratios)
