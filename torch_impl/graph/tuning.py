"""Rewrites that leave both streams' values alone, up to rounding, and save time."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from torch_impl.graph import convolution
from torch_impl.graph.operations import MAX_POOLS, Kind
from torch_impl.graph.pairs import Pair, Pass
from torch_impl.graph.program import Node, Nodes, reachable
from torch_impl.graph.tape import Ref, refs_in


def tuned(nodes: Nodes, training: bool) -> Nodes:
    tuner = _Tuner(nodes)
    for index, node in nodes.items():
        if node.name == "convolution":
            node = replace(node, rule=convolution.convolve)
        if node.name == "batch_norm" and node.kind is Kind.AFFINE:
            node = tuner.batch_norm(node, training)
        elif tuner.is_convolution(node):
            node = tuner.convolution(node, *node.args[1:3])
        elif node.name in MAX_POOLS and node.kind is Kind.GATE:
            node = tuner.max_pool(node)
        tuner.nodes[index] = node
    return reachable(tuner.nodes)


class _Tuner:
    """Each method returns the node to put in place of the one given, and may add some before it."""

    def __init__(self, nodes: Nodes) -> None:
        self.nodes: Nodes = {}
        self._uses = Counter(source for node in nodes.values() for source in node.inputs)

    def is_convolution(self, node: Node) -> bool:
        """With fixed filters, and not transposed."""
        varies = node.name == "convolution" and node.kind is Kind.AFFINE
        return varies and self._are_fixed(node.args[1:]) and not node.args[6]

    def convolution(self, node: Node, filters: Ref, bias: Ref | None) -> Node:
        x, options = node.args[0], node.args[3:9]
        args = (x, self._fixed(_channels_last, filters), bias, *options)
        if not convolution.suits(self.nodes[x.index].shape, options):
            return replace(node, args=args)
        tiled = self._fixed(convolution.tiled_filters, filters)
        return replace(node, rule=convolution.grey_convolution, args=(*args, tiled))

    def batch_norm(self, node: Node, training: bool) -> Node:
        if training:
            return replace(node, kind=Kind.GATE, rule=_with_batch_statistics)
        source = self._only_source(node)
        if not (source and self.is_convolution(source) and self._are_fixed(node.args[1:])):
            return node
        _, weight, bias, mean, variance, _, eps = node.args
        scale = self._fixed(_scale, weight, variance, eps)
        filters = self._fixed(_scaled_filters, source.args[1], scale)
        return self.convolution(
            source, filters, self._fixed(_shift, source.args[2], scale, mean, bias)
        )

    def max_pool(self, node: Node) -> Node:
        source = self._only_source(node)
        if source and source.name == "relu":  # they commute, and pooling leaves fewer units to gate
            pooled = self.max_pool(replace(node, args=(source.args[0], *node.args[1:])))
            return replace(source, args=(self._added(pooled),), shape=node.shape)
        before = self.nodes[node.args[0].index]
        if before.name == "batch_norm" and self._are_fixed(before.args[1:]):
            before = self.nodes[before.args[0].index]
        over_space = before.shape and len(before.shape) == (4 if "3d" in node.name else 3)
        if over_space and self.is_convolution(before) and before.args[0] == Ref(0):
            return replace(node, kwargs=(("level", True),))
        return node

    def _only_source(self, node: Node) -> Node | None:
        """The node's first input, if nothing else reads that."""
        index = node.args[0].index
        return self.nodes[index] if self._uses[index] == 1 else None

    def _are_fixed(self, args: tuple[Any, ...]) -> bool:
        return all(self.nodes[index].kind is Kind.FIXED for index in refs_in(args))

    def _fixed(self, rule: Callable[..., Tensor], *args: Any) -> Ref:
        return self._added(Node(rule.__name__, Kind.FIXED, rule, args))

    def _added(self, node: Node) -> Ref:
        index = -len(self.nodes)  # no call of the tape has a negative index
        self.nodes[index] = node
        return Ref(index)


def _channels_last(filters: Tensor) -> Tensor:
    """A convolution's output takes the layout of its filters."""
    return filters.to(memory_format=torch.channels_last) if filters.ndim == 4 else filters


def _scale(weight: Tensor | None, variance: Tensor, eps: float) -> Tensor:
    scale = (variance + eps).rsqrt()
    return scale if weight is None else scale * weight


def _scaled_filters(filters: Tensor, scale: Tensor) -> Tensor:
    return (filters * scale.view(-1, *[1] * (filters.ndim - 1))).to(filters.dtype)


def _shift(before: Tensor | None, scale: Tensor, mean: Tensor, after: Tensor | None) -> Tensor:
    shift = (-mean if before is None else before - mean) * scale
    return shift if after is None else shift + after


class _Moments(torch.autograd.Function):
    """Each channel's mean and variance. Their gradient takes a single pass over memory."""

    @staticmethod
    def forward(ctx: Any, h: Tensor) -> tuple[Tensor, Tensor]:
        dims = [0, *range(2, h.ndim)]
        mean = h.mean(dims)
        variance = (h - mean.view(-1, *[1] * (h.ndim - 2))).square_().mean(dims)
        ctx.save_for_backward(h, mean)
        return mean, variance

    @staticmethod
    def backward(ctx: Any, by_mean: Tensor, by_variance: Tensor) -> Tensor:
        h, mean = ctx.saved_tensors
        shape, count = (-1, *[1] * (h.ndim - 2)), h.numel() // len(mean)
        slope = 2 * by_variance / count
        return torch.addcmul((by_mean / count - slope * mean).view(shape), h, slope.view(shape))


def batch_statistics(
    h: Tensor, running_mean: Tensor, running_variance: Tensor, momentum: float
) -> tuple[Tensor, Tensor]:
    """Each channel's mean and variance, which also move the running ones."""
    mean, variance = _Moments.apply(h)
    count = h.numel() // len(mean)
    with torch.no_grad():
        momentum = momentum or 0.1  # a cumulative average shows as 0 in eval mode
        running_mean.lerp_(mean, momentum)
        running_variance.lerp_(variance * count / max(count - 1, 1), momentum)
    return mean, variance


def _with_batch_statistics(
    run: Pass,
    z: Pair,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor,
    running_variance: Tensor,
    momentum: float,
    eps: float,
) -> Pair:
    shape = (-1, *[1] * (z.h.ndim - 2))
    mean, variance = batch_statistics(z.h, running_mean, running_variance, momentum)
    scale = _scale(weight, variance, eps)
    shift = _shift(None, scale, mean, bias).view(shape)
    scale = scale.view(shape)
    # It finds the statistics again, since its own pass no gradient to b, but its backward is fused.
    h = torch.native_batch_norm(z.h, weight, bias, None, None, True, 0.0, eps)[0]
    if z.b is None:
        return Pair(h, None)
    rows = z.b if z.b.stride(0) else z.b[:1]  # before the first gate, all its rows are one
    return Pair(h, torch.addcmul(shift, rows, scale).expand_as(h))
