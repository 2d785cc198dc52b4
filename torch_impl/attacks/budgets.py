"""How far an attacker may move an image."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from constructions.parsing import read_number
from theorems.errors import InputError, require_count


@dataclass(frozen=True)
class Budget:
    """With the norm "linf", each value moves by at most `size`. With "l0", `size` pixels change."""

    norm: str
    size: float

    @classmethod
    def of(cls, eps: float | None, pixels: int | None) -> "Budget":
        if (eps is None) == (pixels is None):
            raise InputError("give either eps, for the l∞ norm, or pixels, for l0")
        if pixels is not None:
            return cls("l0", require_count("pixels", pixels, 0))
        size = float(read_number(eps, "eps"))
        if not 0 <= size <= 1:
            hint = f"; for images in [0, 1], did you mean {size:g}/255?" if 1 < size <= 255 else ""
            raise InputError(f"eps must be from 0 to 1, not {size:g}{hint}")
        return cls("linf", size)

    def box(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The least and the greatest value that each entry may take, rounded inward."""
        if self.norm == "l0":
            return torch.zeros_like(x), torch.ones_like(x)
        radius = _rounded(torch.tensor(self.size, dtype=torch.float64), x.dtype, -math.inf).item()
        exact = x.double()
        low = _rounded((exact - radius).clamp_(min=0), x.dtype, math.inf)
        high = _rounded((exact + radius).clamp_(max=1), x.dtype, -math.inf)
        # In float64 the sums above were themselves rounded.
        low = torch.where(x - low > radius, low.nextafter(x), low)
        return low, torch.where(high - x > radius, high.nextafter(x), high)

    def admits(self, x: Tensor, point: Tensor) -> Tensor:
        """Which rows of `point`, already inside the box, are within the budget."""
        finite = point.flatten(1).sum(1).isfinite()
        if self.norm == "linf":
            return finite
        return finite & (by_pixel(point != x).any(1).sum(1) <= self.size)


def by_pixel(x: Tensor) -> Tensor:
    """As (N, channels, pixels). Only a batch of images has channels."""
    return x.flatten(2) if x.ndim == 4 else x.flatten(1).unsqueeze(1)


def _rounded(values: Tensor, dtype: torch.dtype, toward: float) -> Tensor:
    nearest = values.to(dtype)
    overshot = nearest < values if toward > 0 else nearest > values
    return torch.where(overshot, nearest.nextafter(torch.full_like(nearest, toward)), nearest)
