"""The four kinds of step that bounds pass through, each with its rules.

A value has a row for each box, and a row has the shape that the model gives it in a batch of one.
Weights on a value, such as gradients, have one more dimension: (boxes or 1, functions, ...).
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Size, Tensor

from torch_impl.certification.tensor_intervals import OWN_ERROR, WIDEST, Rounding, TensorInterval

Slope = Tensor | int


class Map:
    """An affine function of single rows, which have these shapes and the type of `like`."""

    def __init__(self, function: Callable[..., Tensor], shapes: list[Size], like: Tensor) -> None:
        self.of_row, self._shapes, self._like = function, shapes, like

    def __call__(self, *values: Tensor) -> Tensor:
        count = max(map(len, values))
        return _for_each_row(self.of_row, *(v.expand(count, *v.shape[1:]) for v in values))

    @cached_property
    def _at_zero(self) -> tuple[Tensor, Callable[[Tensor], tuple[Tensor, ...]]]:
        return torch.func.vjp(self.of_row, *map(self._like.new_zeros, self._shapes))[:2]

    @property
    def constant(self) -> Tensor:
        return self._at_zero[0].unsqueeze(0)

    @cached_property
    def matrix(self) -> Tensor:
        """Of its linear part, with a row for each result. The time is linear in their number."""
        (origin,), (result, pull) = map(self._like.new_zeros, self._shapes), self._at_zero
        if result.numel() <= origin.numel():
            return torch.func.jacrev(self.of_row)(origin).reshape(-1, *origin.shape)
        (columns,) = torch.func.jacrev(pull)(torch.zeros_like(result))
        return columns.reshape(origin.numel(), -1).T.reshape(-1, *origin.shape)

    def transposed(self, weights: Tensor) -> list[Tensor]:
        pulled = _for_each_row(self._at_zero[1], weights.flatten(0, 1))
        return [part.unflatten(0, weights.shape[:2]) for part in pulled]


def _for_each_row(function: Callable[..., Any], *values: Tensor) -> Any:
    """For a rare operation torch loops over the rows, and would say so at length."""
    torch._C._functorch._set_vmap_fallback_warning_enabled(False)  # type: ignore[attr-defined]
    try:
        return torch.vmap(function)(*values)
    finally:
        torch._C._functorch._set_vmap_fallback_warning_enabled(True)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Affine:
    """`absolute` is the linear part with each weight's size, or None if entries are only moved.

    `offset` is the size of what is added. Each result is a sum of `terms` products, computed with
    the error `rounding`; in training that is None. Where the coefficients are found in floats too,
    a result may be off by a further `drift` times the largest entry.
    """

    sources: tuple[int, ...]
    map: Map
    absolute: Map | None = None
    offset: Tensor | float = 0.0
    terms: int = 1
    rounding: Rounding | None = None
    drift: float = 0.0

    def bounds(self, *values: TensorInterval) -> TensorInterval:
        if self.absolute is None:
            lows, highs = zip(*((v.low, v.high) for v in values), strict=True)
            return TensorInterval.between(self.map(*lows), self.map(*highs))
        centre = self.map(*(v.centre for v in values))
        if self.rounding is None:
            return TensorInterval.around(centre, self.absolute(*(v.radius for v in values)))
        relative, underflow = self.rounding
        radius = self.absolute(*(v.radius.add(v.size, alpha=relative) for v in values))
        radius = radius + (relative * self.offset + underflow + self._drifted(values[0], radius))
        return TensorInterval.around(centre, radius.masked_fill_(radius > WIDEST, torch.nan))

    def error(self, *values: TensorInterval) -> Tensor | None:
        """How far the computed result can be from the exact one."""
        if self.rounding is None:
            return None
        if self.absolute is None:
            return OWN_ERROR * self.bounds(*values).size
        size = self.absolute(*(v.size for v in values)) + self.offset
        return (
            self.rounding.relative * size + self.rounding.absolute + self._drifted(values[0], size)
        )

    def spread(self, error: Tensor) -> Tensor:
        """How far an error in its one source can move the exact result."""
        if self.absolute is not None:
            return self.absolute(error)
        return (self.map(error) - self.map.constant).where(self.map.constant == 0, 0)

    def _drifted(self, value: TensorInterval, like: Tensor) -> Tensor | float:
        if not self.drift:
            return 0.0
        return self.drift * value.size.flatten(1).amax(1).view(-1, *[1] * (like.ndim - 1))

    def gradients(self, gradient: TensorInterval, rounding: Rounding) -> list[TensorInterval]:
        radius = gradient.radius.add(gradient.size, alpha=rounding.relative)
        radii = (self.absolute or self.map).transposed(radius)
        spare: Tensor | float = rounding.absolute
        if self.drift:
            total = gradient.size.flatten(2).sum(2)
            spare += self.drift * total.view(*total.shape, *[1] * (radii[0].ndim - 2))
        return [
            TensorInterval.around(centre, radius + spare)
            for centre, radius in zip(self.map.transposed(gradient.centre), radii, strict=True)
        ]


class Gates(Enum):
    """What a backward pass does at a gate: stop at its interval, or go on along a line."""

    STOP = auto()
    PARALLEL = auto()  # both lines have one slope, so that one pass finds both ends of an interval
    FLAT = auto()
    LONGER_SIDE = auto()
    OPTIMISED = auto()


class Line(NamedTuple):
    slope: Tensor
    intercept: Tensor


@dataclass(frozen=True)
class Kink:
    """z ↦ level + slope · (z − level), with one slope `below` the level and another `above` it.

    Where z can equal the level, either side is allowed for, so no convention on ties matters.
    """

    sources: tuple[int]
    level: Tensor
    below: Slope
    above: Slope
    rounding: Rounding | None
    is_relu: bool

    def bounds(self, z: TensorInterval) -> TensorInterval:
        if self.is_relu:  # whose own kernels are several times as fast
            return z.through(torch.relu)
        lower, upper = (lambda t: t.clamp(max=self.level)), (lambda t: t.clamp(min=self.level))
        if isinstance(self.below, int):  # a clamp, which is increasing and exact
            found = z.through(lower if self.below else upper)
        else:
            found = self._by_side(z, self._times(self.below, z.through(lower)), z.through(upper))
        return found.unless_huge() if self.rounding else found

    def bias(self, z: TensorInterval, b: TensorInterval) -> TensorInterval:
        level = TensorInterval.between(self.level, self.level)
        sides = (self._times(slope, b, level) for slope in (self.below, self.above))
        return self._by_side(z, *sides).unless_huge()

    def gradients(self, z: TensorInterval, gradient: TensorInterval) -> list[TensorInterval]:
        zero = TensorInterval.between(*[torch.zeros_like(self.level)] * 2)
        sides = (self._times(slope, gradient, zero) for slope in (self.below, self.above))
        return [self._by_side(z.through(lambda t: t.unsqueeze(1)), *sides)]

    def undecided(self, z: TensorInterval) -> Tensor:
        return ~((z.high < self.level) | (z.low > self.level))

    def lines(self, z: TensorInterval, way: Gates, tilt: Tensor | None = None) -> tuple[Line, Line]:
        """One below the kink and one above it, all over z.

        One is the chord. The other touches the kink, and follows its longer side, or the chord, or
        is as level as it can be, which is never worse than intervals are. A `tilt` from 0 to 1
        turns it from the one side to the other instead.
        """
        below, above = (self.level.new_zeros(()) + s for s in (self.below, self.above))
        share = ((z.high - self.level) / (z.high - z.low)).nan_to_num(1).clamp(0, 1)
        chord, tangent = below + share * (above - below), torch.where(share > 0.5, above, below)
        if way is Gates.FLAT or tilt is not None:
            least = below.minimum(above).clamp(min=0).minimum(below.maximum(above))
            chosen = least if tilt is None else below + tilt * (above - below)
            tangent = torch.where((share > 0) & (share < 1), chosen, tangent)
        convex = above >= below
        under, over = torch.where(convex, tangent, chord), torch.where(convex, chord, tangent)
        if way is Gates.PARALLEL:
            under = over = chord
        # Whatever a line's slope, its distance from the kink is extreme at one of three points.
        points = torch.stack([z.low, self.level.clamp(z.low, z.high), z.high])
        heights = self.level + (points - self.level) * torch.where(
            points > self.level, above, below
        )
        assert self.rounding
        error = self.rounding.relative * (z.size * (1 + below.abs()) + self.level.abs())
        error += self.rounding.absolute
        return (
            Line(under, (heights - under * points).amin(0) - error),
            Line(over, (heights - over * points).amax(0) + error),
        )

    def _by_side(
        self, z: TensorInterval, below: TensorInterval, above: TensorInterval
    ) -> TensorInterval:
        either = above.where(z.low > self.level, below.hull(above))
        return below.where(z.high < self.level, either)

    def _times(
        self, slope: Slope, value: TensorInterval, if_flat: TensorInterval | None = None
    ) -> TensorInterval:
        """One side's map. Only a kink at 0 has a slope that is neither 0 nor 1."""
        if isinstance(slope, int):
            return value if slope or if_flat is None else if_flat
        radius = value.radius * slope.abs()
        if self.rounding:
            radius += self.rounding.relative * slope.abs() * value.size + self.rounding.absolute
        return TensorInterval.around(value.centre * slope, radius)


@dataclass(frozen=True)
class Maximum:
    """The largest of each group of rivals, which `rivals` lays along a last dimension.

    `absent` marks the places in it that are only padding.
    """

    sources: tuple[int]
    rivals: Map
    absent: Tensor | None = None

    def bounds(self, z: TensorInterval) -> TensorInterval:
        return self._rivals(z).through(lambda t: t.amax(-1))

    def bias(self, z: TensorInterval, b: TensorInterval) -> TensorInterval:
        """The hull over the rivals that can win."""
        losing, rivals = self._losing(z), b.through(self.rivals)
        return TensorInterval.between(
            torch.where(losing, torch.inf, rivals.low).amin(-1),
            torch.where(losing, -torch.inf, rivals.high).amax(-1),
        )

    def gradients(self, z: TensorInterval, gradient: TensorInterval) -> list[TensorInterval]:
        losing = self._losing(z).unsqueeze(1)
        alone = (~losing).sum(-1, keepdim=True) == 1
        gradient = gradient.through(lambda t: t.unsqueeze(-1))
        zero = TensorInterval.between(*[gradient.low.new_zeros(())] * 2)
        shares = zero.where(losing, gradient.where(alone, gradient.hull(zero)))
        return [shares.through(lambda t: self.rivals.transposed(t)[0])]

    def undecided(self, z: TensorInterval) -> Tensor:
        contending = ~self._losing(z)
        contending &= contending.sum(-1, keepdim=True) > 1
        return self.rivals.transposed(contending.unsqueeze(1).to(z.low))[0].squeeze(1) > 0

    def lines(self, z: TensorInterval, way: Gates, _: object = None) -> tuple[Line, Line, Tensor]:
        """Lines in the leader, which is the rival with the highest lower end, and its one-hot."""
        rivals = self._rivals(z)
        low, place = rivals.low.max(-1, keepdim=True)
        leader = torch.zeros_like(rivals.low).scatter_(-1, place, 1)
        low, high = low.squeeze(-1), rivals.high.gather(-1, place).squeeze(-1)
        others = rivals.high.scatter(-1, place, -torch.inf).amax(-1).maximum(low)
        slope = ((high - others) / (high - low)).nan_to_num(1).clamp(0, 1)
        intercept = (others - slope * low).maximum(high.maximum(others) - slope * high)
        error = OWN_ERROR * (low.abs() + high.abs() + others.abs())
        under = slope if way is Gates.PARALLEL else torch.ones_like(low)
        return Line(under, (1 - under) * low - error), Line(slope, intercept + error), leader

    def _rivals(self, z: TensorInterval) -> TensorInterval:
        rivals, absent = z.through(self.rivals), self.absent
        return rivals if absent is None else rivals.through(lambda t: t.where(~absent, -torch.inf))

    def _losing(self, z: TensorInterval) -> Tensor:
        rivals = self._rivals(z)
        losing = rivals.high < rivals.low.amax(-1, keepdim=True)
        return losing if self.absent is None else losing | self.absent


@dataclass(frozen=True)
class Choice:
    """Its second source where its first is above 0, and its third below. At 0 it may be either.

    It may jump there, so no line follows it. A branch that may overflow spoils it even where the
    other is taken, since the model may multiply that branch by 0.
    """

    sources: tuple[int, int, int]

    def bounds(
        self, z: TensorInterval, first: TensorInterval, second: TensorInterval
    ) -> TensorInterval:
        either = first.hull(second)
        return either.where(
            either.low.isnan(), first.where(z.low > 0, second.where(z.high < 0, either))
        )

    def bias(
        self, z: TensorInterval, _: TensorInterval, *branches: TensorInterval
    ) -> TensorInterval:
        return self.bounds(z, *branches)

    def gradients(self, z: TensorInterval, gradient: TensorInterval) -> list[TensorInterval]:
        zero = gradient.through(torch.zeros_like)
        z = z.through(lambda t: t.unsqueeze(1))
        return [zero, self.bounds(z, gradient, zero), self.bounds(z, zero, gradient)]

    def undecided(self, z: TensorInterval) -> Tensor:
        return ~((z.high < 0) | (z.low > 0))


@dataclass(frozen=True)
class BatchNorm:
    """In training: it becomes an affine step once the centres give it their statistics."""

    sources: tuple[int]
    given: Callable[[Tensor], Affine]


Gate = Kink | Maximum | Choice
Step = Affine | Gate | BatchNorm
