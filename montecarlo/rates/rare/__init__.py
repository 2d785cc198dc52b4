"""Rates too small to meet by chance, on small scenarios: exactly, or by importance sampling."""
