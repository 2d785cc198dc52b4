"""Equations (3) and (4), in fractions."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from constructions.network import Network
from constructions.random_networks import random_network, random_points
from theorems.claims import Claim
from theorems.verdicts import Checks, Evidence, checked

CHECKS = Checks()


def _cases(seed: int) -> Iterator[tuple[Network, list[Fraction]]]:
    rng = np.random.default_rng(seed)
    for _ in range(40):
        network = random_network(rng)
        yield from ((network, x) for x in random_points(rng, 5, network.dimension).fractions())


@CHECKS.of("equation-3")
def output_is_the_sum_of_its_parts(claim: Claim, seed: int) -> Iterator[Evidence]:
    agree = []
    for network, x in _cases(seed):
        piece = network.piece_at(x)
        agree.append(list(np.dot(np.array(piece.weight), np.array(x)) + piece.bias) == network(x))
    summary = f"It holds exactly at {sum(agree)} of {len(agree)} points of random networks."
    yield checked(all(agree), summary, points=len(agree), agreeing=sum(agree))


@CHECKS.of("equation-4")
def bias_from_a_difference_quotient(claim: Claim, seed: int) -> Iterator[Evidence]:
    """∇F(x)·x is the derivative along x, which a short enough step gives exactly."""
    step, agree = Fraction(1, 10**15), []
    for network, x in _cases(seed):
        if not network.on_kink(x):
            here, further = np.array(network(x)), np.array(network([v * (1 + step) for v in x]))
            agree.append(list(here - (further - here) / step) == network.piece_at(x).bias)
    summary = (
        f"An exact difference quotient gives the bias part at {sum(agree)} of {len(agree)} "
        "points off the kinks of random networks."
    )
    yield checked(bool(agree) and all(agree), summary, points=len(agree), agreeing=sum(agree))


@CHECKS.of("correlation-attack-repaired")
def parts_jump_oppositely_at_a_kink(claim: Claim, seed: int) -> Iterator[Evidence]:
    opposite = []
    for network, x in _cases(seed):
        row, height = network.layers[0].weight[0].fractions(), network.preactivations(x)[0][0]
        if any(row):
            normal = np.array(row) / sum(w * w for w in row)
            kink = np.array(x) - height.fractions() * normal
            before, after = (network.piece_at(kink + side * normal / 10**15) for side in (-1, 1))
            linear = (np.array(after.weight) - np.array(before.weight)) @ kink
            if linear.any():
                opposite.append(list(-linear) == list(np.array(after.bias) - before.bias))
    summary = f"The two jumps cancel exactly at {sum(opposite)} of {len(opposite)} kinks."
    yield checked(bool(opposite) and all(opposite), summary)
