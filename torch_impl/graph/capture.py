"""From a module to the nodes of its program. Only the structure is cached between calls."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import UnsupportedModelError
from torch_impl.graph import tape
from torch_impl.graph.independence import check_rows_are_independent
from torch_impl.graph.operations import Kind, plain, rule_for
from torch_impl.graph.program import Node, Nodes, Program, Sized
from torch_impl.graph.tape import Call, Tape, refs_in, refusal
from torch_impl.graph.tracing import trace
from torch_impl.graph.tuning import tuned
from torch_impl.precision import full_precision

_BY_BATCH = "depends on the size of the batch"


@dataclass(frozen=True)
class Graph:
    nodes: Nodes

    @cached_property
    def for_inference(self) -> Nodes:
        return tuned(self.nodes, training=False)

    @cached_property
    def for_training(self) -> Nodes:
        """Batch norm takes its statistics from the stream of x, and they serve both streams."""
        return tuned(self.nodes, training=True)

    @cached_property
    def sizes(self) -> list[int]:
        """The number of entries in each value, for one input."""
        return [math.prod(node.shape) for node in self.nodes.values() if node.shape is not None]


def capture(model: nn.Module, x: Tensor) -> tuple[Graph, list[Tensor]]:
    """The graph of `model` for inputs like `x`, and the live tensors that it reads."""
    try:
        seen, _ = trace(model, x.new_zeros(2, *x.shape[1:]))
        cached = _cache_entry((x.shape[1:], x.dtype, *seen.calls))
        if not cached:
            with torch.inference_mode(False), torch.no_grad(), full_precision(x.device):
                cached.append(_examined(model, x, seen))
    except UnsupportedModelError as cause:
        if not has_torchscript(model):
            raise
        raise UnsupportedModelError(
            f"{cause}. It is a TorchScript model, whose steps may be hidden: give the module that "
            "it was made from, or use only its output (head='output')"
        ) from None
    return cached[0], seen.leaves


def has_torchscript(model: nn.Module) -> bool:
    return any(isinstance(module, torch.jit.ScriptModule) for module in model.modules())


@lru_cache(maxsize=256)
def _cache_entry(structure: tuple[Any, ...]) -> list[Graph]:
    """For `capture` to fill, since the cache must not hold on to the model."""
    return []


def _examined(model: nn.Module, x: Tensor, of_two: Tape) -> Graph:
    """A second batch size shows which numbers grow with the batch."""
    probe = torch.rand(3, *x.shape[1:], generator=torch.Generator().manual_seed(0), device="cpu")
    probe = probe.to(x.device, x.dtype)
    of_three, output = trace(model, probe, locate=True)
    nodes = _lowered(of_two, of_three)
    if not x.is_meta:  # which has no values to look at
        check_rows_are_independent(Program(nodes, of_three.leaves), probe, output)
    return Graph(nodes)


def _lowered(of_two: Tape, of_three: Tape) -> Nodes:
    for first, second, place in zip(of_two.calls, of_three.calls, of_three.places, strict=False):
        if first.op != second.op or first.part != second.part:
            raise refusal(place, _BY_BATCH)
    if len(of_two.calls) != len(of_three.calls):
        raise UnsupportedModelError(f"the model has no bias part: what it does {_BY_BATCH}")
    needed = {0, len(of_two.calls) - 1}
    for index in reversed(range(len(of_two.calls))):
        if index in needed:
            needed.update(refs_in(of_two.calls[index][1:3]))
    nodes: Nodes = {}
    kinds = [Kind.FIXED] * len(of_two.calls)
    for index in sorted(needed):
        seen, place = of_two.calls[index], of_three.places[index]
        args, kwargs = _generalised(seen[1:3], of_three.calls[index][1:3], place)
        call = _as_masked_fill(seen._replace(args=args, kwargs=kwargs), kinds, of_two.shapes)
        grows = seen[1:3] != (args, kwargs)
        if grows and call.name in ("leaf", "add", "sub", "rsub", "mul", "div"):
            raise refusal(place, _BY_BATCH)
        if _cuts_the_batch(call, nodes):
            raise refusal(place, "cuts the batch into pieces")
        if index == 0:
            kind, rule = Kind.AFFINE, call.op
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
    return nodes


def _cuts_the_batch(call: Call, nodes: Nodes) -> bool:
    """At a fixed size, which the small batches that are traced may not reach."""
    if call.name not in ("split", "slice") or nodes[call.args[0].index].shape is None:
        return False
    if call.name == "split":
        return call.args[2:3] in ((), (0,)) and isinstance(call.args[1], int)
    end = call.args[3] if call.args[3:] else None
    return call.args[1:2] == (0,) and isinstance(end, int) and end < 2**62


def _generalised(at_two: Any, at_three: Any, place: str) -> Any:
    if isinstance(at_two, tuple) and isinstance(at_three, tuple) and len(at_two) == len(at_three):
        return tuple(_generalised(a, b, place) for a, b in zip(at_two, at_three, strict=True))
    if at_two == at_three:
        return at_two
    if type(at_two) is int and type(at_three) is int:
        return Sized(at_three - at_two, 3 * at_two - 2 * at_three)
    raise refusal(place, _BY_BATCH)


def _as_masked_fill(call: Call, kinds: list[Kind], shapes: list[tuple[int, ...]]) -> Call:
    """`h[h < 0] = 0` is a gate like any other."""
    if call.name == "index_put" and len(call.args) == 3 and len(call.args[1]) == 1:
        target, (mask,), value = call.args
        fits = shapes[mask.index] == shapes[target.index] and not shapes[value.index]
        if fits and kinds[mask.index] is Kind.COMPARISON:
            return Call(torch.ops.aten.masked_fill.Tensor, (target, mask, value))
    return call
