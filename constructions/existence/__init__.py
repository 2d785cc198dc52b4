"""Theorem 2.1 made constructive: networks whose bias part classifies given regions or points."""
