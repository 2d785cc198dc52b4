"""Intervals run forward through a network's steps, and linear bounds run backward.

The backward pass is CROWN (Zhang, Weng, Chen, Hsieh and Daniel, 2018), and with optimised slopes
α-CROWN (Xu, Zhang, Wang, Wang, Jana, Lin and Hsieh, 2021).
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import add

import torch
from torch import Tensor

from torch_impl.certification.bound_rules import (
    Affine,
    BatchNorm,
    Choice,
    Gate,
    Gates,
    Kink,
    Line,
    Maximum,
)
from torch_impl.certification.step_graph import StepGraph
from torch_impl.certification.tensor_intervals import OWN_ERROR, TensorInterval

# The weights of one backward pass have about this many entries in each value.
_WEIGHT_ENTRIES = 2**21
# Up to this width, a layer that is made of several affine steps is bounded as a whole.
_WIDEST_COMPOSED = 512
# Adam's steps on the slopes of the lines, and their size.
ASCENT_STEPS, _ASCENT_RATE = 20, 1.5

# A part of a weighted sum, as a centre and a radius.
_Term = tuple[Tensor, Tensor | float]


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
        ways: Sequence[Gates] = (Gates.FLAT, Gates.LONGER_SIDE),
    ) -> "Bounds":
        """The x stream. A layer with at most `most_units` undecided units gets linear bounds too.

        Those take one box at a time, and the best of the `ways` through the earlier gates.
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
                    everything = torch.arange(
                        math.prod(network.shapes[source]), device=box.low.device
                    )
                    found._tighten(source, everything, [Gates.STOP])
                if most_units and run[source] and depth[source] > 1:
                    units = step.undecided(found.values[source]).flatten().nonzero().squeeze(1)
                    if 0 < len(units) <= most_units:
                        found._tighten(source, units, ways)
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
                found.values[index] = step.bias(self.values[step.sources[0]], *found._sources(step))
        return found

    def leads(
        self, y: Tensor, gates: Gates = Gates.STOP, rivals: Tensor | None = None, least: float = 0.0
    ) -> Tensor:
        """Lower bounds on the label's score minus each rival's, of shape (boxes, rivals).

        The rivals are all the classes, unless they are given. Optimising stops at `least`.
        """
        source, _, matrix, constant = self.network.last_layer
        if rivals is None:
            rivals = torch.arange(len(matrix), device=y.device)
        error = self._error_of_last_layer().flatten(1).expand(len(y), -1)
        apart = (
            constant[y, None] - constant[rivals] - error[:, rivals] - error.gather(1, y[:, None])
        )
        apart = apart.masked_fill(y[:, None] == rivals, 0)
        size = self._functions_at_once(len(y))
        parts = (
            self.lowest(source, matrix[y, None] - matrix[some], gates, least - gap) + gap
            for some, gap in zip(rivals.split(size), apart.split(size, 1), strict=True)
        )
        return torch.cat(list(parts), 1)

    def _error_of_last_layer(self) -> Tensor:
        """How far each score can be from the exact image of the value that enters that layer."""
        error = None
        for index in self.network.last_layer.steps:
            step = self.steps[index]
            assert isinstance(step, Affine)
            if (own := self._error(index, step)) is not None:
                error = own if error is None else own + step.spread(error)
        like = self.values[0].low
        return (
            like.new_zeros(1, *self.network.shapes[self.network.output]) if error is None else error
        )

    def _error(self, index: int, step: Affine) -> Tensor | None:
        if index not in self._errors:
            self._errors[index] = step.error(*self._sources(step))
        return self._errors[index]

    def _functions_at_once(self, boxes: int) -> int:
        return max(
            16, _WEIGHT_ENTRIES // (boxes * max(map(math.prod, self.network.shapes.values())))
        )

    def picks(self, index: int, units: Tensor, boxes: int = 1) -> Iterator[Tensor]:
        """One-hot weights on those units of a value, as many at a time as memory should hold."""
        shape = self.network.shapes[index]
        for some in units.split(self._functions_at_once(boxes)):
            weights = self.values[0].low.new_zeros(len(some), math.prod(shape))
            yield weights.scatter_(1, some.unsqueeze(1), 1).view(1, -1, *shape)

    def lowest(
        self, index: int, weights: Tensor, gates: Gates, least: Tensor | float = 0.0
    ) -> Tensor:
        """A lower bound on each weighted sum of a value's entries, of shape (boxes, functions)."""
        if gates is Gates.OPTIMISED:
            return self._optimised(index, weights, least)
        return self._backward(index, weights, gates, {}).low

    def _optimised(self, index: int, weights: Tensor, least: Tensor | float) -> Tensor:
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
                found = self._backward(index, weights[:, short], Gates.LONGER_SIDE, tilts).low
                best[:, short] = best[:, short].fmax(found.detach())
                if not (found.requires_grad and (best < least).any()):
                    break
                optimiser.zero_grad()
                found[(best < least)[:, short]].sum().backward(inputs=[*free.values()])
            optimiser.step()
        return best

    def _backward(
        self, index: int, weights: Tensor, gates: Gates, tilts: Mapping[int, Tensor]
    ) -> TensorInterval:
        """Its upper end is a bound too only if the pass stops at gates or takes parallel lines."""
        pending, terms = {index: weights}, list[_Term]()
        while pending:
            index = max(pending)
            weights, step = pending.pop(index), self.steps.get(index)
            if isinstance(step, Affine):
                error = self._error(index, step)
                terms.append(_weighted(weights, step.map.constant, error))
                pulled = step.map.transposed(weights)
            elif step is None or gates is Gates.STOP:
                terms.append(_over(weights, self.values[index]))
                continue
            elif isinstance(step, Choice):
                pulled, term = self._through_choice(index, step, weights)
                terms.append(term)
            else:
                z = self.values[step.sources[0]]
                under, over, *leader = step.lines(z, gates, tilts.get(index))
                weights, term = _along(weights, under, over)
                terms.append(term)
                pulled = [weights]
                if isinstance(step, Maximum):
                    pulled = step.rivals.transposed(weights.unsqueeze(-1) * leader[0].unsqueeze(1))
            for source, part in zip(step.sources, pulled, strict=True):
                pending[source] = pending[source] + part if source in pending else part
        centres, radii = zip(*terms, strict=True)
        return TensorInterval.around(reduce(add, centres), reduce(add, radii))

    def _through_choice(
        self, index: int, step: Choice, weights: Tensor
    ) -> tuple[list[Tensor], _Term]:
        """Where it is decided, the weights go on to that branch. Elsewhere they stop."""
        z = self.values[step.sources[0]].through(lambda t: t.unsqueeze(1))
        first, second = weights * (z.low > 0), weights * (z.high < 0)
        stopped = _over(weights - first - second, self.values[index])
        return [torch.zeros_like(first), first, second], stopped

    def _tighten(self, index: int, units: Tensor, ways: Sequence[Gates]) -> None:
        value = self.values[index]
        low, high = value.low.flatten(1), value.high.flatten(1)
        for gates in ways:
            both = [self._ends(index, picks, gates) for picks in self.picks(index, units)]
            lows, highs = (torch.cat(side, 1) for side in zip(*both, strict=True))
            low = low.index_copy(1, units, low[:, units].maximum(lows))
            high = high.index_copy(1, units, high[:, units].minimum(highs))
        self.values[index] = TensorInterval.between(
            low.view_as(value.low), high.view_as(value.high)
        )

    def _ends(self, index: int, weights: Tensor, gates: Gates) -> tuple[Tensor, Tensor]:
        found = self._backward(index, weights, gates, {})
        if gates in (Gates.STOP, Gates.PARALLEL):
            return found.low, found.high
        return found.low, -self.lowest(index, -weights, gates)

    def _sources(self, step: Affine | Gate) -> list[TensorInterval]:
        return [self.values[source] for source in step.sources]


def _weighted(weights: Tensor, centre: Tensor, radius: Tensor | None) -> _Term:
    return _dot(weights, centre), 0.0 if radius is None else _dot(weights.abs(), radius)


def _over(weights: Tensor, value: TensorInterval) -> _Term:
    return _weighted(weights, value.centre, value.radius.add(value.size, alpha=OWN_ERROR))


def _along(weights: Tensor, under: Line, over: Line) -> tuple[Tensor, _Term]:
    """A positive weight takes the line under its gate, and a negative one the line over it."""
    if under.slope is over.slope:
        between = TensorInterval.between(under.intercept, over.intercept)
        return weights * under.slope.unsqueeze(1), _over(weights, between)
    positive, negative = weights.clamp(min=0), weights.clamp(max=0)
    pulled = (positive * under.slope.unsqueeze(1)).addcmul_(negative, over.slope.unsqueeze(1))
    return pulled, (_dot(positive, under.intercept) + _dot(negative, over.intercept), 0.0)


def _dot(weights: Tensor, value: Tensor) -> Tensor:
    weights, value = weights.flatten(2), value.flatten(1)
    return value @ weights[0].T if len(weights) == 1 else (weights * value.unsqueeze(1)).sum(2)
