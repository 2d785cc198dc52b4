"""Laws of the mask W_R."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from constructions.parsing import read_positive
from theorems.errors import InputError, unknown_name, users_code

SMALLEST_SCALE = Fraction(1, 10**30)

_BY_NAME: dict[str, type["Law"]] = {}


class Law(ABC):
    """A law of masks at the scale `lam`.

    To add one, subclass this with a `name` and a `draw`. Claims and commands find it by that name.
    """

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        own = cls.__dict__
        if "bands" not in own and ("draw" in own or "sample" in own):
            cls.bands = Law.bands  # type: ignore[method-assign]  # a parent's no longer hold
        name = own.get("name")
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
        masks = _scale(self, masks.detach().to(torch.float64, copy=True))
        if not masks.sum().isfinite():
            raise InputError(f"the law {self.name!r} drew a mask that is not finite")
        return masks

    def bands(self, row: int) -> list[tuple[Fraction, Fraction]]:
        """If entries are independent and uniform on some intervals, those of this row.

        Rates are computed exactly only for such laws.
        """
        return []


def _scale(law: Law, masks: Tensor) -> Tensor:
    return masks.mul_(float(law.lam))


def _symmetric(shape: tuple[int, int, int], generator: torch.Generator) -> Tensor:
    return torch.empty(shape, dtype=torch.float64).uniform_(-1, 1, generator=generator)


def _into_bands(within: Tensor) -> Tensor:
    inner_edge = 2 * torch.arange(within.shape[1], device=within.device).to(within) + 1
    return torch.copysign(inner_edge.unsqueeze(1), within).add_(within)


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
        return _into_bands(_symmetric(shape, generator))

    def bands(self, row: int) -> list[tuple[Fraction, Fraction]]:
        inner, outer = (2 * row + 1) * self.lam, (2 * row + 2) * self.lam
        return [(-outer, -inner), (inner, outer)]


class Gaussian(Law):
    """Independent normal entries, of mean 0 and standard deviation λ."""

    name = "gaussian"

    def draw(self, shape: tuple[int, int, int], generator: torch.Generator) -> Tensor:
        return torch.randn(shape, dtype=torch.float64, generator=generator)


def masks_at_each_scale(
    laws: Sequence[Law], shape: tuple[int, int, int], seed: int, like: Tensor
) -> Iterator[Tensor]:
    """The same draws under one law at several scales, in the type and on the device of `like`."""
    kind = type(laws[0])
    if kind not in (U, M, Gaussian):  # a user's law may do more with λ than scale by it
        for law in laws:
            yield law.sample(*shape, torch.Generator().manual_seed(seed)).to(like)
        return
    # Whole words from SFC64 come ten times as fast as torch's floats.
    words, size, double = np.random.SFC64(seed), math.prod(shape), like.dtype == torch.float64
    dtype = torch.float64 if double else torch.float32
    if kind is Gaussian:
        normal = np.random.Generator(words).standard_normal(shape, "f8" if double else "f4")
        unit = torch.from_numpy(normal).to(like.device)
    else:
        whole = words.random_raw(size if double else -(-size // 2)).view("i8" if double else "i4")
        unit = torch.from_numpy(whole[:size]).to(like.device).to(dtype).view(shape)
        unit *= 2.0 ** (1 - 8 * whole.itemsize)
        unit = _into_bands(unit) if kind is M else unit
    for number, law in enumerate(laws, 1):
        yield _scale(law, unit if number == len(laws) else unit.clone()).to(like.dtype)


def work_per_entry(law: Law) -> int:
    """What it takes to draw one entry of a mask, in multiplications of a matrix product."""
    return {U: 50, M: 60, Gaussian: 250}.get(type(law), 400)


def law_named(name: str) -> type[Law]:
    if not isinstance(name, str) or name not in _BY_NAME:
        raise unknown_name("law", name, _BY_NAME)
    if inspect.isabstract(_BY_NAME[name]):
        raise InputError(f"the law {name!r} has no draw method")
    return _BY_NAME[name]
