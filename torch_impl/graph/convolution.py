"""Faster convolutions on the CPU: in mixed precision, and the gradient for a grey image.

CPU kernels work on eight channels at a time, so the gradient for one channel wastes seven eighths
of its work. Here the sixteen positions of a 4 × 4 tile serve as channels instead.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import conv2d, pad, pixel_shuffle

aten = torch.ops.aten
_TILE = 4


def convolve(x: Tensor, filters: Tensor, bias: Tensor | None, *options: Any) -> Tensor:
    """`aten.convolution`, which follows autocast on a GPU, and here on the CPU as well."""
    return aten.convolution(*_autocast(x, filters, bias), *options)


def _autocast(*tensors: Any) -> tuple[Any, ...]:
    x = tensors[0]
    if not (x.is_cpu and torch.is_autocast_enabled("cpu")) or x.dtype == torch.float64:
        return tensors
    return tuple(None if t is None else t.to(torch.get_autocast_dtype("cpu")) for t in tensors)


def suits(shape: tuple[int, ...] | None, options: tuple[Any, ...]) -> bool:
    """`shape` is that of one input, and `options` those of `aten.convolution` after the bias."""
    stride, _, dilation, *_ = options
    return shape is not None and len(shape) == 3 and shape[0] == 1 and {*stride, *dilation} == {1}


def tiled_filters(filters: Tensor) -> Tensor:
    flipped, last = filters.detach().flip(2, 3).transpose(0, 1), _TILE - 1
    shifted = [pad(flipped, (j, last - j, i, last - i)) for i in range(_TILE) for j in range(_TILE)]
    return torch.cat(shifted).to(memory_format=torch.channels_last)


def grey_convolution(x: Tensor, filters: Tensor, bias: Tensor | None, *options: Any) -> Tensor:
    """`aten.convolution`, with `tiled_filters` as a last argument."""
    *options, tiled = options  # type: ignore[assignment]
    x, filters, bias, tiled = _autocast(x, filters, bias, tiled)
    learning = filters.requires_grad or (bias is not None and bias.requires_grad)
    if learning or not x.requires_grad or not x.is_cpu:
        return aten.convolution(x, filters, bias, *options)
    return _GreyConvolution.apply(x, filters, bias, options, tiled)


class _GreyConvolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, filters: Tensor, bias: Tensor | None, options: Any, tiled: Tensor
    ) -> Tensor:
        padding = (options[1] * 2)[:2]
        ctx.margins = [k - 1 - p for k, p in zip(filters.shape[2:], padding, strict=True)]
        ctx.size, ctx.tiled = x.shape[2:], tiled
        return aten.convolution(x, filters, bias, *options)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (height, width), (top, left) = ctx.size, ctx.margins
        if height % _TILE or width % _TILE or min(top, left) < 0:
            gradient = pad(gradient, (left, left + -width % _TILE, top, top + -height % _TILE))
            top = left = 0
        tiles = conv2d(gradient, ctx.tiled, None, _TILE, (top, left))
        return pixel_shuffle(tiles, _TILE)[:, :, :height, :width], None, None, None, None
