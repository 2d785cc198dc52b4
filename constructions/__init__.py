"""Builds exactly: rational ReLU and step networks, and the networks of Theorem 2.1."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
