"""Hypothesis strategies for exact networks, points and scenarios.

Numbers are small multiples of a power of 1/2. Floats hold them exactly, and kinks and ties, where
implementations disagree, come up often.
"""

from fractions import Fraction
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

from constructions.network import Network
from constructions.rationals import Rationals
from constructions.scenario import Scenario

__all__ = ["networks", "points", "scenarios"]

__all__ = ["networks", "points", "scenarios"]

_PARAMETERS = st.integers(-8, 8).map(lambda top: Fraction(top, 4))
# Hypothesis favours the first of a list, and shrinks toward it.
_NONZERO = st.sampled_from([Fraction(s * top, 4) for top in (4, 2, 8, 1, 3, 6) for s in (1, -1)])
# A pre-activation at the first point, as a share of how far it can move within the radius.
_NEAR_A_KINK = st.sampled_from([Fraction(top, 4) for top in (2, -2, 1, -1, 3, -3, 0, 4, -4)])
_NEAR_A_TIE = st.integers(-2, 2).map(lambda top: Fraction(top, 64))


def _vectors(entries: st.SearchStrategy, size: int) -> st.SearchStrategy[list]:
    return st.lists(entries, min_size=size, max_size=size)


def points(dimension: int) -> st.SearchStrategy[list[Fraction]]:
    """Points of the unit cube."""
    return _vectors(st.integers(0, 16).map(lambda top: Fraction(top, 16)), dimension)


def _widths(draw: st.DrawFn, dimension: int | None, classes: int | None) -> list[int]:
    return [
        dimension or draw(st.integers(1, 3)),
        *draw(st.lists(st.integers(1, 4), min_size=1, max_size=2)),
        classes or draw(st.integers(2, 4)),
    ]


@st.composite
def networks(
    draw: st.DrawFn, *, dimension: int | None = None, classes: int | None = None
) -> Network:
    """One or two hidden layers of up to four units; unless given, n ≤ 3 and m ≤ 4."""
    return Network(
        (draw(_vectors(_vectors(_PARAMETERS, columns), rows)), draw(_vectors(_PARAMETERS, rows)))
        for columns, rows in pairwise(_widths(draw, dimension, classes))
    )


@st.composite
def scenarios(
    draw: st.DrawFn, *, dimension: int | None = None, classes: int | None = None
) -> Scenario:
    """A network of those sizes, with one to three labelled points and a radius.

    The first point is near the bias classifier's decision boundary, so that most have 0 < C < 1.
    """
    widths = _widths(draw, dimension, classes)
    chosen = draw(st.lists(points(widths[0]), min_size=1, max_size=3))
    labels = draw(_vectors(st.integers(0, widths[-1] - 1), len(chosen)))
    rho = Fraction(draw(st.integers(1, 8)), 16)
    network = _network_undecided_near(draw, widths, chosen[0], rho)
    return Scenario(network, Rationals.of(chosen), tuple(labels), rho)


def _network_undecided_near(
    draw: st.DrawFn, widths: list[int], point: list[Fraction], rho: Fraction
) -> Network:
    """The bias part changes only at a kink, so units switch within rho and classes nearly tie."""
    layers: list[tuple[np.ndarray, np.ndarray]] = []
    values = np.array(point)
    for columns, rows in pairwise(widths[:-1]):
        weight = np.array(draw(_vectors(_vectors(_NONZERO, columns), rows)))
        reach = rho * np.abs(weight).sum(axis=1) if not layers else rho
        wanted = reach * np.array(draw(_vectors(_NEAR_A_KINK, rows)))
        layers.append((weight, wanted - weight @ values))
        values = np.maximum(wanted, 0)
    # Rows that are alike would keep their classes level everywhere.
    first = draw(_vectors(_PARAMETERS, widths[-2]))
    gaps = draw(_vectors(_vectors(_NONZERO, widths[-2]), widths[-1] - 1))
    weight = np.array([first, *(np.add(first, gap) for gap in gaps)])
    ties = np.array(draw(_vectors(_NEAR_A_TIE, widths[-1])))
    across_a_kink = [point + side * rho * np.sign(layers[0][0][0]) for side in (1, -1)]
    for signed in (weight, -weight):  # if a kink favours the leader, negated it favours a rival
        shift = Network([*layers, (signed, [0] * widths[-1])]).piece_at(point).bias
        network = Network([*layers, (signed, ties - np.array(shift))])
        if (network.labels(across_a_kink) != network.labels(point)).any():
            break
    return network
