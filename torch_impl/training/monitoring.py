"""What is measured after each epoch, and when it looks like a collapse."""

import warnings
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import RelubiasWarning, UnsupportedModelError
from torch_impl.attacks.running import run_attack
from torch_impl.certification.verifier import Verifier
from torch_impl.checkpoints import ACCURACIES
from torch_impl.data import Split
from torch_impl.decomposition import BiasClassifier
from torch_impl.modes import evaluating
from torch_impl.precision import full_precision
from torch_impl.saturation import with_saturated_head
from torch_impl.streams import Streams
from torch_impl.training.recipe import Recipe

CLEAN_IMAGES, CERTIFIED_IMAGES, ATTACKED_IMAGES, ATTACK_STEPS = 10_000, 500, 256, 20
_FALL = 0.25


def _spread(split: Split, count: int, like: Tensor) -> tuple[Tensor, Tensor]:
    """At most `count` images, evenly spaced, since some sets are sorted by class."""
    rows = torch.linspace(0, len(split.y) - 1, min(count, len(split.y)), dtype=torch.float64)
    return split.x[rows.round().long()].to(like), split.y[rows.round().long()].to(like.device)


@torch.no_grad()
def measure(model: nn.Module, held_out: Split, recipe: Recipe) -> dict[str, float | None]:
    """Accuracies. Those of W_F and B_F are None for a model that is not piecewise affine.

    `output_attacked` is F's under PGD, `bias_attacked` B_F's under the same steps along F's
    gradient, and `bias_smoothed` B_F's under PGD through smoothed gates. The objective `ibp` has
    only `output`, and `certified`, which intervals prove of the bias part under a saturated head.
    """
    like = next(model.parameters())
    x, y = _spread(held_out, CLEAN_IMAGES, like)
    few = _spread(held_out, ATTACKED_IMAGES, like)
    found: dict[str, float | None] = dict.fromkeys(ACCURACIES)

    def accuracy(scores: Tensor) -> float:
        return float((scores.argmax(1) == y).double().mean())

    def attacked(target: nn.Module, head: str) -> float:
        options: dict[str, Any] = {"eps": recipe.eps, "steps": ATTACK_STEPS, "head": head}
        return float(run_attack(target, *few, attack="pgd", **options).robust.double().mean())

    quietly = warnings.catch_warnings(action="ignore", category=RelubiasWarning)
    with evaluating(model), full_precision(x.device), quietly:
        if recipe.objective == "ibp":
            some = _spread(held_out, CERTIFIED_IMAGES, like)
            verifier = Verifier(with_saturated_head(model), x, "bias")
            certified = verifier.by_intervals(*some, recipe.eps or 0).double().mean()
            clean = accuracy(Streams(model, x).output(x))
            return found | {"output": clean, "certified": float(certified)}
        with suppress(UnsupportedModelError):
            output, bias = Streams(model, x).parts(x)
            found.update(
                output=accuracy(output), linear=accuracy(output - bias), bias=accuracy(bias)
            )
            found["bias_attacked"] = attacked(model, "bias")
            found["bias_smoothed"] = attacked(BiasClassifier(model, softness=0.3), "output")
        if found["output"] is None:
            found["output"] = accuracy(torch.cat([model(block) for block in x.split(256)]))
        found["output_attacked"] = attacked(model, "output")
    return found


def collapse(history: list[dict[str, Any]], recipe: Recipe, held_out: Split) -> str:
    """A warning, if what is being trained does no better than one constant label, or has fallen."""
    key, name = ("bias", "B_F") if recipe.objective == "bias" else ("output", "F")
    now, best = history[-1][key], max(epoch[key] for epoch in history)
    constant = float(held_out.y.bincount().max()) / len(held_out.y)
    if now <= min(constant + 0.01, (1 + constant) / 2):
        sign = f"{name} is {now:.1%} right, and one constant label is {constant:.1%}"
    elif now < best - _FALL:
        sign = f"{name} fell from {best:.1%} to {now:.1%} right"
    else:
        return ""
    advice = "a lower learning rate, a smaller ε or a longer ramp"
    if recipe.objective == "bias":
        advice = (
            "sigmoid gates, or a larger γ" if recipe.gates == "hard" else f"a larger γ, {advice}"
        )
    advice = f"if more epochs do not mend it, try {advice}"
    return (
        f"training has collapsed, or not begun to learn, by epoch {len(history)}: {sign}; {advice}"
    )
