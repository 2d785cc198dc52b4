"""Runs real networks: the decomposition, data, training and attacks."""

from torch_impl.conversion import from_exact
from torch_impl.data import load_data
from torch_impl.decomposition import BiasClassifier, Masked, decompose, jacobian, on_kink
from torch_impl.directions import sign_attack

__all__ = [
    "BiasClassifier",
    "Masked",
    "decompose",
    "from_exact",
    "jacobian",
    "load_data",
    "on_kink",
    "sign_attack",
]
