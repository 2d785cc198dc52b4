"""Checks of claims that need laws and sampling."""

from montecarlo.checks import densities, signs

CHECKS = [densities.CHECKS, signs.CHECKS]
