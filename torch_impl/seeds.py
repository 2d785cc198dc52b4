"""Seeds for training and attacks."""

import numpy as np


def seed_for(*path: int) -> int:
    """A seed that depends on the path alone: the user's seed, then numbers that say what for."""
    return int(np.random.SeedSequence(path).generate_state(1, np.uint64)[0])
