"""The head that makes any network a bias classifier: the claim saturated-head, exactly."""

from fractions import Fraction

import numpy as np

from constructions.network import Network
from constructions.rationals import Rationals
from constructions.typed_input import read_positive
from theorems.errors import InputError


def saturated(network: Network, delta: Fraction | float | str) -> Network:
    """F_l = relu(1 − Σ_{j ≠ l} relu(1 − (G_l − G_j)/δ)), for the network G.

    Where a class of G leads by δ or more, F and its bias part are that class's unit vector.

    >>> head = saturated(Network([([[1, 0], [0, 1]], [0, 0])]), "1/4")
    >>> head.piece_at(["1/2", "3/4"]).bias
    [Fraction(0, 1), Fraction(1, 1)]
    """
    scale = 1 / read_positive(delta, "delta")
    if network.classes < 2:
        raise InputError("a saturated head needs a network with at least two outputs")
    *hidden, last = network.layers
    identity = np.eye(network.classes, dtype=np.int64)
    own, rival = np.nonzero(1 - identity)
    gaps = Rationals(identity[rival] - identity[own]) * scale
    return Network(
        [
            *((layer.weight, layer.bias) for layer in hidden),
            # In place of the last layer: after it, a ReLU would cut off the negative outputs.
            (gaps @ last.weight, gaps @ last.bias + Rationals(np.ones_like(own))),
            (-identity[own].T, [1] * network.classes),
            (identity, [0] * network.classes),
        ]
    )
