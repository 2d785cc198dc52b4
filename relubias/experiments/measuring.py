"""Measures a metric on a trained network, and stores its counts."""

import math
from dataclasses import astuple, replace
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from montecarlo.intervals import Proportion
from montecarlo.laws import U
from montecarlo.robust_accuracy import fit_surrogate, proportion_of
from relubias.experiments import choices
from relubias.experiments.metrics import Metric, PaperNetwork
from relubias.experiments.result_types import Counts, Example, StoredCounts
from relubias.experiments.workspace import Workspace
from theorems.records import Record
from torch_impl import decompose, run_attack
from torch_impl.attacks.audits import Attacked, attack_images
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import MASKED
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.referee import AttackOptions
from torch_impl.attacks.trajectories import trajectory
from torch_impl.runtime.seeds import torch_generator

_UNDER_ATTACK = ("robust", "adversaries", "flips")
_ALL = 10**9


class Evaluator:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._surrogate = cache(self._train_surrogate)

    def key(self, metric: Metric) -> list[Any]:
        """Metrics that one run of an attack gives have one key. The name covers the code."""
        kind, _, *rest = astuple(metric)
        scale, kind = self.workspace.scale, "attack" if kind in _UNDER_ATTACK else kind
        settings: list[Any] = [self.image_count(metric), scale.search_scale, scale.surrogate_steps]
        return [self.workspace.name(metric.network), kind, *rest, *settings]

    def image_count(self, metric: Metric) -> int:
        """How many test images it takes."""
        scale = self.workspace.scale
        count = scale.audited if metric.attack == "audit" else scale.attacked
        cheap = metric.kind not in _UNDER_ATTACK or metric.attack == "noise"
        return min(_ALL if cheap else count, len(self.workspace.data(metric.network.data).test.y))

    def stored(self, metric: Metric) -> Counts | None:
        key = self.key(metric)
        stored = self._record(key).read(StoredCounts, lambda file: file.key == key)
        return stored.answer if stored else None

    def counts(self, metric: Metric) -> Counts:
        """Measured, unless an earlier run stored them."""
        if (found := self.stored(metric)) is None:
            key, found = self.key(metric), self._measure(metric)
            self._record(key).write(StoredCounts(key, found))
        return found

    def _record(self, key: list[Any]) -> Record:
        """One for each metric, so that several processes can share the folder."""
        return Record.of(self.workspace.folder / "answers", key)

    def proportion(self, metric: Metric) -> Proportion | None:
        found = self.counts(metric)
        if metric.kind not in _UNDER_ATTACK:
            return proportion_of(found.count, found.of)
        total, correct, robust = found.of, found.correct, found.robust
        counts = {
            "robust": (robust, total),
            "adversaries": (total - robust, total),
            "flips": (correct - robust, correct),
        }
        return proportion_of(*counts[metric.kind])

    def failure_to_learn(self, network: PaperNetwork) -> str:
        """In words, if the classifier that it was trained for is little better than a guess."""
        head, name = ("bias", "B_F") if network.objective == "bias" else ("output", "F")
        found = self.counts(Metric("clean", network, head))
        accuracy = found.count / found.of
        if accuracy >= choices.LEAST_LEARNT:
            return ""
        model = self.workspace.recipe(network).model
        return (
            f"{model} did not learn under the objective {network.objective}, and its {name} is "
            f"{accuracy:.1%} right"
        )

    @torch.no_grad()
    def _measure(self, metric: Metric) -> Counts:
        with torch.enable_grad():
            model = self.workspace.model(metric.network)
        x, y = self.workspace.images(metric.network.data, self.image_count(metric))
        if metric.kind in _UNDER_ATTACK:
            return self._attack(metric, model, x, y)
        if metric.kind in ("carried", "opposed"):
            return _trajectory_counts(metric, model, x, y)
        labels = getattr(decompose(model, x), metric.head).argmax(1)
        if metric.kind == "clean":
            return _counted(labels == y)
        generator = torch_generator(self.workspace.seed, "corners")
        signs = 2 * torch.randint(2, x.shape, generator=generator) - 1
        moved = decompose(model, x + (metric.eps or 0) * signs.to(x))
        return _counted(getattr(moved, metric.head).argmax(1) != labels)

    def _attack(self, metric: Metric, model: nn.Module, x: Tensor, y: Tensor) -> Counts:
        network, head, seed = metric.network, metric.head, self.workspace.seed
        pixels = metric.pixels
        if pixels:  # the same fraction of a smaller image
            papers = math.prod(choices.SHAPES[network.data][1:])
            pixels = max(1, round(pixels * x.shape[2:].numel() / papers))
        mask = U(choices.MASK_SCALE)
        found: Attacked
        if metric.attack == "audit":
            surrogate = self._surrogate(network, head)
            defender = Defender(model, x, head, mask if head == "bias" else None, surrogate, seed)
            budget = Budget.of(metric.eps, pixels)
            options = AttackOptions(search_scale=self.workspace.scale.search_scale)
            (found,) = attack_images(defender, x, y, [budget], None, seed=seed, options=options)
        else:
            found = run_attack(
                model,
                x,
                y,
                attack=metric.attack.removesuffix(MASKED),
                eps=metric.eps,
                pixels=pixels,
                head=head,
                mask=mask if metric.attack.endswith(MASKED) else None,
                surrogate=self._surrogate(network, head) if metric.attack == "transfer" else None,
                steps=metric.steps,
                step_size=metric.step_size,
                seed=seed,
            )
        return Counts(len(y), correct=int(found.correct.sum()), robust=int(found.robust.sum()))

    def _train_surrogate(self, network: PaperNetwork, head: str) -> nn.Module:
        workspace, train = self.workspace, self.workspace.data(network.data).train
        steps = workspace.scale.surrogate_steps
        return fit_surrogate(workspace.model(network), head, train, workspace.seed, steps=steps)


def _counted(flags: Tensor) -> Counts:
    return Counts(len(flags), int(flags.sum()))


def _trajectory_counts(metric: Metric, model: nn.Module, x: Tensor, y: Tensor) -> Counts:
    """Over the images that F and B_F both get right, with the logits of one of them to draw."""
    clean = decompose(model, x)
    right = (clean.output.argmax(1) == y) & (clean.bias.argmax(1) == y)
    x, y, rows = x[right], y[right], torch.arange(int(right.sum()), device=x.device)
    rival = (y + 1) % 10 if metric.kind == "opposed" else None  # so 0 for the paper's 9
    output, bias = trajectory(model, x, y, metric.eps or 0, metric.steps or 1, rival)
    if rival is None:
        flags = (bias[-1].argmax(1) != y)[output[-1].argmax(1) != y]
    else:
        lead, linear_lead = (t[:, rows, y] - t[:, rows, rival] for t in (bias, output - bias))
        flags = (lead[-1] < lead[0])[linear_lead[-1] > linear_lead[0]]
    if not len(y):
        return _counted(flags)
    shown = 0 if rival is None else int((y == 9).long().argmax())
    other = None if rival is None else int(rival[shown])
    example = Example(int(y[shown]), other, output[:, shown].tolist(), bias[:, shown].tolist())
    return replace(_counted(flags), example=example)
