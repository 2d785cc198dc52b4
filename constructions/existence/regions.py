"""Theorem 2.1 for boxes and balls, with one hidden layer as in its proof."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from constructions import typed_input
from constructions.existence import DEFAULT_EPSILON
from constructions.existence.boxes import deep_network
from constructions.existence.construction import MOST_UNITS, Construction
from constructions.existence.labelling import number_labels, read_label
from constructions.existence.ridges import LATTICE, Ridges, fit_one_class, lattice_box
from constructions.existence.shapes import Region, labels_at, read_regions
from constructions.existence.step_networks import (
    StepNetwork,
    move_biases_off_zero,
    relu_network,
    stack,
)
from constructions.existence.wrong_volume import VolumeCertificate, certify
from constructions.rationals import Rationals
from theorems.errors import InputError

# By dimension: the squared length of the longest direction, and the cuts along each.
_LADDERS = {
    2: [(1, 1), (2, 8), (2, 16), (5, 16), (5, 32), (10, 32), (10, 64), (13, 64), (13, 128)],
    3: [(1, 1), (2, 8), (3, 16), (6, 16), (6, 32), (6, 64)],
}
_SAMPLES_PER_UNIT = 60
_FEWEST_SAMPLES = 16_384
# In multiply-adds, roughly. It bounds the time spent on an ε that cannot be reached.
_FITTING_WORK = 2 * 10**10
_SMALLEST_FITTED_EPSILON = Fraction(1, 10**4)


def construct_for_regions(
    regions: Any, epsilon: Any = DEFAULT_EPSILON, *, deep: bool = False, rescale: bool = False
) -> Construction:
    """A network whose bias part is right on the regions, off a set of volume below `epsilon`.

    `regions` is the list in a regions file, or the whole document. One hidden layer serves up to
    three dimensions. Boxes in more, or with `deep`, get two.
    """
    epsilon = typed_input.read_positive(epsilon, "epsilon")
    document = regions if isinstance(regions, dict) else {"regions": regions}
    shapes, rescaling = read_regions(document, rescale)
    outputs, classes = number_labels([shape.label for shape in shapes])
    shapes = [replace(shape, label=output) for shape, output in zip(shapes, outputs, strict=True)]
    size, count = len(shapes[0].low), max(len(classes), 2)
    if deep or size > 3:
        network, volume, cells = deep_network(shapes, count, epsilon)
    else:
        scores, certificate = _class_networks(shapes, epsilon)
        stacked = stack([scores.get(label) or _never_wins(scores, size) for label in range(count)])
        shifted, moved = move_biases_off_zero(stacked, (epsilon - certificate.volume) / 100)
        network, cells = relu_network(shifted), certificate.cells
        volume = certificate.volume + moved
    return Construction(network, classes, volume, shapes, cells, rescaling=rescaling)


def one_class_network(
    regions: Any, label: Any, epsilon: Any = DEFAULT_EPSILON
) -> tuple[StepNetwork, Fraction]:
    """Lemma 2.1, in up to three dimensions: positive on the label's regions, negative on the rest.

    It returns the network and a bound, below `epsilon`, on the volume where the sign is wrong.
    """
    shapes, label = read_regions({"regions": regions})[0], read_label(label, "label")
    if len(shapes[0].low) > 3:
        raise InputError(f"the regions have {len(shapes[0].low)} dimensions, and the limit is 3")
    sides = [replace(shape, label=int(shape.label != label)) for shape in shapes]
    if len({side.label for side in sides}) < 2:
        raise InputError(f"some of the regions, but not all, must have the label {label!r}")
    # With two classes the outputs are mirror images, so the winner is the positive one.
    scores, certificate = _class_networks(sides, typed_input.read_positive(epsilon, "epsilon"))
    return scores[0], certificate.volume


def interval_network(regions: Sequence[Region], label: int) -> StepNetwork:
    """Lemma 2.1 on a line: exactly 1 on the label's intervals and −1 off them, bar the ends."""
    own = [region for region in regions if region.label == label]
    ends = sorted(
        {Fraction(0), Fraction(1), *(e for r in own for e in r.low + r.high if 0 < e < 1)}
    )
    units, level = [], 0
    for start, end in pairwise(ends):
        wanted = 1 if any(r.low[0] <= start and end <= r.high[0] for r in own) else -1
        if wanted != level:
            units.append((1, -start, wanted - level) if start else (0, 1, wanted))
            level = wanted
    weight, bias, output = zip(*units, strict=True)
    return StepNetwork(Rationals.of([weight]).T, Rationals.of(bias), Rationals.of([output]))


def _never_wins(scores: dict[int, StepNetwork], size: int) -> StepNetwork:
    """The output of a class that has no region."""
    reach = min(sum(map(abs, network.output.fractions()[0])) for network in scores.values())
    return StepNetwork(Rationals.of([[0] * size]), Rationals.of([1]), Rationals.of([[-reach - 1]]))


def _class_networks(
    regions: Sequence[Region], epsilon: Fraction
) -> tuple[dict[int, StepNetwork], VolumeCertificate]:
    """Lemma 2.1 for each class, and a bound on the volume where the wrong one wins."""
    used = sorted({region.label for region in regions})
    if len(regions[0].low) == 1:
        exact = VolumeCertificate(Fraction(0), np.empty((0, 2, 1)))
        return {label: interval_network(regions, label) for label in used}, exact
    packed = [replace(region, label=used.index(region.label)) for region in regions]
    best, earlier = "", 1.0
    for ridges, weights, sampled in _fits(packed, len(used), epsilon):
        best = f"{len(ridges):,} units, which were wrong on about {sampled:.2g}"
        if sampled < 0.8 * epsilon:
            certificate = certify(ridges, weights, packed, epsilon)
            if certificate.volume < epsilon:
                networks = zip(used, map(ridges.network, weights.T), strict=True)
                return dict(networks), certificate
            best += f" and certified to {float(certificate.volume):.2g}"
        # Each rung doubles the units. Stop early when even the limit would not be enough.
        doublings = math.log2(MOST_UNITS / len(ridges))
        if doublings < 3 and sampled * min(sampled / earlier, 0.5) ** doublings > epsilon / 2:
            break
        earlier = sampled or earlier
    boxes = all(region.radius is None for region in regions)
    raise InputError(
        f"ε = {float(epsilon):g} is out of reach within the limit of {MOST_UNITS:,} hidden units "
        f"and of fitting work: the last try had {best}. Ask for a larger ε"
        + (", or use --deep, which reaches any ε for boxes" if boxes else "")
    )


def _fits(
    regions: Sequence[Region], classes: int, epsilon: Fraction
) -> Iterator[tuple[Ridges, np.ndarray, float]]:
    """Ever finer fits, each with its wrong volume as estimated from the samples."""
    ladder = _LADDERS[len(regions[0].low)]
    previous, work = None, 0
    for length, cuts in ladder[:4] if epsilon < _SMALLEST_FITTED_EPSILON else ladder:
        ridges = Ridges.spread(regions, length, cuts)
        work += (classes - 1) * len(ridges) ** 3
        if previous and (len(ridges) > MOST_UNITS or work > _FITTING_WORK):
            return
        count = max(_FEWEST_SAMPLES, _SAMPLES_PER_UNIT * len(ridges))
        points, labels, volume = _samples(regions, count)
        units_on = ridges.units_on(points)
        guesses = np.where(labels[:, None] == range(classes), np.inf, -np.inf)
        if previous:
            guesses = previous[0].scores(previous[1], previous[0].units_on(points))
        columns = [
            fit_one_class(ridges, units_on, np.where(labels == label, 1, -1), guesses[:, label])
            for label in range(1 if classes == 2 else classes)
        ]
        if classes == 2:  # the other class's fit is the mirror image
            columns.append(-columns[0])
        previous = ridges, np.stack(columns, axis=1)
        mistakes = ridges.scores(previous[1], units_on).argmax(axis=1) != labels
        yield *previous, float(mistakes.mean()) * volume


def _samples(regions: Sequence[Region], count: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Evenly spread lattice points of the regions, their labels, and about the regions' volume."""
    from scipy.stats import qmc  # slow to import

    boxes = np.array([lattice_box(region) for region in regions], dtype=float)
    volumes = np.abs(boxes[:, 1] - boxes[:, 0]).prod(axis=1) + 1
    # However small a region is, it gets some samples.
    counts = np.maximum(count * volumes / volumes.sum(), 32).astype(int)
    unit = qmc.Halton(boxes.shape[2], scramble=False).random(counts.sum() + 1)[1:]
    owner = np.repeat(np.arange(len(regions)), counts)
    points = (boxes[owner, 0] + unit * (boxes[owner, 1] - boxes[owner, 0])).round().astype(np.int64)
    labels = labels_at(regions, points / LATTICE)
    inside = labels >= 0
    volume = float(volumes.sum() * inside.mean()) / LATTICE ** boxes.shape[2]
    return points[inside], labels[inside], min(volume, 1.0)
