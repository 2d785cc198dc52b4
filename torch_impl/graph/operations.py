"""The one table of piecewise-affine operations. Every pass over a network follows its entries.

An operation is affine, or a gate that is made of the pieces in `gates.Pieces`, or piecewise
constant. The bias pass, intervals, linear bounds and the gradient's bound need no more of it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from typing import Any

import torch
from torch import Size

from torch_impl.graph import gates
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


class Coefficients(Enum):
    """Where the sizes of an affine operation's coefficients come from."""

    ONES = auto()  # each result is one entry or a constant
    ARGUMENTS = auto()  # it is a sum of products, so it runs on the sizes of its arguments
    ACTION = auto()  # they are read off what it does to each entry
    STATISTICS = auto()  # batch norm's


# From its arguments, with a shape in place of each tensor, and the shape of its result.
Terms = Callable[[tuple[Any, ...], Size], int]


@dataclass(frozen=True, kw_only=True)
class Operation:
    """`entrywise` says that a result depends only on the entries in its own place.

    With `keeps_zero`, a second stream of 0 stays 0 unless a constant is added to it. `along` finds,
    among the arguments, the dimensions within which an entry can reach any result.
    """

    entrywise: bool = False
    keeps_zero: bool = False
    along: Callable[[tuple[Any, ...], dict[str, Any]], Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Affine(Operation):
    """Any of its arguments may vary if `jointly`, but only one of its `factors`; else the first.

    `addends` are the arguments that are only added. A result is a sum of `terms` products. Unless
    `numbers_are_sizes`, the numbers among its arguments are no coefficients. `positive` is the
    operation with its signs made positive. One that `resamples` finds places in floats.
    """

    coefficients: Coefficients
    jointly: bool = False
    factors: tuple[int, ...] = ()
    addends: tuple[int, ...] = ()
    terms: Terms = lambda arguments, result: 1
    numbers_are_sizes: bool = True
    positive: Callable[..., Any] | None = None
    resamples: str = ""
    is_copy: bool = False
    spellings: frozenset[str] = field(default_factory=frozenset)

    def is_affine_in(self, args: tuple[Any, ...], varies: Callable[[Any], bool]) -> bool:
        if self.factors:
            return not all(varies(args[place]) for place in self.factors)
        return self.jointly or not varies(args[1:])


@dataclass(frozen=True, kw_only=True)
class Gate(Operation):
    """`rule` takes the pieces and then its arguments. `like_autograd` holds even at its kinks."""

    rule: Callable[..., Any]
    like_autograd: bool = False


@dataclass(frozen=True, kw_only=True)
class Constant(Operation):
    """Piecewise constant. One that `compares` may choose between the branches of a gate."""

    compares: bool = False


def _dimensions(place: int, usual: int | None = None) -> Any:
    return lambda args, options: next(
        (dims for dims in (*args[place : place + 1], options.get("dim")) if dims is not None), usual
    )


def _inner(place: int) -> Terms:
    return lambda arguments, result: arguments[place][-1]


def _in_filter(arguments: tuple[Any, ...], result: Size) -> int:
    return math.prod(arguments[1]) // arguments[1][1 if arguments[6] else 0]


def _in_space(dims: int) -> Terms:
    return lambda arguments, result: math.prod(arguments[0][-dims:])


def _in_window(dims: int) -> Terms:
    return lambda arguments, result: max(arguments[1]) ** dims


def _each(terms: int) -> Terms:
    return lambda arguments, result: terms


def _in_all(arguments: tuple[Any, ...], result: Size) -> int:
    return sum(shape.numel() for shape in arguments if isinstance(shape, Size))


def _share_of_all(arguments: tuple[Any, ...], result: Size) -> int:
    return arguments[0].numel() // max(result.numel(), 1)


def _lerp(start: Any, end: Any, weight: Any) -> Any:
    return start * abs(1 - weight) + end * abs(weight)


def _named(entry: Operation, names: str) -> dict[str, Operation]:
    return dict.fromkeys(names.split(), entry)


_MOVE = Affine(coefficients=Coefficients.ONES)
_SUM = Affine(coefficients=Coefficients.ARGUMENTS)
_TOTAL = replace(_SUM, numbers_are_sizes=False)
_ADD = replace(_SUM, jointly=True, addends=(0, 1))
_PRODUCT = replace(_SUM, factors=(0, 1), terms=_inner(0))
_ADDED_PRODUCT = replace(_SUM, factors=(1, 2), addends=(0,), terms=_inner(1))
_CONVOLUTION = replace(_PRODUCT, addends=(2,), terms=_in_filter)
_RESAMPLING = replace(_TOTAL, resamples="smoothly")
_SIGNED_RESAMPLING = Affine(coefficients=Coefficients.ACTION, resamples="smoothly")
_RESHAPES = frozenset({"view", "_unsafe_view", "_reshape_alias", "reshape", "squeeze", "unsqueeze"})
_BATCH_NORMS = frozenset({"native_batch_norm", "cudnn_batch_norm", "miopen_batch_norm"})
_DIMS = (1, 2, 3)

MAX_POOLS = {
    name: partial(gates.max_pool, getattr(aten, name).default, dims)
    for dims in (2, 3)
    for name in (f"max_pool{dims}d_with_indices", f"adaptive_max_pool{dims}d")
}

OPERATIONS: dict[str, Operation] = {
    **_named(replace(_MOVE, is_copy=True), "alias detach _to_copy"),
    "clone": replace(_MOVE, is_copy=True, entrywise=True),
    "reshape": replace(_MOVE, keeps_zero=True, spellings=_RESHAPES),
    **_named(
        _MOVE,
        """fill zero permute transpose t expand repeat flip roll rot90 slice select split
        split_with_sizes unsafe_split unbind unfold index _unsafe_index index_select gather diagonal
        diag_embed tril triu im2col constant_pad_nd pixel_shuffle pixel_unshuffle channel_shuffle
        max_unpool2d max_unpool3d""",
    ),
    **{f"{edge}_pad{d}d": _MOVE for edge in ("reflection", "replication") for d in _DIMS},
    **_named(
        replace(_MOVE, jointly=True),
        """cat stack copy overwritten where masked_fill index_copy index_fill scatter slice_scatter
        select_scatter""",
    ),
    **{f"upsample_nearest{d}d": replace(_MOVE, resamples="from corners") for d in _DIMS},
    **{f"_upsample_nearest_exact{d}d": replace(_MOVE, resamples="from centres") for d in _DIMS},
    "add": replace(_ADD, entrywise=True, keeps_zero=True),
    "sub": replace(_ADD, entrywise=True, positive=aten.add),
    "rsub": replace(_ADD, positive=lambda first, second, alpha=1: second + alpha * first),
    "neg": replace(_SUM, entrywise=True, positive=aten.alias),
    "mul": replace(_SUM, factors=(0, 1), entrywise=True, keeps_zero=True),
    "div": replace(_SUM, entrywise=True),
    "addcmul": replace(_ADDED_PRODUCT, terms=_each(1)),
    "lerp": replace(_ADD, factors=(2, 2), terms=_each(2), positive=_lerp),
    "mm": replace(_PRODUCT, keeps_zero=True),
    **_named(_PRODUCT, "bmm mv dot"),
    **_named(_ADDED_PRODUCT, "addmm addmv baddbmm"),
    "convolution": replace(_CONVOLUTION, keeps_zero=True),
    "_convolution": _CONVOLUTION,
    "batch_norm": Affine(coefficients=Coefficients.STATISTICS, spellings=_BATCH_NORMS),
    **_named(replace(_TOTAL, terms=_share_of_all), "sum mean"),
    "cumsum": replace(_TOTAL, terms=lambda arguments, result: max(arguments[0], default=1)),
    "col2im": replace(_TOTAL, terms=lambda arguments, result: math.prod(arguments[2])),
    "index_put": replace(_TOTAL, jointly=True, addends=(0, 2), terms=_in_all),
    **_named(replace(_TOTAL, jointly=True, addends=(0, 3), terms=_in_all), "index_add scatter_add"),
    **{f"avg_pool{d}d": replace(_SUM, terms=_in_window(d)) for d in (2, 3)},
    **{f"_adaptive_avg_pool{d}d": replace(_TOTAL, terms=_in_space(d)) for d in (2, 3)},
    **_named(
        replace(_RESAMPLING, terms=_each(8)),
        "upsample_linear1d upsample_bilinear2d upsample_trilinear3d",
    ),
    "_upsample_bilinear2d_aa": replace(_RESAMPLING, terms=_in_space(2)),
    **_named(_SIGNED_RESAMPLING, "upsample_bicubic2d _upsample_bicubic2d_aa"),
    **_named(
        replace(_SIGNED_RESAMPLING, resamples="on a grid"),
        "grid_sampler_2d grid_sampler_3d cudnn_grid_sampler",
    ),
    "relu": Gate(rule=gates.relu, entrywise=True, keeps_zero=True, like_autograd=True),
    **_named(Gate(rule=gates.leaky_relu, like_autograd=True), "leaky_relu _prelu_kernel"),
    "abs": Gate(rule=gates.absolute, entrywise=True),
    "clamp": Gate(rule=gates.clamp, entrywise=True),
    "hardtanh": Gate(rule=gates.hardtanh),
    "threshold": Gate(rule=gates.threshold),
    "softshrink": Gate(rule=gates.softshrink),
    "hardshrink": Gate(rule=gates.hardshrink),
    "hardsigmoid": Gate(rule=gates.hardsigmoid),
    **_named(Gate(rule=gates.maximum), "maximum fmax clamp_min"),
    **_named(Gate(rule=gates.minimum), "minimum fmin clamp_max"),
    "max": Gate(rule=partial(gates.extreme_along, 1), along=_dimensions(1)),
    "amax": Gate(rule=partial(gates.extreme_along, 1), along=_dimensions(1), keeps_zero=True),
    **_named(Gate(rule=partial(gates.extreme_along, -1), along=_dimensions(1)), "min amin"),
    "sort": Gate(rule=gates.sort, along=_dimensions(1, -1)),
    "topk": Gate(rule=gates.topk, along=_dimensions(2, -1)),
    **{
        name: Gate(rule=rule, like_autograd=True, keeps_zero=name == "max_pool2d_with_indices")
        for name, rule in MAX_POOLS.items()
    },
    **_named(Constant(compares=True), "gt ge lt le"),
    **_named(Constant(), "sign sgn floor ceil round trunc eq ne"),
    **_named(Constant(along=_dimensions(1)), "argmax argmin any all"),
}  # fmt: skip
UNKNOWN = Operation()
SOFTMAXES = ("_softmax", "_log_softmax")


def spellings_of(name: str) -> frozenset[str]:
    return getattr(OPERATIONS[name], "spellings", frozenset())


def compares(name: str) -> bool:
    return getattr(OPERATIONS.get(name), "compares", False)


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
    entry = OPERATIONS.get(name)
    if compares(name):
        return Kind.COMPARISON, partial(gates.compare, getattr(aten, name))
    to_whole = name == "_to_copy" and not options.get("dtype", torch.float32).is_floating_point
    if isinstance(entry, Constant) or to_whole or (isinstance(entry, Gate) and call.part == 1):
        return Kind.SHARED, plain(call)
    if isinstance(entry, Gate) and not (name == "_prelu_kernel" and varies(args[1])):
        return Kind.GATE, entry.rule
    if name == "where" and 0 in tests:
        return Kind.GATE, gates.where
    if name == "masked_fill" and 1 in tests:
        return Kind.GATE, gates.masked_fill
    if name == "mul" and tests:
        return Kind.GATE, gates.gated
    if isinstance(entry, Affine):
        if entry.factors and not entry.is_affine_in(args, varies):
            raise refusal(place, "multiplies two values that both depend on the input")
        if entry.is_affine_in(args, varies) and not (
            options.get("reduce") or options.get("rounding_mode")
        ):
            return Kind.AFFINE, plain(call)
    hint = "; return the logits instead" if "softmax" in name else ""
    raise refusal(place, f"is not among the piecewise-affine operations{hint}")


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
    return OnACopy(op)


@dataclass(frozen=True)
class OnACopy:
    """An operation that would write to its first argument."""

    op: Callable[..., Any]

    def __call__(self, first: Any, *args: Any, **options: Any) -> Any:
        return self.op(first.clone(), *args, **options)
