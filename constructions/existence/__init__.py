"""Theorem 2.1 made constructive: networks whose bias part classifies given regions or points."""

from fractions import Fraction

# The volume on which a network for regions may be wrong.
DEFAULT_EPSILON = Fraction(1, 50)
