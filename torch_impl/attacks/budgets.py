"""How far an attacker may move an image."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from constructions.typed_input import read_number
from theorems.errors import InputError, require_count, unknown_name
from torch_impl.attacks.directions import steepest

NORMS = {"linf": "l∞", "l2": "l2"}


@dataclass(frozen=True)
class Budget:
    """A move of at most `size` in the norm "linf" or "l2". With "l0", `size` pixels change.

    `queries` limits an attack that chooses its own questions, and is 0 for any other.
    """

    norm: str
    size: float
    queries: int = 0

    @classmethod
    def of(cls, eps: float | None, pixels: int | None, norm: str = "linf") -> "Budget":
        if (eps is None) == (pixels is None) or (check_norm(norm) == "l2" and eps is None):
            raise InputError("give either eps, for the l∞ or the l2 norm, or pixels, for l0")
        if pixels is not None:
            return cls("l0", require_count("pixels", pixels, 0))
        size = float(read_number(eps, "eps"))
        if size < 0 or (size > 1 and norm == "linf"):
            hint = f"; for images in [0, 1], did you mean {size:g}/255?" if 1 < size <= 255 else ""
            allowed = "from 0 to 1" if norm == "linf" else "0 or more"
            raise InputError(f"eps must be {allowed}, not {size:g}{hint}")
        return cls(norm, size)

    def step(self, direction: Tensor) -> Tensor:
        """The move along each row that uses the whole budget: in l∞, along its signs."""
        return self.size * steepest(direction, self.norm)

    def per_entry(self, x: Tensor) -> float:
        """How far all the entries of a row of x can move at once."""
        return self.size / math.sqrt(x.shape[1:].numel()) if self.norm == "l2" else self.size

    def project(self, x: Tensor, point: Tensor, low: Tensor, high: Tensor) -> Tensor:
        """`point` clipped to the box, and then in l2 drawn toward x until it is in the ball."""
        point = point.to(x.dtype).clamp(low, high)
        if self.norm != "l2":
            return point
        length = _distance(x, point).view(-1, *[1] * (x.ndim - 1))
        # A little inside and rounded toward x, so that no rounding leaves the ball.
        exact = x.double().lerp(point.double(), self.size * (1 - 1e-9) / length)
        nearest = exact.to(x.dtype)
        inward = torch.where((nearest - exact) * (exact - x) > 0, nearest.nextafter(x), nearest)
        return torch.where(length > self.size, inward, point)

    def box(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The least and the greatest value that each entry may take, rounded inward."""
        if self.norm != "linf":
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
        if self.norm == "l2":
            return _distance(x, point) <= self.size
        return finite & (by_pixel(point != x).any(1).sum(1) <= self.size)


def check_norm(norm: str) -> str:
    if not isinstance(norm, str) or norm not in NORMS:
        raise unknown_name("norm", norm, NORMS)
    return norm


def _distance(x: Tensor, point: Tensor) -> Tensor:
    return torch.linalg.vector_norm((point.double() - x).flatten(1), dim=1)


def by_pixel(x: Tensor) -> Tensor:
    """As (N, channels, pixels). Only a batch of images has channels."""
    return x.flatten(2) if x.ndim == 4 else x.flatten(1).unsqueeze(1)


def _rounded(values: Tensor, dtype: torch.dtype, toward: float) -> Tensor:
    nearest = values.to(dtype)
    overshot = nearest < values if toward > 0 else nearest > values
    return torch.where(overshot, nearest.nextafter(torch.full_like(nearest, toward)), nearest)
