"""One attack on a batch of any size."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError, RelubiasWarning, require_count
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import attack_named
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.protocol import Attack, Settings
from torch_impl.attacks.referee import (
    Outcome,
    check_images,
    check_labels,
    chunk_size,
    run_refereed,
)
from torch_impl.seeds import derive

FLAT_GRADIENT = (
    "the gradient is zero, or only rounding noise, at {flat} of {tried} images, so an attack that "
    "follows it finds nothing there; that is no sign of robustness"
)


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


def clean_pass(defender: Defender, x: Tensor, y: Tensor) -> Tensor:
    """Which images the defender gets right."""
    scores = torch.cat([defender.scores(chunk) for chunk in x.split(chunk_size(x))])
    if scores.isnan().any():
        raise InputError("the model returns NaN on clean images")
    return scores.argmax(1) == y


def attack_in_chunks(
    defender: Defender,
    attack: Attack,
    budget: Budget,
    x: Tensor,
    y: Tensor,
    chosen: Tensor,
    seed: int,
    steps: int | None = None,
    **options: Any,
) -> Iterator[tuple[Tensor, Outcome]]:
    """The attack on the `chosen` images, a chunk at a time: their rows, and what came of it."""
    generator = torch.Generator(x.device).manual_seed(derive(seed, attack.name))
    steps = steps or max(attack.steps, math.ceil(budget.size / attack.longest_step - 1e-9))
    settings = Settings(budget, generator, steps, **options)
    for rows in chosen.nonzero().squeeze(1).split(chunk_size(x)):
        yield rows, run_refereed(defender, attack, settings, x[rows], y[rows])


def run_attack(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    *,
    attack: str,
    eps: float | None = None,
    pixels: int | None = None,
    head: str = "bias",
    mask: Tensor | None = None,
    surrogate: nn.Module | None = None,
    steps: int | None = None,
    step_size: float | None = None,
    random_start: bool = False,
    seed: int = 0,
) -> Attacked:
    """One attack, by name, on images in [0, 1]: within `eps` in l∞, or on so many `pixels`.

    `head` says whether the bias part or the output is the classifier. An image that is wrong from
    the start is returned as it is.
    """
    budget, x = Budget.of(eps, pixels), check_images(model, x)
    if steps is not None:
        require_count("steps", steps, 1)
    if step_size is not None and not 0 <= step_size < torch.inf:
        raise InputError(f"step_size must be 0 or more, not {step_size}")
    defender = Defender(model, x, head, mask, surrogate)
    chosen = attack_named(attack).with_mask(defender.has_mask)
    check_attack(attack, chosen, defender, budget)
    y = check_labels(y, x, defender.classes)
    correct = clean_pass(defender, x, y)
    adversarial, robust, flat = x.clone(), correct.clone(), 0
    options = {"step_size": step_size, "random_start": random_start}
    for rows, found in attack_in_chunks(
        defender, chosen, budget, x, y, correct, seed, steps, **options
    ):
        adversarial[rows], robust[rows] = found.adversarial, ~found.broken
        flat += int(found.flat.sum())
    if too_many_flat(flat, tried := int(correct.sum())):
        warnings.warn(FLAT_GRADIENT.format(flat=flat, tried=tried), RelubiasWarning, stacklevel=2)
    return Attacked(adversarial, correct, robust)


def too_many_flat(flat: int, tried: int) -> bool:
    """A sound network may well have a dead spot or two."""
    return flat > tried / 10


def pgd(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    eps: float,
    step_size: float | None = None,
    steps: int = 40,
    random_start: bool = False,
    *,
    seed: int = 0,
) -> Tensor:
    """Projected gradient descent in l∞ on any differentiable module, run in eval mode.

    It returns each image's first success, or else its last iterate. Without `step_size`, the steps
    add up to 2.5 `eps`.
    """
    options: dict[str, Any] = {"steps": steps, "step_size": step_size, "random_start": random_start}
    found = run_attack(model, x, y, attack="pgd", eps=eps, head="output", seed=seed, **options)
    return found.adversarial
