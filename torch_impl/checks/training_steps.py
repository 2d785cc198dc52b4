"""Algorithm 1, as printed and repaired, and the problem set's gradients."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from sympy import Derivative
from torch import Tensor
from torch.nn.functional import cross_entropy

from constructions.scenario import Scenario
from theorems.claims import BrokenStep, Claim
from theorems.evidence import Evidence, replayed_step
from theorems.ledger.algorithms import TWO_POINTS
from theorems.ledger.homework_1 import GIVEN, LOSS, PARAMETERS
from theorems.measurements import ROUNDING, Measurement, Measurements, rounded
from torch_impl.attacks.unclipped import sign_attack
from torch_impl.bias.conversion import from_exact
from torch_impl.bias.streams import Streams


class _Problem:
    """Problem (6), with γ = 1, for an affine network on a line."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        scenario = Scenario.from_dict(values["scenario"])
        self.model, self.eps = from_exact(scenario.network), float(scenario.rho)
        self.x, self.y = torch.tensor(scenario.points.floats()), torch.tensor(scenario.labels)
        self.step_size, self.iterations = values["step_size"], values["iterations"]

    def losses(self, x: Tensor) -> Tensor:
        parts = Streams(self.model, x, learning=True).parts(x)
        output, bias = (cross_entropy(part, self.y, reduction="none") for part in parts)
        return bias + output

    def loss(self, x: Tensor) -> float:
        return self.losses(x).mean().item()

    def objective(self) -> float:
        """The loss is convex in x, so its maximum over an interval is at an end."""
        ends = [self.losses(self.x + side * self.eps).detach() for side in (-1, 1)]
        return float(torch.maximum(*ends).mean())

    def printed_inner_step(self) -> Tensor:
        x = self.x.clone().requires_grad_()
        bias = Streams(self.model, x, learning=True).bias(x)
        loss = cross_entropy(bias, self.y, reduction="sum")
        return self.x - self.step_size * torch.autograd.grad(loss, x, materialize_grads=True)[0]

    def curvature(self, x: Tensor) -> float:
        """A bound, in the parameters. In the outputs w x + b and b, cross-entropy's is 1/2."""
        return float((x.square().mean() + 2) / 2)

    def iterate(self, repaired: bool) -> dict[str, Any]:
        """One iteration, with all that either claim says of it."""
        before, start = self.objective(), self.loss(self.x)
        if repaired:
            x = sign_attack(self.model, self.x, self.y, attack="fgsm", rho=self.eps)
        else:
            x = self.printed_inner_step()
        moved, parameters = self.loss(x), list(self.model.parameters())
        gradient = torch.autograd.grad(self.losses(x).mean(), parameters)
        for parameter, slope in zip(parameters, gradient, strict=True):
            parameter.data += self.step_size * (-slope if repaired else slope)
        found = {"J_before": before, "J_after": self.objective(), "loss_start": start}
        found |= {"loss_moved": moved, "loss_after": self.loss(x), "L": self.curvature(x)}
        found["g"] = float(torch.nn.utils.parameters_to_vector(gradient).norm())
        return {"eta": self.step_size, **{name: rounded(value) for name, value in found.items()}}

    def train(self, repaired: bool) -> tuple[list[dict[str, Any]], list[float]]:
        """The iterations, and the objective at the start and after each."""
        start = self.objective()
        cases = [self.iterate(repaired) for _ in range(self.iterations)]
        return cases, [start, *(case["J_after"].middle for case in cases)]


def printed_steps(claim: Claim, seed: int) -> Iterator[Evidence]:
    (witness,) = claim.witnesses
    cases, history = _Problem(witness.values).train(repaired=False)
    summary = (
        f"{witness.story} In float64, over {len(cases)} iterations, the objective of (6) goes from "
        f"{history[0]:.3f} to {history[-1]:.3f}."
    )
    yield Measurements(claim, cases).replay(summary, witness.values, objective=history)


def inner_step_does_not_move(claim: Claim, step: BrokenStep) -> Evidence:
    problem = _Problem(step.witness.values)
    moved = float((problem.printed_inner_step() - problem.x).abs().max())
    gain = problem.objective() - problem.loss(problem.x)
    summary = (
        f"{step.witness.story} It moves them by {moved:g}, where a move of ε would add {gain:.3f}."
    )
    return replayed_step(step.name, moved == 0 and gain > ROUNDING, summary)


def repaired_steps(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases, history = _Problem(TWO_POINTS).train(repaired=True)
    for longer in (1.5, 3, 30):
        cases += _Problem({**TWO_POINTS, "step_size": longer, "iterations": 3}).train(True)[0]
    what = (
        f"On the witness against Algorithm 1, the objective of (6) goes from {history[0]:.3f} to "
        f"{history[-1]:.3f} in {len(history) - 1} iterations. Longer steps were tried too."
    )
    yield Measurements(claim, cases).evidence(what, objective=history)


def gradients_by_autograd(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, weight, cases = np.random.default_rng(seed), 0.25, list[Measurement]()
    for _ in range(40):
        rows = torch.tensor(rng.normal(size=(5, 4)), requires_grad=True)
        x, y = torch.tensor(rng.normal(size=2)), int(rng.choice([-1, 1]))
        terms = rows[:, 0] * (rows[:, 1:3] @ x + rows[:, 3]).relu()
        loss = (1 - y * terms.sum()).relu() + weight / 2 * rows[:, :3].square().sum()
        given = [*rows[0].tolist(), *x.tolist(), y, terms[1:].sum().item(), weight]
        case = {s.name: v for s, v in zip((*PARAMETERS, *GIVEN), given, strict=True)}
        slopes = zip(PARAMETERS, torch.autograd.grad(loss, rows)[0][0], strict=True)
        # A dozen operations on numbers below 100.
        cases.append(case | {Derivative(LOSS, p): rounded(slope, 1e-12) for p, slope in slopes})
    found = Measurements(claim, cases)
    what = "Autograd took the derivatives, on random networks of five units."
    yield found.evidence(what, largest_error=found.largest_error())
