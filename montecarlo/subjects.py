"""What a rate is measured on: a network, equally likely points, their labels and a radius.

Moves are given as whole multiples of rho / steps, so that an exact network can follow them exactly.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from constructions.constants import Constants, constants_near, gradients_are_cheap
from constructions.files import read_number
from constructions.network import Pattern
from constructions.scenario import Scenario
from theorems.errors import InputError
from theorems.evaluation import Span
from torch_impl.conversion import from_exact
from torch_impl.decomposition import jacobian, two_streams
from torch_impl.directions import weighted_gradient

_BATCH = 256


class Subject:
    """Any module that has a bias part. Everything is computed in its own floats."""

    def __init__(self, model: nn.Module, x: Tensor, y: Tensor, rho: Any) -> None:
        if not isinstance(x, Tensor) or not x.is_floating_point() or x.ndim < 2 or not len(x):
            raise InputError("x must be a floating-point tensor with a row for each point")
        if not x.isfinite().all():
            raise InputError("x has entries that are not finite")
        rho = read_number(rho, "rho")
        if rho < 0:
            raise InputError(f"rho must not be negative, and is {rho}")
        self.model, self.x, self.rho = model, x.detach(), float(rho)
        self.output = self._outputs()
        self.n, self.m = x[0].numel(), self.output.shape[1]
        if self.m < 2:
            raise InputError("the model has 1 output; a classifier needs at least 2")
        y = torch.as_tensor(y, device=x.device)
        if y.shape != (len(x),) or y.is_floating_point() or y.min() < 0 or y.max() >= self.m:
            raise InputError(f"y must hold {len(x)} whole labels from 0 to {self.m - 1}")
        self.y = y.long()

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def jacobian(self) -> Tensor:
        return self._in_batches(lambda x: jacobian(self.model, x))

    @cached_property
    def labels(self) -> Tensor:
        """The bias classifier's labels at the points, which need not be the true ones."""
        batches = torch.arange(len(self)).split(_BATCH)
        return torch.cat([self.labels_at(i, self.x.new_zeros(len(i), self.n), 1) for i in batches])

    def changed(self, index: Tensor, offset: Tensor, steps: int = 1) -> Tensor:
        """Whether each move changes the bias classifier's label."""
        return self.labels_at(index, offset, steps) != self.labels[index]

    @torch.no_grad()
    def labels_at(self, index: Tensor, offset: Tensor, steps: int) -> Tensor:
        return two_streams(self.model, self._moved(index, offset, steps))[1].argmax(1)

    def gradient_at(self, index: Tensor, offset: Tensor, steps: int, weights: Tensor) -> Tensor:
        moved = self._moved(index, offset, steps)
        return weighted_gradient(self.model, moved, weights).flatten(1)

    def _moved(self, index: Tensor, offset: Tensor, steps: int) -> Tensor:
        return self.x[index].add_(offset.view(-1, *self.x.shape[1:]), alpha=self.rho / steps)

    def _outputs(self) -> Tensor:
        with torch.no_grad():
            return self._in_batches(lambda x: two_streams(self.model, x)[0])

    def _in_batches(self, compute: Callable[[Tensor], Tensor]) -> Tensor:
        return torch.cat([compute(x) for x in self.x.split(_BATCH)])


class ExactSubject(Subject):
    """A scenario. It runs in float64, and any move near a kink or a tie is redone in fractions."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self._network = scenario, scenario.network
        x, y = torch.tensor(scenario.points.floats()), torch.tensor(scenario.labels)
        super().__init__(from_exact(scenario.network), x, y, float(scenario.rho))
        reach = x.abs().amax(0).numpy() + self.rho
        self._rounding = []
        for layer in self._network.layers:
            reach = np.abs(layer.weight.floats()) @ reach + np.abs(layer.bias.floats())
            self._rounding.append(1e-11 * float(reach.max()))
        self._constants: dict[int, Constants] = {}

    @cached_property
    def norms(self) -> Span:
        """The range of |x|∞ over the points."""
        sizes = [self.scenario.points[i].largest_size() for i in range(len(self))]
        return Span(min(sizes), max(sizes))

    @cached_property
    def on_unit_norm(self) -> "ExactSubject":
        """Without the points that fail |x|∞ = 1, unless that leaves none."""
        kept = self.scenario.has_unit_norm()
        return self if kept.all() or not kept.any() else ExactSubject(self.scenario.only(kept))

    def constants(self, steps: int) -> Constants:
        """G wherever an attack of so many steps can ask for it, and B at the points."""
        if steps not in self._constants:
            radius = self.scenario.rho * (steps - 1) / steps
            near = constants_near(self._network, self.scenario.points, radius)
            bias = near.bias if steps == 1 else self.constants(1).bias
            self._constants[steps] = Constants(near.gradient, bias, near.certainty)
        return self._constants[steps]

    @cached_property
    def jacobian(self) -> Tensor:
        layers = self._network.pattern(self.scenario.points)
        if not gradients_are_cheap(self._network, len(self)):
            outputs = (np.tile(row, (len(self), 1)) for row in np.eye(self.m))
            return torch.stack([self._through_gates(rows, layers) for rows in outputs], dim=1)
        patterns = ([on[i] for on in layers] for i in range(len(self)))
        return torch.tensor(np.stack([self._network.weight_on(p).floats() for p in patterns]))

    def labels_at(self, index: Tensor, offset: Tensor, steps: int) -> Tensor:
        bias, doubtful = self._bias_and_doubt(index, offset, steps)
        best, labels = bias.max(1)
        doubtful |= (bias >= best.unsqueeze(1) - self._rounding[-1]).sum(1) > 1
        if doubtful.any():
            points = self._exactly_moved(index[doubtful], offset[doubtful], steps)
            labels[doubtful] = torch.from_numpy(self._network.labels(points))
        return labels

    def gradient_at(self, index: Tensor, offset: Tensor, steps: int, weights: Tensor) -> Tensor:
        gradient = super().gradient_at(index, offset, steps, weights)
        doubtful = self._bias_and_doubt(index, offset, steps)[1]
        if doubtful.any():
            points = self._exactly_moved(index[doubtful], offset[doubtful], steps)
            gates = self._network.pattern(points)
            gradient[doubtful] = self._through_gates(weights[doubtful].numpy(), gates)
        return gradient

    def _through_gates(self, weights: np.ndarray, gates: Pattern) -> Tensor:
        """The gradient of each weighted sum of logits, in floats but with exact gates."""
        layers = self._network.layers
        for layer, on in zip(layers[:0:-1], gates[::-1], strict=True):
            weights = weights @ layer.weight.floats() * on
        return torch.from_numpy(weights @ layers[0].weight.floats())

    @torch.no_grad()
    def _bias_and_doubt(self, index: Tensor, offset: Tensor, steps: int) -> tuple[Tensor, Tensor]:
        doubtful = torch.zeros(len(index), dtype=torch.bool)
        tolerances = iter(self._rounding)

        def watch(preactivation: Tensor) -> None:
            doubtful.logical_or_(preactivation.abs().amin(1) <= next(tolerances))

        return two_streams(self.model, self._moved(index, offset, steps), watch=watch)[1], doubtful

    def _exactly_moved(self, index: Tensor, offset: Tensor, steps: int) -> Any:
        return self.scenario.moved(index.numpy(), offset.long().numpy(), steps)

    def _outputs(self) -> Tensor:
        # Rounded once, so that rivals that tie in fractions tie in floats.
        return torch.tensor(self._network.outputs(self.scenario.points).floats())
