"""Two more ReLU layers, which make any classifier a bias classifier."""

import math

import torch
from torch import Tensor, nn

from theorems.errors import InputError
from torch_impl.modules.forward import is_just
from torch_impl.modules.logits import class_scores
from torch_impl.modules.modes import Wrapper

# Few inputs have so small a lead, and dividing by a power of two rounds nothing.
DELTA = 2.0**-10


class Saturated(Wrapper):
    """F_l = relu(1 − Σ over j ≠ l of relu(1 − (G_l − G_j) / δ)), where G is `model`."""

    def __init__(self, model: nn.Module, delta: float) -> None:
        super().__init__(model)
        self.delta = delta

    def forward(self, x: Tensor) -> Tensor:
        logits = class_scores(self.model(x))
        leads = logits.unsqueeze(2) - logits[:, rivals_of(logits.shape[1], logits.device)]
        return (1 - (1 - leads / self.delta).relu().sum(2)).relu()


def without_saturated_head(model: nn.Module) -> nn.Module:
    while is_just(Saturated, model):
        model = model.get_submodule("model")
    return model


def rivals_of(classes: int, device: torch.device) -> Tensor:
    """A row for each class, which lists the others."""
    own = torch.arange(classes, device=device).unsqueeze(1)
    return (own + own.T[:, 1:]) % classes


def with_saturated_head(model: nn.Module, *, delta: float = DELTA) -> nn.Module:
    """A ReLU network whose bias part gives the label of `model`, which it keeps as `.model`.

    Wherever one logit leads all others by `delta`, both its output and its bias part are that
    class's one-hot vector, and W_x = 0. This is the claim `saturated-head`.
    """
    if not isinstance(model, nn.Module):
        raise InputError(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    if isinstance(delta, bool) or not isinstance(delta, int | float) or not 0 < delta < math.inf:
        raise InputError(f"delta must be a number above 0, not {delta!r}")
    return Saturated(model, float(delta))
