"""From a module to the nodes of its program. Only the structure is cached between calls."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import UnsupportedModelError
from torch_impl.graph import tape
from torch_impl.graph.batch_sizes import (
    BY_BATCH,
    generalised,
    may_tell_rows_apart,
    require_order_is_immaterial,
    require_same_output_alone,
    require_same_output_with_autograd,
    require_same_steps,
)
from torch_impl.graph.independence import check_rows_are_independent
from torch_impl.graph.operations import SOFTMAXES, Kind, plain, rule_for
from torch_impl.graph.program import Node, Nodes, Program
from torch_impl.graph.tape import Call, Tape, refs_in, refusal
from torch_impl.graph.tracing import trace
from torch_impl.graph.tuning import tuned
from torch_impl.runtime.precision import full_precision


@dataclass(frozen=True)
class Graph:
    """`calls` are those of the tape that became nodes, for a batch of any size."""

    nodes: Nodes
    calls: dict[int, Call]

    @cached_property
    def for_inference(self) -> Nodes:
        return tuned(self.nodes, training=False)

    @cached_property
    def for_training(self) -> Nodes:
        """Batch norm takes its statistics from the stream of x, and they serve both streams."""
        return tuned(self.nodes, training=True)

    @cached_property
    def may_tell_rows_apart(self) -> bool:
        return any(map(may_tell_rows_apart, self.nodes.values()))

    @cached_property
    def sizes(self) -> list[int]:
        """The number of entries in each value, for one input."""
        return [math.prod(node.shape) for node in self.nodes.values() if node.shape is not None]


def capture(
    model: nn.Module, x: Tensor, thorough: bool = False, final_softmax: bool = False
) -> tuple[Graph, list[Tensor]]:
    """The graph of `model` on the batch `x`, and the live tensors that it reads.

    With `thorough`, it is also checked on a batch of one, and with autograd on. With
    `final_softmax`, it may end in a softmax over the classes, and then has no second stream.
    """
    try:
        seen, _ = trace(model, x.new_zeros(2, *x.shape[1:]))
        cached = _cache_entry((x.shape[1:], final_softmax, x.dtype, *seen.calls))
        with torch.inference_mode(False), torch.no_grad(), full_precision(x.device):
            if not cached:
                cached.append(_examined(model, x, seen, final_softmax))
            _require_fidelity(model, x, seen, cached[0], thorough)
    except UnsupportedModelError as cause:
        if not has_torchscript(model):
            raise
        raise UnsupportedModelError(
            f"{cause}. It is a TorchScript model, whose steps may be hidden: give the module that "
            "it was made from, or use only its output (head='output')"
        ) from None
    return cached[0], seen.leaves


def _require_fidelity(
    model: nn.Module, x: Tensor, seen: Tape, graph: Graph, thorough: bool
) -> None:
    """At every call, since other models may share the cache's entry."""
    reads_sizes = seen.reads_sizes or has_torchscript(model)
    if reads_sizes and len(x) > 2:
        require_same_steps(model, x, seen, graph.calls)
    if x.is_meta:  # which has no values to look at
        return
    if graph.may_tell_rows_apart and len(x) > 1:
        require_order_is_immaterial(x, seen, Program(graph.nodes, seen.leaves))
    if reads_sizes and (thorough or len(x) == 1):
        require_same_output_alone(model, x, Program(graph.nodes, seen.leaves))
    if thorough:
        require_same_output_with_autograd(model, x, Program(graph.nodes, seen.leaves))


def has_torchscript(model: nn.Module) -> bool:
    return any(isinstance(module, torch.jit.ScriptModule) for module in model.modules())


@lru_cache(maxsize=256)
def _cache_entry(structure: tuple[Any, ...]) -> list[Graph]:
    """For `capture` to fill, since the cache must not hold on to the model."""
    return []


def _examined(model: nn.Module, x: Tensor, of_two: Tape, final_softmax: bool) -> Graph:
    """A second batch size shows which numbers grow with the batch."""
    probe = torch.rand(3, *x.shape[1:], generator=torch.Generator().manual_seed(0), device="cpu")
    probe = probe.to(x.device, x.dtype)
    of_three, output = trace(model, probe, locate=True)
    graph = _lowered(of_two, of_three, _final_softmax(of_two) if final_softmax else None)
    if not x.is_meta:  # which has no values to look at
        check_rows_are_independent(Program(graph.nodes, of_three.leaves), probe, output)
    return graph


def _final_softmax(seen: Tape) -> int | None:
    """Its place on the tape, if it is over the classes, and nothing but copies follows it."""
    index = len(seen.calls) - 1
    while seen.calls[index].name in ("alias", "clone", "detach"):
        index = seen.calls[index].args[0].index
    call = seen.calls[index]
    is_final = call.name in SOFTMAXES and len(seen.shapes[index]) == 2 and call.args[1] in (1, -1)
    return index if is_final else None


def _lowered(of_two: Tape, of_three: Tape, softmax: int | None) -> Graph:
    for first, second, place in zip(of_two.calls, of_three.calls, of_three.places, strict=False):
        if first.op != second.op or first.part != second.part:
            raise refusal(place, BY_BATCH)
    if len(of_two.calls) != len(of_three.calls):
        raise UnsupportedModelError(f"the model has no bias part: what it does {BY_BATCH}")
    needed = {0, len(of_two.calls) - 1}
    for index in reversed(range(len(of_two.calls))):
        if index in needed:
            needed.update(refs_in(of_two.calls[index][1:3]))
    nodes: Nodes = {}
    calls: dict[int, Call] = {}
    kinds = [Kind.FIXED] * len(of_two.calls)
    for index in sorted(needed):
        seen, place = of_two.calls[index], of_three.places[index]
        args, kwargs = generalised(seen[1:3], of_three.calls[index][1:3], place)
        calls[index] = seen._replace(args=args, kwargs=kwargs)
        call = _as_masked_fill(calls[index], kinds, of_two.shapes)
        grows = seen[1:3] != (args, kwargs)
        if grows and call.name in ("leaf", "add", "sub", "rsub", "mul", "div"):
            raise refusal(place, BY_BATCH)
        if _cuts_the_batch(call, nodes):
            raise refusal(place, "cuts the batch into pieces")
        if index == 0:
            kind, rule = Kind.AFFINE, call.op
        elif index == softmax:
            kind, rule = Kind.AFFINE, plain(call)
        elif grows or any(kinds[i] is not Kind.FIXED for i in refs_in((args, kwargs))):
            kind, rule = rule_for(call, kinds, place)
        else:
            kind, rule = Kind.FIXED, plain(call)
        row = of_two.shapes[index][1:]
        by_rows = (of_two.shapes[index], of_three.shapes[index]) == ((2, *row), (3, *row))
        kinds[index] = kind
        nodes[index] = Node(
            call.name, kind, rule, call.args, call.kwargs, row if by_rows else None, place
        )
    if kinds[-1] is Kind.FIXED or nodes[0].rule is not tape.network_input:
        raise UnsupportedModelError("the model's output does not follow its input")
    return Graph(nodes, calls)


def _cuts_the_batch(call: Call, nodes: Nodes) -> bool:
    """At a fixed size, which the small batches that are traced may not reach."""
    if call.name not in ("split", "slice") or nodes[call.args[0].index].shape is None:
        return False
    if call.name == "split":
        return call.args[2:3] in ((), (0,)) and isinstance(call.args[1], int)
    end = call.args[3] if call.args[3:] else None
    return call.args[1:2] == (0,) and isinstance(end, int) and end < 2**62


def _as_masked_fill(call: Call, kinds: list[Kind], shapes: list[tuple[int, ...]]) -> Call:
    """`h[h < 0] = 0` is a gate like any other."""
    if call.name == "index_put" and len(call.args) == 3 and len(call.args[1]) == 1:
        target, (mask,), value = call.args
        fits = shapes[mask.index] == shapes[target.index] and not shapes[value.index]
        if fits and kinds[mask.index] is Kind.COMPARISON:
            return Call(torch.ops.aten.masked_fill.Tensor, (target, mask, value))
    return call
