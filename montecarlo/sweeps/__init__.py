"""Rates over a range of λ, set against bounds."""
