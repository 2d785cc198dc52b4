"""What is left to do for some targets, and about how long it will take on this machine."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import torch

from relubias.experiments.choices import TRAINING_EPS
from relubias.experiments.measuring import Measurer
from relubias.experiments.questions import PaperNetwork, Question
from relubias.experiments.results import questions_of
from torch_impl.streams import Streams

# The passes that an audit spends on an image that withstands it.
_AUDIT_PASSES = 4000


@dataclass(frozen=True)
class Plan:
    """The seconds expected for each network to train and each question to answer."""

    training: dict[PaperNetwork, float]
    measuring: dict[Question, float]

    @property
    def seconds(self) -> float:
        return sum(self.training.values()) + sum(self.measuring.values())


def plan(targets: Iterable[str], measurer: Measurer) -> Plan:
    """It times a few real steps of each network, and throws them away."""
    lab = measurer.lab
    keyed = {str(measurer.key(q)): q for target in targets for q in questions_of(target)}
    questions = [q for q in keyed.values() if lab.remembered(measurer.key(q)) is None]
    networks = {lab.name(q.network): q.network for q in questions}

    @cache
    def timed(name: str) -> tuple[float, float]:
        """The seconds left to train, and those of one image's pass forward and back."""
        run = lab.training(networks[name])
        left = run.run.total_steps - run.run.step
        training = left and left * _seconds(lambda: run.trainer.step(run.run.step), lab.device)
        x, _ = lab.images(networks[name].data, 32)
        streams, weights = Streams(run.model.eval(), x), x.new_ones(len(x), 10)
        return training, _seconds(lambda: streams.gradient(x, weights), lab.device) / len(x)

    def passes(question: Question) -> float:
        if question.attack == "audit":
            trained_for = (question.eps or 0) <= TRAINING_EPS[question.network.data]
            surviving = 0.5 if trained_for else 0.02  # a guess
            return 100 + surviving * _AUDIT_PASSES * lab.scale.effort
        steps = question.steps or question.pixels or 1
        return (
            1
            if question.attack == "noise"
            else steps * (5 if question.attack == "correlation" else 0.7)
        )

    return Plan(
        {network: timed(name)[0] for name, network in networks.items() if timed(name)[0]},
        {q: timed(lab.name(q.network))[1] * passes(q) * measurer.count(q) for q in questions},
    )


def _seconds(work: Callable[[], torch.Tensor], device: torch.device) -> float:
    """The first run warms up. A card is fast enough to time a few more."""
    float(work().sum())
    repeats, start = (1 if device.type == "cpu" else 5), time.perf_counter()
    for _ in range(repeats):
        float(work().sum())
    return (time.perf_counter() - start) / repeats
