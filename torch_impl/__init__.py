"""Runs real networks: the decomposition, models, data, training, attacks and certificates."""

from torch_impl.attacks.audits import audit
from torch_impl.attacks.single_attack import pgd, run_attack
from torch_impl.attacks.surrogate import train_surrogate
from torch_impl.attacks.unclipped import sign_attack
from torch_impl.bias.conversion import from_exact
from torch_impl.bias.decomposition import BiasClassifier, Masked, decompose, jacobian, on_kink
from torch_impl.bias.saturation import with_saturated_head
from torch_impl.certification.certificates import certify
from torch_impl.certification.gradient_bounds import gradient_bound
from torch_impl.checkpoints.checkpoint import load_model
from torch_impl.data import load_data
from torch_impl.training.runs import train

__all__ = [
    "BiasClassifier",
    "Masked",
    "audit",
    "certify",
    "decompose",
    "from_exact",
    "gradient_bound",
    "jacobian",
    "load_data",
    "load_model",
    "on_kink",
    "pgd",
    "run_attack",
    "sign_attack",
    "train",
    "train_surrogate",
    "with_saturated_head",
]
