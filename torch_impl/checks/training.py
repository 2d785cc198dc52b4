"""Algorithm 1, as printed and repaired, and the problem set's gradients."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from constructions.hinge import loss_gradient
from constructions.scenario import Scenario
from theorems.claims import Claim
from theorems.ledger.algorithms import TWO_POINTS
from theorems.verdicts import Checks, Evidence, checked, replayed, replayed_step
from torch_impl.attacks.unclipped import sign_attack
from torch_impl.conversion import from_exact
from torch_impl.streams import Streams

CHECKS = Checks()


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

    def objective(self) -> float:
        """The loss is convex in x, so its maximum over an interval is at an end."""
        ends = [self.losses(self.x + side * self.eps).detach() for side in (-1, 1)]
        return float(torch.maximum(*ends).mean())

    def printed_inner_step(self) -> Tensor:
        x = self.x.clone().requires_grad_()
        bias = Streams(self.model, x, learning=True).bias(x)
        loss = cross_entropy(bias, self.y, reduction="sum")
        return self.x - self.step_size * torch.autograd.grad(loss, x, materialize_grads=True)[0]

    def train(self, repaired: bool) -> list[float]:
        history = [self.objective()]
        optimiser = torch.optim.SGD(self.model.parameters(), self.step_size, maximize=not repaired)
        for _ in range(self.iterations):
            if repaired:
                x = sign_attack(self.model, self.x, self.y, attack="fgsm", rho=self.eps)
            else:
                x = self.printed_inner_step()
            optimiser.zero_grad()
            self.losses(x).mean().backward()
            optimiser.step()
            history.append(self.objective())
        return history


@CHECKS.of("algorithm-1")
def printed_steps_raise_the_loss(claim: Claim, seed: int) -> Iterator[Evidence]:
    (witness,) = claim.witnesses
    history = _Problem(witness.values).train(repaired=False)
    rises = [b > a + 1e-6 for a, b in pairwise(history)]
    summary = (
        f"{witness.story} In float64, the objective of (6) rises at {sum(rises)} of "
        f"{len(rises)} iterations, from {history[0]:.3f} to {history[-1]:.3f}."
    )
    yield replayed(all(rises), summary, exact=False, objective=history, values=dict(witness.values))

    step = claim.broken_step("the inner loop finds a hard input")
    problem = _Problem(step.witness.values)
    moved = float((problem.printed_inner_step() - problem.x).abs().max())
    gain = problem.objective() - float(problem.losses(problem.x).detach().mean())
    summary = (
        f"{step.witness.story} It moves them by {moved:g}, where a move of ε would add {gain:.3f}."
    )
    yield replayed_step(step.name, moved == 0 and gain > 1e-6, summary)


@CHECKS.of("algorithm-1-repaired")
def repaired_steps_lower_the_loss(claim: Claim, seed: int) -> Iterator[Evidence]:
    history = _Problem(TWO_POINTS).train(repaired=True)
    summary = (
        f"On the witness against Algorithm 1, the objective of (6) goes from {history[0]:.3f} to "
        f"{history[-1]:.3f} in {len(history) - 1} iterations."
    )
    yield checked(all(b < a for a, b in pairwise(history)), summary, objective=history)


@CHECKS.of("homework-1c")
def sympy_agrees_with_autograd(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, worst = np.random.default_rng(seed), 0.0
    for _ in range(100):
        units, x, y = rng.normal(size=(5, 4)), rng.normal(size=2), int(rng.choice([-1, 1]))
        rows = torch.tensor(units, requires_grad=True)
        output = rows[:, 0] @ (rows[:, 1:3] @ torch.tensor(x) + rows[:, 3]).relu()
        loss = (1 - y * output).relu() + 0.3 / 2 * rows[:, :3].square().sum()
        error = torch.autograd.grad(loss, rows)[0].numpy() - loss_gradient(units, x, y, 0.3)
        worst = max(worst, float(np.abs(error).max()))
    summary = f"On 100 random networks of five units, they match autograd to {worst:.0e}."
    yield checked(worst < 1e-12, summary, largest_error=worst)
