"""Checks that need exact networks. Each claim names its own."""
