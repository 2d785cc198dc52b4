"""The range of the inputs, which Foolbox calls their bounds."""

import math
from typing import Any

from theorems.errors import InputError

Range = tuple[float, float]
UNIT_RANGE: Range = (0.0, 1.0)


def read_range(bounds: Any) -> Range:
    """Two numbers, or their texts, of which either may be infinite."""
    if bounds is None:
        return UNIT_RANGE
    try:
        low, high = map(float, () if isinstance(bounds, str) else bounds)
    except (TypeError, ValueError):
        low = high = math.nan
    if not low < high:
        raise InputError(f"bounds must be two numbers (low, high), with low < high, not {bounds!r}")
    return low, high


def spelled(bounds: Range) -> str:
    """As a command takes it. JSON has no number for an infinite end."""
    return ",".join(repr(end).removesuffix(".0") for end in bounds)


def outside(least: float, most: float, bounds: Range) -> str:
    return f"from {least:.7g} to {most:.7g}, outside [{bounds[0]:g}, {bounds[1]:g}]"
