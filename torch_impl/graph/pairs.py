"""The pieces of every gate, on both streams at once.

The choice is made by the stream of x, and the second stream follows it. A unit is on above 0. A
tie with a constant goes to the constant, and any other to the first operand or entry.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from torch_impl.graph import pooling

aten = torch.ops.aten


@dataclass(slots=True)
class Pair:
    """A value that varies with x, and the second stream's value there, if that is running."""

    h: Tensor
    b: Tensor | None


@dataclass(frozen=True)
class Threshold:
    """A comparison's `value`, which is true where `margin` is above 0, and perhaps at 0.

    `on_at_tie` is the side that the convention takes there, when both branches vary.
    """

    value: Tensor
    margin: Pair
    on_at_tie: bool


def x_stream(value: Any) -> Any:
    if isinstance(value, Threshold):
        return value.value
    return value.h if isinstance(value, Pair) else value


def second_stream(value: Any) -> Any:
    return value.b if isinstance(value, Pair) else x_stream(value)


class Pass(NamedTuple):
    """How one batch of `size` inputs is run.

    With `softness`, values stay as they are, but the second stream's backward pass takes each gate
    for a sigmoid and each maximum for a softmax. `watch` sees the argument of each rectifier.
    `kinks` collects, for each choice, where it is tied between two different pieces.
    """

    size: int
    softness: float = 0.0
    watch: Callable[[Tensor], None] | None = None
    kinks: list[Tensor] | None = None

    def smooths(self, h: Tensor) -> bool:
        return bool(self.softness) and h.requires_grad

    def width(self, h: Tensor) -> Tensor:
        """`softness` times the root mean square of each input's values, so that it has no unit."""
        by_row = h.ndim > 1 and len(h) == self.size
        dims = tuple(range(by_row, h.ndim))
        size = torch.linalg.vector_norm(h.detach(), dim=dims, keepdim=True)
        return (size * (self.softness / math.sqrt(math.prod(h.shape[by_row:])))).clamp_min(1e-20)

    def varies(self, value: Any) -> bool:
        return isinstance(value, Pair)

    def difference(self, first: Any, second: Any) -> Pair:
        both = all(v.b is not None for v in (first, second) if isinstance(v, Pair))
        second_difference = second_stream(first) - second_stream(second) if both else None
        return Pair(x_stream(first) - x_stream(second), second_difference)

    def quotient(self, z: Pair, divisor: float) -> Pair:
        return Pair(z.h / divisor, None if z.b is None else z.b / divisor)

    def relu(self, z: Pair) -> Pair:
        if self.watch:
            self.watch(z.h)
        if z.b is None:
            return Pair(z.h.relu(), None)
        _note_ties(self, z)
        b = aten.threshold_backward(z.b, z.h.detach(), 0)  # b where h > 0, in one pass over memory
        return Pair(z.h.relu(), _smoothed(self, b, z.h, z.b) if self.smooths(z.h) else b)

    def leaky_relu(self, z: Pair, slope: Tensor | float) -> Pair:
        _note_ties(self, z)
        below = Pair(z.h * slope, None if z.b is None else z.b * slope)
        return _choose(self, z.h > 0, z, z, below)

    def absolute(self, z: Pair) -> Pair:
        """relu(z) + relu(−z), so that at 0 both units are off."""
        up, down = self.relu(z), self.relu(self.difference(0, z))
        return Pair(up.h + down.h, None if up.b is None or down.b is None else up.b + down.b)

    def extreme(self, first: Any, second: Any, largest: bool) -> Pair:
        if isinstance(first, Pair) and not isinstance(second, Pair):
            first, second = second, first
        margin = self.difference(first, second) if largest else self.difference(second, first)
        _note_ties(self, margin)
        ours, theirs = x_stream(first), x_stream(second)
        # Compared directly, since a difference with an infinite limit may be NaN.
        return _choose(self, ours >= theirs if largest else ours <= theirs, margin, first, second)

    def extreme_along(self, sign: int, z: Pair, dims: int | Sequence[int], keepdim: bool) -> Pair:
        kept, h = pooling.reduced_shape(z.h.shape, dims, keepdim), sign * pooling.along(z.h, dims)
        best, index = h.max(0)
        if z.b is None:
            return Pair(sign * best.reshape(kept), None)
        b = pooling.along(z.b, dims)
        chosen = _among(self, best, b.gather(0, index.unsqueeze(0)).squeeze(0), h, b)
        return Pair(sign * best.reshape(kept), chosen.reshape(kept))

    def max_pool(self, op: Any, dims: int, z: Pair, options: tuple[Any, ...], level: bool) -> Pair:
        if dims == 3 and z.h.ndim == 4:  # torch refuses channels-last here
            z = Pair(z.h.contiguous(), z.b)
        pooled, index = op(z.h, *options)
        if z.b is None:
            return Pair(pooled, None)
        if level and self.kinks is None:
            corner = z.b[..., :1, :1] if dims == 2 else z.b[..., :1, :1, :1]
            return Pair(pooled, corner.expand_as(pooled))
        channels_last = z.h.ndim == dims + 2 and z.h.stride(1) == 1

        def as_stored(t: Tensor) -> Tensor:
            """(..., *spatial, rest), in which the last dimension is contiguous."""
            return t.movedim(1, -1) if channels_last else t.unsqueeze(-1)

        h, b, best, index = map(as_stored, (z.h, z.b, pooled, index))
        chosen = b.flatten(-dims - 1, -2).gather(-2, index.flatten(-dims - 1, -2)).view(best.shape)
        if self.kinks is not None or self.smooths(h):
            spans = pooling.spans_of(op.__name__, z.h.shape, pooled.shape, options)
            chosen = _among(
                self,
                best,
                chosen,
                pooling.stored_windows(h, spans, -math.inf),
                pooling.stored_windows(b, spans, 0.0),
            )
        return Pair(pooled, chosen.movedim(-1, 1) if channels_last else chosen.squeeze(-1))

    def sorted(self, z: Pair, dim: int, descending: bool, count: int | None) -> Pair:
        """The first `count`. Its choices stay hard in a smoothed backward pass."""

        def first(t: Tensor) -> Tensor:
            return t if count is None else t.narrow(dim, 0, min(count, t.shape[dim]))

        h, index = z.h.sort(stable=True, dim=dim, descending=descending)
        if z.b is None:
            return Pair(first(h), None)
        b = z.b.gather(dim, index)
        if self.kinks is not None:  # ties further down change nothing
            self.kinks.append(first((h.diff(dim=dim) == 0) & (b.diff(dim=dim) != 0)))
        return Pair(first(h), first(b))

    def compare(self, op: Any, left: Any, right: Any) -> Threshold:
        larger, smaller = (left, right) if op in (aten.gt, aten.ge) else (right, left)
        margin = self.difference(larger, smaller)
        _note_ties(self, margin)
        # Against a constant, a tie counts as "not above it".
        return Threshold(op(x_stream(left), x_stream(right)), margin, isinstance(smaller, Pair))

    def negated(self, test: Threshold) -> Threshold:
        value = (test.value == 0).to(test.value.dtype)
        return Threshold(value, self.difference(0, test.margin), not test.on_at_tie)

    def converted(self, test: Threshold, options: dict[str, Any]) -> Threshold:
        return replace(test, value=aten._to_copy(test.value, **options))

    def where(self, test: Threshold, first: Any, second: Any) -> Pair:
        """Where the test is tied and the branches meet, its spelling must not decide the piece."""
        if isinstance(first, Pair) and isinstance(second, Pair):
            first_at_tie = test.on_at_tie
        else:
            first_at_tie = isinstance(second, Pair)
        tied = (test.margin.h == 0) & (x_stream(first) == x_stream(second))
        take_first = torch.where(tied, first_at_tie, test.value.bool())
        return _choose(self, take_first, test.margin, first, second)


class _ThroughSigmoid(torch.autograd.Function):
    """Returns `value`, and sends `margin` the gradient of sigmoid(margin / width) · jump."""

    @staticmethod
    def forward(ctx: Any, value: Tensor, margin: Tensor, jump: Tensor, width: Tensor) -> Tensor:
        ctx.save_for_backward(margin, jump, width)
        return value.view_as(value)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        margin, jump, width = ctx.saved_tensors
        # Unclamped, far tails would be subnormal numbers, which processors handle very slowly.
        gate = (margin / width).clamp_(-15, 15).sigmoid_()
        pull = aten.sigmoid_backward(gradient * jump, gate).div_(width)
        return gradient, pull.sum_to_size(margin.shape), None, None


def _smoothed(run: Pass, value: Tensor, margin: Tensor, jump: Tensor) -> Tensor:
    return _ThroughSigmoid.apply(value, margin, jump.detach(), run.width(margin))


def _note_ties(run: Pass, margin: Pair) -> None:
    if run.kinks is not None:
        run.kinks.append((margin.h == 0) & (margin.b != 0))


def _choose(run: Pass, take_first: Tensor, margin: Pair, first: Any, second: Any) -> Pair:
    h = torch.where(take_first, x_stream(first), x_stream(second))
    if margin.b is None:
        return Pair(h, None)
    b = torch.where(take_first, second_stream(first), second_stream(second))
    if run.smooths(margin.h):
        b = _smoothed(run, b, margin.h, second_stream(first) - second_stream(second))
    return Pair(h, b)


class _ThroughSoftmax(torch.autograd.Function):
    """Returns `value`, and sends `h` the gradient of Σ softmax(h / width) · b over dim 0."""

    @staticmethod
    def forward(ctx: Any, value: Tensor, h: Tensor, b: Tensor, width: Tensor) -> Tensor:
        ctx.save_for_backward(h, b, width)
        return value.view_as(value)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        h, b, width = ctx.saved_tensors
        softmax = (h - h.amax(0)).div_(width).clamp_min_(-20).exp_()  # no subnormal numbers
        softmax /= softmax.sum(0)
        pull = (b - (softmax * b).sum(0)).mul_(softmax).mul_(gradient / width)
        return gradient, pull, None, None


def _among(run: Pass, best: Tensor, chosen: Tensor, h: Tensor, b: Tensor) -> Tensor:
    """`chosen`, after noting ties and smoothing. Dimension 0 of `h` and `b` holds the rivals."""
    if run.kinks is not None:
        run.kinks.append(((h == best) & (b != chosen)).any(0))
    return (
        _ThroughSoftmax.apply(chosen, h, b.detach(), run.width(best)) if run.smooths(h) else chosen
    )
