"""Equations (3) and (4), and the two parts at a kink, in fractions."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from constructions.network import Network
from constructions.random_networks import random_network, random_points
from theorems.claims import Claim
from theorems.evidence import Evidence
from theorems.measurements import Measurement, Measurements

# Far less than the distance between two kinks, where all numbers have such small denominators.
_STEP = Fraction(1, 10**15)


def _outputs(rng: np.random.Generator) -> Iterator[tuple[Network, np.ndarray, int]]:
    """Networks, each with a point and one of its outputs."""
    for _ in range(25):
        network = random_network(rng)
        for x in random_points(rng, 5, network.dimension).fractions():
            yield network, np.array(x), int(rng.integers(network.classes))


def _piece(network: Network, x: np.ndarray, output: int) -> tuple[np.ndarray, Fraction]:
    piece = network.piece_at(x)
    return np.array(piece.weight[output]), piece.bias[output]


def two_points_of_one_piece(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, cases = np.random.default_rng(seed), list[Measurement]()
    for network, x, i in _outputs(rng):
        z = x + np.array(random_points(rng, 1, len(x)).fractions()[0]) / 50
        if all(map(np.array_equal, network.pattern(x), network.pattern(z))):
            (row, bias), (row_z, bias_z) = _piece(network, x, i), _piece(network, z, i)
            case = {"F_z": network(z)[i], "linear_z": row @ z, "B_x": bias}
            case["drift"] = np.abs(row_z - row).sum() + abs(bias_z - bias)
            cases.append({**case, "B_used": network(x)[i] - row @ x})
    found = Measurements(claim, cases)
    what = "Random networks were run in fractions, at pairs of points with the same units on."
    yield found.evidence(what, points=len(found), agreeing=found.met)


def gradient_from_a_difference_quotient(claim: Claim, seed: int) -> Iterator[Evidence]:
    """∇F(x)·x is the derivative along x, which a short enough step gives exactly."""
    cases = list[Measurement]()
    for network, x, i in _outputs(np.random.default_rng(seed)):
        if not network.on_kink(x):
            here, further = network(x)[i], network(x * (1 + _STEP))[i]
            bias = _piece(network, x, i)[1]
            cases.append({"F_x": here, "along": (further - here) / _STEP, "B_x": bias})
    found = Measurements(claim, cases)
    what = "Off the kinks of random networks, the gradient was taken as an exact quotient."
    yield found.evidence(what, points=len(found), agreeing=found.met)


def both_sides_of_a_kink(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases = list[Measurement]()
    for network, x, i in _outputs(np.random.default_rng(seed)):
        row, height = network.layers[0].weight[0].fractions(), network.preactivations(x)[0][0]
        if any(row):
            normal = np.array(row) / sum(w * w for w in row)
            kink = x - height.fractions() * normal
            (w_1, b_1), (w_2, b_2) = (
                _piece(network, kink + s * normal, i) for s in (-_STEP, _STEP)
            )
            if (w_1 != w_2).any():
                cases.append({"W_1": w_1 @ kink, "B_1": b_1, "W_2": w_2 @ kink, "B_2": b_2})
    what = "The parts were computed exactly on both sides of kinks of random networks."
    yield Measurements(claim, cases).evidence(what)
