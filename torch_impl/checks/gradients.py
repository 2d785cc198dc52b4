"""Checks of claims that need autograd."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
import torch
from torch import Tensor, nn

from constructions.network import Network
from constructions.random_networks import random_network, random_points
from theorems import symbols
from theorems.claims import Claim
from theorems.evaluation import decide
from theorems.verdicts import Checks, Evidence, checked, replayed_step
from torch_impl.attacks.unclipped import sign_attack
from torch_impl.conversion import from_exact
from torch_impl.decomposition import Masked, decompose, jacobian
from torch_impl.directions import cross_entropy_weights
from torch_impl.streams import weighted_gradient

CHECKS = Checks()
# Far above float64's rounding in networks this small, and far below any real disagreement.
_ROUNDING = 1e-9


def _cases(seed: int) -> Iterator[tuple[nn.Module, Tensor, Tensor]]:
    """Networks with points and a mask of entries in [−1, 1]."""
    rng = np.random.default_rng(seed)
    for _ in range(30):
        network = random_network(rng)
        x = torch.tensor(random_points(rng, 8, network.dimension).floats())
        mask = torch.tensor(rng.uniform(-1, 1, (network.classes, network.dimension)))
        yield from_exact(network), x, mask


@CHECKS.of("equation-9")
def mask_moves_only_the_gradient(claim: Claim, seed: int) -> Iterator[Evidence]:
    worst, same = 0.0, True
    for model, x, mask in _cases(seed):
        masked, bias = Masked(model, mask), decompose(model, x).bias
        gradient = jacobian(masked, x)
        by_equation_4 = masked(x) - (gradient @ x.unsqueeze(2)).squeeze(2)
        errors = (gradient - jacobian(model, x) - mask, by_equation_4 - bias)
        worst = max(worst, *(error.abs().max().item() for error in errors))
        same &= torch.equal(decompose(Masked(model, 1e8 * mask), x).bias, bias)
    summary = (
        f"On 30 random networks, autograd gives both formulas to {worst:.0e}. Under a mask of size "
        f"1e8 the bias part is {'the same' if same else 'not the same'} to the last bit."
    )
    yield checked(worst < _ROUNDING and same, summary, largest_error=worst)


@CHECKS.of("equation-15")
def loss_gradient_is_a_softmax_average(claim: Claim, seed: int) -> Iterator[Evidence]:
    worst = 0.0
    for model, x, mask in _cases(seed):
        masked, y = Masked(model, mask), torch.arange(len(x)) % len(mask)
        output = masked(x.requires_grad_())
        loss = nn.functional.cross_entropy(output, y, reduction="sum")
        gradient = torch.autograd.grad(loss, x)[0]
        chances, rows = output.detach().softmax(1), jacobian(masked, x)
        average = (chances.unsqueeze(2) * (rows - rows[range(len(x)), y].unsqueeze(1))).sum(1)
        climbed = weighted_gradient(masked, x, cross_entropy_weights(output.detach(), y))
        rescaled = climbed * (1 - chances[range(len(x)), y]).unsqueeze(1)
        worst = max(worst, *((gradient - v).abs().max().item() for v in (average, rescaled)))
    summary = (
        "On 30 random masked networks, autograd's gradient of cross-entropy matches the formula, "
        f"and the toolkit's FGSM vector rescaled, to {worst:.0e}."
    )
    yield checked(worst < _ROUNDING, summary, largest_error=worst)


@CHECKS.of("theorem-4.3")
def leader_does_not_dominate(claim: Claim, seed: int) -> Iterator[Evidence]:
    """The witness is a constant network, so its gradient is 0 and its output is its bias part."""
    step = claim.broken_step("on C₁ the leading rival decides every sign")
    values = step.witness.values
    lam, label = Fraction(values["lam"]), values["label"]
    mask = np.array([[Fraction(entry) for entry in row] for row in values["mask"]])
    point, output = np.array(values["point"]), [Fraction(v) for v in values["output"]]
    facts = {
        symbols.n: len(point),
        symbols.m: len(mask),
        symbols.lam: lam,
        symbols.mu: Fraction(values["mu"]),
        symbols.beta: Fraction(values["beta"]),
        symbols.G: 0,
        symbols.B: max(map(abs, output)),
        symbols.x_norm: int(np.abs(point).max()),
    }
    allowed = all(decide(hypothesis, facts) for hypothesis in claim.hypotheses.values())
    in_bands = all(2 * i + 1 < abs(w) / lam < 2 * i + 2 for i, r in enumerate(mask) for w in r)
    products = sorted((row @ point, i) for i, row in enumerate(mask) if i != label)
    (second, _), (first, leader) = products[-2:]
    predicted = np.sign(mask[leader] - mask[label]).astype(int).tolist()

    constant = from_exact(Network([([[0] * len(point)] * len(mask), output)]))
    x = torch.tensor(point, dtype=torch.float64).unsqueeze(0)
    masked = Masked(constant, torch.tensor(mask.astype(float)))
    moved = sign_attack(masked, x, torch.tensor([label]), attack="fgsm", rho=1)
    found = (moved - x)[0].long().tolist()
    breaks = allowed and in_bands and (first - second) ** 2 > lam and found != predicted
    summary = f"{step.witness.story} The step predicts the signs {predicted}; FGSM gives {found}."
    yield replayed_step(step.name, breaks, summary, predicted=predicted, found=found)
