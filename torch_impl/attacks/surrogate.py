"""The transfer attack's stand-in for a classifier."""

import math

import torch
from torch import Tensor, nn

from theorems.errors import InputError, require_count
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.referee import check_images
from torch_impl.data import Split
from torch_impl.training.architectures import build_model
from torch_impl.training.recipe import Recipe
from torch_impl.training.trainer import train_in_memory


def train_surrogate(
    model: nn.Module,
    x: Tensor,
    *,
    head: str = "bias",
    steps: int = 400,
    seed: int = 0,
    bounds: tuple[float, float] | None = None,
) -> nn.Module:
    """A LeNet-5 (an MLP, if `x` are not images) trained on the classifier's softmax at `x`."""
    x = check_images(model, x, bounds)
    if not len(x):
        raise InputError("a surrogate needs images to learn from")
    defender, shape = Defender(model, x, head), tuple(x.shape[1:])
    name = "lenet5" if len(shape) == 3 and min(shape[1:]) >= 4 else "mlp"
    batch_size = min(64, len(x))
    epochs = math.ceil(require_count("steps", steps, 1) / (len(x) // batch_size))
    recipe = Recipe(name, "plain", 0.0, epochs, batch_size, augment="none", seed=seed)
    with torch.inference_mode(False), torch.enable_grad():
        answers = Split(x.clone(), defender.scores(x).softmax(1).clone())
        return train_in_memory(
            lambda: build_model(name, shape, defender.classes).to(x.dtype), answers, recipe
        )
