"""The rivals in a maximum over windows or dimensions."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import torch
from torch import Tensor

# For one spatial dimension, the input positions that each output position looks at.
_Spans = tuple[range, ...]


def windows(spans: tuple[_Spans, ...], z: Tensor) -> Tensor:
    """The rivals for each output of a max-pool, along dimension 0, and 0 for padding."""
    return stored_windows(z.unsqueeze(-1), spans, 0.0).squeeze(-1)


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


def stored_windows(t: Tensor, spans: tuple[_Spans, ...], outside: float) -> Tensor:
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


def _reduced(ndim: int, dims: int | Sequence[int]) -> list[int]:
    listed = [dims] if isinstance(dims, int) else dims or range(ndim)
    return sorted(dim % ndim for dim in listed)


def along(z: Tensor, dims: int | Sequence[int] = ()) -> Tensor:
    """The rivals in a maximum over `dims`, along dimension 0."""
    reduced = _reduced(z.ndim, dims)
    return z.movedim(reduced, list(range(len(reduced)))).flatten(0, len(reduced) - 1)


def reduced_shape(shape: Sequence[int], dims: int | Sequence[int], keepdim: bool) -> list[int]:
    reduced = _reduced(len(shape), dims)
    return [1 if d in reduced else n for d, n in enumerate(shape) if keepdim or d not in reduced]
