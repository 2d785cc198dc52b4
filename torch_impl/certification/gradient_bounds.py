"""An upper bound on the entries of W_z, for every z in a box."""

import math
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn

from constructions.typed_input import read_number
from theorems.errors import InputError
from theorems.progress import working
from torch_impl.bias.streams import check_batch
from torch_impl.certification.bound_rules import Affine
from torch_impl.certification.lowering import lowered
from torch_impl.certification.propagation import Bounds
from torch_impl.certification.step_graph import StepGraph
from torch_impl.certification.tensor_intervals import Rounding, TensorInterval, box_around
from torch_impl.modules.classifiers import as_classifier
from torch_impl.runtime.devices import require_float64


def gradient_bound(model: nn.Module, x: Tensor, rho: float) -> Tensor:
    """For each point, an upper bound on |W| within `rho` of it in l∞, in float64.

    It holds on both sides of every kink, and the box is not clipped. With `rho=math.inf` it holds
    at every input. The model is taken in eval mode, and must be one that `certify` accepts.
    """
    return gradient_norm_bounds(model, x, rho)[:, 0]


def gradient_norm_bounds(model: nn.Module, x: Tensor, rho: float) -> Tensor:
    """Likewise, with a column for each of the `norms_of` W."""
    check_batch(model, x)
    require_float64(x.device)
    radius = math.inf if rho == math.inf else float(read_number(rho, "rho"))
    if radius < 0:
        raise InputError(f"rho must not be negative, and is {radius:g}")
    if not x.isfinite().all():
        raise InputError("x has entries that are not finite")
    found = x.new_zeros(len(x), 3, dtype=torch.float64)
    with torch.inference_mode(False), torch.no_grad():
        network = lowered(as_classifier(model, x), x)
        points = x[:1] if radius == math.inf else x
        size = max(network.block(x.device) // 8, 1)  # several outputs go back at once
        blocks = []
        with working("a bound on the gradient", len(points)) as advance:
            for block in filter(len, points.split(size)):
                blocks.append(norms_of(_sizes(network, box_around(block, radius), x.dtype)))
                advance(len(block))
    return found + torch.cat(blocks) if blocks else found


def norms_of(parts: Iterable[Tensor]) -> Tensor:
    """For each point's matrix, which comes in parts: its largest entry, the sum of its entries'
    sizes, and its Frobenius norm."""
    found = []
    for part in parts:
        sizes = part.flatten(1).abs().double().nan_to_num(math.inf, math.inf)
        found.append(torch.stack([sizes.amax(1), sizes.sum(1), sizes.square().sum(1)]))
    largest, sums, squares = torch.stack(found, dim=2)
    return torch.stack([largest.amax(1), sums.sum(1), squares.sum(1).sqrt()], dim=1)


def _sizes(network: StepGraph, box: TensorInterval, dtype: torch.dtype) -> Iterator[Tensor]:
    bounds = Bounds.of_output(network, box)
    outputs = torch.arange(math.prod(network.shapes[network.output]), device=box.centre.device)
    for picks in bounds.picks(network.output, outputs, len(box.centre)):
        yield _at_input(network, bounds, picks, dtype).size


def _at_input(
    network: StepGraph, bounds: Bounds, picks: Tensor, dtype: torch.dtype
) -> TensorInterval:
    """Backpropagation in intervals, in which an undecided gate is both on and off."""
    pending = {network.output: TensorInterval.between(picks, picks)}
    while index := max(pending):
        gradient, step = pending.pop(index), bounds.steps[index]
        if isinstance(step, Affine):
            # No entry feeds more results than the step has.
            parts = step.gradients(gradient, Rounding.of(dtype, math.prod(network.shapes[index])))
        else:
            parts = step.gradients(bounds.values[step.sources[0]], gradient)
        for source, part in zip(step.sources, parts, strict=True):
            if earlier := pending.get(source):
                spare = Rounding.of(dtype, 2).relative * (earlier.size + part.size)
                part = TensorInterval.around(
                    earlier.centre + part.centre, earlier.radius + part.radius + spare
                )
            pending[source] = part
    return pending[0]
