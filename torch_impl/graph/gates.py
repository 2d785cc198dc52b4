"""The operations that choose between affine pieces, on both streams at once.

The choice is made by the stream of x, and the second stream follows it. A unit is on above 0. A
tie with a constant goes to the constant, and any other to the first operand.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

aten = torch.ops.aten


@dataclass(slots=True)
class Pair:
    """A value that varies with x, and the second stream's value there, if that is running."""

    h: Tensor
    b: Tensor | None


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


def _difference(first: Any, second: Any) -> Pair:
    both = all(v.b is not None for v in (first, second) if isinstance(v, Pair))
    second_difference = second_stream(first) - second_stream(second) if both else None
    return Pair(x_stream(first) - x_stream(second), second_difference)


def _choose(run: Pass, take_first: Tensor, margin: Pair, first: Any, second: Any) -> Pair:
    h = torch.where(take_first, x_stream(first), x_stream(second))
    if margin.b is None:
        return Pair(h, None)
    b = torch.where(take_first, second_stream(first), second_stream(second))
    if run.smooths(margin.h):
        b = _smoothed(run, b, margin.h, second_stream(first) - second_stream(second))
    return Pair(h, b)


def relu(run: Pass, z: Pair) -> Pair:
    if run.watch:
        run.watch(z.h)
    if z.b is None:
        return Pair(z.h.relu(), None)
    _note_ties(run, z)
    b = aten.threshold_backward(z.b, z.h.detach(), 0)  # b where h > 0, in one pass over memory
    return Pair(z.h.relu(), _smoothed(run, b, z.h, z.b) if run.smooths(z.h) else b)


def leaky_relu(run: Pass, z: Pair, slope: Tensor | float = 0.01) -> Pair:
    _note_ties(run, z)
    below = Pair(z.h * slope, None if z.b is None else z.b * slope)
    return _choose(run, z.h > 0, z, z, below)


def absolute(run: Pass, z: Pair) -> Pair:
    """relu(z) + relu(−z), so that at 0 both units are off."""
    up, down = relu(run, z), relu(run, _difference(0, z))
    return Pair(up.h + down.h, None if up.b is None or down.b is None else up.b + down.b)


def _extreme(run: Pass, first: Any, second: Any, largest: bool) -> Pair:
    if isinstance(first, Pair) and not isinstance(second, Pair):
        first, second = second, first
    margin = _difference(first, second) if largest else _difference(second, first)
    _note_ties(run, margin)
    ours, theirs = x_stream(first), x_stream(second)
    # Compared directly, since a difference with an infinite limit may be NaN.
    return _choose(run, ours >= theirs if largest else ours <= theirs, margin, first, second)


def maximum(run: Pass, first: Any, second: Any) -> Pair:
    return _extreme(run, first, second, largest=True)


def minimum(run: Pass, first: Any, second: Any) -> Pair:
    return _extreme(run, first, second, largest=False)


def clamp(run: Pass, z: Any, low: Any = None, high: Any = None) -> Pair:
    for limit, largest in ((low, True), (high, False)):
        if limit is None or (isinstance(limit, float) and math.isinf(limit)):
            continue
        if isinstance(z, Pair) or isinstance(limit, Pair):
            z = _extreme(run, z, limit, largest)
        else:
            z = z.clamp(min=limit)
    return z


def hardtanh(run: Pass, z: Pair, low: float = -1.0, high: float = 1.0) -> Pair:
    return clamp(run, z, low, high)


def threshold(run: Pass, z: Pair, level: float, value: float) -> Pair:
    return where(run, compare(aten.gt, run, z, level), z, value)


def softshrink(run: Pass, z: Pair, level: float = 0.5) -> Pair:
    return _difference(relu(run, _difference(z, level)), relu(run, _difference(-level, z)))


def hardshrink(run: Pass, z: Pair, level: float = 0.5) -> Pair:
    return where(run, compare(aten.gt, run, absolute(run, z), level), z, 0.0)


def hardsigmoid(run: Pass, z: Pair) -> Pair:
    shifted = clamp(run, _difference(z, -3.0), 0.0, 6.0)
    return Pair(shifted.h / 6, None if shifted.b is None else shifted.b / 6)


def compare(op: Any, run: Pass, left: Any, right: Any) -> Threshold:
    upward = op in (aten.gt, aten.ge)
    larger, smaller = (left, right) if upward else (right, left)
    margin = _difference(larger, smaller)
    _note_ties(run, margin)
    # Against a constant, a tie counts as "not above it".
    return Threshold(op(x_stream(left), x_stream(right)), margin, isinstance(smaller, Pair))


def negated(run: Pass, test: Threshold, *_: Any) -> Threshold:
    value = (test.value == 0).to(test.value.dtype)
    return Threshold(value, _difference(0, test.margin), not test.on_at_tie)


def converted(run: Pass, test: Threshold, **options: Any) -> Threshold:
    return replace(test, value=aten._to_copy(test.value, **options))


def where(run: Pass, test: Threshold, first: Any, second: Any) -> Pair:
    """Where the test is tied and the branches meet, its spelling must not decide the piece."""
    if isinstance(first, Pair) and isinstance(second, Pair):
        first_at_tie = test.on_at_tie
    else:
        first_at_tie = isinstance(second, Pair)
    tied = (test.margin.h == 0) & (x_stream(first) == x_stream(second))
    take_first = torch.where(tied, first_at_tie, test.value.bool())
    return _choose(run, take_first, test.margin, first, second)


def masked_fill(run: Pass, z: Pair, test: Threshold, value: Any) -> Pair:
    return where(run, test, value, z)


def gated(run: Pass, first: Any, second: Any) -> Pair:
    """The product of a value and a comparison."""
    test, z = (first, second) if isinstance(first, Threshold) else (second, first)
    return where(run, test, z, 0.0)
