"""Finite random variables in claims: their probabilities, sums and privacy."""
