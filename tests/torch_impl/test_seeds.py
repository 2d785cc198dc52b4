import numpy as np
import pytest

from theorems import InputError
from theorems.seeds import derive


def test_a_path_of_numbers_is_numpys_seed_sequence():
    assert derive(7, 2, 40) == np.random.SeedSequence([7, 2, 40]).generate_state(1, np.uint64)[0]


def test_each_purpose_gets_a_seed_of_its_own():
    purposes = [(), ("mask",), ("images",), (1,), (-1,), (0.5,), ("batch", 1), (1, "batch")]
    seeds = {derive(seed, *purpose) for seed in (0, 1) for purpose in purposes}
    assert len(seeds) == 2 * len(purposes)


def test_a_negative_seed_is_refused():
    with pytest.raises(InputError, match="seed must be at least 0"):
        derive(-1, "mask")
