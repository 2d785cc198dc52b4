"""What an audit draws at random, and its outcomes as proportions with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from montecarlo.intervals import Proportion, binomial_interval
from theorems.errors import InputError, require_count
from theorems.files import digest
from theorems.seeds import derive
from torch_impl.attacks.audits import Audit
from torch_impl.attacks.protocol import Access
from torch_impl.attacks.surrogate import train_surrogate
from torch_impl.data import Split

CONFIDENCE = 0.95
SURROGATE_IMAGES = 10_000


def sample_images(split: Split, count: int, seed: int) -> Split:
    rows = sample_rows(split, count, seed)
    return Split(split.x[rows], split.y[rows])


def sample_rows(split: Split, count: int, seed: int) -> Tensor:
    """Of at most `count` images, in random order, since some sets are sorted by class."""
    if not len(split.y):
        raise InputError("the data set has no test images")
    # Not `derive`: stored networks and results are found by a digest of exactly this sample.
    order = int(digest(f"{require_count('seed', seed, 0)}\0images".encode())[:16], 16) >> 1
    return torch.randperm(len(split.y), generator=torch.Generator().manual_seed(order))[:count]


def fit_surrogate(
    model: nn.Module, head: str, train: Split, seed: int, **options: Any
) -> nn.Module:
    known = sample_images(train, SURROGATE_IMAGES, seed).x.to(next(model.parameters(), train.x))
    return train_surrogate(model, known, head=head, seed=derive(seed, "surrogate"), **options)


def proportion(flags: Tensor) -> Proportion | None:
    """Of the images with the flag, with a Clopper–Pearson interval. None for no images."""
    return proportion_of(int(flags.sum()), len(flags))


def proportion_of(count: int, total: int) -> Proportion | None:
    if not total:
        return None
    return Proportion(**vars(binomial_interval(count, total, CONFIDENCE)), count=count, of=total)


@dataclass(frozen=True)
class AttackAccuracy:
    """Under that attack `alone`, and under all of them up to it."""

    attack: str
    sees: Access
    alone: Proportion | None
    standing: Proportion | None


@dataclass(frozen=True)
class AuditRow:
    """At one budget. Clean errors count against every accuracy, and not among the `flipped`."""

    eps: float | None
    pixels: int | None
    norm: str
    attacks: Sequence[AttackAccuracy]
    worst_case: Proportion | None
    certified: Proportion | None
    flipped: Proportion | None
    warnings: Sequence[str]

    @classmethod
    def of(cls, audit: Audit, alone: int) -> "AuditRow":
        """`alone` is as the audit was given it."""
        attacks = [
            AttackAccuracy(
                name,
                round_.access,
                proportion((audit.correct & ~round_.broken)[:alone]),
                proportion(round_.standing),
            )
            for name, round_ in audit.rounds.items()
        ]
        return cls(
            eps=audit.eps,
            pixels=audit.pixels,
            norm=audit.norm,
            attacks=attacks,
            worst_case=proportion(audit.robust),
            certified=None if audit.certified is None else proportion(audit.certified),
            flipped=proportion(~audit.robust[audit.correct]),
            warnings=audit.warnings,
        )
