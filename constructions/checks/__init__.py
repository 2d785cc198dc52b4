"""Checks of claims that need exact networks."""

from constructions.checks import decomposition

CHECKS = [decomposition.CHECKS]
