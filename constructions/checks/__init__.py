"""Checks of claims that need exact networks."""

from constructions.checks import decomposition, existence, hinge, saturation

CHECKS = [decomposition.CHECKS, existence.CHECKS, hinge.CHECKS, saturation.CHECKS]
