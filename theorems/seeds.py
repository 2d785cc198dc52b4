"""Every random number descends from one seed, by a path that names what it is for."""

import zlib

import numpy as np

from theorems.errors import require_count


def derive(seed: int, *purpose: object) -> int:
    """A seed that depends on nothing else that was drawn, nor on the order of the work.

    Interrupted training resumes from these seeds, so the recipe must not change. NumPy pads a
    short path with zeros: do not use both `derive(seed, "a")` and `derive(seed, "a", 0)`.
    """
    path = [require_count("seed", seed, 0), *map(_as_number, purpose)]
    return int(np.random.SeedSequence(path).generate_state(1, np.uint64)[0])


def _as_number(part: object) -> int:
    text = str(part)
    return int(text) if text.isdecimal() else zlib.crc32(text.encode())


def numpy_generator(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng(derive(seed, *purpose))
