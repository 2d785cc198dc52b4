"""Every random number descends from one seed, by a path that names what it is for."""

import hashlib

import numpy as np
import torch

from theorems.errors import require_count


def derive(seed: int, *purpose: object) -> int:
    """A seed that depends on nothing else that was drawn, or on the order of the work."""
    path = "\0".join(map(str, (require_count("seed", seed, 0), *purpose)))
    return int.from_bytes(hashlib.sha256(path.encode()).digest()[:8]) >> 1


def torch_generator(seed: int, *purpose: object) -> torch.Generator:
    return torch.Generator().manual_seed(derive(seed, *purpose))


def numpy_generator(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng(derive(seed, *purpose))
