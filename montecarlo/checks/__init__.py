"""Checks of claims that need laws and sampling."""

from montecarlo.checks import attackers, densities, privacy, signs

CHECKS = [attackers.CHECKS, densities.CHECKS, privacy.CHECKS, signs.CHECKS]
