"""Checks that need laws and sampling. Each claim names its own."""
