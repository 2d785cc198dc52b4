"""A graph is traced on small batches. The module must do the same on the batch that it is given."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError, UnsupportedModelError
from torch_impl.graph.pairs import Pass, x_stream
from torch_impl.graph.program import Node, Program, Sized, at_size
from torch_impl.graph.tape import Call, Tape, leaf, mapped, refusal
from torch_impl.graph.tracing import trace
from torch_impl.modules.logits import logits_in
from torch_impl.modules.modes import evaluating

BY_BATCH = "depends on the size of the batch"
# A trace keeps all its values. A larger batch is checked at the largest size that has this many.
MOST_TRACED_ENTRIES = 2**26
_MOST_UNTRACED_ENTRIES = 2**20  # of the inputs alone


def generalised(at_two: Any, at_three: Any, place: str) -> Any:
    """Arguments in which each number that grows with the batch is a `Sized`."""
    if isinstance(at_two, tuple) and isinstance(at_three, tuple) and len(at_two) == len(at_three):
        return tuple(generalised(a, b, place) for a, b in zip(at_two, at_three, strict=True))
    if at_two == at_three:
        return at_two
    if type(at_two) is int and type(at_three) is int:
        return Sized(at_three - at_two, 3 * at_two - 2 * at_three)
    raise refusal(place, BY_BATCH)


def require_same_steps(model: nn.Module, x: Tensor, of_two: Tape, calls: dict[int, Call]) -> None:
    """On a batch as large as x. `calls` are those that the output needs, generalised."""
    read = [call.args[0] for call in calls.values() if call.op is leaf]
    size = _checked_size(x, of_two)
    seen, _ = trace(model, x.new_zeros(size, *x.shape[1:]))
    same = (
        len(seen.calls) == len(of_two.calls)
        and all(
            seen.calls[index] == mapped(call, lambda number: at_size(number, size))
            for index, call in calls.items()
        )
        and all(_same_values(of_two.leaves[index], seen.leaves[index]) for index in read)
    )
    if not same:
        raise _refusal(f"it does something else on a batch of {size} than on a batch of 2")


def _checked_size(x: Tensor, of_two: Tape) -> int:
    entries = sum(map(math.prod, of_two.shapes)) - sum(t.numel() for t in of_two.leaves)
    return min(len(x), max(2 * MOST_TRACED_ENTRIES // max(entries, 1), 3))


def may_tell_rows_apart(node: Node) -> bool:
    """As `arange(len(x))` or `roll(6, 0)` does, which two or three rows need not show."""
    numbers: list[Any] = []
    mapped(node.args, numbers.append)
    grows = any(isinstance(number, Sized) for number in numbers)
    return node.name == "roll" or (grows and node.name not in ("reshape", "expand", "full"))


def require_order_is_immaterial(x: Tensor, of_two: Tape, program: Program) -> None:
    """On a batch as large as x, shuffling the rows must only shuffle each layer's rows."""
    generator, size = torch.Generator().manual_seed(0), _checked_size(x, of_two)
    probe = torch.rand(size, *x.shape[1:], generator=generator, device="cpu").to(x)
    for _ in range(4):
        order = torch.randperm(size, generator=generator, device="cpu").to(x.device)
        passes = (program.values(batch, None, Pass(size)) for batch in (probe, probe[order]))
        for node, *values in zip(program.steps.values(), *passes, strict=True):
            plain, shuffled = map(x_stream, values)
            if node.shape is not None and plain.is_floating_point() and plain.numel():
                slack = torch.finfo(plain.dtype).eps ** 0.5 * float(plain.nan_to_num().abs().max())
                if not torch.allclose(plain[order], shuffled, 0, slack, equal_nan=True):
                    raise refusal(node.place, "depends on an input's place in the batch")


def require_same_output_with_autograd(model: nn.Module, x: Tensor, program: Program) -> None:
    """It was traced without."""
    generator = torch.Generator().manual_seed(0)
    probe = torch.rand(2, *x.shape[1:], generator=generator, device="cpu").to(x)
    for tracked in (False, True):
        try:
            with torch.enable_grad():
                output = logits_in(model(probe.clone().requires_grad_(tracked).clone())).detach()
        except RuntimeError:  # it does not run so, and has no other answer
            continue
        if not gives(program, probe, output):
            raise UnsupportedModelError("the model's output depends on whether autograd is on")


def require_same_output_alone(model: nn.Module, x: Tensor, program: Program) -> None:
    """Torch takes other steps for a batch of one, so here the values are compared."""
    generator = torch.Generator().manual_seed(0)
    probe = torch.rand(1, *x.shape[1:], generator=generator, device="cpu").to(x)
    for row in (probe, *x[:1, None].detach().nan_to_num(0, 0, 0)):
        try:
            _, output = trace(model, row)
        except InputError as cause:
            if isinstance(cause, UnsupportedModelError):
                raise
            return  # it does not run on one input, as after `squeeze()`, so it has no other answer
        if not gives(program, row, output):
            raise _refusal("its output for an input changes in a batch of one")


def require_rows_agree(model: nn.Module, function: Callable[[Tensor], Tensor], x: Tensor) -> None:
    """For a module without a graph. An attack drops each image that falls, so batches shrink."""
    most = _MOST_UNTRACED_ENTRIES // max(x.shape[1:].numel(), 1)
    with suppress(UnsupportedModelError), evaluating(model):
        most = most if trace(model, x.new_zeros(2, *x.shape[1:]))[0].reads_sizes else 0
    batch = x[: max(most, 8)]
    if len(batch) < 3 or x.is_meta:
        return
    together = function(batch)[:8]
    if not together.equal(function(batch)[:8]):  # a randomised model is attacked as it comes
        return
    tolerance = 10 * torch.finfo(x.dtype).eps ** 0.5 * max(float(together.abs().max()), 1)
    in_pairs = torch.stack([function(batch[[row, row]])[0] for row in range(len(together))])
    # One row may well sit on a jump, and fall to either side by rounding.
    if ((together - in_pairs).abs().amax(1) > tolerance).sum() > len(together) / 2:
        raise _refusal(f"its output for an input changes in a batch of {len(batch)}")


def gives(program: Program, x: Tensor, output: Tensor, slack: float = 1) -> bool:
    """Whether the program does, up to rounding. That is relative to the terms that are summed."""
    values = [x_stream(value) for value in program.values(x, None, Pass(len(x)))]
    sizes = [v.nan_to_num().abs().max() for v in values if v.is_floating_point() and v.numel()]
    eps, own = torch.finfo(output.dtype).eps, float(output.nan_to_num().abs().max())
    tolerance = slack * (eps**0.5 * own + 256 * eps * float(max(sizes)))
    found = values[-1].flatten()
    return len(found) == output.numel() and torch.allclose(
        found, output.flatten(), rtol=0, atol=tolerance, equal_nan=True
    )


def _same_values(first: Tensor, second: Tensor) -> bool:
    if first is second or first.is_meta:
        return True
    return first.shape == second.shape and torch.allclose(first, second, 0, 0, equal_nan=True)


def _refusal(reason: str) -> UnsupportedModelError:
    return UnsupportedModelError(f"the model {BY_BATCH}: {reason}; treat every batch alike")
