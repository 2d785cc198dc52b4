"""A tape as a program that runs at any batch size, on one stream or two."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from torch_impl.graph import tape
from torch_impl.graph.operations import OPERATIONS, UNKNOWN, Kind
from torch_impl.graph.pairs import Pair, Pass, second_stream, x_stream
from torch_impl.graph.tape import Ref, mapped, refs_in


@dataclass(frozen=True, slots=True)
class Sized:
    """A whole number that grows with the batch, such as the first entry of a shape."""

    slope: int
    offset: int


@dataclass(frozen=True)
class Node:
    """`shape` is that of one input's row, or None where dimension 0 is not the batch."""

    name: str
    kind: Kind
    rule: Callable[..., Any]
    args: tuple[Any, ...] = ()
    kwargs: tuple[tuple[str, Any], ...] = ()
    shape: tuple[int, ...] | None = None
    place: str = ""

    @property
    def inputs(self) -> list[int]:
        return list(refs_in((self.args, self.kwargs)))


# Keyed by `Ref.index`, in the order in which they run. 0 is the input, and the last is the output.
Nodes = dict[int, Node]


def reachable(nodes: Nodes) -> Nodes:
    needed = {0, next(reversed(nodes))}
    for index in reversed(nodes):
        if index in needed:
            needed.update(nodes[index].inputs)
    return {index: node for index, node in nodes.items() if index in needed}


class Program:
    """`nodes` with the current values of their leaves.

    A `detach` in the model does not change W_x, so it is kept only when `learning`.
    """

    def __init__(self, nodes: Nodes, leaves: list[Tensor], learning: bool = False) -> None:
        fixed: dict[int, Any] = {}

        def known(value: Any) -> Any:
            return fixed.get(value.index, value) if isinstance(value, Ref) else value

        self.steps: Nodes = {}
        for index, node in nodes.items():
            args, kwargs = mapped(node.args, known), mapped(node.kwargs, known)
            if node.rule is tape.leaf:
                fixed[index] = leaves[args[0]]
            elif node.kind is Kind.FIXED:
                fixed[index] = node.rule(*args, **dict(kwargs))
            elif node.name == "detach" and not learning and node.kind is Kind.AFFINE:
                self.steps[index] = replace(node, rule=torch.ops.aten.alias.default)
            elif index:
                self.steps[index] = replace(node, args=args, kwargs=kwargs)
        inputs = {index: node.inputs for index, node in self.steps.items()}
        last_use = {source: index for index, sources in inputs.items() for source in sources}
        self._spent = {i: {s for s in sources if last_use[s] == i} for i, sources in inputs.items()}
        # Until the first constant is added, a second stream from 0 stays 0, and need not run.
        self._zero = {0}
        for index, node in self.steps.items():
            if _keeps_zero(node) and self._zero >= {*inputs[index]}:
                self._zero.add(index)
        # Until the first gate, the second stream is the same for every input, so it runs once.
        self._once = {0}
        for index, node in self.steps.items():
            if (
                node.kind is Kind.AFFINE
                and node.shape is not None
                and self._once >= {*inputs[index]}
            ):
                self._once.add(index)

    def run(self, x: Tensor, start: Tensor | None, run: Pass) -> Pair:
        """The output of both streams. The second begins from the one input `start`, if given."""
        (last,) = deque(self.values(x, start, run), maxlen=1)
        return last if isinstance(last, Pair) else Pair(x_stream(last), x_stream(last))

    def values(self, x: Tensor, start: Tensor | None, run: Pass) -> Iterable[Any]:
        """The value of each step in turn."""
        found: dict[int, Any] = {0: Pair(x, None if start is None else start.expand_as(x))}
        single: dict[int, Any] = {0: start}

        def whole(value: Any) -> Any:
            return found[value.index] if type(value) is Ref else at_size(value, run.size)

        def without_second(value: Any) -> Any:
            return Pair(found[value.index].h, None) if type(value) is Ref else whole(value)

        def once(value: Any) -> Any:
            return single[value.index] if type(value) is Ref else at_size(value, 1)

        for index, node in self.steps.items():
            if start is not None and run.kinks is None and not run.watch and index in self._zero:
                if node.kind is Kind.GATE:
                    h = call(node, without_second, run).h
                else:
                    h = call(node, lambda v: x_stream(whole(v)))
                value = Pair(h, h.new_zeros(()).expand_as(h))
                single[index] = h.new_zeros(1, *h.shape[1:]) if index in self._once else None
            elif node.kind in (Kind.GATE, Kind.COMPARISON):
                value = call(node, whole, run)
            elif node.kind is Kind.SHARED:
                value = call(node, lambda v: x_stream(whole(v)))
            else:
                value = Pair(call(node, lambda v: x_stream(whole(v))), None)
                if start is not None and index in self._once:
                    single[index] = call(node, once)
                    value.b = single[index].expand_as(value.h)
                elif start is not None:
                    value.b = call(node, lambda v: second_stream(whole(v)))
            found[index] = value
            for source in self._spent[index]:
                del found[source]
            yield value


def _keeps_zero(node: Node) -> bool:
    entry = OPERATIONS.get(node.name, UNKNOWN)
    added = (node.args[place] for place in getattr(entry, "addends", ()))
    return entry.keeps_zero and node.kind.varies and all(a is None or type(a) is Ref for a in added)


def at_size(value: Any, size: int) -> Any:
    return value.slope * size + value.offset if type(value) is Sized else value


def call(node: Node, fill: Callable[[Any], Any], *first: Any) -> Any:
    options = {key: mapped(value, fill) for key, value in node.kwargs}
    return node.rule(*first, *mapped(node.args, fill), **options)
