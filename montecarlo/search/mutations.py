"""Random candidates, small changes to a candidate, and simplifications of one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeVar

import numpy as np

from montecarlo.search.candidates import Candidate

T = TypeVar("T")

_COORDINATES = [Fraction(1), Fraction(1), Fraction(1, 2), Fraction(1, 10)]
_LAGS = [Fraction(0), Fraction(0), Fraction(0), Fraction(1, 2), Fraction(2)]
_RADII = [Fraction(1, 4), Fraction(1, 2), Fraction(1, 10)]
_SLOPES = [-2, -2, 2, 2, 0, 0, -1, 1]


@dataclass(frozen=True)
class SearchSpace:
    """The sizes to try, and pairs of λ and gradient that are known to meet the hypotheses."""

    dimensions: Sequence[int]
    classes: Sequence[int]
    steps: Sequence[int]
    scales: Sequence[tuple[Fraction, Fraction]]


def rounded(value: Fraction | float, digits: int = 2) -> Fraction:
    return Fraction(f"{min(max(float(value), 1e-12), 1e20):.{digits}g}")


def _pick(rng: np.random.Generator, choices: Sequence[T]) -> T:
    return choices[int(rng.integers(len(choices)))]


def random_candidate(rng: np.random.Generator, space: SearchSpace) -> Candidate:
    """Alike in all its coordinates; `mutated` breaks that symmetry."""
    n, m, steps = (_pick(rng, sizes) for sizes in (space.dimensions, space.classes, space.steps))
    gradient = Fraction(1, 2) if rng.random() < 0.5 else rounded(10 ** rng.uniform(-5, 4), 1)
    lam = rounded(float(gradient) * 10 ** rng.uniform(-0.5, 2.5 if rng.random() < 0.7 else 10))
    if space.scales and rng.random() < 0.1:
        lam, gradient = _pick(rng, space.scales)
    label, shared = _pick(rng, [0, int(rng.integers(m))]), rng.random() < 0.6
    rival = _pick(rng, _SLOPES)
    rows = [rival if shared else _pick(rng, _SLOPES) for _ in range(m)]
    rows[label] = -rival if shared else rows[label]
    return Candidate(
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


def with_dimension(candidate: Candidate, n: int) -> Candidate:
    point = _cycled(candidate.point, n)
    return replace(
        candidate, slopes=tuple(_cycled(row, n) for row in candidate.slopes), point=point
    )


def with_classes(candidate: Candidate, m: int) -> Candidate:
    rivals = _cycled(tuple(i for i in range(candidate.m) if i != candidate.label), m - 1)
    label = min(candidate.label, m - 1)
    rows = [*rivals[:label], candidate.label, *rivals[label:]]
    slopes, lags = tuple(candidate.slopes[i] for i in rows), tuple(candidate.lags[i] for i in rows)
    return replace(candidate, slopes=slopes, lags=lags, label=label)


def mutated(rng: np.random.Generator, candidate: Candidate, space: SearchSpace) -> Candidate:
    row, axis = int(rng.integers(candidate.m)), int(rng.integers(candidate.n))
    factor = 2 ** rng.normal(0, _pick(rng, [0.5, 1.5]))
    match int(rng.integers(13)):
        case 0 | 1 | 2:
            return replace(candidate, lam=rounded(float(candidate.lam) * factor))
        case 3:
            lam, gradient = (
                rounded(float(v) * factor**3) for v in (candidate.lam, candidate.gradient)
            )
            return replace(candidate, lam=lam, gradient=gradient)
        case 4 | 5:
            n = _pick(rng, space.dimensions)
            lam = rounded(float(candidate.lam) * (n / candidate.n) ** _pick(rng, [0, 0.5, 1]))
            return replace(with_dimension(candidate, n), lam=lam)
        case 6:
            return with_classes(candidate, _pick(rng, space.classes))
        case 7:
            return replace(
                candidate, slopes=_with(candidate.slopes, row, (_pick(rng, _SLOPES),) * candidate.n)
            )
        case 8:
            entries = _with(candidate.slopes[row], axis, _pick(rng, _SLOPES))
            return replace(candidate, slopes=_with(candidate.slopes, row, entries))
        case 9:
            value = _pick(rng, _COORDINATES)
            point = _pick(rng, [(value,) * candidate.n, _with(candidate.point, axis, value)])
            return replace(candidate, point=point, rho=_pick(rng, _RADII))
        case 10:
            return replace(candidate, lags=_with(candidate.lags, row, _pick(rng, _LAGS)))
        case 11:
            return replace(candidate, label=row)
    ridge = tuple(_pick(rng, [-1, 0, 1]) for _ in range(_pick(rng, space.steps) - 1))
    return replace(candidate, ridge=ridge)


def simpler(candidate: Candidate, space: SearchSpace) -> Iterator[Candidate]:
    """Candidates that would be easier to read, the boldest first."""
    yield from (with_dimension(candidate, n) for n in space.dimensions if n < candidate.n)
    yield from (with_classes(candidate, m) for m in space.classes if m < candidate.m)
    yield from (
        replace(candidate, ridge=candidate.ridge[: k - 1])
        for k in space.steps
        if k < candidate.steps
    )
    yield replace(
        candidate, slopes=((0,) * candidate.n,) * candidate.m, ridge=(1,) * len(candidate.ridge)
    )
    yield replace(candidate, slopes=tuple(row[:1] * candidate.n for row in candidate.slopes))
    yield replace(candidate, lags=(Fraction(0),) * candidate.m)
    if candidate.point != (1,) * candidate.n or candidate.n == 1:
        yield replace(candidate, point=(Fraction(1, 2),) * candidate.n)
    if candidate.point != (Fraction(1, 2),) * candidate.n:
        yield replace(candidate, point=(Fraction(1),) * candidate.n)
    yield replace(candidate, rho=Fraction(1, 4))
    yield replace(
        candidate, gradient=Fraction(1, 2), lam=rounded(candidate.lam / candidate.gradient / 2)
    )
    powers = (Fraction(10**power) for power in (1, 2, 3, 4, 6))
    yield from (replace(candidate, lam=lam) for lam in powers if lam < candidate.lam)
    yield replace(candidate, lam=rounded(candidate.lam, 1))
    yield replace(candidate, slack=Fraction(1, 10))
