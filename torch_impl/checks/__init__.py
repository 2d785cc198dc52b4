"""Checks of claims that need autograd."""

from torch_impl.checks import gradients, training

CHECKS = [gradients.CHECKS, training.CHECKS]
