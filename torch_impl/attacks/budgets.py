"""How far an attacker may move an image."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from constructions.typed_input import read_number
from theorems.errors import InputError, require_count, unknown_name
from torch_impl.attacks.directions import steepest
from torch_impl.runtime.ranges import UNIT_RANGE, Range, read_range

NORMS = {"linf": "l∞", "l2": "l2"}


@dataclass(frozen=True)
class Budget:
    """A move of at most `size` in the norm "linf" or "l2". With "l0", `size` pixels change.

    `queries` limits an attack that chooses its own questions, and is 0 for any other. Every entry
    stays within `bounds`. With `radii`, each entry has a radius of its own, and `size` is the
    largest.
    """

    norm: str
    size: float
    queries: int = 0
    bounds: Range = UNIT_RANGE
    radii: Tensor | None = field(default=None, compare=False)

    @classmethod
    def of(
        cls,
        eps: Any,
        pixels: int | None,
        norm: str = "linf",
        bounds: Any = None,
        x: Tensor | None = None,
    ) -> "Budget":
        """An `eps` with dimensions is broadcast against `x`."""
        if (eps is None) == (pixels is None) or (check_norm(norm) == "l2" and eps is None):
            raise InputError("give either eps, for the l∞ or the l2 norm, or pixels, for l0")
        span = read_range(bounds)
        if pixels is not None:
            if not math.isfinite(span[1] - span[0]):
                raise InputError(
                    "an attack on pixels sends each to a bound, so both must be finite"
                )
            return cls("l0", require_count("pixels", pixels, 0), bounds=span)
        radii = _radii(eps, norm, x) if getattr(eps, "ndim", 0) and x is not None else None
        size = (
            float(read_number(eps, "eps"))
            if radii is None
            else float(radii.max() if radii.numel() else 0)
        )
        is_usual = bounds is None and norm == "linf"
        if size < 0 or (size > 1 and is_usual):
            hint = f"; for images in [0, 1], did you mean {size:g}/255?" if 1 < size <= 255 else ""
            raise InputError(
                f"eps must be {'from 0 to 1' if is_usual else '0 or more'}, not {size:g}{hint}"
            )
        return cls(norm, size, bounds=span, radii=radii)

    @property
    def radius(self) -> Tensor | float:
        return self.size if self.radii is None else self.radii

    def of_rows(self, rows: Tensor | slice) -> "Budget":
        return self if self.radii is None else replace(self, radii=self.radii[rows])

    def range_in(self, dtype: torch.dtype) -> Range:
        """Its bounds, as numbers of that type."""
        low, high = np.array(self.bounds, dtype=torch.finfo(dtype).dtype).tolist()
        return low, high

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
        least, most = self.range_in(x.dtype)
        if self.norm != "linf":
            return torch.full_like(x, least), torch.full_like(x, most)
        radius = _rounded(x.new_zeros((), dtype=torch.float64) + self.radius, x.dtype, -math.inf)
        exact = x.double()
        low = _rounded((exact - radius).clamp_(min=least), x.dtype, math.inf)
        high = _rounded((exact + radius).clamp_(max=most), x.dtype, -math.inf)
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


def _radii(eps: Any, norm: str, x: Tensor) -> Tensor:
    radii = torch.as_tensor(eps).detach().to(x.device, torch.float64, copy=True)
    if norm != "linf":
        raise InputError("only in l∞ can eps be a tensor")
    if not (radii.isfinite() & (radii >= 0)).all():
        raise InputError("each radius in eps must be finite, and 0 or more")
    try:
        return radii.expand_as(x)
    except RuntimeError:
        by_row = (len(x), *[1] * (x.ndim - 1))
        raise InputError(
            f"eps of shape {tuple(radii.shape)} does not broadcast against x of shape "
            f"{tuple(x.shape)}; a radius for each row has the shape {by_row}"
        ) from None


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
