"""Collects the evidence on claims, and takes verdicts from it."""
