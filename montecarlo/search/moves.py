"""Random designs, small changes to a design, and simplifications of one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeVar

import numpy as np

from montecarlo.search.designs import Design

T = TypeVar("T")

_COORDINATES = [Fraction(1), Fraction(1), Fraction(1, 2), Fraction(1, 10)]
_LAGS = [Fraction(0), Fraction(0), Fraction(0), Fraction(1, 2), Fraction(2)]
_RADII = [Fraction(1, 4), Fraction(1, 2), Fraction(1, 10)]
_SLOPES = [-2, -2, 2, 2, 0, 0, -1, 1]


@dataclass(frozen=True)
class Space:
    """The sizes to try, and pairs of λ and gradient that are known to meet the hypotheses."""

    dimensions: Sequence[int]
    classes: Sequence[int]
    steps: Sequence[int]
    scales: Sequence[tuple[Fraction, Fraction]]


def rounded(value: Fraction | float, digits: int = 2) -> Fraction:
    return Fraction(f"{min(max(float(value), 1e-12), 1e20):.{digits}g}")


def _pick(rng: np.random.Generator, choices: Sequence[T]) -> T:
    return choices[int(rng.integers(len(choices)))]


def random_design(rng: np.random.Generator, space: Space) -> Design:
    """Alike in all its coordinates; `varied` breaks that symmetry."""
    n, m, steps = (_pick(rng, sizes) for sizes in (space.dimensions, space.classes, space.steps))
    gradient = Fraction(1, 2) if rng.random() < 0.5 else rounded(10 ** rng.uniform(-5, 4), 1)
    lam = rounded(float(gradient) * 10 ** rng.uniform(-0.5, 2.5 if rng.random() < 0.7 else 10))
    if space.scales and rng.random() < 0.1:
        lam, gradient = _pick(rng, space.scales)
    label, shared = _pick(rng, [0, int(rng.integers(m))]), rng.random() < 0.6
    rival = _pick(rng, _SLOPES)
    rows = [rival if shared else _pick(rng, _SLOPES) for _ in range(m)]
    rows[label] = -rival if shared else rows[label]
    return Design(
        slopes=tuple((row,) * n for row in rows),
        point=(_pick(rng, _COORDINATES),) * n,
        label=label,
        lags=tuple(Fraction(0) if shared else _pick(rng, _LAGS) for _ in range(m)),
        ridge=tuple(_pick(rng, [-1, 0, 1]) for _ in range(steps - 1)),
        rho=_pick(rng, _RADII),
        lam=lam,
        gradient=gradient,
    )


def _with(items: tuple[T, ...], index: int, value: T) -> tuple[T, ...]:
    return (*items[:index], value, *items[index + 1 :])


def _cycled(items: tuple[T, ...], length: int) -> tuple[T, ...]:
    return tuple(items[i % len(items)] for i in range(length))


def with_dimension(design: Design, n: int) -> Design:
    point = _cycled(design.point, n)
    return replace(design, slopes=tuple(_cycled(row, n) for row in design.slopes), point=point)


def with_classes(design: Design, m: int) -> Design:
    rivals = _cycled(tuple(i for i in range(design.m) if i != design.label), m - 1)
    label = min(design.label, m - 1)
    rows = [*rivals[:label], design.label, *rivals[label:]]
    slopes, lags = tuple(design.slopes[i] for i in rows), tuple(design.lags[i] for i in rows)
    return replace(design, slopes=slopes, lags=lags, label=label)


def varied(rng: np.random.Generator, design: Design, space: Space) -> Design:
    row, axis = int(rng.integers(design.m)), int(rng.integers(design.n))
    factor = 2 ** rng.normal(0, _pick(rng, [0.5, 1.5]))
    match int(rng.integers(13)):
        case 0 | 1 | 2:
            return replace(design, lam=rounded(float(design.lam) * factor))
        case 3:
            lam, gradient = (rounded(float(v) * factor**3) for v in (design.lam, design.gradient))
            return replace(design, lam=lam, gradient=gradient)
        case 4 | 5:
            n = _pick(rng, space.dimensions)
            lam = rounded(float(design.lam) * (n / design.n) ** _pick(rng, [0, 0.5, 1]))
            return replace(with_dimension(design, n), lam=lam)
        case 6:
            return with_classes(design, _pick(rng, space.classes))
        case 7:
            return replace(
                design, slopes=_with(design.slopes, row, (_pick(rng, _SLOPES),) * design.n)
            )
        case 8:
            entries = _with(design.slopes[row], axis, _pick(rng, _SLOPES))
            return replace(design, slopes=_with(design.slopes, row, entries))
        case 9:
            value = _pick(rng, _COORDINATES)
            point = _pick(rng, [(value,) * design.n, _with(design.point, axis, value)])
            return replace(design, point=point, rho=_pick(rng, _RADII))
        case 10:
            return replace(design, lags=_with(design.lags, row, _pick(rng, _LAGS)))
        case 11:
            return replace(design, label=row)
    ridge = tuple(_pick(rng, [-1, 0, 1]) for _ in range(_pick(rng, space.steps) - 1))
    return replace(design, ridge=ridge)


def simpler(design: Design, space: Space) -> Iterator[Design]:
    """Designs that would be easier to read, the boldest first."""
    yield from (with_dimension(design, n) for n in space.dimensions if n < design.n)
    yield from (with_classes(design, m) for m in space.classes if m < design.m)
    yield from (
        replace(design, ridge=design.ridge[: k - 1]) for k in space.steps if k < design.steps
    )
    yield replace(design, slopes=((0,) * design.n,) * design.m, ridge=(1,) * len(design.ridge))
    yield replace(design, slopes=tuple(row[:1] * design.n for row in design.slopes))
    yield replace(design, lags=(Fraction(0),) * design.m)
    if design.point != (1,) * design.n or design.n == 1:
        yield replace(design, point=(Fraction(1, 2),) * design.n)
    if design.point != (Fraction(1, 2),) * design.n:
        yield replace(design, point=(Fraction(1),) * design.n)
    yield replace(design, rho=Fraction(1, 4))
    yield replace(design, gradient=Fraction(1, 2), lam=rounded(design.lam / design.gradient / 2))
    powers = (Fraction(10**power) for power in (1, 2, 3, 4, 6))
    yield from (replace(design, lam=lam) for lam in powers if lam < design.lam)
    yield replace(design, lam=rounded(design.lam, 1))
    yield replace(design, slack=Fraction(1, 10))
