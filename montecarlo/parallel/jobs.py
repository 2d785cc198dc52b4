"""A job: a fixed number of independent draws, cut into blocks that can be counted anywhere."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch

from montecarlo.rates.attack_setup import AttackSetup
from theorems.seeds import derive
from theorems.versions import code_versions

# Entries of the points in one batch: few enough to stay in the cache.
_ENTRIES_PER_BATCH = 2**21
# In a high dimension, fewer trials than this would leave the matrix products waiting for memory.
_FEWEST_TRIALS = 128
_MOST_TRIALS = 8192
_BATCHES_PER_BLOCK = 4


@dataclass(frozen=True, eq=False)
class Job(ABC):
    """The sizes of batches and blocks, and their seeds, follow from the fields alone."""

    setup: AttackSetup
    draws: int
    seed: int

    @property
    def shape(self) -> tuple[int, int]:
        """Of a tally: entry (i, j) counts the draws with j successes at the i-th scale."""
        return 1, 2

    @property
    def batch_draws(self) -> int:
        return max(_FEWEST_TRIALS, min(_ENTRIES_PER_BATCH // self.setup.n, _MOST_TRIALS))

    @property
    def block_draws(self) -> int:
        return _BATCHES_PER_BLOCK * self.batch_draws

    @property
    def blocks(self) -> int:
        return -(-self.draws // self.block_draws)

    @property
    def most_threads(self) -> int:
        """How many blocks fit in memory side by side. It changes no count."""
        return sys.maxsize

    def prepare(self) -> None:
        """Computes what all blocks share, so that they do not each do so at once."""
        _ = self.setup.labels

    @abstractmethod
    def tallies(self, block: int) -> Iterator[np.ndarray]:
        """One for each batch of the block."""

    def batches(self, block: int) -> Iterator[tuple[range, int]]:
        """The draws of each batch of the block, and its seed."""
        draws = range(self.draws)[block * self.block_draws :][: self.block_draws]
        for start, stop in pairwise([draws.start, *self.cuts(draws), draws.stop]):
            count = -(-(stop - start) // self.batch_draws)
            for first, last in pairwise(
                start + (stop - start) * i // count for i in range(count + 1)
            ):
                yield range(first, last), derive(self.seed, "batch", first)

    def cuts(self, draws: range) -> list[int]:
        """Those of the draws at which a new batch must begin."""
        return []

    def identity(self) -> list[object]:
        """All that the counts depend on, besides the toolkit itself."""
        sizes = (self.draws, self.shape, self.batch_draws, self.block_draws)
        return [type(self).__name__, self.setup.digest, self.seed, sizes]


def binary_tally(successes: torch.Tensor) -> np.ndarray:
    count = int(successes.sum())
    return np.array([[len(successes) - count, count]])


def counting_versions() -> dict[str, str]:
    """The code that counts. Two processes give the same counts only if they agree on it."""
    return code_versions("theorems", "constructions", "torch_impl", "montecarlo")
