"""A scenario as a subject: sampled in float64, and judged in fractions wherever that matters."""

import json
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from constructions.constants import Constants, constants_near, gradients_are_cheap
from constructions.network import Pattern
from constructions.rationals import Rationals
from constructions.scenario import Scenario
from montecarlo.subjects import Subject
from theorems.evaluation import Span
from theorems.files import digest
from torch_impl.conversion import from_exact


class ExactSubject(Subject):
    """Any move near a kink or a tie is redone in fractions."""

    def __init__(self, scenario: Scenario, device: torch.device | str = "cpu") -> None:
        self.scenario, self._network = scenario, scenario.network
        points = scenario.points.floats()
        x, y = torch.tensor(points, device=device), torch.tensor(scenario.labels, device=device)
        super().__init__(from_exact(scenario.network).to(device), x, y, float(scenario.rho))
        reach = np.abs(points).max(0) + self.rho
        self._rounding = []
        for layer in self._network.layers:
            reach = np.abs(layer.weight.floats()) @ reach + np.abs(layer.bias.floats())
            self._rounding.append(1e-11 * float(reach.max()))

    @cached_property
    def digest(self) -> str:
        exact = json.dumps(self.scenario.to_dict(), default=str)
        return f"{digest(exact)} {self.x.device.type}"

    @cached_property
    def norms(self) -> Span:
        sizes = [self.scenario.points[i].largest_size() for i in range(len(self))]
        return Span(min(sizes), max(sizes))

    @cached_property
    def on_unit_norm(self) -> "ExactSubject":
        kept = self.scenario.has_unit_norm()
        if kept.all() or not kept.any():
            return self
        return ExactSubject(self.scenario.only(kept), self.x.device)

    def jacobian_at(self, index: Tensor) -> Tensor:
        layers = self._network.pattern(self.scenario.points[index.cpu().numpy()])
        if not gradients_are_cheap(self._network, len(self)):
            outputs = (np.tile(row, (len(index), 1)) for row in np.eye(self.m))
            return torch.stack([self._through_gates(rows, layers) for rows in outputs], dim=1)
        patterns = ([on[i] for on in layers] for i in range(len(index)))
        return self._tensor(np.stack([self._network.weight_on(p).floats() for p in patterns]))

    def labels_at(self, index: Tensor, offset: Tensor, steps: int) -> Tensor:
        bias, doubtful = self._bias_and_doubt(index, offset, steps)
        best, labels = bias.max(1)
        doubtful |= (bias >= best.unsqueeze(1) - self._rounding[-1]).sum(1) > 1
        if doubtful.any():
            index = index.repeat(len(offset) // len(index))
            points = self._exactly_moved(index[doubtful], offset[doubtful], steps)
            labels[doubtful] = self._tensor(self._network.labels(points))
        return labels

    def gradient_at(self, index: Tensor, offset: Tensor, steps: int, weights: Tensor) -> Tensor:
        gradient = super().gradient_at(index, offset, steps, weights)
        doubtful = self._bias_and_doubt(index, offset, steps)[1]
        if doubtful.any():
            points = self._exactly_moved(index[doubtful], offset[doubtful], steps)
            gates = self._network.pattern(points)
            gradient[doubtful] = self._through_gates(weights[doubtful].cpu().numpy(), gates)
        return gradient

    def _measure_constants(self, steps: int) -> Constants:
        radius = self.scenario.rho * (steps - 1) / steps
        near = constants_near(self._network, self.scenario.points, radius)
        bias = near.bias if steps == 1 else self.constants(1).bias
        return Constants(near.gradient, bias, near.certainty)

    def _through_gates(self, weights: np.ndarray, gates: Pattern) -> Tensor:
        """The gradient of each weighted sum of logits, in floats but with exact gates."""
        layers, rows = self._network.layers, self._tensor(weights)
        for layer, on in zip(layers[:0:-1], gates[::-1], strict=True):
            rows = rows @ self._tensor(layer.weight.floats()) * self._tensor(on)
        return rows @ self._tensor(layers[0].weight.floats())

    def _bias_and_doubt(self, index: Tensor, offset: Tensor, steps: int) -> tuple[Tensor, Tensor]:
        doubtful = offset.new_zeros(len(offset), dtype=torch.bool)
        tolerances = iter(self._rounding)

        def watch(preactivation: Tensor) -> None:
            doubtful.logical_or_(preactivation.abs().amin(1) <= next(tolerances))

        return self.streams.parts(self._moved(index, offset, steps), watch=watch)[1], doubtful

    def _exactly_moved(self, index: Tensor, offset: Tensor, steps: int) -> Rationals:
        return self.scenario.moved(index.cpu().numpy(), offset.long().cpu().numpy(), steps)

    def _outputs(self) -> Tensor:
        # Rounded once, so that rivals that tie in fractions tie in floats.
        return self._tensor(self._network.outputs(self.scenario.points).floats())

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, device=self.x.device)
