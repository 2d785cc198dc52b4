"""An upper bound on the entries of W_z, for every z in a box."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from constructions.parsing import read_number
from theorems.errors import InputError
from torch_impl.certification.bounds import Bounds
from torch_impl.certification.intervals import Interval, Rounding, box_around
from torch_impl.certification.lowering import Network, lowered
from torch_impl.certification.steps import Affine
from torch_impl.forward import evaluating
from torch_impl.streams import check_batch


def gradient_bound(model: nn.Module, x: Tensor, rho: float) -> Tensor:
    """For each point, an upper bound on |W| within `rho` of it in l∞, in float64.

    It holds on both sides of every kink, and the box is not clipped. With `rho=math.inf` it holds
    at every input. The model is taken in eval mode, and must be one that `certify` accepts.
    """
    check_batch(model, x)
    radius = math.inf if rho == math.inf else float(read_number(rho, "rho"))
    if radius < 0:
        raise InputError(f"rho must not be negative, and is {radius:g}")
    if not x.isfinite().all():
        raise InputError("x has entries that are not finite")
    bound, size = gradient_bounder(model, x, radius)
    if not len(x):
        return x.new_zeros(0, dtype=torch.float64)
    if radius == math.inf:
        return bound(x[:1]).repeat(len(x))
    return torch.cat([bound(block) for block in x.split(size)])


def gradient_bounder(
    model: nn.Module, x: Tensor, radius: float
) -> tuple[Callable[[Tensor], Tensor], int]:
    """That function of points like x, and how many it should be given at a time."""
    with torch.inference_mode(False), evaluating(model):
        network = lowered(model, x)
    outputs = torch.arange(math.prod(network.shapes[network.output]), device=x.device)

    @torch.inference_mode(False)
    @torch.no_grad()
    def bound(points: Tensor) -> Tensor:
        bounds = Bounds.of_output(network, box_around(points, radius))
        parts = (
            _at_input(network, bounds, picks, x.dtype).size.flatten(1).amax(1)
            for picks in bounds.picks(network.output, outputs, len(points))
        )
        largest = torch.stack([part.expand(len(points)) for part in parts]).amax(0)
        return largest.nan_to_num(math.inf, math.inf)

    return bound, max(network.block(x.device) // min(len(outputs), 16), 1)


def _at_input(network: Network, bounds: Bounds, picks: Tensor, dtype: torch.dtype) -> Interval:
    """Backpropagation in intervals, in which an undecided gate is both on and off."""
    pending = {network.output: Interval.between(picks, picks)}
    while index := max(pending):
        gradient, step = pending.pop(index), bounds.steps[index]
        if isinstance(step, Affine):
            # No entry feeds more results than the step has.
            parts = step.gradients(gradient, Rounding.of(dtype, math.prod(network.shapes[index])))
        else:
            parts = [step.gradients(bounds.values[step.sources[0]], gradient)]
        for source, part in zip(step.sources, parts, strict=True):
            if earlier := pending.get(source):
                spare = Rounding.of(dtype, 2).relative * (earlier.size + part.size)
                part = Interval.around(
                    earlier.centre + part.centre, earlier.radius + part.radius + spare
                )
            pending[source] = part
    return pending[0]
