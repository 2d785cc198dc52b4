"""Faults to plant, one at a time: each is an edit to a file, and the test that must catch it."""

from tests.faults.planted import certificates, directions, networks, proofs, rates

FAULTS = [*proofs.FAULTS, *rates.FAULTS, *directions.FAULTS, *networks.FAULTS, *certificates.FAULTS]
