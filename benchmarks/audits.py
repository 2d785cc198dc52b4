"""How many images the audit leaves standing, and how soon, beside the other tools."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from benchmarks import peers
from benchmarks.harness import Row, seconds
from montecarlo.robust_accuracy import sample_images
from theorems import RelubiasWarning
from torch_impl import BiasClassifier, audit, load_data, load_model
from torch_impl.checkpoints.checkpoint import read_checkpoint

_QUICK = "ours, `smoothed` alone"


def _standing(
    classifier: nn.Module, x: Tensor, y: Tensor, eps: float, attack: Callable[[], Tensor]
) -> tuple[int, float]:
    """The images left, by one judge for all, and the seconds taken."""
    found: list[Tensor] = []
    taken = seconds(lambda: found.append(attack().detach()))
    (moved,) = found
    if (moved - x).abs().max() > eps + 1e-6 or moved.min() < 0 or moved.max() > 1:
        raise AssertionError("an attack left its budget")
    with torch.no_grad():
        right = (classifier(x).argmax(1) == y) & (classifier(moved).argmax(1) == y)
    return int(right.sum()), taken


def compared(
    model: nn.Module, head: str, x: Tensor, y: Tensor, eps: float
) -> dict[str, tuple[int, float]]:
    classifier = BiasClassifier(model) if head == "bias" else model
    attacks: dict[str, Callable[[], Tensor]] = {
        "ours": lambda: audit(model, x, y, eps, head=head).adversarial,
        "AutoAttack": partial(peers.autoattack, classifier, x, y, eps),
    }
    if head == "bias":
        soft = BiasClassifier(model, softness=0.3)
        attacks |= {
            _QUICK: lambda: audit(model, x, y, eps, attacks=["smoothed"]).adversarial,
            "AutoAttack, smoothed": partial(peers.autoattack, soft, x, y, eps),
            "Foolbox PGD": partial(peers.foolbox_pgd, classifier, x, y, eps, eps / 40, 100),
            "Foolbox PGD, smoothed": partial(peers.foolbox_pgd, soft, x, y, eps, eps / 40, 100),
            "torchattacks APGD, smoothed": partial(peers.torchattacks_apgd, soft, x, y, eps),
            "torchattacks Square": partial(peers.torchattacks_square, classifier, x, y, eps),
        }
    with warnings.catch_warnings(action="ignore", category=RelubiasWarning):
        return {name: _standing(classifier, x, y, eps, attack) for name, attack in attacks.items()}


def rows(device: torch.device, checkpoints: list[Path], data: str, images: int) -> Iterator[Row]:
    """Each checkpoint at its own ε. One trained with (6) is attacked as a bias classifier."""
    chosen = sample_images(load_data(data).test, images, 0)
    x, y = chosen.x.to(device), chosen.y.to(device)
    for path in checkpoints:
        run = read_checkpoint(path).run
        if run is None:
            raise ValueError(f"{path} has no recipe")
        head, eps = "bias" if run.recipe.objective == "bias" else "output", run.recipe.eps or 0
        found = compared(load_model(path).to(device).requires_grad_(False), head, x, y, eps)
        (ours, taken), best = found["ours"], min(left for left, _ in found.values())
        met = ours <= best + (0 if head == "bias" else len(y) / 100)
        standing = "; ".join(f"{name} {left}" for name, (left, _) in found.items())
        yield Row(
            f"`audit` of {'B_F' if head == 'bias' else 'F'} of {path.stem}, ε = {eps:.3g}",
            "pyautoattack's standard suite",
            found["AutoAttack"][1] / taken,
            5 if (head, run.recipe.model) == ("bias", "lenet5") else 2,
            f"ours {taken:.1f} s. Standing of {len(y)}: {standing}" + ("" if met else ". TOO MANY"),
        )
        if head == "bias":
            ratio = found["AutoAttack"][1] / found[_QUICK][1]
            yield Row('the same with `attacks=["smoothed"]`', "the same", ratio)
