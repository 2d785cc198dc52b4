"""Laws of the mask W_R."""

import inspect
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any, ClassVar

import torch
from torch import Tensor

from constructions.files import read_positive
from theorems.errors import InputError, unknown_name, users_code

SMALLEST_SCALE = Fraction(1, 10**30)

_BY_NAME: dict[str, type["Law"]] = {}


class Law(ABC):
    """A law of masks at the scale `lam`.

    To add one, subclass this with a `name` and a `draw`. Claims and commands find it by that name.
    """

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        name = cls.__dict__.get("name")
        if name in ("M", "U", "gaussian") and name in _BY_NAME:
            raise InputError(f"the law {name!r} is built in; give yours another name")
        if name:
            _BY_NAME[name] = cls

    def __init__(self, lam: Any) -> None:
        self.lam = read_positive(lam, "lam")
        if self.lam < SMALLEST_SCALE:
            raise InputError("lam must be at least 1e-30")

    def __repr__(self) -> str:
        return f"{self.name}({self.lam})"

    @abstractmethod
    def draw(self, shape: tuple[int, int, int], generator: torch.Generator) -> Tensor:
        """Independent masks at scale 1, of shape (draws, m, n), drawn with `generator` alone."""

    def sample(self, draws: int, m: int, n: int, generator: torch.Generator) -> Tensor:
        """`draws` masks at this law's scale, in float64."""
        with users_code(f"the law {self.name!r}"):
            masks = self.draw((draws, m, n), generator)
        if not isinstance(masks, Tensor) or masks.shape != (draws, m, n):
            given = tuple(masks.shape) if isinstance(masks, Tensor) else type(masks).__name__
            raise InputError(
                f"the law {self.name!r} must draw a tensor of shape {(draws, m, n)}, not {given}"
            )
        masks = masks.double() * float(self.lam)
        if not masks.sum().isfinite():
            raise InputError(f"the law {self.name!r} drew a mask that is not finite")
        return masks

    def bands(self, row: int) -> list[tuple[Fraction, Fraction]]:
        """If entries are independent and uniform on some intervals, those of this row.

        Rates are computed exactly only for such laws.
        """
        return []


def _symmetric(shape: tuple[int, int, int], generator: torch.Generator) -> Tensor:
    return torch.empty(shape, dtype=torch.float64).uniform_(-1, 1, generator=generator)


class U(Law):
    """Independent entries, uniform on [−λ, λ]."""

    name = "U"

    def draw(self, shape: tuple[int, int, int], generator: torch.Generator) -> Tensor:
        return _symmetric(shape, generator)

    def bands(self, row: int) -> list[tuple[Fraction, Fraction]]:
        return [(-self.lam, self.lam)]


class M(Law):
    """Independent entries of either sign; in row i their size is uniform on [(2i+1)λ, (2i+2)λ]."""

    name = "M"

    def draw(self, shape: tuple[int, int, int], generator: torch.Generator) -> Tensor:
        within = _symmetric(shape, generator)
        inner_edge = 2 * torch.arange(shape[1], dtype=within.dtype).unsqueeze(1) + 1
        return within + torch.copysign(inner_edge, within)

    def bands(self, row: int) -> list[tuple[Fraction, Fraction]]:
        inner, outer = (2 * row + 1) * self.lam, (2 * row + 2) * self.lam
        return [(-outer, -inner), (inner, outer)]


class Gaussian(Law):
    """Independent normal entries, of mean 0 and standard deviation λ."""

    name = "gaussian"

    def draw(self, shape: tuple[int, int, int], generator: torch.Generator) -> Tensor:
        return torch.randn(shape, dtype=torch.float64, generator=generator)


def law_named(name: str) -> type[Law]:
    if not isinstance(name, str) or name not in _BY_NAME:
        raise unknown_name("law", name, _BY_NAME)
    if inspect.isabstract(_BY_NAME[name]):
        raise InputError(f"the law {name!r} has no draw method")
    return _BY_NAME[name]
