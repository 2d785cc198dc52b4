"""From a module's captured graph to steps with rules. Anything else is refused by name."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Size, Tensor, nn

from theorems.errors import UnsupportedModelError
from torch_impl.certification.affine_steps import affine_step
from torch_impl.certification.bound_rules import Affine, Choice, Kink, Maximum, Slope
from torch_impl.certification.step_graph import NoRule, StepBuilder, StepGraph
from torch_impl.certification.tensor_intervals import LARGEST_CONSTANT, MOST_ENTRIES
from torch_impl.graph import operations, pooling
from torch_impl.graph.capture import capture, has_torchscript
from torch_impl.graph.operations import OPERATIONS, SOFTMAXES, Coefficients, Kind
from torch_impl.graph.pairs import Pass, x_stream
from torch_impl.graph.program import Node, Program, at_size, call
from torch_impl.graph.tape import NO_BIAS_PART, Ref, mapped
from torch_impl.modules.modes import evaluating
from torch_impl.runtime.precision import full_precision

aten = torch.ops.aten

_REFUSAL = "the model cannot be certified: "


def lowered(
    model: nn.Module, x: Tensor, training: bool = False, final_softmax: bool = False
) -> StepGraph:
    """For inputs like x. It computes in float64, and allows for rounding in the type of x.

    The model is taken in eval mode. With `training` it is taken as it is, and the network computes
    in the type of x, allows for nothing, and is differentiable in the model's parameters. With
    `final_softmax`, the steps may stop short of one.
    """
    if x.dtype not in (torch.float32, torch.float64):
        raise UnsupportedModelError(f"bounds need a model in float32 or float64, not {x.dtype}")
    if has_torchscript(model):  # which could read its input unseen
        raise UnsupportedModelError(
            "a TorchScript model cannot be certified; give the module that it was made from"
        )
    try:
        with nullcontext() if training else evaluating(model):
            graph, leaves = capture(model, x, not training, final_softmax)
    except UnsupportedModelError as cause:
        raise UnsupportedModelError(str(cause).replace(NO_BIAS_PART, _REFUSAL)) from None
    with torch.inference_mode(False), torch.set_grad_enabled(training), full_precision(x.device):
        leaves = leaves if training else [t.detach().clone() for t in leaves]
        return _steps_of(
            Program(graph.nodes, leaves, training), x.new_zeros(1, *x.shape[1:]), training
        )


def _steps_of(program: Program, origin: Tensor, training: bool) -> StepGraph:
    with torch.no_grad():
        examples = list(map(x_stream, program.values(origin, None, Pass(1))))
    builder, softmax = StepBuilder(origin, training), False
    pieces = _BoundedPieces(builder)
    # The value or test that each node became, or the constant, if only the batch's size shapes it.
    became: dict[int, Any] = {0: Ref(0)}

    def known(argument: Any) -> Any:
        return became[argument.index] if isinstance(argument, Ref) else at_size(argument, 1)

    for (index, node), example in zip(program.steps.items(), examples, strict=True):
        if all(isinstance(became[source], Tensor) for source in node.inputs):
            became[index] = example
            continue
        node, pieces.example = replace(node, args=mapped(node.args, known)), example
        if node.kind is not Kind.SHARED:  # whose constants are computed in the model's own type
            node = replace(node, args=mapped(node.args, builder.widened))
        softmax |= node.name in SOFTMAXES
        try:
            became[index] = node.args[0] if node.name in SOFTMAXES else pieces.of(node)
        except NoRule as cause:
            raise UnsupportedModelError(f"{_REFUSAL}{node.place}, which {cause}") from None
    if not isinstance(output := became[index], Ref):
        raise UnsupportedModelError(f"{_REFUSAL}its output does not follow its input")
    return StepGraph(builder.steps, builder.shapes, output.index, builder.like, softmax)


@dataclass(frozen=True)
class _Test:
    """It holds where the value `margin` is above 0, and may at 0.

    It is `yes` there and `no` elsewhere, so it also stands for what is computed from it alone.
    """

    margin: Ref
    yes: Tensor
    no: Tensor


def _moves_one_value(entry: operations.Operation | None) -> bool:
    if not isinstance(entry, operations.Affine):
        return False
    return entry.coefficients is Coefficients.ONES and not entry.jointly


def _is_pointwise(node: Node) -> bool:
    entry = OPERATIONS.get(node.name)
    is_tagged = torch.Tag.pointwise in getattr(node.rule, "tags", ())
    return entry is not None and (entry.entrywise or is_tagged)


def _branches(node: Node) -> list[Node]:
    """The node where its one test holds, and where it does not."""
    return [
        replace(
            node, args=tuple(getattr(a, side) if isinstance(a, _Test) else a for a in node.args)
        )
        for side in ("yes", "no")
    ]


class _BoundedPieces:
    """The pieces of every gate, as steps. `example` is a value of the node that is being read."""

    example: Tensor

    def __init__(self, builder: StepBuilder) -> None:
        self._builder = builder

    def of(self, node: Node) -> Any:
        if self.example.numel() > MOST_ENTRIES:
            raise NoRule("has over 2^24 values")
        entry, tests = OPERATIONS.get(node.name), [a for a in node.args if isinstance(a, _Test)]
        # Each result of such an operation meets one entry of the test.
        by_entry = len(tests) == 1 and _is_pointwise(node)
        if node.kind is Kind.SHARED and len(tests) == 1 and not node.inputs:
            if by_entry:
                return _Test(tests[0].margin, *(call(n, lambda a: a) for n in _branches(node)))
            if _moves_one_value(entry) and tests[0] is node.args[0]:
                return self._moved_test(node)
        if node.kind is Kind.SHARED and not isinstance(entry, operations.Affine):
            raise NoRule("jumps between more values than a rule for bounds follows")
        if node.kind is not Kind.COMPARISON and self.example.dtype != self._builder.dtype:
            raise NoRule("changes the type of its values")
        if node.kind in (Kind.GATE, Kind.COMPARISON):
            return node.rule(self, *node.args, **dict(node.kwargs))
        if by_entry and node.inputs:
            return self.where(tests[0], *map(self._affine, _branches(node)))
        return self._affine(node)

    def _affine(self, node: Node) -> Ref:
        def number(value: Any) -> Any:
            if isinstance(value, _Test) and not value.yes.is_floating_point():
                raise NoRule("takes an index or a mask from a comparison")
            return self._builder.widened(self._as_number(value))

        node = replace(node, args=mapped(node.args, number))
        return affine_step(self._builder, node, self.example.shape)

    def _moved_test(self, node: Node) -> _Test:
        test, *options = node.args
        whole = torch.broadcast_shapes(self._builder.shape(test.margin), test.yes.shape)
        margin, _ = self._spread(test.margin, test.yes)
        moved = affine_step(
            self._builder, replace(node, args=(margin, *options)), self.example.shape
        )
        sides = (
            replace(node, args=(t.expand(whole).contiguous(), *options))
            for t in (test.yes, test.no)
        )
        return _Test(moved, *(call(side, lambda a: a) for side in sides))

    def varies(self, value: Any) -> bool:
        return isinstance(value, Ref)

    def difference(self, first: Any, second: Any) -> Ref:
        sides = [self._as_value(side) for side in (first, second)]
        shape = torch.broadcast_shapes(*map(self._builder.shape, sides))
        return affine_step(self._builder, Node("sub", Kind.AFFINE, aten.sub, tuple(sides)), shape)

    def quotient(self, z: Ref, divisor: float) -> Ref:
        node = Node("div", Kind.AFFINE, aten.div, (z, divisor))
        return affine_step(self._builder, node, self._builder.shape(z))

    def relu(self, z: Ref) -> Ref:
        return self._kink(z, 0, 0, 1)

    def leaky_relu(self, z: Ref, slope: Any) -> Ref:
        if isinstance(slope, Ref | _Test):
            raise NoRule("takes a coefficient from a comparison")
        slope = self._builder.constant(slope)
        return self._kink(z, 0, slope.where(slope.abs() <= LARGEST_CONSTANT, torch.nan), 1)

    def absolute(self, z: Ref) -> Ref:
        return self.leaky_relu(z, -1.0)

    def extreme(self, first: Any, second: Any, largest: bool) -> Ref:
        first, second = sorted(
            map(self._as_number, (first, second)), key=lambda v: not self.varies(v)
        )
        if not self.varies(second):
            return self._kink(
                self._spread(first, second)[0], second, int(not largest), int(largest)
            )
        first, second = self._spread(first, second)
        both = self._moved(lambda *two: torch.stack(two), first, second)
        return self.extreme_along(1 if largest else -1, both, 0, keepdim=False)

    def extreme_along(self, sign: int, z: Ref, dims: int | Sequence[int], keepdim: bool) -> Ref:
        if sign < 0:
            return self.difference(0, self.extreme_along(1, self.difference(0, z), dims, keepdim))
        shape = Size(pooling.reduced_shape(self._builder.shape(z), dims, keepdim))
        return self._maximum(z, lambda rivals: pooling.along(rivals, dims), shape)

    def max_pool(self, op: Any, dims: int, z: Ref, options: tuple[Any, ...], level: bool) -> Ref:
        before, after = self._builder.shape(z), self.example.shape
        spans = pooling.spans_of(op.__name__, before, after, options)
        return self._maximum(
            z, partial(pooling.windows, spans), after, not pooling.tiles(spans, before)
        )

    def sorted(self, z: Ref, dim: int, descending: bool, count: int | None) -> Ref:
        raise NoRule("has no rule for bounds")

    def compare(self, op: Any, left: Any, right: Any) -> _Test:
        larger, smaller = (left, right) if op in (aten.gt, aten.ge) else (right, left)
        return self._test(self.difference(larger, smaller))

    def negated(self, test: _Test) -> _Test:
        return self._test(self.difference(0, test.margin))

    def converted(self, test: _Test, options: dict[str, Any]) -> _Test:
        return self._test(test.margin)

    def where(self, test: _Test, first: Any, second: Any) -> Ref:
        values = self._spread(test.margin, *map(self._as_value, (first, second)), constants=True)
        margin, first, second = (value.index for value in values)
        return self._builder.add(Choice((margin, first, second)), self._builder.shapes[margin])

    def _test(self, margin: Ref) -> _Test:
        return _Test(
            margin,
            self.example.new_ones(self.example.shape),
            self.example.new_zeros(self.example.shape),
        )

    def _as_number(self, value: Any) -> Any:
        return self.where(value, value.yes, value.no) if isinstance(value, _Test) else value

    def _as_value(self, value: Any) -> Ref | Tensor:
        value = self._as_number(value)
        return value if self.varies(value) else self._builder.constant(value)

    def _spread(self, *values: Any, constants: bool = False) -> list[Any]:
        """Those that vary, broadcast to the shape of all. With `constants`, those become values."""
        shape, found = torch.broadcast_shapes(*map(self._builder.shape, values)), list[Any]()
        for value in values:
            if self.varies(value) and self._builder.shape(value) != shape:
                value = self._moved(lambda z: z.expand(shape), value)
            elif constants and not self.varies(value):
                value = self._moved(
                    lambda z, fill=value: fill.where(torch.ones_like(z, dtype=torch.bool), z),
                    found[0],
                )
            found.append(value)
        return found

    def _moved(self, function: Callable[..., Tensor], *values: Ref) -> Ref:
        builder, sources = self._builder, tuple(value.index for value in values)
        step = Affine(sources, builder.map(function, sources), rounding=builder.rounding(1))
        return builder.add(
            step, function(*(builder.like.new_zeros(builder.shapes[s]) for s in sources)).shape
        )

    def _kink(self, source: Ref, level: Any, below: Slope, above: Slope) -> Ref:
        builder = self._builder
        is_relu = not isinstance(level, Tensor) and isinstance(below, int) and level == below == 0
        step = Kink(
            (source.index,), builder.constant(level), below, above, builder.rounding(1), is_relu
        )
        return builder.add(step, builder.shape(source))

    def _maximum(
        self, source: Ref, rivals: Callable[[Tensor], Tensor], shape: Size, padded: bool = False
    ) -> Ref:
        """`rivals` lays each group along dimension 0. If `padded`, it may fill a group with 0."""

        def laid_out(z: Tensor) -> Tensor:
            return rivals(z).reshape(-1, *shape).movedim(0, -1)

        builder = self._builder
        absent = laid_out(builder.like.new_ones(builder.shape(source))) == 0 if padded else None
        return builder.add(
            Maximum((source.index,), builder.map(laid_out, (source.index,)), absent), shape
        )
