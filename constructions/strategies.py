"""Hypothesis strategies for exact networks, points and scenarios.

Numbers are small multiples of a power of 1/2. Floats hold them exactly, and kinks and ties, where
implementations disagree, come up often.
"""

from fractions import Fraction
from itertools import pairwise

from hypothesis import strategies as st

from constructions.network import Network
from constructions.rationals import Rationals
from constructions.scenario import Scenario

__all__ = ["networks", "points", "scenarios"]

_PARAMETERS = st.integers(-8, 8).map(lambda top: Fraction(top, 4))


def _vectors(entries: st.SearchStrategy, size: int) -> st.SearchStrategy[list]:
    return st.lists(entries, min_size=size, max_size=size)


def points(dimension: int) -> st.SearchStrategy[list[Fraction]]:
    """Points of the unit cube."""
    return _vectors(st.integers(0, 16).map(lambda top: Fraction(top, 16)), dimension)


@st.composite
def networks(
    draw: st.DrawFn, *, dimension: int | None = None, classes: int | None = None
) -> Network:
    """One or two hidden layers of up to four units; unless given, n ≤ 3 and m ≤ 4."""
    widths = [
        dimension or draw(st.integers(1, 3)),
        *draw(st.lists(st.integers(1, 4), min_size=1, max_size=2)),
        classes or draw(st.integers(2, 4)),
    ]
    return Network(
        (draw(_vectors(_vectors(_PARAMETERS, columns), rows)), draw(_vectors(_PARAMETERS, rows)))
        for columns, rows in pairwise(widths)
    )


@st.composite
def scenarios(
    draw: st.DrawFn, *, dimension: int | None = None, classes: int | None = None
) -> Scenario:
    """A network with one to three labelled points and a radius."""
    network = draw(networks(dimension=dimension, classes=classes))
    chosen = draw(st.lists(points(network.dimension), min_size=1, max_size=3))
    labels = draw(_vectors(st.integers(0, network.classes - 1), len(chosen)))
    rho = Fraction(draw(st.integers(1, 8)), 16)
    return Scenario(network, Rationals.of(chosen), tuple(labels), rho)
