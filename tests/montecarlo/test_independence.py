"""Samplers that would make an interval lie."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from montecarlo import Law, attack_rate, audit_privacy
from theorems.errors import InputError


def uniform(shape, generator):
    return 2 * torch.rand(shape, generator=generator) - 1


def with_a_shared_row(shape, generator):
    masks = uniform(shape, generator)
    masks[:, 0] = masks[0, 0].clone()
    return masks


def measured(sampler):
    law = type("Mine", (Law,), {"name": "mine", "draw": lambda _, *given: sampler(*given)})
    x, y = torch.zeros(1, 2), torch.zeros(1, dtype=torch.long)
    return attack_rate(nn.Linear(2, 2), x, y, law=law(1), attack="fgsm", rho=1, trials=2000)


@pytest.mark.parametrize(
    "sampler",
    [
        lambda shape, g: uniform(shape[1:], g).expand(shape),
        lambda shape, g: uniform(shape[1:], g).sign().expand(shape),
        lambda shape, g: uniform(shape[1:], g) + uniform(shape, g) / 100,
        lambda shape, g: uniform(shape, g).repeat_interleave(2, 0)[: shape[0]],
        lambda shape, g: uniform(shape, torch.Generator().manual_seed(0)),
        lambda shape, g: uniform(shape[1:], torch.Generator().manual_seed(0)).expand(shape),
        with_a_shared_row,
    ],
)
def test_a_law_that_repeats_its_draws_gets_no_interval(sampler):
    with pytest.raises(InputError, match="the law 'mine' repeats"):
        measured(sampler)


@pytest.mark.parametrize(
    "sampler",
    [
        lambda shape, g: uniform(shape, g).sign(),
        lambda shape, g: (uniform(shape, g) > 0.99).float(),
        lambda shape, g: uniform((shape[0], 1, 1), g).expand(shape),
        lambda shape, g: torch.zeros(shape),
    ],
)
def test_a_discrete_law_repeats_by_chance_and_is_measured(sampler):
    assert measured(sampler).trials == 2000


@pytest.mark.parametrize("columns", [(), (2,)])
def test_nan_is_an_outcome_like_any_other(columns):
    def leaking(mark):
        def sampler(given, count, rng):
            outcomes = np.zeros((count, *columns))
            outcomes[rng.random(count) < 0.01 * given] = mark
            return outcomes

        return audit_privacy(sampler, 0, 1, draws=100_000).epsilon

    assert leaking(math.nan) == leaking(-1) > 4
