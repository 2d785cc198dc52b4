"""Every attack that has a meaning for a classifier, and the worst case for each image."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, overload

import torch
from torch import Tensor, nn

from theorems.errors import InputError, RelubiasWarning, require_count
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import ATTACKS
from torch_impl.attacks.defender import Defender, is_just
from torch_impl.attacks.protocol import Sight
from torch_impl.attacks.referee import check_images, check_labels
from torch_impl.attacks.running import (
    FLAT_GRADIENT,
    Attacked,
    check_attack,
    clean_pass,
    contests,
    too_many_flat,
)
from torch_impl.decomposition import BiasClassifier

MASKED = "+mask"
# Weakest first, so that what is left after each attack is close to what it leaves alone.
ORDER = (
    *("noise", "corner", "fgsm+mask", "original-model+mask", "jsma+mask", "transfer"),
    *("fgsm", "direct", "multistep", "unmasking-once+mask", "unmasking+mask"),
    *("original-model", "pgd", "jsma", "correlation"),
    *("adaptive", "dimmed", "targeted"),
    *("smoothed", "smoothed-dimmed", "smoothed-targeted", "square"),
)
# The share of images that may fall only to other attacks before a gradient is called misleading.
_MASKING_GAP = 0.05

Advance = Callable[[str], None]


@dataclass(frozen=True)
class Round:
    """Which images one attack was run on, which of those it broke, and which stood after it."""

    tried: Tensor
    broken: Tensor
    standing: Tensor


@dataclass(frozen=True)
class Audit(Attacked):
    """`robust` is an upper bound: a stronger attack may break more. `rounds` are in order.

    The `adversarial` image of a robust one is the clean image.
    """

    eps: float | None
    pixels: int | None
    head: str
    rounds: dict[str, Round]
    warnings: tuple[str, ...]


@overload
def audit(
    model: nn.Module, x: Tensor, y: Tensor, eps: float | None = None, **options: Any
) -> Audit: ...
@overload
def audit(
    model: nn.Module, x: Tensor, y: Tensor, eps: Sequence[float], **options: Any
) -> list[Audit]: ...
def audit(  # type: ignore[misc]
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    eps: float | Sequence[float] | None = None,
    *,
    pixels: int | None = None,
    head: str = "bias",
    mask: Tensor | None = None,
    surrogate: nn.Module | None = None,
    attacks: Iterable[str] | None = None,
    alone: int = 0,
    seed: int = 0,
) -> Audit | list[Audit]:
    """Attacks the bias part (or the output) of `model` within `eps`, or a list of them.

    An image that has fallen is dropped from later attacks, unless it is among the first `alone`,
    on which each attack's own strength can then be read. A `mask` adds the attacks on the masked
    network, and a `surrogate` the transfer attack. `attacks` names those to run, in order.
    """
    several = isinstance(eps, Iterable) and not isinstance(eps, str) and getattr(eps, "ndim", 1) > 0
    budgets = [Budget.of(size, pixels) for size in (eps if several else [eps])]  # type: ignore[arg-type,union-attr]
    x = check_images(model, x)
    defender = Defender(
        model, x, "bias" if is_just(BiasClassifier, model) else head, mask, surrogate
    )
    found = audits(defender, x, y, budgets, attacks, alone, seed)
    for message in dict.fromkeys(message for result in found for message in result.warnings):
        warnings.warn(message, RelubiasWarning, stacklevel=2)
    return found if several else found[0]


def planned(defender: Defender, budget: Budget, names: Iterable[str] | None = None) -> list[str]:
    """The attacks to run. A name with "+mask" is that attack on the masked network."""
    if names is not None:
        names = list(dict.fromkeys([names] if isinstance(names, str) else names))
        for name in names:
            check_attack(name.removesuffix(MASKED), budget, defender.head)
            if name.endswith(MASKED) and defender.mask is None:
                raise InputError(f"the attack {name!r} needs a mask")
        return names

    return suitable(defender, budget, ORDER, with_surrogate=defender.surrogate is not None)


def suitable(
    defender: Defender, budget: Budget, names: Iterable[str], with_surrogate: bool
) -> list[str]:
    """Those of `names` that can be run."""

    def suits(name: str) -> bool:
        try:
            planned(defender, budget, [name])
        except InputError:
            return False
        return with_surrogate or ATTACKS[name.removesuffix(MASKED)].sight is not Sight.SURROGATE

    return list(filter(suits, names))


def audits(
    defender: Defender,
    x: Tensor,
    y: Tensor,
    budgets: Sequence[Budget],
    names: Iterable[str] | None,
    alone: int,
    seed: int,
    advance: Advance = lambda name: None,
    effort: float = 1.0,
) -> list[Audit]:
    """One for each budget. An image that fell to a smaller budget has fallen to a larger one."""
    y = check_labels(y, x, defender.classes)
    if not budgets:
        return []
    names = planned(defender, budgets[0], names)
    if not names:
        raise InputError("an audit needs at least one attack")
    correct = clean_pass(defender, x, y)
    always = correct & (torch.arange(len(x), device=x.device) < require_count("alone", alone, 0))
    adversarial, robust, found = x, correct, {}
    for budget in sorted(set(budgets), key=lambda budget: budget.size):
        adversarial, rounds, flat = adversarial.clone(), {}, ""
        for name in names:
            advance(name)
            tried, broken = robust | always, torch.zeros_like(robust)
            attack, masked, flats = name.removesuffix(MASKED), name.endswith(MASKED), 0
            for rows, outcome in contests(
                defender, attack, budget, x, y, tried, seed, masked, effort=effort
            ):
                broken[rows] = outcome.broken
                first = outcome.broken & robust[rows]
                adversarial[rows[first]] = outcome.adversarial[first]
                flats += int(outcome.flat.sum())
            robust = robust & ~broken
            rounds[name] = Round(tried, broken, robust)
            if ATTACKS[attack].sight is Sight.GRADIENTS and too_many_flat(flats, int(tried.sum())):
                flat = flat or FLAT_GRADIENT.format(flat=flats, tried=int(tried.sum()))
        notes = tuple(filter(None, (flat, _masking(defender.head, rounds, len(x)))))
        eps, pixels = (budget.size, None) if budget.norm == "linf" else (None, int(budget.size))
        found[budget] = Audit(
            adversarial, correct, robust, eps, pixels, defender.head, rounds, notes
        )
    return [found[budget] for budget in budgets]


def _masking(head: str, rounds: dict[str, Round], count: int) -> str:
    """A warning, if images that withstand every attack along F's gradient fall to others."""
    sights = {name: ATTACKS[name.removesuffix(MASKED)].sight for name in rounds}
    along = [rounds[name] for name in rounds if sights[name] is Sight.GRADIENTS]
    others = [rounds[name].broken for name in rounds if sights[name] is not Sight.GRADIENTS]
    note = ""
    if along and others:
        withstood = torch.stack([r.tried & ~r.broken for r in along]).all(0)
        missed = int((withstood & torch.stack(others).any(0)).sum())
        if missed > max(1, _MASKING_GAP * count):
            note = (
                f"{missed} of {count} images withstand every attack along F's gradient and fall "
                "to another"
            )
    if head == "output":
        return note and f"masked gradients: {note}"
    zero = "masked gradients: a bias part's gradient is zero, which other tools take for safety"
    return f"{zero}; {note}" if note else zero
