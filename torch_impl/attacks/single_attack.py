"""One attack on a batch of any size."""

import warnings

import torch
from torch import Tensor, nn

from theorems.errors import InputError, RelubiasWarning, require_count
from torch_impl.attacks.audits import Attacked, attack_images
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import LOGITS, attack_named, audit_attacks
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.masking import MaskLaw
from torch_impl.attacks.referee import (
    AttackOptions,
    check_images,
)


def run_attack(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    *,
    attack: str,
    eps: float | Tensor | None = None,
    pixels: int | None = None,
    head: str = "bias",
    mask: Tensor | MaskLaw | None = None,
    surrogate: nn.Module | None = None,
    steps: int | None = None,
    step_size: float | None = None,
    random_start: bool = False,
    seed: int = 0,
    norm: str = "linf",
    bounds: tuple[float, float] | None = None,
) -> Attacked:
    """One attack, by name, within `eps` in `norm`, or on so many `pixels`.

    `eps` and `bounds` are as in `certify`. `head` says whether the bias part or the output is the
    classifier. An image that is wrong from the start is returned as it is.
    """
    x = check_images(model, x, bounds)
    budget = Budget.of(eps, pixels, norm, bounds, x)
    if steps is not None:
        require_count("steps", steps, 1)
    if step_size is not None and not 0 <= step_size < torch.inf:
        raise InputError(f"step_size must be 0 or more, not {step_size}")
    defender = Defender(model, x, head, mask, surrogate, seed)
    if str(attack).endswith(LOGITS):
        chosen = audit_attacks(attack)[attack]
    else:
        chosen = attack_named(attack).with_mask(defender.has_mask)
    options = AttackOptions(steps, step_size, random_start)
    (found,) = attack_images(
        defender,
        x,
        y,
        [budget],
        {attack: chosen},
        seed=seed,
        options=options,
        keep_last_iterates=True,
    )
    if warning := found.rounds[attack].flat_warning:
        warnings.warn(warning, RelubiasWarning, stacklevel=2)
    return Attacked(found.adversarial, found.correct, found.robust)


def pgd(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    eps: float | Tensor,
    step_size: float | None = None,
    steps: int = 40,
    random_start: bool = False,
    *,
    seed: int = 0,
    norm: str = "linf",
    bounds: tuple[float, float] | None = None,
) -> Tensor:
    """Projected gradient descent in l∞ or l2 on any differentiable module, run in eval mode.

    It returns each image's first success, or else its last iterate. Without `step_size`, the steps
    add up to 2.5 `eps`. `eps` and `bounds` are as in `certify`.
    """
    return run_attack(
        model,
        x,
        y,
        attack="pgd",
        eps=eps,
        head="output",
        steps=steps,
        step_size=step_size,
        random_start=random_start,
        seed=seed,
        norm=norm,
        bounds=bounds,
    ).adversarial
