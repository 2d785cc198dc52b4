"""A scenario as a setup: sampled in float64, and judged in fractions wherever that matters."""

import json
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from constructions.constants import Certainty, Constants, constants_near, gradients_are_cheap
from constructions.rationals import Rationals
from constructions.scenario import Scenario
from montecarlo.rates.attack_setup import AttackSetup
from theorems.evaluation import Span
from theorems.files import digest
from torch_impl.bias.conversion import from_exact
from torch_impl.bias.streams import jacobian_of, weighted_gradient


class ExactSetup(AttackSetup):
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
    def on_unit_norm(self) -> "ExactSetup":
        kept = self.scenario.has_unit_norm()
        if kept.all() or not kept.any():
            return self
        return ExactSetup(self.scenario.only(kept), self.x.device)

    def jacobian_at(self, index: Tensor) -> Tensor:
        points = self.scenario.points[index.cpu().numpy()]
        if not gradients_are_cheap(self._network, len(self)):
            return jacobian_of(self._with_gates_of(points), self.x[index])
        # Rounded once, so that entries that tie in fractions tie in floats.
        layers = self._network.pattern(points)
        patterns = ([on[i] for on in layers] for i in range(len(index)))
        return self._tensor(np.stack([self._network.weight_on(p).floats() for p in patterns]))

    @cached_property
    def bias(self) -> Tensor:
        exact = self._network.bias_on(self._network.pattern(self.scenario.points))
        return self._tensor(np.broadcast_to(exact.floats(), (len(self), self.m)))

    def labels_at(self, index: Tensor, offset: Tensor, steps: int, clip: bool = False) -> Tensor:
        bias, doubtful = self._bias_and_doubt(index, offset, steps, clip)
        best, labels = bias.max(1)
        doubtful |= (bias >= best.unsqueeze(1) - self._rounding[-1]).sum(1) > 1
        if doubtful.any():
            index = index.repeat(len(offset) // len(index))
            points = self._exactly_moved(index[doubtful], offset[doubtful], steps)
            labels[doubtful] = self._tensor(
                self._network.labels(points.clipped() if clip else points)
            )
        return labels

    def gradient_at(self, index: Tensor, offset: Tensor, steps: int, weights: Tensor) -> Tensor:
        gradient = super().gradient_at(index, offset, steps, weights)
        doubtful = self._bias_and_doubt(index, offset, steps)[1]
        if doubtful.any():
            points = self._exactly_moved(index[doubtful], offset[doubtful], steps)
            piece = self._with_gates_of(points)
            gradient[doubtful] = weighted_gradient(
                piece, self.x[index[doubtful]], weights[doubtful]
            )
        return gradient

    @property
    def gradient_is_cheap(self) -> bool:
        """`constants_near` limits its own work."""
        return True

    def _constants_within(self, reach: Fraction | None, norm: str) -> Constants:
        radius = None if reach is None else self.scenario.rho * reach
        near = constants_near(self._network, self.scenario.points, radius)
        if reach == 0:
            return near
        loose = reach and norm == "l2"  # the box reaches further than the ball in it
        bias = self._constants_within(Fraction(0), norm).bias
        return replace(
            near, bias=bias, certainty=Certainty.UPPER_BOUND if loose else near.certainty
        )

    def _with_gates_of(self, points: Rationals) -> Callable[[Tensor], Tensor]:
        """For each point, the model's affine piece there: in floats, but with exact gates."""
        *hidden, last = (layer for layer in self.model.children() if isinstance(layer, nn.Linear))

        def forward(x: Tensor) -> Tensor:
            for layer, on in zip(hidden, self._network.pattern(points), strict=True):
                x = layer(x) * self._tensor(on)
            return last(x)

        return forward

    def _bias_and_doubt(
        self, index: Tensor, offset: Tensor, steps: int, clip: bool = False
    ) -> tuple[Tensor, Tensor]:
        doubtful = offset.new_zeros(len(offset), dtype=torch.bool)
        tolerances = iter(self._rounding)

        def watch(preactivation: Tensor) -> None:
            doubtful.logical_or_(preactivation.abs().amin(1) <= next(tolerances))

        return self.streams.parts(self._moved(index, offset, steps, clip), watch=watch)[1], doubtful

    def _exactly_moved(self, index: Tensor, offset: Tensor, steps: int) -> Rationals:
        offset = offset if offset.frac().any() else offset.long()  # whole numbers are quicker
        return self.scenario.moved(index.cpu().numpy(), offset.cpu().numpy(), steps)

    def _outputs(self) -> Tensor:
        # Rounded once, so that rivals that tie in fractions tie in floats.
        return self._tensor(self._network.outputs(self.scenario.points).floats())

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, device=self.x.device)
