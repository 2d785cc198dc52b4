"""Intervals of tensors, and how much rounding can add to them."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self

import torch
from torch import Tensor

# Bounds are computed in float64. This is more than its own relative error in a sum of 2^24 terms.
OWN_ERROR = 2.0**-28
MOST_ENTRIES = 2**24
# A radius is at least OWN_ERROR times the sum of the terms' sizes. Up to this radius, then, no
# partial sum passes 2^64: nothing overflows, and a term that underflows loses under 2^-126 · 2^64.
WIDEST = 2.0**36
LARGEST_VALUE = 2.0**64
# A value times a constant, or a filter times batch norm's weight and 1/√variance, stays finite.
LARGEST_CONSTANT = 2.0**48
_UNDERFLOW = 2.0**-62
# For a constant that is rounded to the model's type, a division, or batch norm's square root.
_SPARE_ROUNDINGS = 16


class TensorInterval:
    """Kept as ends or as centre and radius, whichever was given. NaN stands for any value."""

    @classmethod
    def between(cls, low: Tensor, high: Tensor) -> Self:
        made = cls()
        made.low, made.high = low, high
        return made

    @classmethod
    def around(cls, centre: Tensor, radius: Tensor) -> Self:
        made = cls()
        made.centre, made.radius = centre, radius
        return made

    @cached_property
    def low(self) -> Tensor:
        return self.centre - self.radius

    @cached_property
    def high(self) -> Tensor:
        return self.centre + self.radius

    @cached_property
    def centre(self) -> Tensor:
        return self.low + self.radius

    @cached_property
    def radius(self) -> Tensor:
        return (self.high - self.low).mul_(0.5)

    @property
    def size(self) -> Tensor:
        """The largest absolute value."""
        return self.centre.abs().add_(self.radius)

    def through(self, increasing: Callable[[Tensor], Tensor]) -> "TensorInterval":
        return TensorInterval.between(increasing(self.low), increasing(self.high))

    def unless_huge(self) -> "TensorInterval":
        huge = self.size > LARGEST_VALUE
        return self.through(lambda end: end.masked_fill(huge, torch.nan))

    def hull(self, other: "TensorInterval") -> "TensorInterval":
        return TensorInterval.between(self.low.minimum(other.low), self.high.maximum(other.high))

    def where(self, condition: Tensor, other: "TensorInterval") -> "TensorInterval":
        return TensorInterval.between(
            torch.where(condition, self.low, other.low),
            torch.where(condition, self.high, other.high),
        )


class Rounding(NamedTuple):
    """The error of a sum of products, in any order, is at most `relative` times the sum of the
    products' sizes, plus `absolute` (Higham, Accuracy and Stability, section 3.1)."""

    relative: float
    absolute: float

    @classmethod
    def of(cls, dtype: torch.dtype, terms: int) -> "Rounding":
        roundings = terms + _SPARE_ROUNDINGS
        growth = math.expm1(roundings * torch.finfo(dtype).eps / 2)
        return cls(growth + OWN_ERROR, roundings * _UNDERFLOW)


def box_around(x: Tensor, radius: Tensor | float) -> TensorInterval:
    """In float64, and a little wider, so that it holds x ± radius however that was rounded."""
    centre = x.detach().double()
    limits = torch.finfo(x.dtype)
    return TensorInterval.around(
        centre, radius + 2 * limits.eps * (centre.abs() + radius) + limits.tiny
    )
