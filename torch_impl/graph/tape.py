"""What one forward pass did, as plain data: calls without side effects, in order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from theorems.errors import UnsupportedModelError

NO_BIAS_PART = "the model has no bias part: "


@dataclass(frozen=True, slots=True)
class Ref:
    """The result of an earlier call."""

    index: int


class Call(NamedTuple):
    """`part` picks one result of an operation that has several."""

    op: Any
    args: tuple[Any, ...] = ()
    kwargs: tuple[tuple[str, Any], ...] = ()
    part: int | None = None

    @property
    def name(self) -> str:
        """Without the overload, or the mark of an operation in place."""
        return self.op.__name__.partition(".")[0].removesuffix("_")


@dataclass
class Tape:
    """Call 0 is the input, and the last call the output. Only `calls` says what the structure is.

    `leaves` are the live tensors that the pass read: parameters, buffers and other constants.
    `places` names the module and function behind each call, if that was asked for. Unless the
    model's own code `reads_sizes`, it cannot tell one size of batch from another.
    """

    calls: list[Call]
    shapes: list[tuple[int, ...]]
    places: list[str]
    leaves: list[Tensor]
    reads_sizes: bool = False


def refusal(place: str, reason: str) -> UnsupportedModelError:
    return UnsupportedModelError(f"{NO_BIAS_PART}{place}, which {reason}")


def refs_in(value: Any) -> Iterator[int]:
    if isinstance(value, Ref):
        yield value.index
    elif isinstance(value, tuple):
        for entry in value:
            yield from refs_in(entry)


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """`value` with `change` applied to everything in its nested lists and tuples."""
    if isinstance(value, tuple | list):
        return tuple([mapped(entry, change) for entry in value])
    return change(value)


# The operations of a tape that ATen does not have.


def network_input() -> None:
    """Stands for x."""


def leaf(index: int, shape: tuple[int, ...], dtype: torch.dtype) -> None:
    """Stands for `Tape.leaves[index]`."""


def batch_norm(
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    momentum: float,
    eps: float,
) -> Tensor:
    """With running statistics, whichever kernel the device has for it."""
    return torch.nn.functional.batch_norm(x, mean, variance, weight, bias, False, momentum, eps)


def positions(shape: tuple[int, ...], device: torch.device) -> Tensor:
    return torch.arange(torch.Size(shape).numel(), device=device).view(shape)


def overwritten(whole: Tensor, where: Tensor, values: Tensor) -> Tensor:
    """`whole` after `values` were written to a view of it, which `positions` followed."""
    return whole.flatten().scatter(0, where.flatten(), values.flatten()).view(whole.shape)
