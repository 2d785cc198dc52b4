"""Which operations are piecewise affine, and the rule that runs each on two streams."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Any

import torch

from torch_impl.graph import gates, pooling
from torch_impl.graph.tape import Call, refs_in, refusal

aten = torch.ops.aten


class Kind(Enum):
    FIXED = auto()  # the same for every batch: a parameter, or something computed from them
    SHARED = auto()  # the same in both streams: piecewise constant in x, or sized by the batch
    COMPARISON = auto()  # shared, and remembers what was compared
    AFFINE = auto()  # its operation runs on each stream
    GATE = auto()  # its rule chooses a piece by the stream of x

    @property
    def varies(self) -> bool:
        return self in (Kind.AFFINE, Kind.GATE)


_AFFINE_IN_FIRST = {
    "alias", "clone", "detach", "_to_copy", "fill", "zero", "neg", "div",
    "reshape", "permute", "transpose", "t", "expand", "repeat", "flip", "roll", "rot90",
    "slice", "select", "split", "split_with_sizes", "unsafe_split", "unbind", "unfold",
    "index", "_unsafe_index", "index_select", "gather", "diagonal", "diag_embed", "tril", "triu",
    "sum", "mean", "cumsum", "batch_norm", "im2col", "col2im", "constant_pad_nd",
    "pixel_shuffle", "pixel_unshuffle", "channel_shuffle", "cudnn_grid_sampler",
    *(f"{name}{d}d" for name in ("reflection_pad", "replication_pad") for d in (1, 2, 3)),
    *(f"{name}{d}d" for name in ("upsample_nearest", "_upsample_nearest_exact") for d in (1, 2, 3)),
    *(f"{name}{d}d" for name in ("avg_pool", "_adaptive_avg_pool", "max_unpool") for d in (2, 3)),
    "upsample_linear1d", "upsample_bilinear2d", "upsample_bicubic2d", "upsample_trilinear3d",
    "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa", "grid_sampler_2d", "grid_sampler_3d",
}  # fmt: skip
_AFFINE_IN_ALL = {
    "add", "sub", "rsub", "cat", "stack", "copy", "overwritten", "where", "masked_fill",
    "index_put", "index_add", "index_copy", "index_fill", "scatter", "scatter_add",
    "slice_scatter", "select_scatter",
}  # fmt: skip
# Affine unless both of these arguments vary.
_PRODUCTS = {
    **dict.fromkeys(("mul", "mm", "bmm", "mv", "dot", "convolution", "_convolution"), (0, 1)),
    **dict.fromkeys(("addmm", "addmv", "baddbmm", "addcmul"), (1, 2)),
}  # fmt: skip
_PIECEWISE_CONSTANT = {"sign", "sgn", "floor", "ceil", "round", "trunc", "argmax", "argmin"}
_PIECEWISE_CONSTANT |= {"eq", "ne"}
_GATES: dict[str, Callable[..., gates.Pair]] = {
    "relu": gates.relu,
    "leaky_relu": gates.leaky_relu,
    "abs": gates.absolute,
    "hardtanh": gates.hardtanh,
    "threshold": gates.threshold,
    "softshrink": gates.softshrink,
    "hardshrink": gates.hardshrink,
    "hardsigmoid": gates.hardsigmoid,
    "clamp": gates.clamp,
    **dict.fromkeys(("maximum", "fmax", "clamp_min"), gates.maximum),
    **dict.fromkeys(("minimum", "fmin", "clamp_max"), gates.minimum),
    **dict.fromkeys(("max", "amax"), partial(pooling.extreme_along, 1)),
    **dict.fromkeys(("min", "amin"), partial(pooling.extreme_along, -1)),
    "sort": pooling.sort,
    "topk": pooling.topk,
}  # fmt: skip
MAX_POOLS = {
    name: partial(pooling.max_pool, getattr(aten, name).default, dims)
    for dims in (2, 3)
    for name in (f"max_pool{dims}d_with_indices", f"adaptive_max_pool{dims}d")
}
_GATES |= MAX_POOLS


def rule_for(call: Call, kinds: list[Kind], place: str) -> tuple[Kind, Callable[..., Any]]:
    """How to run a call that depends on the batch, given the kinds of the calls before it."""

    def kinds_of(value: Any) -> set[Kind]:
        return {kinds[index] for index in refs_in(value)}

    def varies(value: Any) -> bool:
        return any(kind.varies for kind in kinds_of(value))

    name, args, options = call.name, call.args, dict(call.kwargs)
    tests = [i for i, arg in enumerate(args) if kinds_of(arg) == {Kind.COMPARISON}]
    if not varies((args, call.kwargs)):
        is_one_minus = name == "rsub" and args[1:] == (1,) and not options
        if tests == [0] and (is_one_minus or name in ("logical_not", "bitwise_not")):
            return Kind.COMPARISON, gates.negated
        if tests == [0] and name in ("_to_copy", "detach", "clone", "alias"):
            return Kind.COMPARISON, gates.converted
        return Kind.SHARED, plain(call)
    if "out" in options:
        raise refusal(place, "is given out=; assign its result instead")
    if name in ("gt", "ge", "lt", "le"):
        return Kind.COMPARISON, partial(gates.compare, getattr(aten, name))
    to_whole = name == "_to_copy" and not options.get("dtype", torch.float32).is_floating_point
    if name in _PIECEWISE_CONSTANT or to_whole or (name in _GATES and call.part == 1):
        return Kind.SHARED, plain(call)
    if name in _GATES:
        return Kind.GATE, _GATES[name]
    if name == "_prelu_kernel" and not varies(args[1]):
        return Kind.GATE, gates.leaky_relu
    if name == "where" and 0 in tests:
        return Kind.GATE, gates.where
    if name == "masked_fill" and 1 in tests:
        return Kind.GATE, gates.masked_fill
    if name == "mul" and tests:
        return Kind.GATE, gates.gated
    if name in _PRODUCTS and all(varies(args[i]) for i in _PRODUCTS[name]):
        raise refusal(place, "multiplies two values that both depend on the input")
    affine = (
        name in _PRODUCTS
        or (name in _AFFINE_IN_ALL and "reduce" not in options)
        or (name in _AFFINE_IN_FIRST and not varies(args[1:]) and not options.get("rounding_mode"))
        or (name == "lerp" and not varies(args[2:]))
    )
    if not affine:
        hint = "; return the logits instead" if "softmax" in name else ""
        raise refusal(place, f"is not among the piecewise-affine operations{hint}")
    return Kind.AFFINE, plain(call)


def plain(call: Call) -> Callable[..., Any]:
    """The call's operation as a function that returns one tensor and writes to nothing."""
    op, part = call.op, call.part
    if part is not None:
        return lambda *args, **options: op(*args, **options)[part]
    if not hasattr(op, "_schema") or not op._schema.is_mutable:
        return op
    if call.name in ("add", "sub", "mul", "div"):
        return getattr(aten, call.name)
    if "out" in dict(call.kwargs):
        return lambda *args, out, **options: op(*args, out=out.clone(), **options)
    return lambda first, *args, **options: op(first.clone(), *args, **options)
