"""The number that someone meant by a float."""

from fractions import Fraction


def simplest_fraction(value: float) -> Fraction:
    """The simple fraction that rounds to this float, else its shortest decimal."""
    simple = Fraction(value).limit_denominator(10**6)
    return simple if float(simple) == value else Fraction(repr(value))
