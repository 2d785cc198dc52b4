"""Interval bound propagation as a loss (Gowal and others, 2018).

While ε grows, two penalties keep the intervals narrow and the units alive (after Shi, Wang, Zhang,
Yi and Hsieh, 2021). Without them a deep network collapses to a constant.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from torch_impl.certification.bound_rules import Affine, Kink
from torch_impl.certification.lowering import lowered
from torch_impl.certification.propagation import Bounds
from torch_impl.certification.tensor_intervals import TensorInterval
from torch_impl.modules.modes import training_flags_off

_PENALTY = 0.5
# A layer's mean radius may be so many times the first one's, and its surely active and surely
# inactive units may outweigh each other by as much.
_TOLERANCE = 2
_PENALISED_IMAGES = 32


def ibp_loss(model: nn.Module, x: Tensor, y: Tensor, eps: float, ramp_left: float) -> Tensor:
    """For each image, the cross-entropy of the worst logits that intervals allow."""
    with training_flags_off(model):
        network = lowered(model, x, training=True)
    box = TensorInterval.between((x - eps).clamp(min=0), (x + eps).clamp(max=1))
    bounds = Bounds.of_output(network, box)
    loss = cross_entropy(-bounds.leads(y), y, reduction="none")
    return loss + _PENALTY * ramp_left * _penalty(bounds) if ramp_left else loss


def _penalty(bounds: Bounds) -> Tensor | float:
    """Over the layers of gates, after the first step that mixes entries."""
    first, found = None, []
    for step in bounds.steps.values():
        value = bounds.values[step.sources[0]]
        if first is None and isinstance(step, Affine) and step.terms > 1:
            first = value.radius.mean()
        elif first is not None and isinstance(step, Kink):
            centre, radius = value.centre[:_PENALISED_IMAGES], value.radius[:_PENALISED_IMAGES]
            active, inactive = ((side * (side > radius)).sum() for side in (centre, -centre))
            balance = active.minimum(inactive) / active.maximum(inactive).clamp(min=1e-6)
            ratios = torch.stack([first / radius.mean().clamp(min=1e-9), balance])
            found.append((1 - _TOLERANCE * ratios).relu().sum())
    return sum(found, 0.0) / max(len(found), 1)
