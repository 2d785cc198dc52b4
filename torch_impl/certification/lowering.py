"""From a module's captured graph to steps with rules. Anything else is refused by name."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import UnsupportedModelError
from torch_impl.bias.saturation import without_saturated_head
from torch_impl.certification.bound_rules import Affine, BatchNorm, Kink, Map, Maximum, Slope, Step
from torch_impl.certification.tensor_intervals import LARGEST_CONSTANT, MOST_ENTRIES, Rounding
from torch_impl.graph import pooling
from torch_impl.graph.capture import capture, has_torchscript
from torch_impl.graph.gates import Pass, x_stream
from torch_impl.graph.operations import MAX_POOLS, Kind
from torch_impl.graph.program import Node, Program, at_size, call
from torch_impl.graph.tape import Ref, mapped
from torch_impl.graph.tuning import batch_statistics
from torch_impl.modules.modes import evaluating
from torch_impl.runtime.precision import full_precision

aten = torch.ops.aten

_BLOCK_ENTRIES = 2**21
_COPIES = {"alias", "clone", "detach", "_to_copy"}
_MOVES = {
    "reshape", "permute", "transpose", "t", "expand", "repeat", "flip", "roll", "cat", "stack",
    "slice", "select", "split", "split_with_sizes", "unbind", "index", "index_select",
    "pixel_shuffle", "pixel_unshuffle", "channel_shuffle",
    *(f"{name}_pad{d}d" for name in ("reflection", "replication") for d in (1, 2, 3)),
}  # fmt: skip
_LEAKY = {"leaky_relu": 0.01, "_prelu_kernel": None, "abs": -1.0}


@dataclass(frozen=True)
class StepGraph:
    """The steps in order. Value 0 is the input, and `shapes` has the shape of each value's row."""

    steps: dict[int, Step]
    shapes: dict[int, torch.Size]
    output: int

    @cached_property
    def entries(self) -> int:
        """In all the values of one box."""
        return sum(map(math.prod, self.shapes.values()))

    def block(self, device: torch.device) -> int:
        """How many boxes to bound at a time."""
        return max(_BLOCK_ENTRIES * (1 if device.type == "cpu" else 16) // self.entries, 1)


def lowered(model: nn.Module, x: Tensor, training: bool = False) -> StepGraph:
    """For inputs like x. It computes in float64, and allows for rounding in the type of x.

    The model is taken in eval mode. With `training` it is taken as it is, and the network computes
    in the type of x, allows for nothing, and is differentiable in the model's parameters.
    """
    if x.dtype not in (torch.float32, torch.float64):
        raise UnsupportedModelError(f"bounds need a model in float32 or float64, not {x.dtype}")
    if has_torchscript(model):  # which could read its input unseen
        raise UnsupportedModelError(
            "a TorchScript model cannot be certified; give the module that it was made from"
        )
    with nullcontext() if training else evaluating(model):
        graph, leaves = capture(model, x, thorough=not training)
        if not training and (inner := without_saturated_head(model)) is not model:
            capture(inner, x[:1], thorough=True)  # the head would hide a difference in the values
    with torch.inference_mode(False), torch.set_grad_enabled(training), full_precision(x.device):
        leaves = leaves if training else [t.detach().clone() for t in leaves]
        program = Program(graph.nodes, leaves, training)
        return _Lowering(program, x.new_zeros(1, *x.shape[1:]), training).network()


class _Lowering:
    def __init__(self, program: Program, origin: Tensor, training: bool) -> None:
        self._nodes, self._training, self._dtype = program.steps, training, origin.dtype
        self._like = origin if training else origin.double()
        with torch.no_grad():
            values = map(x_stream, program.values(origin, None, Pass(1)))
            self._examples = {0: origin, **dict(zip(self._nodes, values, strict=True))}
        self._steps: dict[int, Step] = {}
        self._shapes = {0: origin.shape}
        # The value that each node became, or the constant, if only the batch's size shapes it.
        self._became: dict[int, Any] = {0: Ref(0)}

    def network(self) -> StepGraph:
        for index, node in self._nodes.items():
            example = self._examples[index]
            node = replace(node, args=mapped(node.args, self._known))
            if not node.inputs and node.kind in (Kind.SHARED, Kind.COMPARISON):
                self._became[index] = example
                continue
            if example.dtype != self._dtype or example.numel() > MOST_ENTRIES:
                raise _refusal(node, "changes the type of its values, or has over 2^24 of them")
            found = self._rule(node, example) if node.kind.varies and node.inputs else None
            if found is None:
                raise _refusal(node, "has no rule for bounds")
            self._became[index] = found
        if not isinstance(output := self._became[index], Ref):
            raise _refusal(node, "gives an output that does not follow the input")
        return StepGraph(self._steps, self._shapes, output.index)

    def _rule(self, node: Node, example: Tensor) -> Ref | None:
        name, args = node.name, node.args
        if name in _COPIES:
            return args[0]
        if node.kind is Kind.GATE:
            return self._gate(node, example)
        if name == "batch_norm":
            return self._batch_norm(node) if node.inputs == [args[0].index] else None
        if name in _MOVES or (name == "constant_pad_nd" and args[2:] in ((), (0,))):
            return self._moved(node, example)
        if name == "upsample_nearest2d":
            scales = (*args[2:], None, None)
            sides = zip(self._shape(args[0])[-2:], example.shape[-2:], scales, strict=False)
            if not all(_repeats_evenly(*side) for side in sides):
                raise _refusal(node, "resizes by a factor at which rounding chooses the pixels")
            return self._moved(node, example)
        kept = tuple(pair for pair in node.kwargs if pair != ("dtype", self._dtype))
        node = replace(node, args=mapped(args, self._widened), kwargs=kept)
        if (parts := self._absolute(node, example)) is None:
            return None
        absolute, offset, terms = parts
        offset = offset if self._training or _in_range(node) else math.nan
        step = Affine(_sources(node), self._map(node), absolute, offset, terms, self._error(terms))
        return self._add(step, example)

    def _moved(self, node: Node, example: Tensor) -> Ref:
        return self._add(Affine(_sources(node), self._map(node), rounding=self._error(1)), example)

    def _absolute(self, node: Node, example: Tensor) -> tuple[Map, Tensor | float, int] | None:
        """The linear part with its weights' sizes, the size of what it adds, and its terms."""
        name, args = node.name, node.args
        sizes = mapped(args, _size)

        def like(args: tuple[Any, ...], rule: Callable[..., Tensor] = node.rule) -> Map:
            return self._map(replace(node, args=args, rule=rule))

        if name in ("sum", "mean"):
            return like(args), 0.0, math.prod(self._shape(args[0])) // max(example.numel(), 1)
        if name in ("avg_pool2d", "avg_pool3d"):
            return like(sizes), 0.0, max(args[1]) ** int(name[-2])
        if name in ("_adaptive_avg_pool2d", "_adaptive_avg_pool3d"):
            return like(args), 0.0, math.prod(self._shape(args[0])[-int(name[-2]) :])
        if node.kwargs:
            return None
        if name == "convolution" and node.inputs == [getattr(args[0], "index", None)]:
            filters, bias = sizes[1:3]
            offset = 0.0 if bias is None else bias.view(-1, *[1] * (filters.ndim - 2))
            terms = filters.numel() // filters.shape[1 if args[6] else 0]
            return like((args[0], filters, None, *args[3:])), offset, terms
        if name == "addmm" and isinstance(args[0], Tensor):
            return like(sizes[1:], aten.mm), sizes[0], self._shape(args[1])[-1]
        if name in ("mm", "bmm", "mv"):
            return like(sizes), 0.0, self._shape(args[0])[-1]
        if name in ("mul", "div"):
            return like(sizes), 0.0, 1
        if name in ("add", "sub", "rsub", "neg") and len(args) <= 2:
            varying = tuple(a for a in args if isinstance(a, Ref))
            offset = sum((abs(a) for a in args if not isinstance(a, Ref)), 0.0)
            total = like(varying, lambda *radii: sum(radii[1:], radii[0]).expand(example.shape))
            return total, offset, len(varying)
        return None

    def _batch_norm(self, node: Node) -> Ref:
        source, weight, bias, means, variances, momentum, eps = mapped(node.args, self._widened)
        shape, before = self._shapes[source.index], self._steps.get(source.index)
        # The bias stream folds it into a convolution, whose sum then starts from this shift.
        rounding = self._error(before.terms if isinstance(before, Affine) else 1)

        def step(mean: Tensor, variance: Tensor) -> Affine:
            scale = (variance + eps).rsqrt() * (1 if weight is None else weight)
            shift = torch.zeros_like(mean) if bias is None else bias
            if not self._training:
                sound = (variance >= 0) & (variance + eps >= 1 / LARGEST_CONSTANT)
                scale = scale.where(sound & (eps >= 0 and _in_range(node)), torch.nan)
            scale, mean, shift = (t.view(-1, *[1] * (len(shape) - 2)) for t in (scale, mean, shift))
            exact = Map(lambda z: (z * scale).add_(shift - mean * scale), [shape], self._like)
            absolute = Map(lambda radius: radius * scale.abs(), [shape], self._like)
            offset = shift.abs() + (mean * scale).abs()
            return Affine((source.index,), exact, absolute, offset, 1, rounding)

        def given(centres: Tensor) -> Affine:
            return step(*batch_statistics(centres.flatten(0, 1), means, variances, momentum))

        self._shapes[index := len(self._shapes)] = shape
        self._steps[index] = (
            BatchNorm((source.index,), given) if self._training else step(means, variances)
        )
        return Ref(index)

    def _gate(self, node: Node, example: Tensor) -> Ref | None:
        name, (first, *rest) = node.name, node.args
        if name in MAX_POOLS:
            spans = pooling.spans_of(name, self._shape(first), example.shape, tuple(rest))
            padded = not pooling.tiles(spans, self._shape(first))
            return self._maximum(first, partial(pooling.windows, spans), example, padded)
        if name in ("max", "amax"):
            return self._maximum(first, lambda z: pooling.along(z, *rest[:1]), example)
        if name == "maximum" and len(node.inputs) == 2:
            pair = replace(node, rule=lambda *two: torch.stack(torch.broadcast_tensors(*two)))
            both = self._moved(pair, example.expand(2, *example.shape))
            return self._maximum(both, lambda z: z, example)
        if name in ("maximum", "minimum") and not isinstance(first, Ref):
            first, rest = rest[0], [first]
        if node.inputs != [getattr(first, "index", None)] or self._shape(first) != example.shape:
            return None
        if name in _LEAKY:
            slope = self._constant(rest[0] if rest else _LEAKY[name])
            return self._kink(first, 0, slope.where(slope.abs() <= LARGEST_CONSTANT, torch.nan), 1)
        limits = {
            "relu": [0],
            "hardtanh": [*rest, *(-1, 1)[len(rest) :]],
            **dict.fromkeys(("clamp", "clamp_min", "maximum"), rest),
            **dict.fromkeys(("clamp_max", "minimum"), (None, *rest)),
        }.get(name)
        for below, limit in enumerate(limits or ()):
            if limit is not None and not (isinstance(limit, float) and math.isinf(limit)):
                first = self._kink(first, limit, below, 1 - below)
        return first if limits else None

    def _kink(self, source: Ref, level: Any, below: Slope, above: Slope) -> Ref:
        is_relu = not isinstance(level, Tensor) and isinstance(below, int) and level == below == 0
        step = Kink((source.index,), self._constant(level), below, above, self._error(1), is_relu)
        return self._add(step, self._like.new_empty(()).expand(self._shape(source)))

    def _maximum(
        self, source: Ref, rivals: Callable[[Tensor], Tensor], example: Tensor, padded: bool = False
    ) -> Ref:
        """`rivals` lays each group along dimension 0. If `padded`, it may fill a group with 0."""

        def laid_out(z: Tensor) -> Tensor:
            return rivals(z).reshape(-1, *example.shape).movedim(0, -1)

        shape = self._shape(source)
        absent = laid_out(self._like.new_ones(shape)) == 0 if padded else None
        step = Maximum((source.index,), Map(laid_out, [shape], self._like), absent)
        return self._add(step, example)

    def _map(self, node: Node) -> Map:
        sources = _sources(node)

        def function(*values: Tensor) -> Tensor:
            given = dict(zip(sources, values, strict=True))
            return call(node, lambda a: given[a.index] if type(a) is Ref else at_size(a, 1))

        return Map(function, [self._shapes[source] for source in sources], self._like)

    def _add(self, step: Step, example: Tensor) -> Ref:
        index = len(self._shapes)
        self._steps[index], self._shapes[index] = step, example.shape
        return Ref(index)

    def _known(self, argument: Any) -> Any:
        found = self._became[argument.index] if isinstance(argument, Ref) else argument
        floats = isinstance(found, Tensor) and found.is_floating_point()
        return self._widened(found) if floats else found

    def _widened(self, argument: Any) -> Any:
        return argument.to(self._like) if isinstance(argument, Tensor) else argument

    def _constant(self, number: Any) -> Tensor:
        """As the model's own type has it."""
        return torch.as_tensor(number, dtype=self._dtype, device=self._like.device).to(self._like)

    def _shape(self, argument: Ref | Tensor) -> torch.Size:
        return self._shapes[argument.index] if isinstance(argument, Ref) else argument.shape

    def _error(self, terms: int) -> Rounding | None:
        return None if self._training else Rounding.of(self._dtype, terms)


def _repeats_evenly(before: int, after: int, scale: float | None) -> bool:
    """Torch finds each pixel's source in floats, and not alike in every type and kernel."""
    factor, places = after // before, torch.arange(after, device="cpu")
    if after % before or scale not in (None, factor):
        return False
    steps = [
        torch.tensor(1 / factor, dtype=t, device="cpu") for t in (torch.float32, torch.float64)
    ]
    found = (places * steps[0], places.double() * steps[0].double(), places.double() * steps[1])
    return all(torch.equal(sources.long(), places // factor) for sources in found)


def _in_range(node: Node) -> bool:
    """Whether its constants can be multiplied with any value, and each other, without overflow."""
    constants = [a for a in node.args if isinstance(a, Tensor | int | float)]
    sizes = [torch.as_tensor(a, dtype=torch.float64).abs() for a in constants]
    if node.name == "div" and sizes:
        sizes.append(1 / sizes[-1])
    return all(size.is_meta or (size <= LARGEST_CONSTANT).all() for size in sizes)


def _sources(node: Node) -> tuple[int, ...]:
    return tuple(dict.fromkeys(node.inputs))


def _size(argument: Any) -> Any:
    is_number = isinstance(argument, Tensor | int | float) and not isinstance(argument, bool)
    return abs(argument) if is_number else argument


def _refusal(node: Node, reason: str) -> UnsupportedModelError:
    return UnsupportedModelError(f"the model cannot be certified: {node.place}, which {reason}")
