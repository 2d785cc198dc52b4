"""Problem 1 of the problem set, on exact networks."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

import numpy as np

from constructions.hinge import descend, hinge_loss, interpolate, of_units
from constructions.rationals import Rationals
from theorems.claims import Claim
from theorems.ledger.homework_1 import LABELS, POINTS, WIDEST
from theorems.verdicts import Checks, Evidence, checked, replayed

CHECKS = Checks()


@CHECKS.of("homework-1a", "homework-1b")
def widest_network_on_a_grid(claim: Claim, seed: int) -> Iterator[Evidence]:
    network, steps = of_units(WIDEST), 20
    grid = np.array(list(product(range(-steps, 3 * steps + 1), repeat=2)))
    signs = np.sign(network.outputs(Rationals(grid, steps)).numerators[:, 0])
    nearest = min(
        int(np.square(grid[signs != label] - np.array(point) * steps).sum(axis=1).min())
        for point, label in zip(POINTS, LABELS, strict=True)
    )
    margin, loss = nearest**0.5 / steps, hinge_loss(network, POINTS, LABELS)
    summary = (
        f"The network of three units has hinge loss {loss}. On a grid of step 1/{steps}, the "
        f"nearest point at which it loses a data point's sign is {margin:g} away."
    )
    yield checked(loss == 0 and margin == 0.5, summary, margin=margin, loss=float(loss))


@CHECKS.of("homework-1c")
def descent_reaches_zero_loss(claim: Claim, seed: int) -> Iterator[Evidence]:
    network, epochs = descend(POINTS, LABELS, units=16, seed=seed)
    loss = hinge_loss(network, POINTS, LABELS)
    summary = (
        f"With SymPy's gradients, 16 units and λ = 0.001, stochastic gradient descent brings the "
        f"hinge loss on the nine points to {float(loss):g} in {epochs} epochs."
    )
    yield checked(loss == 0, summary, epochs=epochs, loss=float(loss))


@CHECKS.of("homework-1d")
def no_prediction_fits_both_labels(claim: Claim, seed: int) -> Iterator[Evidence]:
    (witness,) = claim.witnesses
    points, labels = witness.values["points"], witness.values["labels"]
    # At one point only the prediction matters. The loss is convex in it, with its kinks at ±1.
    least = min(hinge_loss(of_units([(value, 0, 0, 1)]), points, labels) for value in (-1, 1))
    one_point = all(point == points[0] for point in points)
    summary = f"{witness.story} The least mean hinge loss is exactly {least}."
    yield replayed(one_point and least > 0, summary, exact=True, values=dict(witness.values))


@CHECKS.of("homework-1d-repaired")
def random_labels_are_fitted(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, fitted = np.random.default_rng(seed), []
    for count in range(1, 31):
        cells = rng.choice(64, count, replace=False).tolist()
        points = [(Fraction(cell // 8, 3), Fraction(cell % 8, 3)) for cell in cells]
        labels = rng.choice([-1, 1], count).tolist()
        network = interpolate(points, labels)
        fitted.append(hinge_loss(network, points, labels) == 0 and network.hidden_units <= count)
    summary = f"{sum(fitted)} of {len(fitted)} random sets of 1 to 30 points are fitted exactly."
    yield checked(all(fitted), summary)
