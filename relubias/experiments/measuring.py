"""Answers a question about a trained network."""

import math
from dataclasses import astuple
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from montecarlo.laws import U
from montecarlo.robustness import draw_mask, fit_surrogate, share_of
from relubias.experiments import choices
from relubias.experiments.laboratory import Laboratory
from relubias.experiments.questions import PaperNetwork, Question
from torch_impl import decompose, run_attack
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.trajectories import trajectory
from torch_impl.auditing import MASKED, ORDER, audits
from torch_impl.seeds import torch_generator

_UNDER_ATTACK = ("standing", "adversaries", "flips")
_ALL = 10**9


class Measurer:
    def __init__(self, lab: Laboratory) -> None:
        self.lab = lab
        self._surrogate = cache(self._train_surrogate)

    def key(self, question: Question) -> list[Any]:
        """Questions that one run of an attack answers have one key."""
        kind, _, *rest = astuple(question)
        scale, kind = self.lab.scale, "attack" if kind in _UNDER_ATTACK else kind
        settings: list[Any] = [self.count(question), scale.effort, scale.surrogate_steps]
        if question.attack == "audit":  # an answer does not outlive a change to the audit's attacks
            settings += [*ORDER]
        return [self.lab.name(question.network), kind, *rest, *settings]

    def count(self, question: Question) -> int:
        """How many test images it takes."""
        count = self.lab.scale.audited if question.attack == "audit" else self.lab.scale.attacked
        cheap = question.kind not in _UNDER_ATTACK or question.attack == "noise"
        return min(_ALL if cheap else count, len(self.lab.data(question.network.data).test.y))

    def answer(self, question: Question) -> dict[str, Any]:
        return dict(self.lab.remembered(self.key(question), lambda: self._measure(question)))

    def share(self, question: Question) -> dict[str, Any] | None:
        found = self.answer(question)
        if question.kind not in _UNDER_ATTACK:
            return share_of(found["count"], found["of"])
        total, correct, robust = found["of"], found["correct"], found["robust"]
        counts = {
            "standing": (robust, total),
            "adversaries": (total - robust, total),
            "flips": (correct - robust, correct),
        }
        return share_of(*counts[question.kind])

    def failure_to_learn(self, network: PaperNetwork) -> str:
        """In words, if the classifier that it was trained for is little better than a guess."""
        head, name = ("bias", "B_F") if network.objective == "bias" else ("output", "F")
        found = self.answer(Question("clean", network, head))
        accuracy = found["count"] / found["of"]
        if accuracy >= choices.LEAST_LEARNT:
            return ""
        model = self.lab.recipe(network).model
        return (
            f"{model} did not learn under the objective {network.objective}, and its {name} is "
            f"{accuracy:.1%} right"
        )

    @torch.no_grad()
    def _measure(self, question: Question) -> dict[str, Any]:
        with torch.enable_grad():
            model = self.lab.model(question.network)
        x, y = self.lab.images(question.network.data, self.count(question))
        if question.kind in _UNDER_ATTACK:
            return self._attack(question, model, x, y)
        if question.kind in ("carried", "opposed"):
            return _followed(question, model, x, y)
        labels = getattr(decompose(model, x), question.head).argmax(1)
        if question.kind == "clean":
            return _counted(labels == y)
        signs = (
            2 * torch.randint(2, x.shape, generator=torch_generator(self.lab.seed, "corners")) - 1
        )
        moved = decompose(model, x + (question.eps or 0) * signs.to(x))
        return _counted(getattr(moved, question.head).argmax(1) != labels)

    def _attack(self, question: Question, model: nn.Module, x: Tensor, y: Tensor) -> dict[str, Any]:
        network, head, seed = question.network, question.head, self.lab.seed
        pixels = question.pixels
        if pixels:  # the same share of a smaller image
            papers = math.prod(choices.SHAPES[network.data][1:])
            pixels = max(1, round(pixels * x.shape[2:].numel() / papers))
        mask = draw_mask(U(choices.MASK_SCALE), 10, x, seed)
        found: Any
        if question.attack == "audit":
            surrogate = self._surrogate(network, head)
            defender = Defender(model, x, head, mask if head == "bias" else None, surrogate)
            budget = Budget.of(question.eps, pixels)
            (found,) = audits(defender, x, y, [budget], None, 0, seed, effort=self.lab.scale.effort)
        else:
            found = run_attack(
                *(model, x, y),
                attack=question.attack.removesuffix(MASKED),
                eps=question.eps,
                pixels=pixels,
                head=head,
                mask=mask if question.attack.endswith(MASKED) else None,
                surrogate=self._surrogate(network, head) if question.attack == "transfer" else None,
                steps=question.steps,
                step_size=question.step_size,
                seed=seed,
            )
        return {
            "of": len(y),
            "correct": int(found.correct.sum()),
            "robust": int(found.robust.sum()),
        }

    def _train_surrogate(self, network: PaperNetwork, head: str) -> nn.Module:
        lab, train = self.lab, self.lab.data(network.data).train
        steps = lab.scale.surrogate_steps
        return fit_surrogate(lab.model(network), head, train, lab.seed, steps=steps)


def _counted(flags: Tensor) -> dict[str, Any]:
    return {"count": int(flags.sum()), "of": len(flags)}


def _followed(question: Question, model: nn.Module, x: Tensor, y: Tensor) -> dict[str, Any]:
    """Over the images that F and B_F both get right, with the logits of one of them to draw."""
    clean = decompose(model, x)
    right = (clean.output.argmax(1) == y) & (clean.bias.argmax(1) == y)
    x, y, rows = x[right], y[right], torch.arange(int(right.sum()), device=x.device)
    rival = (y + 1) % 10 if question.kind == "opposed" else None  # so 0 for the paper's 9
    output, bias = trajectory(model, x, y, question.eps or 0, question.steps or 1, rival)
    if rival is None:
        flags = (bias[-1].argmax(1) != y)[output[-1].argmax(1) != y]
    else:
        lead, linear_lead = (t[:, rows, y] - t[:, rows, rival] for t in (bias, output - bias))
        flags = (lead[-1] < lead[0])[linear_lead[-1] > linear_lead[0]]
    if not len(y):
        return _counted(flags)
    shown = 0 if rival is None else int((y == 9).long().argmax())
    logits = {"output": output[:, shown].tolist(), "bias": bias[:, shown].tolist()}
    other = None if rival is None else int(rival[shown])
    return {**_counted(flags), "example": {"label": int(y[shown]), "rival": other, **logits}}
