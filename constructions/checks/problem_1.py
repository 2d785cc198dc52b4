"""Problem 1 of the problem set, on exact networks."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import sympy

from constructions.hinge import descend, hinge_loss, interpolate, of_units
from constructions.network import Network
from constructions.nine_points import assess
from constructions.rationals import Rationals
from theorems.claims import Claim
from theorems.evidence import Evidence, checked
from theorems.ledger.homework_1 import GIVEN, LABELS, PARAMETERS, POINTS, WIDE, WIDEST, ZERO_LOSS
from theorems.measurements import Measurement, Measurements

_STEPS = 20
_GRID = np.array(list(product(range(-_STEPS, 3 * _STEPS + 1), repeat=2)))


def _nearest_mistakes(network: Network) -> Iterator[np.ndarray]:
    """From each of the nine points, in steps of the grid, the shortest move that loses its sign."""
    signs = np.sign(network.outputs(Rationals(_GRID, _STEPS)).numerators[:, 0])
    for point, label in zip(POINTS, LABELS, strict=True):
        moves = _GRID[signs != label] - np.array(point) * _STEPS
        yield moves[np.square(moves).sum(axis=1).argmin()]


def _margin(network: Network) -> sympy.Expr:
    return sympy.sqrt(sympy.Rational(assess(network).squared_margin))


def _corner(cut: Fraction) -> Network:
    """max(a, b) − cut, wherever b > −10."""
    return of_units([(1, 1, -1, 0), (1, 0, 1, 10), (-10 - cut, 0, 0, 1)])


def _widest() -> dict[str, float]:
    network = of_units(WIDEST)
    return {"margin": float(_margin(network)), "loss": float(hinge_loss(network, POINTS, LABELS))}


def exact_margins(claim: Claim, seed: int) -> Iterator[Evidence]:
    corners = {cut: _margin(_corner(Fraction(cut, 4))) for cut in (5, 6, 7)}
    margins = [*corners.values(), _margin(of_units(WIDEST))]
    cases = [{"r_any": margin, "r_corner": corners[6]} for margin in margins]
    what = f"Three corner boundaries and the network of three units have the margins {margins}."
    yield Measurements(claim, cases, ["r_corner"]).evidence(what, **_widest())


def widest_network_near_its_boundary(claim: Claim, seed: int) -> Iterator[Evidence]:
    network, cases = of_units(WIDEST), list[Measurement]()
    for (p, q), y, move in zip(POINTS, LABELS, _nearest_mistakes(network), strict=True):
        for part in (Fraction(99, 100), Fraction(1)):
            a, b = np.array([p, q]) + np.array(Rationals(move, _STEPS).fractions()) * part
            sides = {
                ZERO_LOSS.lhs: y * network([p, q])[0],
                WIDE.args[1].lhs: y * network([a, b])[0],
            }
            cases.append({"p": p, "q": q, "a": a, "b": b, **sides})
    what = (
        "The network was run in fractions at each of the nine points, and at and just before the "
        f"nearest place on a grid of step 1/{_STEPS} where it loses that point's sign."
    )
    yield Measurements(claim, cases).evidence(what, **_widest())


def stated_gradient(claim: Claim, regularisation: float = 1e-3) -> Callable[..., Any]:
    """The right sides of homework-1c's formulas, as `descend` takes them."""
    stated = {equality.lhs.variables[0]: equality.rhs for equality in claim.conclusion.args}
    arguments = (GIVEN[-1], *PARAMETERS, *GIVEN[:-1])
    gradient = sympy.lambdify(arguments, [stated[p] for p in PARAMETERS], "numpy", cse=True)
    return partial(gradient, regularisation)


def descent_with_the_stated_gradients(claim: Claim, seed: int) -> Iterator[Evidence]:
    network, epochs = descend(POINTS, LABELS, stated_gradient(claim), units=16, seed=seed)
    loss = hinge_loss(network, POINTS, LABELS)
    summary = (
        f"With these gradients, 16 units and λ = 0.001, stochastic gradient descent brings the "
        f"hinge loss on the nine points to {float(loss):g} in {epochs} epochs."
    )
    yield checked(loss == 0, summary, epochs=epochs, loss=float(loss))


def least_loss_of_any_prediction(claim: Claim, seed: int) -> Iterator[Evidence]:
    (witness,) = claim.witnesses
    labels_at = defaultdict(list)
    for point, label in zip(witness.values["points"], witness.values["labels"], strict=True):
        labels_at[tuple(point)].append(label)
    # At one point only the prediction matters. The loss is convex in it, with its kinks at ±1.
    constants = [of_units([(value, 0, 0, 1)]) for value in (-1, 1)]
    least = sum(
        len(labels) * min(hinge_loss(c, [point] * len(labels), labels) for c in constants)
        for point, labels in labels_at.items()
    ) / Fraction(len(witness.values["labels"]))
    summary = f"{witness.story} The least mean hinge loss is exactly {least}."
    yield Measurements(claim, [{"least_loss": least}]).replay(summary, values=dict(witness.values))


def random_labels(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, cases = np.random.default_rng(seed), list[Measurement]()
    for count in range(1, 31):
        cells = rng.choice(64, count, replace=False).tolist()
        points = [(Fraction(cell // 8, 3), Fraction(cell % 8, 3)) for cell in cells]
        labels = rng.choice([-1, 1], count).tolist()
        network = interpolate(points, labels)
        misfit = np.abs(np.ravel(network.outputs(points).fractions()) - labels).sum()
        units = max(network.hidden_units, count)  # units of weight 0 make up the number
        cases.append({"n": 2, "N": count, "N_units": units, "misfit": misfit})
    what = "Random sets of 1 to 30 points were fitted in fractions."
    yield Measurements(claim, cases, ["N_units", "misfit"]).evidence(what)
