"""Data sets as tensors."""

from dataclasses import dataclass

import torch
from torch import Tensor

from theorems.errors import unknown_name


@dataclass(frozen=True)
class Split:
    """Images `x` of shape (N, C, H, W) in [0, 1], and their labels `y`."""

    x: Tensor
    y: Tensor


@dataclass(frozen=True)
class Data:
    train: Split
    test: Split


def load_data(source: str) -> Data:
    """The data set of that name. "digits" is bundled with scikit-learn; every fifth is a test."""
    if source != "digits":
        raise unknown_name("data set", source, ["digits"])
    from sklearn.datasets import load_digits  # slow to import

    digits = load_digits()
    x = torch.tensor(digits.images / 16, dtype=torch.float32).unsqueeze(1)
    y = torch.tensor(digits.target, dtype=torch.long)
    held_out = torch.arange(len(y)) % 5 == 0
    return Data(Split(x[~held_out], y[~held_out]), Split(x[held_out], y[held_out]))
