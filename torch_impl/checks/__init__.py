"""Checks that need autograd. Each claim names its own."""
