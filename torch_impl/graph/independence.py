"""An input's output must not depend on the rest of its batch, or there is no F(x) to speak of."""

from typing import Any

import torch
from torch import Tensor

from theorems.errors import UnsupportedModelError
from torch_impl.graph.batch_sizes import gives
from torch_impl.graph.operations import MAX_POOLS, OPERATIONS, UNKNOWN, Kind
from torch_impl.graph.pairs import Pass, x_stream
from torch_impl.graph.program import Node, Program, at_size, call
from torch_impl.graph.tape import Ref, mapped, refusal

_MIXES = "mixes the inputs of a batch"


def check_rows_are_independent(program: Program, probe: Tensor, output: Tensor) -> None:
    """`output` is what the module itself gave for `probe`."""
    run = Pass(len(probe))
    clean = dict(zip(program.steps, program.values(probe, None, run), strict=True))
    marks = [_marked_by(row, program, probe, clean) for row in range(len(probe))]
    moved_by = ""
    for index, node in program.steps.items():
        reached = torch.stack([mark[index] for mark in marks])
        if (reached.sum(0) > 1).any():
            raise refusal(node.place, _MIXES)
        if node.shape is not None:
            rows = reached.reshape(len(probe), len(probe), -1).any(2)
            in_order = not rows.fill_diagonal_(False).any()
            moved_by = "" if in_order else moved_by or node.place
    if moved_by:
        raise refusal(moved_by, _MIXES)
    _check_alone(program, probe, output)


def _marked_by(
    row: int, program: Program, probe: Tensor, clean: dict[int, Any]
) -> dict[int, Tensor]:
    """The entries of each step that one row of the batch can reach.

    Its entries are NaN, which affine operations and maxima pass on whatever the weights are.
    """
    found = {0: probe.clone()}
    found[0][row] = torch.nan
    marks = {0: found[0].isnan()}

    def fill(value: Any) -> Any:
        return found[value.index] if isinstance(value, Ref) else at_size(value, len(probe))

    def finite(value: Any) -> Any:
        """A NaN among the weights must not pass for the mark."""
        return value.nan_to_num(0, 0, 0) if isinstance(value, Tensor) else fill(value)

    for index, node in program.steps.items():
        value = x_stream(clean[index])
        if node.kind is Kind.AFFINE:
            mark = call(node, finite).isnan()
        else:
            mark = _spread(node, [marks[i] for i in node.inputs], value, len(probe))
        marks[index] = mark
        floats = value.is_floating_point()
        found[index] = torch.ones_like(value).masked_fill(mark, torch.nan) if floats else value
    return marks


def _spread(node: Node, marks: list[Tensor], value: Tensor, size: int) -> Tensor:
    """The marks after an operation that does not pass NaN on by itself."""
    if along := OPERATIONS.get(node.name, UNKNOWN).along:
        dims = along(node.args, dict(node.kwargs))
        reached = marks[0].any(dims if dims != () else None, keepdim=True)
        return (
            reached.view_as(value) if reached.numel() == value.numel() else reached.expand_as(value)
        )
    if node.name in MAX_POOLS:
        options = mapped(node.args[1:], lambda number: at_size(number, size))
        return getattr(torch.ops.aten, node.name)(marks[0].float(), *options)[0] > 0
    spread = torch.zeros_like(value, dtype=torch.bool)
    for mark in marks:
        ends = zip(reversed(mark.shape), reversed(value.shape), strict=False)
        if mark.ndim <= value.ndim and all(ours in (1, theirs) for ours, theirs in ends):
            spread |= mark
    return spread


def _check_alone(program: Program, probe: Tensor, output: Tensor) -> None:
    """The last line of defence, against whatever the trace did not see."""
    try:
        agrees = gives(program, probe[-1:], output[-1:], slack=10)
    except (RuntimeError, IndexError):
        agrees = False
    if not agrees:
        raise UnsupportedModelError(
            "the model has no bias part: its output for one input changes with the rest of the "
            "batch, or is computed outside torch"
        )
