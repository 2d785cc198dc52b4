"""Intervals run forward through a network's steps, and linear bounds run backward.

The backward pass is CROWN (Zhang, Weng, Chen, Hsieh and Daniel, 2018), and with optimised slopes
α-CROWN (Xu, Zhang, Wang, Wang, Jana, Lin and Hsieh, 2021).
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import torch
from torch import Tensor

from torch_impl.certification.bound_rules import Affine, BatchNorm, Gate, Kink, Line, Maximum
from torch_impl.certification.lowering import StepGraph
from torch_impl.certification.tensor_intervals import OWN_ERROR, TensorInterval

# The weights of one backward pass have about this many entries in each value.
_WEIGHT_ENTRIES = 2**21
# Up to this width, a layer that is made of several affine steps is bounded as a whole.
_WIDEST_COMPOSED = 512
# Adam's steps on the slopes of the lines, and their size.
ASCENT_STEPS, _ASCENT_RATE = 20, 1.5


class Gates(Enum):
    """What a backward pass does at a gate: stop at its interval, or go on along a line."""

    STOP = auto()
    FLAT = auto()
    LONGER_SIDE = auto()
    OPTIMISED = auto()


class UnitGoal(NamedTuple):
    """To show that `sign` times these units, of a value that enters a gate, is at least `least`."""

    value: int
    units: Tensor
    sign: int
    least: float


class Bounds:
    """An interval for each value of one stream. `values` starts with that of the input."""

    def __init__(self, network: StepGraph, start: TensorInterval) -> None:
        self.network, self.values = network, {0: start}
        self.steps: dict[int, Affine | Gate] = {}
        self._errors: dict[int, Tensor | None] = {}

    @classmethod
    def of_output(
        cls,
        network: StepGraph,
        box: TensorInterval,
        most_units: int = 0,
        goals: Sequence[UnitGoal] = (),
    ) -> "Bounds":
        """The x stream. A layer with at most `most_units` undecided units gets linear bounds too.

        Those take one box at a time. Slopes are optimised for each goal in turn, until one fails.
        """
        found = cls(network, box.through(lambda t: t.unsqueeze(1)))
        # How many steps that mix entries lie before each value: in all, and since the last gate.
        depth, run = {0: 0}, {0: 0}
        for index, step in network.steps.items():
            source = step.sources[0]
            if isinstance(step, BatchNorm):
                step = step.given(found.values[source].centre)
            elif not isinstance(step, Affine):
                if run[source] > 1 and math.prod(network.shapes[source]) <= _WIDEST_COMPOSED:
                    found._tighten(source, None)
                if most_units and run[source] and depth[source] > 1:
                    units = step.undecided(found.values[source]).flatten().nonzero().squeeze(1)
                    if 0 < len(units) <= most_units:
                        found._tighten(source, units)
                for goal in goals:
                    if goal.value == source and not found._pursue(goal):
                        break
            found.steps[index] = step
            found.values[index] = step.bounds(*found._sources(step))
            mixes = isinstance(step, Affine) and step.terms > 1
            depth[index] = mixes + max(depth[s] for s in step.sources)
            run[index] = (mixes + max(run[s] for s in step.sources)) * isinstance(step, Affine)
        return found

    def of_bias(self) -> "Bounds":
        """The second stream, whose gates are those that this one leaves possible."""
        origin = torch.zeros_like(self.values[0].low[:1])
        found = Bounds(self.network, TensorInterval.between(origin, origin))
        found.steps = self.steps
        for index, step in self.steps.items():
            if isinstance(step, Affine):
                found.values[index] = step.bounds(*found._sources(step))
            else:
                found.values[index] = step.bias(*self._sources(step), *found._sources(step))
        return found

    def leads(self, y: Tensor, gates: Gates = Gates.STOP) -> Tensor:
        """Lower bounds on the label's score minus each class's, of shape (boxes, classes)."""
        output = self.network.output
        classes = torch.arange(self.network.shapes[output][1], device=y.device)
        own = (y.view(-1, 1, 1, 1) == classes).to(self.values[0].low)
        parts = (
            self.lowest(output, own - picks, gates) for picks in self.picks(output, classes, len(y))
        )
        return torch.cat([part.expand(len(y), -1) for part in parts], 1)

    def picks(self, index: int, units: Tensor, boxes: int = 1) -> Iterator[Tensor]:
        """One-hot weights on those units of a value, as many at a time as memory should hold."""
        shape = self.network.shapes[index]
        widest = max(map(math.prod, self.network.shapes.values()))
        for some in units.split(max(16, _WEIGHT_ENTRIES // (boxes * widest))):
            weights = self.values[0].low.new_zeros(len(some), math.prod(shape))
            yield weights.scatter_(1, some.unsqueeze(1), 1).view(1, -1, *shape)

    def lowest(self, index: int, weights: Tensor, gates: Gates) -> Tensor:
        """A lower bound on each weighted sum of a value's entries, of shape (boxes, functions)."""
        if gates is Gates.OPTIMISED:
            return self._optimised(index, weights)
        return self._backward(index, weights, gates, {})

    def _optimised(self, index: int, weights: Tensor, least: float = 0.0) -> Tensor:
        """Gradient ascent on the bounds under `least`. Any slopes give a sound bound."""
        best = self.lowest(index, weights, Gates.FLAT)
        best = best.fmax(self.lowest(index, weights, Gates.LONGER_SIDE))
        short = (best < least).any(0)
        free = {
            at: torch.zeros_like(self.values[step.sources[0]].low, requires_grad=True)
            for at, step in self.steps.items()
            if isinstance(step, Kink)
        }
        if not (free and short.any()):
            return best
        optimiser = torch.optim.Adam(free.values(), _ASCENT_RATE, (0.5, 0.5), maximize=True)
        for _ in range(ASCENT_STEPS):
            with torch.enable_grad():
                tilts = {at: value.sigmoid() for at, value in free.items()}
                found = self._backward(index, weights[:, short], Gates.LONGER_SIDE, tilts)
                best[:, short] = best[:, short].fmax(found.detach())
                if not (found.requires_grad and (best < least).any()):
                    break
                optimiser.zero_grad()
                found[best[:, short] < least].sum().backward(inputs=[*free.values()])
            optimiser.step()
        return best

    def _backward(
        self, index: int, weights: Tensor, gates: Gates, tilts: Mapping[int, Tensor]
    ) -> Tensor:
        pending, terms = {index: weights}, []
        while pending:
            index = max(pending)
            weights, step = pending.pop(index), self.steps.get(index)
            if isinstance(step, Affine):
                terms.append(_dot(weights, step.map.constant))
                if index not in self._errors:
                    self._errors[index] = step.error(*self._sources(step))
                if (error := self._errors[index]) is not None:
                    terms.append(-_dot(weights.abs(), error))
                pulled = step.map.transposed(weights)
            elif step is None or gates is Gates.STOP:
                value = self.values[index]
                radius = value.radius.add(value.size, alpha=OWN_ERROR)
                terms.append(_dot(weights, value.centre) - _dot(weights.abs(), radius))
                continue
            else:
                z = self.values[step.sources[0]]
                under, over, *leader = step.lines(z, gates is Gates.FLAT, tilts.get(index))
                weights, term = _along(weights, under, over)
                terms.append(term)
                pulled = [weights]
                if isinstance(step, Maximum):
                    pulled = step.rivals.transposed(weights.unsqueeze(-1) * leader[0].unsqueeze(1))
            for source, part in zip(step.sources, pulled, strict=True):
                pending[source] = pending[source] + part if source in pending else part
        return sum(terms[1:], terms[0])

    def _tighten(self, index: int, units: Tensor | None) -> None:
        """Those units by lines through the gates; or with None, all of them, back to the gates."""
        value, ways = self.values[index], [Gates.FLAT, Gates.LONGER_SIDE]
        low, high = value.low.flatten(1), value.high.flatten(1)
        if units is None:
            units, ways = torch.arange(low.shape[1], device=low.device), [Gates.STOP]
        for gates in ways:
            both = [
                self.lowest(index, torch.cat([picks, -picks], 1), gates).chunk(2, 1)
                for picks in self.picks(index, units)
            ]
            lows, negated_highs = (torch.cat(side, 1) for side in zip(*both, strict=True))
            low = low.index_copy(1, units, low[:, units].maximum(lows))
            high = high.index_copy(1, units, high[:, units].minimum(-negated_highs))
        self.values[index] = TensorInterval.between(
            low.view_as(value.low), high.view_as(value.high)
        )

    def _pursue(self, goal: UnitGoal) -> bool:
        """Tightens the goal's units on its side, and says if that met it."""
        index, units, sign, least = goal
        value = self.values[index]
        end = (value.low if sign > 0 else -value.high).flatten(1)
        found = [self._optimised(index, sign * picks, least) for picks in self.picks(index, units)]
        end = end.index_copy(1, units, end[:, units].maximum(torch.cat(found, 1)))
        moved = sign * end.view_as(value.low)
        ends = (moved, value.high) if sign > 0 else (value.low, moved)
        self.values[index] = TensorInterval.between(*ends)
        return bool((end[:, units] >= least).all())

    def _sources(self, step: Affine | Gate) -> list[TensorInterval]:
        return [self.values[source] for source in step.sources]


def _along(weights: Tensor, under: Line, over: Line) -> tuple[Tensor, Tensor]:
    """A positive weight takes the line under its gate, and a negative one the line over it."""
    positive, negative = weights.clamp(min=0), weights.clamp(max=0)
    pulled = (positive * under.slope.unsqueeze(1)).addcmul_(negative, over.slope.unsqueeze(1))
    return pulled, _dot(positive, under.intercept) + _dot(negative, over.intercept)


def _dot(weights: Tensor, value: Tensor) -> Tensor:
    weights, value = weights.flatten(2), value.flatten(1)
    return value @ weights[0].T if len(weights) == 1 else (weights * value.unsqueeze(1)).sum(2)
