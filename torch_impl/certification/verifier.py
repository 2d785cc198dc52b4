"""Proves that a classifier's label is constant on a box."""

import torch
from torch import Tensor, nn

from theorems.progress import working
from torch_impl.bias.saturation import Saturated, rivals_of
from torch_impl.certification.bound_rules import Kink
from torch_impl.certification.lowering import lowered
from torch_impl.certification.propagation import ASCENT_STEPS, Bounds, Gates, UnitGoal
from torch_impl.certification.tensor_intervals import TensorInterval, box_around
from torch_impl.modules.forward import is_just
from torch_impl.runtime.devices import keep_freed_memory

# A cheap round, and then a thorough one: the most undecided units for which a layer is tightened.
_ROUNDS = (64, 4096)
# That number times the entries in all values, so that a large network's round ends in seconds.
_MOST_WORK = 2**25


class Verifier:
    """For `model` in eval mode, on inputs like `x`. `head` is "bias" or "output"."""

    def __init__(self, model: nn.Module, x: Tensor, head: str) -> None:
        keep_freed_memory()
        self._network, self._head = lowered(model, x), head
        self._is_saturated = is_just(Saturated, model)

    def by_intervals(self, x: Tensor, y: Tensor, eps: float) -> Tensor:
        """Which images keep the label y throughout their ball, clipped to [0, 1]."""
        with torch.inference_mode(False), torch.no_grad(), working("intervals", len(x)) as advance:
            found, size = torch.zeros_like(y, dtype=torch.bool), self._network.block(x.device)
            for start in range(0, len(x), size):
                rows = slice(start, start + size)
                bounds = Bounds.of_output(self._network, _ball(x[rows], eps))
                found[rows] = self._leads(bounds, y[rows], [Gates.STOP])
                advance(len(x[rows]))
        return found

    def by_linear_bounds(self, image: Tensor, label: Tensor, eps: float) -> bool:
        """For one image. It proves all that intervals do, often more, and takes far longer."""
        limit = max(_MOST_WORK // self._network.entries, 1)
        rivals = self._network.shapes[self._network.output][1] - 1
        with torch.inference_mode(False), torch.no_grad():
            for units in sorted({min(units, limit) for units in _ROUNDS}):
                # Optimising costs as much as so many units for each rival, and comes last.
                optimises = units == min(_ROUNDS[-1], limit) and 0 < ASCENT_STEPS * rivals <= units
                goals = self._goals_of_the_head(label) if optimises and self._is_saturated else []
                bounds = Bounds.of_output(self._network, _ball(image[None], eps), units, goals)
                ways = [Gates.OPTIMISED] if optimises else [Gates.FLAT, Gates.LONGER_SIDE]
                if self._leads(bounds, label.view(1), [Gates.STOP, *ways]):
                    return True
        return False

    def _goals_of_the_head(self, label: Tensor) -> list[UnitGoal]:
        """A saturated head has a unit 1 − lead / δ for each class and each of its rivals."""
        *_, gate, _ = (step for step in self._network.steps.values() if isinstance(step, Kink))
        classes = self._network.shapes[self._network.output][1]
        units = torch.arange(classes * (classes - 1), device=label.device).view(classes, -1)
        over_label = rivals_of(classes, label.device) == label
        (value,) = gate.sources
        return [UnitGoal(value, units[label], -1, 0), UnitGoal(value, units[over_label], 1, 2)]

    def _leads(self, bounds: Bounds, y: Tensor, ways: list[Gates]) -> Tensor:
        """Whether the label strictly leads every other class. No line bounds a jump of B."""
        if self._head == "bias":
            bounds, ways = bounds.of_bias(), [Gates.STOP]
        ahead = torch.stack([bounds.leads(y, gates) > 0 for gates in ways]).any(0)
        # A NaN marks a value that may overflow, which the backward pass need not meet.
        finite = bounds.values[self._network.output].radius.flatten(1).isfinite().all(1)
        return finite & (ahead.sum(1) == ahead.shape[1] - 1)


def _ball(x: Tensor, eps: float) -> TensorInterval:
    return box_around(x, eps).through(lambda t: t.clamp(0, 1))
