"""What is left to do for some targets, and about how long it will take on this machine."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import torch

from relubias.experiments.choices import TRAINING_EPS
from relubias.experiments.measuring import Evaluator
from relubias.experiments.metrics import Metric, PaperNetwork
from relubias.experiments.results import metrics_of
from torch_impl.bias.streams import Streams

# The passes that an audit spends on an image that withstands it.
_AUDIT_PASSES = 4000


@dataclass(frozen=True)
class Plan:
    """The seconds expected for each network to train and each metric to measure."""

    training: dict[PaperNetwork, float]
    measuring: dict[Metric, float]

    @property
    def seconds(self) -> float:
        return sum(self.training.values()) + sum(self.measuring.values())


def plan(targets: Iterable[str], evaluator: Evaluator) -> Plan:
    """It times a few real steps of each network, and throws them away."""
    workspace = evaluator.workspace
    datasets = workspace.scale.datasets
    keyed = {str(evaluator.key(m)): m for target in targets for m in metrics_of(target, datasets)}
    metrics = [m for m in keyed.values() if evaluator.stored(m) is None]
    networks = {workspace.name(m.network): m.network for m in metrics}

    @cache
    def timed(name: str) -> tuple[float, float]:
        """The seconds left to train, and those of one image's pass forward and back."""
        run = workspace.training(networks[name])
        left = run.run.total_steps - run.run.step
        training = left and left * _seconds(
            lambda: run.trainer.step(run.run.step), workspace.device
        )
        x, _ = workspace.images(networks[name].data, 32)
        streams, weights = Streams(run.model.eval(), x), x.new_ones(len(x), 10)
        return training, _seconds(lambda: streams.gradient(x, weights), workspace.device) / len(x)

    def passes(metric: Metric) -> float:
        if metric.attack == "audit":
            trained_for = (metric.eps or 0) <= TRAINING_EPS[metric.network.data]
            surviving = 0.5 if trained_for else 0.02  # a guess
            return 100 + surviving * _AUDIT_PASSES * workspace.scale.search_scale
        if metric.attack == "noise":
            return 1
        return (metric.steps or metric.pixels or 1) * (5 if metric.attack == "correlation" else 0.7)

    return Plan(
        {network: timed(name)[0] for name, network in networks.items() if timed(name)[0]},
        {
            m: timed(workspace.name(m.network))[1] * passes(m) * evaluator.image_count(m)
            for m in metrics
        },
    )


def _seconds(work: Callable[[], torch.Tensor], device: torch.device) -> float:
    """The first run warms up. A GPU is fast enough to time a few more."""
    float(work().sum())
    repeats, start = (1 if device.type == "cpu" else 5), time.perf_counter()
    for _ in range(repeats):
        float(work().sum())
    return (time.perf_counter() - start) / repeats
