"""Maxima over windows and dimensions, on both streams at once. The first of equal entries wins."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import torch
from torch import Tensor

from torch_impl.graph.gates import Pair, Pass

aten = torch.ops.aten

# For one spatial dimension, the input positions that each output position looks at.
_Spans = tuple[range, ...]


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


def max_pool(op: Any, dims: int, run: Pass, z: Pair, *options: Any, level: bool = False) -> Pair:
    """`level` says that a second stream from 0 is the same at every position."""
    if dims == 3 and z.h.ndim == 4:  # torch refuses channels-last here
        z = Pair(z.h.contiguous(), z.b)
    pooled, index = op(z.h, *options)
    if z.b is None:
        return Pair(pooled, None)
    if level and run.kinks is None:
        corner = z.b[..., :1, :1] if dims == 2 else z.b[..., :1, :1, :1]
        return Pair(pooled, corner.expand_as(pooled))
    channels_last = z.h.ndim == dims + 2 and z.h.stride(1) == 1

    def as_stored(t: Tensor) -> Tensor:
        """(..., *spatial, rest), in which the last dimension is contiguous."""
        return t.movedim(1, -1) if channels_last else t.unsqueeze(-1)

    h, b, best, index = map(as_stored, (z.h, z.b, pooled, index))
    chosen = b.flatten(-dims - 1, -2).gather(-2, index.flatten(-dims - 1, -2)).view(best.shape)
    if run.kinks is not None or run.smooths(h):
        spans = spans_of(op.__name__, z.h.shape, pooled.shape, options)
        chosen = _among(run, best, chosen, _windows(h, spans, -math.inf), _windows(b, spans, 0.0))
    return Pair(pooled, chosen.movedim(-1, 1) if channels_last else chosen.squeeze(-1))


def windows(spans: tuple[_Spans, ...], z: Tensor) -> Tensor:
    """The rivals for each output of a max-pool, along dimension 0, and 0 for padding."""
    return _windows(z.unsqueeze(-1), spans, 0.0).squeeze(-1)


def tiles(spans: tuple[_Spans, ...], shape: Sequence[int]) -> bool:
    """Whether the windows lie side by side, with no padding."""
    return all(map(_tile, spans, shape[-len(spans) :]))


def spans_of(
    name: str, shape: Sequence[int], pooled: Sequence[int], options: tuple[Any, ...]
) -> tuple[_Spans, ...]:
    dims = 3 if "3d" in name else 2
    return _spans(shape[-dims:], pooled[-dims:], *(() if "adaptive" in name else options[:4]))


@lru_cache(maxsize=256)
def _spans(
    sizes: Sequence[int],
    outputs: Sequence[int],
    kernel: Sequence[int] = (),
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    dilation: Sequence[int] = (1,),
) -> tuple[_Spans, ...]:
    """Without a kernel, those of adaptive pooling."""

    def span(dim: int, at: int) -> range:
        if not kernel:
            return range(at * sizes[dim] // outputs[dim], -(-(at + 1) * sizes[dim] // outputs[dim]))
        k, s, p, d = (v[dim % len(v)] for v in (kernel, stride or kernel, padding, dilation))
        return range(at * s - p, at * s - p + k * d, d)

    return tuple(tuple(span(dim, at) for at in range(count)) for dim, count in enumerate(outputs))


def _windows(t: Tensor, spans: tuple[_Spans, ...], outside: float) -> Tensor:
    """From (..., *spatial, rest) to (entries of a window, ..., *pooled, rest)."""
    first = t.ndim - len(spans) - 1
    sizes = tuple(t.shape[first:-1])
    if tiles(spans, sizes):
        for dim, along in reversed(list(enumerate(spans, first))):
            if t.shape[dim] != (covered := len(along) * len(along[0])):
                t = t.narrow(dim, 0, covered)
            t = t.unflatten(dim, (len(along), len(along[0])))
        within = [first + 2 * dim + 1 for dim in range(len(spans))]
        return t.movedim(within, list(range(len(spans)))).flatten(0, len(spans) - 1)
    table = _window_table(spans, sizes, t.device)
    flat = torch.nn.functional.pad(t.flatten(first, -2), (0, 0, 0, 1), value=outside)
    return flat.index_select(first, table.flatten()).unflatten(first, table.shape).movedim(first, 0)


def _tile(spans: _Spans, size: int) -> bool:
    width = len(spans[0])
    side_by_side = all(s == range(at * width, (at + 1) * width) for at, s in enumerate(spans))
    return side_by_side and len(spans) * width <= size


@lru_cache(maxsize=64)
def _window_table(
    spans: tuple[_Spans, ...], sizes: tuple[int, ...], device: torch.device
) -> Tensor:
    """Flat positions, of shape (entries of a window, *pooled). One past the end means outside."""
    with torch.inference_mode(False):
        flat = torch.arange(math.prod(sizes)).view(sizes)
        flat = torch.nn.functional.pad(flat, (0, 1) * len(sizes), value=flat.numel())
        entries = []
        for offsets in product(*(range(max(map(len, along))) for along in spans)):
            rows = [
                torch.tensor([s[k] if k < len(s) and 0 <= s[k] < size else size for s in along])
                for along, k, size in zip(spans, offsets, sizes, strict=True)
            ]
            entries.append(flat[torch.meshgrid(rows, indexing="ij")])
        return torch.stack(entries).to(device)


def _reduced(z: Tensor, dims: int | Sequence[int]) -> list[int]:
    listed = [dims] if isinstance(dims, int) else dims or range(z.ndim)
    return sorted(dim % z.ndim for dim in listed)


def along(z: Tensor, dims: int | Sequence[int] = ()) -> Tensor:
    """The rivals in a maximum over `dims`, along dimension 0."""
    reduced = _reduced(z, dims)
    return z.movedim(reduced, list(range(len(reduced)))).flatten(0, len(reduced) - 1)


def extreme_along(
    sign: int, run: Pass, z: Pair, dims: int | Sequence[int] = (), keepdim: bool = False
) -> Pair:
    """The maximum over some dimensions, or with `sign` = −1 the minimum."""
    reduced = _reduced(z.h, dims)
    kept = [
        1 if d in reduced else n for d, n in enumerate(z.h.shape) if keepdim or d not in reduced
    ]
    h = sign * along(z.h, dims)
    best, index = h.max(0)
    if z.b is None:
        return Pair(sign * best.reshape(kept), None)
    b = along(z.b, dims)
    chosen = _among(run, best, b.gather(0, index.unsqueeze(0)).squeeze(0), h, b)
    return Pair(sign * best.reshape(kept), chosen.reshape(kept))


def sort(run: Pass, z: Pair, dim: int = -1, descending: bool = False, **options: Any) -> Pair:
    """Its choices stay hard in a smoothed backward pass."""
    h, index = z.h.sort(stable=True, dim=dim, descending=descending)
    if z.b is None:
        return Pair(h, None)
    b = z.b.gather(dim, index)
    if run.kinks is not None:
        run.kinks.append((h.diff(dim=dim) == 0) & (b.diff(dim=dim) != 0))
    return Pair(h, b)


def topk(run: Pass, z: Pair, k: int, dim: int = -1, largest: bool = True, *_: Any) -> Pair:
    ties: list[Tensor] = []
    ranked = sort(run if run.kinks is None else run._replace(kinks=ties), z, dim, largest)
    if run.kinks is not None:  # ties further down change nothing
        run.kinks.append(ties[0].narrow(dim, 0, min(k, ties[0].shape[dim])))
    return Pair(
        ranked.h.narrow(dim, 0, k), None if ranked.b is None else ranked.b.narrow(dim, 0, k)
    )
