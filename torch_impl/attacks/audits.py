"""Every attack that has a meaning for a classifier, and the worst case for each image."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, overload

import torch
from torch import Tensor, nn

from theorems.errors import (
    InputError,
    InternalError,
    RelubiasWarning,
    UnsupportedModelError,
    require_count,
)
from theorems.progress import working
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import AUDIT_ORDER, audit_attacks
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.masking import MaskLaw
from torch_impl.attacks.protocol import Access, Attack
from torch_impl.attacks.referee import (
    AttackOptions,
    check_images,
    check_labels,
    clean_pass,
    run_refereed,
)
from torch_impl.bias.decomposition import BiasClassifier
from torch_impl.certification.verifier import Verifier
from torch_impl.modules.forward import is_just

# The fraction of images that may fall only to other attacks before a gradient is called misleading.
_MASKING_GAP = 0.05

_USUAL = AttackOptions()


@dataclass(frozen=True)
class Attacked:
    """For each image: its first success or else its last iterate, and two bools.

    `correct` is about the clean image. `robust` means correct and not broken.
    """

    adversarial: Tensor
    correct: Tensor
    robust: Tensor


def check_attack(name: str, attack: Attack, defender: Defender, budget: Budget) -> None:
    if refusal := defender.refusal(attack, budget):
        raise InputError(f"the attack {name!r} {refusal}")


@dataclass(frozen=True)
class Round:
    """Which images one attack was run on, which of those it broke, and which stood after it."""

    tried: Tensor
    broken: Tensor
    standing: Tensor
    access: Access
    flat_warning: str


@dataclass(frozen=True)
class Audit(Attacked):
    """`robust` is an upper bound: a stronger attack may break more. `rounds` are in order.

    `certified` is the lower bound that intervals prove, or None where they cannot be used. The
    `adversarial` image of a robust one is the clean image, and `correct` is about the clean images.
    Each of the `rounds` says which images its attack `tried`, had `broken` and left `standing`.
    `warnings` tell of gradients that are zero or misleading. Of a tensor of radii, `eps` is the
    largest.
    """

    eps: float | None
    pixels: int | None
    head: str
    rounds: dict[str, Round]
    warnings: tuple[str, ...]
    norm: str
    certified: Tensor | None = None


@overload
def audit(
    model: nn.Module, x: Tensor, y: Tensor, eps: float | Tensor | None = None, **options: Any
) -> Audit: ...
@overload
def audit(
    model: nn.Module, x: Tensor, y: Tensor, eps: Sequence[float], **options: Any
) -> list[Audit]: ...
def audit(  # type: ignore[misc]
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    eps: float | Tensor | Sequence[float] | None = None,
    *,
    pixels: int | None = None,
    head: str = "bias",
    mask: Tensor | MaskLaw | None = None,
    surrogate: nn.Module | None = None,
    attacks: Iterable[str] | None = None,
    alone: int = 0,
    seed: int = 0,
    norm: str = "linf",
    skip_certified: bool = False,
    bounds: tuple[float, float] | None = None,
) -> Audit | list[Audit]:
    """Attacks the bias part (or the output) of `model` within `eps`, or a list of them.

    `norm` is "linf" or "l2". `bounds` and a tensor `eps` are as in `certify`, but one of a single
    dimension is a list: give a radius for each feature the shape (1, n).

    An image that has fallen is dropped from later attacks, unless it is among the first `alone`,
    on which each attack's own strength can then be read. A `mask`, or a law of one, adds the
    attacks on the masked network, and a `surrogate` the transfer attack. `attacks` names those to
    run, in order, and may name a `custom_attack`. Certified images are attacked too, as a check on
    their certificates, unless you `skip_certified`.
    """
    several = (
        isinstance(eps, Iterable) and not isinstance(eps, str) and getattr(eps, "ndim", 1) == 1
    )
    sizes: Any = eps if several else [eps]
    x = check_images(model, x, bounds)
    budgets = [Budget.of(size, pixels, norm, bounds, None if several else x) for size in sizes]
    defender = Defender(
        model, x, "bias" if is_just(BiasClassifier, model) else head, mask, surrogate, seed
    )
    chosen = None if attacks is None else audit_attacks(attacks)
    if chosen == {}:
        raise InputError("an audit needs at least one attack")
    if chosen and mask is not None:
        require_a_masked_attack(chosen)
    verifier = verifier_for(defender, x, budgets, required=skip_certified)
    with working("auditing"):
        found = attack_images(
            defender,
            x,
            y,
            budgets,
            chosen,
            seed=seed,
            alone=alone,
            verifier=verifier,
            skip_certified=skip_certified,
        )
    for message in dict.fromkeys(message for result in found for message in result.warnings):
        warnings.warn(message, RelubiasWarning, stacklevel=2)
    return found if several else found[0]


def suitable(
    defender: Defender, budget: Budget, attacks: Mapping[str, Attack], with_surrogate: bool
) -> dict[str, Attack]:
    """Those of the attacks that can be run."""
    return {
        name: attack
        for name, attack in attacks.items()
        if not defender.refusal(attack, budget)
        and (with_surrogate or attack.access is not Access.SURROGATE)
    }


def verifier_for(
    defender: Defender, x: Tensor, budgets: Sequence[Budget], required: bool
) -> Verifier | None:
    """One for the defender, if it can have one in the budgets' norm."""
    if any(budget.norm != "linf" for budget in budgets):
        if required:
            raise InputError("certificates are for the l∞ norm only, so none can be skipped")
        return None
    with suppress(*(() if required else (UnsupportedModelError,))):
        return Verifier(defender.model, x, defender.head)
    return None


def _require_consistent(certified: Tensor, broken: Tensor) -> None:
    if both := (certified & broken).nonzero().flatten().tolist():
        raise InternalError(f"image {both[0]} is both certified and broken")


def attack_images(
    defender: Defender,
    x: Tensor,
    y: Tensor,
    budgets: Sequence[Budget],
    attacks: Mapping[str, Attack] | None,
    *,
    seed: int,
    alone: int = 0,
    options: AttackOptions = _USUAL,
    verifier: Verifier | None = None,
    skip_certified: bool = False,
    keep_last_iterates: bool = False,
    advance: Callable[[str], None] = lambda name: None,
) -> list[Audit]:
    """The one loop over images and attacks: of audits, certificates, training and experiments.

    It gives a result for each budget. An image that fell to a smaller budget has fallen to a larger
    one. Without `attacks`, it runs all that are suitable.
    """
    y = check_labels(y, x, defender.classes)
    if not budgets:
        return []
    if attacks is None:
        attacks = suitable(defender, budgets[0], AUDIT_ORDER, defender.surrogate is not None)
    for name, attack in attacks.items():
        check_attack(name, attack, defender, budgets[0])
    correct = clean_pass(defender, x, y)
    always = correct & (torch.arange(len(x), device=x.device) < require_count("alone", alone, 0))
    adversarial, robust, found = x, correct, {}
    for budget in sorted(set(budgets), key=lambda budget: budget.size):
        adversarial, rounds = adversarial.clone(), {}
        certified = verifier.by_intervals(x, y, budget) if verifier else None
        for name, attack in attacks.items():
            advance(name)
            tried = robust | always
            if skip_certified and certified is not None:
                tried &= ~certified
            outcome = run_refereed(defender, attack, budget, x, y, tried, seed, options)
            kept = robust & (tried if keep_last_iterates else outcome.broken)
            adversarial[kept], robust = outcome.adversarial[kept], robust & ~outcome.broken
            access = Access.WEIGHTS if attack.sees_logits else attack.access
            flat = outcome.flat_warning(int(tried.sum()))
            rounds[name] = Round(tried, outcome.broken, robust, access, flat)
        if certified is not None:
            _require_consistent(certified, ~robust)
        found[budget] = Audit(
            adversarial=adversarial,
            correct=correct,
            robust=robust,
            eps=None if budget.norm == "l0" else budget.size,
            pixels=int(budget.size) if budget.norm == "l0" else None,
            head=defender.head,
            rounds=rounds,
            warnings=_warnings(defender.head, rounds, len(x)),
            norm=budget.norm,
            certified=certified,
        )
    return [found[budget] for budget in budgets]


def _warnings(head: str, rounds: dict[str, Round], count: int) -> tuple[str, ...]:
    flat = (r.flat_warning for r in rounds.values() if r.access is Access.GRADIENTS)
    return tuple(filter(None, (next(filter(None, flat), ""), _masking(head, rounds, count))))


def require_a_masked_attack(attacks: Mapping[str, Attack]) -> None:
    if not any(attack.masked for attack in attacks.values()):
        raise InputError(
            f"a mask is given, and none of these attacks sees it; write {next(iter(attacks))}+mask"
        )


def _masking(head: str, rounds: dict[str, Round], count: int) -> str:
    """A warning, if images that withstand every attack along F's gradient fall to others."""
    along = [r for r in rounds.values() if r.access is Access.GRADIENTS]
    others = [r.broken for r in rounds.values() if r.access is not Access.GRADIENTS]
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
