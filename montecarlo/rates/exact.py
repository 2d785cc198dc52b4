"""Attack rates as exact fractions, for small scenarios. They are the oracle for the sampled ones.

With the target t fixed, the direct attack depends on the mask only through Z = W_t − W_y, and only
through which side of finitely many thresholds each Z_j lies on. So the winning masks are a union of
boxes in Z. What remains is the chance of such a box together with "t leads among the rivals", an
integral of piecewise polynomials.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from math import inf, prod

import numpy as np

from constructions.scenario import Scenario
from montecarlo.laws import Law
from montecarlo.rates.splines import Spline
from theorems.errors import TooMuchWork, WorkLimit
from torch_impl.attacks.directions import cross_entropy_weights, label_weights, margin_weights
from torch_impl.attacks.protocol import Attack

_WORK = 150_000
_COST_OF_A_POINT = 15

Side = tuple[Fraction | float, Fraction | float]
Box = tuple[Side, ...]


def has_one_target(attack: Attack, classes: int) -> bool:
    """Whether it climbs the leading rival's margin over the label, as FGSM does on two classes."""
    binary_fgsm = attack.weights is cross_entropy_weights and classes == 2
    return attack.weights is margin_weights or binary_fgsm


def exact_attack_rate(scenario: Scenario, law: Law, attack: Attack) -> Fraction | None:
    """Equation (10) exactly, or None where it is not rational or would take too much work."""
    is_linear = has_one_target(attack, scenario.network.classes) or attack.weights is label_weights
    rational = attack.norm == "linf" and not attack.clip and is_linear
    if not rational or not law.bands(0) or scenario.network.dimension > 12:
        return None
    work, points = WorkLimit(_WORK), range(len(scenario.labels))
    try:
        rates = [_rate_at(scenario, i, law, attack, work) for i in points]
    except TooMuchWork:
        return None
    return sum(rates, Fraction(0)) / len(rates)


def _rate_at(scenario: Scenario, index: int, law: Law, attack: Attack, work: WorkLimit) -> Fraction:
    point, label = scenario.points[index].fractions(), scenario.labels[index]
    if attack.weights is label_weights:  # it has no target, and Z is −W_y
        return _chance_of_own_row(law, label, _winning_boxes(scenario, index, None, attack, work))
    output = scenario.network.piece_at(point).bias if attack.blind else scenario.network(point)
    rivals = [i for i in range(len(output)) if i != label]
    if not any(point):  # the mask adds nothing to the logits
        rivals = [max(rivals, key=output.__getitem__)]
    # With one rival the point plays no part in choosing the target.
    weights = point if len(rivals) > 1 else [Fraction(0)] * len(point)
    total = Fraction(0)
    for target in rivals:
        boxes = list(_winning_boxes(scenario, index, target, attack, work))
        lags = {i: output[i] - output[target] for i in rivals if i != target}
        total += _chance_of_boxes(law, label, target, boxes, weights, lags, work)
    return total


def _winning_boxes(
    scenario: Scenario, index: int, target: int | None, attack: Attack, work: WorkLimit
) -> Iterator[Box]:
    network, label = scenario.network, scenario.labels[index]
    size, steps = network.dimension, attack.steps
    paths: list[tuple[tuple[int, ...], Box]] = [((0,) * size, ((-inf, inf),) * size)]
    for _ in range(steps):
        extended = []
        for offset, box in paths:
            work.spend(_COST_OF_A_POINT + network.hidden_units)
            weight = network.piece_at(scenario.moved(index, np.array(offset), steps)).weight
            rival = [Fraction(0)] * size if target is None else weight[target]
            choices = [
                _sides(side, Fraction(0) if attack.blind else mine - theirs)
                for side, mine, theirs in zip(box, weight[label], rival, strict=True)
            ]
            work.spend(size * prod(map(len, choices)))
            for choice in product(*choices):
                moved = tuple(o + sign for o, (sign, _) in zip(offset, choice, strict=True))
                extended.append((moved, tuple(side for _, side in choice)))
        paths = extended
    ends = network.labels(scenario.moved(index, np.array([offset for offset, _ in paths]), steps))
    start = network.labels(scenario.points[index])
    return (box for (_, box), end in zip(paths, ends, strict=True) if end != start)


def _sides(side: Side, threshold: Fraction) -> list[tuple[int, Side]]:
    """The parts of an interval of Z_j on which the attack steps down and up."""
    low, high = side
    parts = [(-1, (low, min(high, threshold))), (1, (max(low, threshold), high))]
    return [(sign, part) for sign, part in parts if part[0] < part[1]]


def _chance_of_own_row(law: Law, label: int, boxes: Iterable[Box]) -> Fraction:
    """That −W_y is in one of the boxes."""
    bands = [(-high, -low) for low, high in law.bands(label)]

    def chance(side: Side) -> Fraction:
        inside = sum(Fraction(max(min(b, side[1]) - max(a, side[0]), 0)) for a, b in bands)
        return Fraction(inside) / sum(b - a for a, b in bands)

    return Fraction(sum(prod(map(chance, box)) for box in boxes))


def chance_of_step_down(law: Law, label: int, x: Fraction, output: list[Fraction]) -> Fraction:
    """P(W_t < W_y) in one dimension, where t is the leading rival once W x is added to `output`."""
    rivals, total = [i for i in range(len(output)) if i != label], Fraction(0)
    for target in rivals:
        lags = {i: output[i] - output[target] for i in rivals if i != target}
        total += _chance_of_boxes(law, label, target, [((-inf, 0.0),)], [x], lags, WorkLimit(_WORK))
    return total


def _chance_of_boxes(
    law: Law,
    label: int,
    target: int,
    boxes: Sequence[Box],
    point: list[Fraction],
    lags: dict[int, Fraction],
    work: WorkLimit,
) -> Fraction:
    """P(W_t − W_y is in one of the boxes, and W_t · x > W_i · x + lags[i] for each i)."""
    if not boxes:
        return Fraction(0)

    def density(row: int) -> Spline:
        return Spline.uniform_on(law.bands(row))

    def dot_product(entries: list[Spline]) -> Spline:
        terms = [entry.stretched(x) for entry, x in zip(entries, point, strict=True) if x]
        return reduce(lambda a, b: a.convolved(b, work), terms)

    reach = sum(max(abs(a) for a, _, _ in density(row).terms) for row in (label, target))
    below = density(label).cumulative()

    @cache
    def jointly(side: Side) -> tuple[Spline, Fraction]:
        """The density of an entry of W_t together with Z_j being in `side`, and its mass."""
        low, high = (Fraction(max(-reach, min(reach, end))) for end in side)
        joint = density(target).multiplied(below.shifted(low) + below.shifted(high).times(-1), work)
        return joint, joint.mass()

    if not lags:
        return Fraction(sum(prod(jointly(side)[1] for side in box) for box in boxes))
    terms = []
    for box in boxes:
        unseen = prod(jointly(side)[1] for side, x in zip(box, point, strict=True) if not x)
        terms += dot_product([jointly(side)[0] for side in box]).times(unseen).terms
    leader = Spline(terms)
    for rival, lag in lags.items():
        behind = dot_product([density(rival)] * len(point)).cumulative().shifted(lag)
        leader = leader.multiplied(behind, work)
    return leader.mass()
