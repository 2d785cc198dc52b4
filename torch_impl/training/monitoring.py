"""What is measured after each epoch, and when it looks like a collapse."""

import warnings

import torch
from torch import Tensor, nn

from theorems.errors import RelubiasWarning, UnsupportedModelError
from torch_impl.attacks.single_attack import run_attack
from torch_impl.bias.decomposition import BiasClassifier
from torch_impl.bias.saturation import with_saturated_head
from torch_impl.bias.streams import Streams
from torch_impl.certification.certificates import certify
from torch_impl.checkpoints.checkpoint import Accuracies, Epoch
from torch_impl.data import Split
from torch_impl.modules.modes import evaluating
from torch_impl.runtime.precision import full_precision
from torch_impl.training.recipe import Recipe

CLEAN_IMAGES, CERTIFIED_IMAGES, ATTACKED_IMAGES, ATTACK_STEPS = 10_000, 500, 256, 20
_FALL = 0.25


def _spread(split: Split, count: int, like: Tensor) -> tuple[Tensor, Tensor]:
    """At most `count` images, evenly spaced, since some sets are sorted by class."""
    rows = torch.linspace(0, len(split.y) - 1, min(count, len(split.y)), dtype=torch.float64)
    return split.x[rows.round().long()].to(like), split.y[rows.round().long()].to(like.device)


@torch.no_grad()
def measure(model: nn.Module, held_out: Split, recipe: Recipe, last: bool = False) -> Accuracies:
    """After the `last` epoch, all the clean images are certified, so that runs can be compared."""
    like = next(model.parameters())
    x, y = _spread(held_out, CLEAN_IMAGES, like)
    few_x, few_y = _spread(held_out, ATTACKED_IMAGES, like)
    found = Accuracies(
        output=0.0,
        linear=None,
        bias=None,
        output_attacked=None,
        bias_attacked=None,
        bias_smoothed=None,
    )

    def accuracy(scores: Tensor) -> float:
        return _share(scores.argmax(1) == y)

    def attacked(target: nn.Module, head: str) -> float:
        result = run_attack(
            target, few_x, few_y, attack="pgd", eps=recipe.eps, steps=ATTACK_STEPS, head=head
        )
        return _share(result.robust)

    quietly = warnings.catch_warnings(action="ignore", category=RelubiasWarning)
    with evaluating(model), full_precision(x.device), quietly:
        if recipe.objective == "ibp":
            some_x, some_y = (x, y) if last else _spread(held_out, CERTIFIED_IMAGES, like)
            saturated, eps = with_saturated_head(model), recipe.eps or 0
            proved = certify(saturated, some_x, some_y, eps, attacks=[], linear_bounds=False)
            found["output"] = accuracy(Streams(model, x).output(x))
            found["certified"] = _share(proved.certified)
            return found
        try:
            output, bias = Streams(model, x).parts(x)
        except UnsupportedModelError:
            output = torch.cat([model(block) for block in x.split(256)])
        else:
            found["linear"], found["bias"] = accuracy(output - bias), accuracy(bias)
            found["bias_attacked"] = attacked(model, "bias")
            found["bias_smoothed"] = attacked(BiasClassifier(model, softness=0.3), "output")
        found["output"], found["output_attacked"] = accuracy(output), attacked(model, "output")
    return found


def _share(flags: Tensor) -> float:
    return float(flags.double().mean())


def collapse(history: list[Epoch], recipe: Recipe, held_out: Split) -> str:
    """A warning, if what is being trained does no better than one constant label, or has fallen."""
    of_bias = recipe.objective == "bias"
    accuracies = [(epoch["bias"] or 0.0) if of_bias else epoch["output"] for epoch in history]
    name, now, best = "B_F" if of_bias else "F", accuracies[-1], max(accuracies)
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
