"""The saturated head, and the bias part near the origin, in fractions."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from constructions.exact_saturation import saturated
from constructions.network import Network
from constructions.random_networks import random_network, random_points
from theorems.claims import Claim
from theorems.evidence import Evidence
from theorems.measurements import Measurement, Measurements

# δ, as a share of the lead: far outside the band, on its edge, and twice inside it.
_SHARES = (Fraction(1, 1000), Fraction(1), Fraction(1001, 1000), Fraction(2))


def _points(rng: np.random.Generator, network: Network) -> Iterator[np.ndarray]:
    """A random point, and the nearest one on the kink of the first unit."""
    x = np.array(random_points(rng, 1, network.dimension).fractions()[0])
    yield x
    row = np.array(network.layers[0].weight[0].fractions())
    if row.any():
        yield x - network.preactivations(x)[0][0].fractions() * row / (row @ row)


def _formula(logits: np.ndarray, delta: Fraction) -> np.ndarray:
    shortfalls = np.maximum(0, 1 - np.subtract.outer(logits, logits) / delta)
    np.fill_diagonal(shortfalls, 0)
    return np.maximum(0, 1 - shortfalls.sum(axis=1))


def _with_head(network: Network, x: np.ndarray, delta: Fraction) -> Measurement:
    head, logits = saturated(network, delta), np.array(network(x))
    stated, piece = _formula(logits, delta), head.piece_at(x)
    unit = np.eye(network.classes, dtype=object)[logits.argmax()]
    return {
        "added": len(head.layers) - len(network.layers),
        "misfit": np.abs(head(x) - stated).max(),
        # From the formula, which binds every construction. So a miss here refutes the claim.
        "F_off": np.abs(stated - unit).max(),
        "B_off": np.abs(piece.bias - unit).max(),
        "W_off": np.abs(np.array(piece.weight)).max(),
    }


def heads_on_random_networks(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, cases, on_kinks = np.random.default_rng(seed), list[Measurement](), 0
    for _ in range(30):
        network = random_network(rng)
        for x in _points(rng, network):
            *_, second, first = sorted(network(x))
            if lead := first - second:
                on_kinks += network.on_kink(x)
                for delta in (share * lead for share in _SHARES):
                    given = {"m": network.classes, "lead": lead, "delta": delta}
                    cases.append({**given, **_with_head(network, x, delta)})
    what = (
        f"Heads on random networks were run in fractions, at points of which {on_kinks} are on "
        "kinks, with δ below the lead, equal to it and above it."
    )
    found = Measurements(claim, cases, ["added", "misfit", "B_off", "W_off"])
    yield found.evidence(what, on_kinks=on_kinks)


def _reach(network: Network) -> Fraction:
    """Within it, no unit that is off its kink at the origin can get there."""
    at_origin = network.preactivations([0] * network.dimension)[:-1]
    speeds, reach = np.ones(network.dimension, dtype=object), Fraction(1)
    for layer, heights in zip(network.layers, at_origin, strict=False):
        speeds = np.abs(layer.weight.fractions()) @ speeds
        units = zip(heights.fractions(), speeds, strict=True)
        reach = min([reach, *(abs(height) / speed for height, speed in units if height and speed)])
    return reach


def bias_parts_near_the_origin(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, cases = np.random.default_rng(seed), list[Measurement]()
    for _ in range(40):
        # Biases of 0 put kinks through the origin, so that the pattern varies around it.
        network = Network(
            (layer.weight, layer.bias.where(rng.random(len(layer.bias)) < 0.5))
            for layer in random_network(rng).layers
        )
        reach, size = _reach(network), network.dimension
        points = rng.integers(-99, 100, (20, size)).astype(object) * reach / 100
        biases = np.array(network.bias_on(network.pattern(points)).fractions())
        drift = np.abs(biases - network([0] * size)).max()
        cases.append({"n": size, "m": network.classes, "reach": reach, "drift": drift})
    what = "Bias parts were computed exactly around the origin, with kinks that pass through it."
    yield Measurements(claim, cases, ["reach", "drift"]).evidence(what)
