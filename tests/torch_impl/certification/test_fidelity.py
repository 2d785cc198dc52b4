"""Models that a trace, or a copy in float64, would not describe."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import interpolate

from theorems.errors import UnsupportedModelError
from torch_impl import certify, gradient_bound, with_saturated_head


class Of(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def threshold(x):
    first = x.flatten(1)[:, 0]
    return torch.stack([first - 0.3, 0 * first], 1)


class Shifting(nn.Module):
    shift = 0.0

    def train(self, mode=True):
        self.shift = 0.0 if mode else 0.17
        return super().train(mode)

    def forward(self, x):
        return threshold(x - self.shift)


def certified(model, head="output", side=28):
    x, y = torch.full((3, 1, side, side), 0.5), torch.zeros(3, dtype=torch.long)
    return certify(model, x, y, 0.05, head=head, attacks=[]).certified.tolist()


RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (Of(lambda x: threshold(interpolate(x, size=166))), "rounding chooses the pixels"),
        (Of(lambda x: threshold(interpolate(x, scale_factor=41))), "rounding chooses the pixels"),
        (
            Of(lambda x: threshold(x + torch.from_numpy(RANDOM.random(1, "f4") / 99))),
            "call to call",
        ),
        (Of(lambda x: threshold(interpolate(x, None, 1.02, "bicubic"))), "backward pass"),
        (Of(lambda x: threshold((x > 0.5).float() @ x)), "coefficient from a comparison"),
        (Of(lambda x: threshold(x.gather(3, (x > 0.5).long()))), "index or a mask"),
        (Of(lambda x: threshold(x) if len(x) > 1 else -threshold(x)), "batch of one"),
    ],
)
def test_it_is_refused(model, reason):
    for attempt in (
        lambda: certified(model),
        lambda: certified(with_saturated_head(model), "bias"),
        lambda: gradient_bound(model, torch.rand(1, 1, 28, 28), 0.1),
    ):
        with pytest.raises(UnsupportedModelError, match=reason):
            attempt()


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
def test_a_resizing_is_refused_wherever_torchs_own_kernels_disagree(mode):
    x, disagreeing = torch.arange(4 * 28.0).view(1, 4, 28, 1), 0
    for size in range(2, 400):
        resize = Of(lambda x, size=size: interpolate(x, (size, 1), mode=mode))
        forms = x.double(), x.contiguous(memory_format=torch.channels_last)
        if not all(torch.equal(resize(form).float(), resize(x)) for form in forms):
            disagreeing += 1
            with pytest.raises(UnsupportedModelError, match="rounding chooses the pixels"):
                gradient_bound(nn.Sequential(resize, nn.Flatten()), x, 0.1)
    assert disagreeing


def test_the_rounding_of_a_weight_near_1_is_allowed_for():
    second, offset = torch.tensor([0.0, 1]), torch.tensor([1.00008e-4, 0])
    model = Of(lambda x: torch.lerp(x * second, torch.zeros(2), 0.9999) + offset)
    assert model(torch.ones(1, 2)).argmax() == 1
    assert not certify(
        model, torch.full((1, 2), 0.95), [0], 0.1, head="output", attacks=[]
    ).certified


def test_an_overflow_is_not_hidden_by_a_mask_of_0():
    first = torch.tensor([1.0, 0])
    model = Of(lambda x: (x - 2).relu() * 1e14 * 1e14 * 1e14 * (x < -1) + first)
    assert model(torch.full((1, 2), 3.0)).isnan().all()
    found = certify(model, torch.ones(1, 2), [0], 2, head="output", attacks=[], bounds=(0, 5))
    assert not found.certified


def test_a_models_own_train_has_its_say_in_either_mode():
    assert certified(Shifting()) == certified(Shifting().eval()) == [False] * 3


@pytest.mark.parametrize(
    "model",
    [
        Of(lambda x: threshold(interpolate(x, scale_factor=3))),
        Of(lambda x: threshold(x).squeeze()),
        Of(lambda x: threshold(x.mean((2, 3), dtype=torch.float32))),
    ],
)
def test_its_neighbours_are_certified(model):
    assert certified(model) == [True] * 3
