"""Equations (3), (4) and (9) on a user's module: its own forward pass and autograd, against ours.

They run on a copy in float64. In float32, rounding alone flips a few of a large network's gates.
"""

from collections.abc import Iterator
from copy import deepcopy
from pkgutil import resolve_name
from typing import Any

import torch
from torch import Tensor, nn

from theorems.claims import Claim
from theorems.errors import users_code
from theorems.measurements import Measurement, Measurements, rounded
from torch_impl.bias.decomposition import Masked
from torch_impl.bias.streams import Streams, weighted_gradient
from torch_impl.modules.modes import evaluating
from torch_impl.runtime.seeds import torch_generator

MOST_POINTS = 64
_HUGE = 1e8
_STEPS = (1e-2, 1e-4, 1e-6, 1e-8)


class _Output:
    """One output of a module at one point, by the module itself."""

    def __init__(self, model: nn.Module, x: Tensor, index: int) -> None:
        with torch.no_grad():
            output = model(x.clone())
        self.pick = torch.zeros_like(output)
        self.pick[0, index] = 1
        self.value = output[0, index]
        self.row = weighted_gradient(lambda z: model(z.clone()), x, self.pick).flatten()
        self.linear = self.row @ x.flatten()
        self.size = float(output.abs().max() + self.row.abs() @ x.flatten().abs()) or 1.0

    def case(self, **values: Any) -> Measurement:
        """The equations keep their truth under scaling, and rounding is relative to this size."""
        return {name: rounded(value / self.size) for name, value in values.items()}


def same_piece(
    model: nn.Module, streams: Streams, x: Tensor, i: int, generator: torch.Generator
) -> Iterator[Measurement]:
    direction = _uniform(x.shape, generator, x)
    z = next((z for s in _STEPS if streams.same_pattern(x, z := x + s * direction)), None)
    if z is not None and not streams.on_kink(x):
        here, there = _Output(model, x, i), _Output(model, z, i)
        bias, moved_bias = streams.bias(x)[0, i], streams.bias(z)[0, i]
        yield here.case(
            F_z=there.value,
            linear_z=here.row @ z.flatten(),
            B_x=bias,
            drift=(there.row - here.row).abs().sum() + abs(moved_bias - bias),
            B_used=here.value - here.linear,
        )


def by_gradient(
    model: nn.Module, streams: Streams, x: Tensor, i: int, generator: torch.Generator
) -> Iterator[Measurement]:
    if not streams.on_kink(x):
        here = _Output(model, x, i)
        yield here.case(F_x=here.value, along=here.linear, B_x=streams.bias(x)[0, i])


def under_a_mask(
    model: nn.Module, streams: Streams, x: Tensor, i: int, generator: torch.Generator
) -> Iterator[Measurement]:
    if streams.on_kink(x):
        return
    bias = streams.bias(x)[0]
    mask = _uniform((len(bias), x.numel()), generator, x)
    seen = _Output(Masked(model, mask), x, i)
    row = streams.gradient(x, seen.pick).flatten()
    under_huge = Streams(Masked(model, _HUGE * mask), x).bias(x)[0, i]
    columns = torch.randint(x.numel(), (2,), generator=generator)
    for j, found in zip(columns, (seen.value - seen.linear, under_huge), strict=True):
        yield seen.case(seen=seen.row[j], W_x=row[j], W_R=mask[i, j], B_seen=found, B_x=bias[i])


def _uniform(shape: Any, generator: torch.Generator, like: Tensor) -> Tensor:
    return torch.rand(shape, generator=generator, dtype=like.dtype).to(like.device) * 2 - 1


def measure_equation(claim: Claim, model: nn.Module, x: Tensor, seed: int) -> Measurements:
    """At one random output of each of some points, apart from those on a kink."""
    generator = torch_generator(seed, "on a model")
    x = x[torch.randperm(len(x), generator=generator)[:MOST_POINTS]].double()
    with users_code("a copy of the model in float64"), evaluating(model):
        model = deepcopy(model).double().requires_grad_(False)
        classes = model(x[:1].clone()).shape[1]
    streams, outputs = Streams(model, x[:1]), torch.randint(classes, (len(x),), generator=generator)
    each = zip(x.split(1), outputs.tolist(), strict=True)
    cases_at = resolve_name(claim.on_model)
    cases = (c for at, i in each for c in cases_at(model, streams, at, i, generator))
    return Measurements(claim, cases)
