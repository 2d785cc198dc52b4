"""Checks of claims that need autograd."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from constructions.network import Network
from constructions.random_networks import random_network, random_points
from constructions.rationals import Rationals
from theorems import symbols
from theorems.claims import BrokenStep, Claim
from theorems.evaluation import decide
from theorems.evidence import Evidence, replayed_step
from theorems.measurements import Measurement, Measurements, rounded
from torch_impl.attacks.directions import cross_entropy_weights
from torch_impl.attacks.unclipped import sign_attack
from torch_impl.bias.conversion import from_exact
from torch_impl.bias.decomposition import Masked, decompose, jacobian
from torch_impl.bias.streams import weighted_gradient

_HUGE = 1e8


def _masked_networks(seed: int) -> Iterator[tuple[Network, Rationals, Tensor, np.ndarray]]:
    """Networks with points, a mask of entries in [−1, 1], and a row and column for each point."""
    rng = np.random.default_rng(seed)
    for _ in range(15):
        network = random_network(rng)
        shape = network.classes, network.dimension
        mask = torch.tensor(rng.uniform(-1, 1, shape))
        yield network, random_points(rng, 5, shape[1]), mask, rng.integers(shape, size=(5, 2))


def masked_against_exact(claim: Claim, seed: int) -> Iterator[Evidence]:
    """Under a huge mask, the subtraction would cancel the bias part. The toolkit's must not."""
    cases = list[Measurement]()
    for network, points, mask, entries in _masked_networks(seed):
        model, x = from_exact(network), torch.tensor(points.floats())
        masked = Masked(model, mask)
        gradient = jacobian(masked, x)
        by_subtraction = masked(x).detach() - (gradient @ x.unsqueeze(2)).squeeze(2)
        toolkits = decompose(Masked(model, _HUGE * mask), x).bias.tolist()
        for at, (i, j) in enumerate(entries):
            piece = network.piece_at(points[at])
            case = {"W_x": piece.weight[i][j], "B_x": piece.bias[i], "W_R": mask[i, j].item()}
            case["seen"] = rounded(gradient[at, i, j])
            cases += [
                {**case, "B_seen": b} for b in (rounded(by_subtraction[at, i]), toolkits[at][i])
            ]
    found = Measurements(claim, cases)
    what = (
        "On random networks, autograd under a mask was set against exact fractions, and so was "
        "the toolkit's bias part under a mask of size 1e8."
    )
    yield found.evidence(what, largest_error=found.largest_error())


def loss_gradient_two_ways(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases = list[Measurement]()
    for network, points, mask, entries in _masked_networks(seed):
        masked, y = Masked(from_exact(network), mask), torch.tensor(entries[:, 0])
        x = torch.tensor(points.floats(), requires_grad=True)
        output = masked(x)
        loss = nn.functional.cross_entropy(output, y, reduction="sum")
        by_autograd = torch.autograd.grad(loss, x)[0]
        climbed = weighted_gradient(masked, x, cross_entropy_weights(output.detach(), y))
        for at, (label, j) in enumerate(entries):
            if not network.on_kink(points[at]):
                rows = np.array(network.piece_at(points[at]).weight, dtype=float) + mask.numpy()
                p = softmax(
                    network.outputs(points[at]).floats() + mask.numpy() @ points[at].floats()
                )
                gaps, rivals = rows[:, j] - rows[label, j], np.delete(np.arange(len(p)), label)
                rival = rivals[p[rivals].argmax()]
                case = {"average": p @ gaps, "p_rival": p[rival], "gap": gaps[rival]}
                for slope in (by_autograd[at, j], climbed[at, j] * p[rivals].sum()):
                    floats = {name: rounded(v) for name, v in {**case, "L_j": slope}.items()}
                    cases.append({**floats, "m": len(p)})
    found = Measurements(claim, cases)
    what = (
        "On random masked networks, the gradient was taken by autograd, and as the toolkit's "
        "FGSM vector rescaled. The average came from the exact network."
    )
    yield found.evidence(what, largest_error=found.largest_error())


def oracle_against_exact(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases = list[Measurement]()
    for network, points, mask, entries in _masked_networks(seed):
        masked, x = Masked(from_exact(network), 100 * mask), torch.tensor(points.floats())
        seen, values, reference = (
            jacobian(masked, x),
            masked(x).detach(),
            network.piece_at(points[0]),
        )
        for at, (i, j) in list(enumerate(entries))[1:3]:
            z, piece = points[at].fractions(), network.piece_at(points[at])
            oracle = values[at, i] - seen[0, i] @ x[at]
            floats = {"seen_z": seen[at, i, j], "seen_0": seen[0, i, j], "oracle": oracle}
            floats["B_oracle"] = oracle - (seen[at, i] - seen[0, i]) @ x[at]
            exact = {"W_z": piece.weight[i][j], "W_0": reference.weight[i][j], "B_z": piece.bias[i]}
            exact |= {"F_z": network(z)[i], "linear_0": np.dot(reference.weight[i], z)}
            cases.append(exact | {name: rounded(value) for name, value in floats.items()})
    what = "On random networks, what autograd shows the attacker was set against fractions."
    yield Measurements(claim, cases).evidence(what)


def leader_does_not_dominate(claim: Claim, step: BrokenStep) -> Evidence:
    """The witness is a constant network, so its gradient is 0 and its output is its bias part."""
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
    return replayed_step(step.name, breaks, summary, predicted=predicted, found=found)
