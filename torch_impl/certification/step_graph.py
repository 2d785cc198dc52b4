"""A network as steps that have rules for bounds, and the means to add one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import torch
from torch import Tensor

from theorems.errors import UnsupportedModelError
from torch_impl.certification.bound_rules import Affine, Map, Step
from torch_impl.certification.tensor_intervals import Rounding
from torch_impl.graph.tape import Ref

_BLOCK_ENTRIES = 2**21


@dataclass(frozen=True)
class StepGraph:
    """The steps in order. Value 0 is the input, and `shapes` has the shape of each value's row.

    With `softmax`, the model goes on to a softmax of the `output`. Bounds have the type of `like`.
    """

    steps: dict[int, Step]
    shapes: dict[int, torch.Size]
    output: int
    like: Tensor
    softmax: bool = False

    @cached_property
    def entries(self) -> int:
        """In all the values of one box."""
        return sum(map(math.prod, self.shapes.values()))

    def block(self, device: torch.device) -> int:
        """How many boxes to bound at a time."""
        return max(_BLOCK_ENTRIES * (1 if device.type == "cpu" else 16) // self.entries, 1)

    @cached_property
    def last_layer(self) -> "LastLayer":
        """The affine steps at the end, back to the last one that mixes entries."""
        source, chain = self.output, list[int]()
        while isinstance(step := self.steps.get(source), Affine) and len(step.sources) == 1:
            chain.insert(0, source)
            (source,) = step.sources
            if step.terms > 1:
                break
        maps = [step.map for index in chain if isinstance(step := self.steps[index], Affine)]
        whole = Map(
            partial(reduce, lambda z, each: each.of_row(z), maps), [self.shapes[source]], self.like
        )
        return LastLayer(source, chain, whole.matrix, whole.constant.flatten())


class LastLayer(NamedTuple):
    """Its `matrix` has a row for each class, in the shape of the value `source`."""

    source: int
    steps: list[int]
    matrix: Tensor
    constant: Tensor


class NoRule(UnsupportedModelError):
    """Its message is the end of a sentence on the operation."""


class StepBuilder:
    """For rows like `origin`. In `training` it computes in their type, and allows for nothing."""

    def __init__(self, origin: Tensor, training: bool) -> None:
        self.training, self.dtype = training, origin.dtype
        self.like = origin if training else origin.double()
        # A check of values would wait for the device in training, and a meta tensor has none.
        self.checks = not (training or origin.is_meta)
        self.steps: dict[int, Step] = {}
        self.shapes = {0: origin.shape}

    def add(self, step: Step, shape: torch.Size) -> Ref:
        index = len(self.shapes)
        self.steps[index], self.shapes[index] = step, shape
        return Ref(index)

    def map(self, function: Callable[..., Tensor], sources: tuple[int, ...]) -> Map:
        return Map(function, [self.shapes[source] for source in sources], self.like)

    def shape(self, value: Any) -> torch.Size:
        return (
            self.shapes[value.index]
            if isinstance(value, Ref)
            else getattr(value, "shape", torch.Size())
        )

    def constant(self, number: Any) -> Tensor:
        """As the model's own type has it."""
        return torch.as_tensor(number, device=self.like.device, dtype=self.dtype).to(self.like)

    def widened(self, value: Any) -> Any:
        """A tensor of floats in the type of the bounds, and anything else as it is."""
        is_float = isinstance(value, Tensor) and value.is_floating_point()
        return value.to(self.like) if is_float else value

    def rounding(self, terms: int) -> Rounding | None:
        return None if self.training else Rounding.of(self.dtype, terms)
