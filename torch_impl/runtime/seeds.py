"""Torch's generators, seeded as `theorems.seeds` says."""

import torch

from theorems.seeds import derive


def torch_generator(seed: int, *purpose: object) -> torch.Generator:
    return torch.Generator().manual_seed(derive(seed, *purpose))
