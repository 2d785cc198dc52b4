"""One attack on a batch of any size."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError, RelubiasWarning, require_count, unknown_name
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import ATTACKS
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.protocol import Settings
from torch_impl.attacks.referee import (
    Outcome,
    check_images,
    check_labels,
    chunk_size,
    contest,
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


def check_attack(name: str, budget: Budget, head: str) -> None:
    if name not in ATTACKS:
        raise unknown_name("attack", name, ATTACKS)
    if budget.norm not in ATTACKS[name].norms:
        other = "eps" if budget.norm == "l0" else "pixels"
        raise InputError(f"the attack {name!r} takes {other} (--{other}) as its budget")
    if head not in ATTACKS[name].heads:
        raise InputError(f"the attack {name!r} has no meaning for head={head!r}")


def clean_pass(defender: Defender, x: Tensor, y: Tensor) -> Tensor:
    """Which images the defender gets right."""
    scores = torch.cat([defender.scores(chunk) for chunk in x.split(chunk_size(x))])
    if scores.isnan().any():
        raise InputError("the model returns NaN on clean images")
    return scores.argmax(1) == y


def contests(
    defender: Defender,
    name: str,
    budget: Budget,
    x: Tensor,
    y: Tensor,
    chosen: Tensor,
    seed: int,
    masked: bool = True,
    **options: Any,
) -> Iterator[tuple[Tensor, Outcome]]:
    """The attack on the `chosen` images, a chunk at a time: their rows, and what came of it."""
    generator = torch.Generator(x.device).manual_seed(derive(seed, name))
    settings = Settings(budget, generator, **options)
    for rows in chosen.nonzero().squeeze(1).split(chunk_size(x)):
        yield rows, contest(defender, ATTACKS[name], settings, x[rows], y[rows], masked)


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
    check_attack(attack, budget, head)
    y = check_labels(y, x, defender.classes)
    correct = clean_pass(defender, x, y)
    adversarial, robust, flat = x.clone(), correct.clone(), 0
    options = {"steps": steps, "step_size": step_size, "random_start": random_start}
    for rows, found in contests(defender, attack, budget, x, y, correct, seed, True, **options):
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
