"""Laws of the mask W_R."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, ClassVar, Self, get_args
from weakref import WeakKeyDictionary

import numpy as np
import torch
from sympy import Basic
from torch import Tensor

from constructions.typed_input import read_positive
from montecarlo.distributions import quantile_function, require_agreement
from montecarlo.repeated_draws import require_independent_draws
from theorems.claims import ANY_LAW
from theorems.errors import InputError, unknown_name, users_code
from theorems.files import reading
from theorems.law_formulas import DISTRIBUTIONS, NORMAL, UNIFORM, Distribution, Kind

SMALLEST_SCALE = Fraction(1, 10**30)

_AT_ONCE, _MOST_TESTED_ENTRIES = 2**18, 2**21
_BY_NAME: dict[str, type["Law"]] = {}
_BUILT_IN: dict[str, type["Law"]] = {}
_DOUBLE = torch.empty(0, dtype=torch.float64, device="cpu")

Shape = tuple[int, int, int]
# A sampler is tested at these scales and shapes. The extremes show one that clips or rounds.
_TRIED = ((1, (60_000, 2, 3)), (8, (4000, 10, 7)), (1e-30, (5000, 2, 3)), (1e29, (5000, 2, 3)))
# What each of the user's laws was made of, when its formula was taken.
_TAKEN: WeakKeyDictionary[type["Law"], tuple[Any, ...]] = WeakKeyDictionary()
# The largest batch in which a user's law was found independent, for each size of mask.
_INDEPENDENT: WeakKeyDictionary[type["Law"], dict[Any, int]] = WeakKeyDictionary()


class Law(ABC):
    """A law of masks at the scale `lam`.

    To add one, subclass this with a `name`, by which claims and commands find it. If its entries
    are independent and alike, give their `density` or their `quantile` function at scale 1, as a
    SymPy formula; a proof can then use it. Otherwise give a `draw`. With both, a claim about
    the law is `supported` at best.
    """

    name: ClassVar[str]
    density: ClassVar[Any] = None
    quantile: ClassVar[Any] = None

    def __init_subclass__(cls) -> None:
        own = cls.__dict__
        if "bands" not in own and ("draw" in own or "sample" in own):
            cls.bands = Law.bands  # type: ignore[method-assign]  # a parent's no longer hold
        name = own.get("name")
        # Theorems and their proofs speak of these by name.
        if _BUILT_IN and name in ("U", "M", "gaussian", ANY_LAW):
            raise InputError(f"the law {name!r} is built in; give yours another name")
        if _BUILT_IN:  # whose own formulas are in theorems/law_formulas.py
            _take_formula(cls, name)
        if name:
            _BY_NAME[name] = cls

    def __new__(cls, *_: Any, **__: Any) -> Self:
        _require_sampler(cls)
        return super().__new__(cls)

    def __init__(self, lam: Any) -> None:
        _follow_changes(type(self))
        self.lam = read_positive(lam, "lam")
        if self.lam < SMALLEST_SCALE:
            raise InputError("lam must be at least 1e-30")

    def __repr__(self) -> str:
        return f"{self.name}({self.lam})"

    @abstractmethod
    def draw(self, shape: Shape, generator: torch.Generator) -> Tensor:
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

        Exact rates and importance sampling need them.
        """
        return []


def _take_formula(cls: type[Law], name: str | None) -> None:
    """Derives the sampler from it or tests the sampler against it, and then lets proofs see it."""
    law = f"the law {name or cls.__name__!r}"
    DISTRIBUTIONS.pop(name or "", None)
    _TAKEN[cls] = _parts(cls)
    with reading(law):
        if distribution := _formula_of(cls):
            quantile_function(distribution)
    if distribution and _own_draw(cls) is None:
        cls.draw = _sampler(distribution)  # type: ignore[method-assign]
    if distribution and name:
        for lam, shape in _TRIED:
            with users_code(law):
                scaled = cls(lam)
            masks = scaled.sample(*shape, torch.Generator().manual_seed(0))
            with reading(law):
                require_agreement(distribution, masks.cpu().numpy() / lam)
        DISTRIBUTIONS[name] = replace(distribution, own_sampler=_has_own_sampler(cls))


def _has_own_sampler(cls: type[Law]) -> bool:
    """Whether any of a user's code stands between the formula and the masks."""
    derived = (cls.density, cls.quantile, None, Law.sample, Law.__init__)
    return _parts(cls) not in (derived, *map(_parts, _BUILT_IN.values()))


def _parts(cls: type[Law]) -> tuple[Any, ...]:
    return cls.density, cls.quantile, _own_draw(cls), cls.sample, cls.__init__


def _follow_changes(cls: type[Law]) -> None:
    """A formula or a sampler may be assigned after the class is made, as in a notebook."""
    if cls in _TAKEN and any(map(operator.is_not, _TAKEN[cls], _parts(cls))):
        name = vars(cls).get("name")
        _take_formula(cls, name if _BY_NAME.get(name or "") is cls else None)


def _own_draw(cls: type[Law]) -> Callable[..., Tensor] | None:
    return None if cls.draw is Law.draw or hasattr(cls.draw, "derived") else cls.draw


def _formula_of(cls: type[Law]) -> Distribution | None:
    """A parent's formula holds only of a law that draws as the parent does."""
    owner = next(c for c in cls.__mro__ if {"density", "quantile"} & set(vars(c)))
    if issubclass(owner, Law):
        own, parents = ((_own_draw(c), c.sample, c.__init__) for c in (cls, owner))
        if own != parents:
            return None
    # A sampler may have its own use for these words, as in density = 0.1.
    given = {kind: vars(owner).get(kind) for kind in get_args(Kind)}
    given = {
        k: value for k, value in given.items() if isinstance(value, Basic) and value.free_symbols
    }
    if len(given) > 1:
        raise InputError("give its density or its quantile function, not both")
    return Distribution.read(*given.popitem()) if given else None


def _sampler(distribution: Distribution) -> Callable[..., Tensor]:
    def draw(self: Law, shape: Shape, generator: torch.Generator) -> Tensor:
        levels = (_fast_generator(generator).integers(2**52, size=shape) + 0.5) / 2**52  # never 0
        return torch.from_numpy(quantile_function(distribution)(levels))

    draw.derived = True  # type: ignore[attr-defined]
    return draw


def _scale(law: Law, masks: Tensor) -> Tensor:
    return masks.mul_(float(law.lam))


def _fast_generator(generator: torch.Generator) -> np.random.Generator:
    """SFC64's words come ten times as fast as torch's floats.

    Torch's stream depends on only 32 bits of its seed, too few for the batches of a long run.
    """
    word = int(torch.randint(2**62, (), generator=generator, device=generator.device))
    return np.random.Generator(np.random.SFC64([generator.initial_seed(), word]))


def _uniform(shape: Shape, generator: torch.Generator, like: Tensor) -> Tensor:
    """On [−1, 1], from whole numbers as wide as the floats of `like`."""
    size, width = math.prod(shape), like.itemsize
    words = _fast_generator(generator).bit_generator.random_raw(-(-size * width // 8))
    whole = torch.from_numpy(words.view(f"i{width}")[:size]).to(like.device)
    floats = whole.view(like.dtype)  # in the same memory, since one mask may take a gigabyte
    for part, out in zip(whole.split(_AT_ONCE), floats.split(_AT_ONCE), strict=True):
        torch.mul(part.to(like.dtype), 2.0 ** (1 - 8 * width), out=out)
    return floats.view(shape)


class U(Law):
    """Independent entries, uniform on [−λ, λ]."""

    name = "U"
    density = UNIFORM

    def draw(self, shape: Shape, generator: torch.Generator, like: Tensor = _DOUBLE) -> Tensor:
        return _uniform(shape, generator, like)

    def bands(self, row: int) -> list[tuple[Fraction, Fraction]]:
        return [(-self.lam, self.lam)]


class M(Law):
    """Independent entries of either sign; in row i their size is uniform on [(2i+1)λ, (2i+2)λ]."""

    name = "M"

    def draw(self, shape: Shape, generator: torch.Generator, like: Tensor = _DOUBLE) -> Tensor:
        within = _uniform(shape, generator, like)
        inner_edge = 2 * torch.arange(shape[1], device=like.device).to(like) + 1
        rows = max(_AT_ONCE // max(shape[0] * shape[2], 1), 1)
        for edge, part in zip(inner_edge.split(rows), within.split(rows, 1), strict=True):
            part += torch.copysign(edge.unsqueeze(1), part)
        return within

    def bands(self, row: int) -> list[tuple[Fraction, Fraction]]:
        inner, outer = (2 * row + 1) * self.lam, (2 * row + 2) * self.lam
        return [(-outer, -inner), (inner, outer)]


class Gaussian(Law):
    """Independent normal entries, of mean 0 and standard deviation λ."""

    name = "gaussian"
    density = NORMAL

    def draw(self, shape: Shape, generator: torch.Generator, like: Tensor = _DOUBLE) -> Tensor:
        normal = _fast_generator(generator).standard_normal(shape, f"f{like.itemsize}")  # type: ignore[call-overload]
        return torch.from_numpy(normal).to(like.device)


class Laplace(Law):
    """Independent entries of density exp(−|t|/λ)/(2λ)."""

    name = "laplace"
    density = DISTRIBUTIONS["laplace"].formula

    def draw(self, shape: Shape, generator: torch.Generator, like: Tensor = _DOUBLE) -> Tensor:
        return torch.from_numpy(_fast_generator(generator).laplace(size=shape)).to(like)


class Logistic(Law):
    """Independent entries with the quantile function λ·ln(u/(1 − u))."""

    name = "logistic"
    quantile = DISTRIBUTIONS["logistic"].formula

    def draw(self, shape: Shape, generator: torch.Generator, like: Tensor = _DOUBLE) -> Tensor:
        return torch.from_numpy(_fast_generator(generator).logistic(size=shape)).to(like)


# Each law above only scales by λ, and its `draw` takes the type and the device of `like`.
_BUILT_IN |= _BY_NAME


def masks_at_each_scale(
    laws: Sequence[Law], shape: Shape, seed: int, like: Tensor
) -> Iterator[Tensor]:
    """The same draws under one law at several scales, in the type and on the device of `like`."""
    if type(laws[0]) not in _BUILT_IN.values():  # a user's law may do more with λ than scale by it
        _require_independence(laws[0], shape)
        for law in laws:
            yield law.sample(*shape, torch.Generator().manual_seed(seed)).to(like)
        return
    wide = like.new_empty(0, dtype=torch.promote_types(like.dtype, torch.float32))
    unit = laws[0].draw(shape, torch.Generator().manual_seed(seed), wide)  # type: ignore[call-arg]
    for number, law in enumerate(laws, 1):
        yield (_scale(law, unit) if number == len(laws) else unit * float(law.lam)).to(like.dtype)


def _require_independence(law: Law, shape: Shape) -> None:
    """Once for each size of mask, on batches at least as large as those that are used."""
    draws, m, n = shape
    draws = min(max(1 << draws.bit_length(), 64), max(_MOST_TESTED_ENTRIES // (m * n), 1), 2**13)
    settings = repr({name: value for name, value in vars(law).items() if name != "lam"})
    case, passed = (_parts(type(law)), settings, m, n), _INDEPENDENT.setdefault(type(law), {})
    if _has_own_sampler(type(law)) and passed.get(case, 0) < draws:
        require_independent_draws(partial(law.sample, draws, m, n), f"the law {law.name!r}")
        passed[case] = draws


def law_names() -> list[str]:
    return list(_BY_NAME)


def law_named(name: str) -> type[Law]:
    if not isinstance(name, str) or name not in _BY_NAME:
        unnamed = [cls.__name__ for cls in _TAKEN if not hasattr(cls, "name")]
        hint = f"the class {unnamed[-1]} needs a `name`" if unnamed else ""
        raise unknown_name("law", name, _BY_NAME, hint)
    _follow_changes(_BY_NAME[name])
    _require_sampler(_BY_NAME[name])
    return _BY_NAME[name]


def _require_sampler(cls: type[Law]) -> None:
    if cls.draw is Law.draw:
        raise InputError(
            f"the law {getattr(cls, 'name', cls.__name__)!r} has no draw method, and no density or "
            "quantile function that is a SymPy formula in one variable"
        )
