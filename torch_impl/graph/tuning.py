"""Rewrites that leave both streams' values alone, up to rounding, and save time."""

from collections import Counter
from dataclasses import replace

import torch
from torch import Tensor

from torch_impl.graph.gates import Pair, Pass
from torch_impl.graph.operations import MAX_POOLS, Kind
from torch_impl.graph.program import Node, Nodes, reachable
from torch_impl.graph.tape import Ref


def tuned(nodes: Nodes, training: bool) -> Nodes:
    uses = Counter(source for node in nodes.values() for source in node.inputs)
    found: Nodes = {}
    spare = iter(range(-1, -4 * len(nodes), -1))

    def fixed(rule: object, *args: object) -> Ref:
        index = next(spare)
        found[index] = Node("tuned", Kind.FIXED, rule, args)  # type: ignore[arg-type]
        return Ref(index)

    def all_fixed(args: tuple[object, ...]) -> bool:
        return all(found[a.index].kind is Kind.FIXED for a in args if isinstance(a, Ref))

    def is_convolution(node: Node) -> bool:
        plain = node.name == "convolution" and node.kind is Kind.AFFINE
        return plain and all_fixed(node.args[1:]) and not node.args[6]

    for index, node in nodes.items():
        first = node.args[0] if node.args and isinstance(node.args[0], Ref) else None
        source = found[first.index] if first and uses[first.index] == 1 else None
        if node.name == "batch_norm" and node.kind is Kind.AFFINE and training:
            node = replace(node, kind=Kind.GATE, rule=_with_batch_statistics)
        elif node.name == "batch_norm" and source and is_convolution(source):
            if all_fixed(node.args[1:]):
                x, weight, bias, *rest = source.args
                scale = fixed(_scale, node.args[1], node.args[4], node.args[6])
                weight = fixed(_scaled_filters, weight, scale)
                bias = fixed(_shift, bias, scale, node.args[3], node.args[2])
                node = replace(source, args=(x, weight, bias, *rest))
        elif is_convolution(node):
            node = replace(node, args=(first, fixed(_channels_last, node.args[1]), *node.args[2:]))
        elif node.name in MAX_POOLS and node.kind is Kind.GATE and source and source.name == "relu":
            # The two commute, and after pooling there are fewer units to gate.
            pooled = next(spare)
            found[pooled] = replace(node, args=(source.args[0], *node.args[1:]))
            node = replace(source, args=(Ref(pooled),), shape=node.shape)
        found[index] = node
    return reachable(found)


def _channels_last(filters: Tensor) -> Tensor:
    """A convolution's output takes the layout of its filters."""
    return filters.to(memory_format=torch.channels_last) if filters.ndim == 4 else filters


def _scale(weight: Tensor | None, variance: Tensor, eps: float) -> Tensor:
    scale = (variance + eps).rsqrt()
    return scale if weight is None else scale * weight


def _scaled_filters(filters: Tensor, scale: Tensor) -> Tensor:
    return _channels_last((filters * scale.view(-1, *[1] * (filters.ndim - 1))).to(filters.dtype))


def _shift(before: Tensor | None, scale: Tensor, mean: Tensor, after: Tensor | None) -> Tensor:
    shift = (-mean if before is None else before - mean) * scale
    return shift if after is None else shift + after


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
    dims = [0, *range(2, z.h.ndim)]
    shape = (-1, *[1] * (z.h.ndim - 2))
    mean = z.h.mean(dims)
    centred = z.h - mean.view(shape)
    variance = centred.square().mean(dims)
    count = z.h.numel() // len(mean)
    with torch.no_grad():
        momentum = momentum or 0.1  # a cumulative average shows as 0 in eval mode
        running_mean.lerp_(mean, momentum)
        running_variance.lerp_(variance * count / max(count - 1, 1), momentum)
    scale = _scale(weight, variance, eps)
    shift = _shift(None, scale, mean, bias).view(shape)
    scale = scale.view(shape)
    b = None if z.b is None else torch.addcmul(shift, z.b, scale)
    return Pair(torch.addcmul(shift, z.h, scale), b)
