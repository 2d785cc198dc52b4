"""Runs real networks: the decomposition, models, data, training and attacks."""

from torch_impl.attacks.running import pgd, run_attack
from torch_impl.attacks.surrogate import train_surrogate
from torch_impl.attacks.unclipped import sign_attack
from torch_impl.auditing import audit
from torch_impl.checkpoints import load_model
from torch_impl.conversion import from_exact
from torch_impl.data import load_data
from torch_impl.decomposition import BiasClassifier, Masked, decompose, jacobian, on_kink
from torch_impl.training.runs import train

__all__ = [
    "BiasClassifier",
    "Masked",
    "audit",
    "decompose",
    "from_exact",
    "jacobian",
    "load_data",
    "load_model",
    "on_kink",
    "pgd",
    "run_attack",
    "sign_attack",
    "train",
    "train_surrogate",
]
