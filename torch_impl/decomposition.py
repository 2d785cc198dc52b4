"""F(x) = W_x x + B_x, by two streams.

A second stream starts from 0 and passes through the same layers with the gates of x. Its output
is B_x. Nothing is subtracted, so no mask, however large, can cancel it away.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from theorems.errors import InputError, UnsupportedModelError

Watch = Callable[[Tensor], None]


@dataclass(frozen=True)
class Parts:
    """F(x), W_x x and B_x, each of shape (N, m)."""

    output: Tensor
    linear: Tensor
    bias: Tensor


class Masked(nn.Module):
    """The masked network F(x) + W_R x of equation (9). `mask` has shape (m, n)."""

    mask: Tensor

    def __init__(self, model: nn.Module, mask: Tensor) -> None:
        super().__init__()
        if mask.ndim != 2:
            raise InputError(f"a mask has shape (classes, inputs), not {tuple(mask.shape)}")
        self.model = model
        self.register_buffer("mask", mask)

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x) + x.flatten(1) @ self.mask.T


class BiasClassifier(nn.Module):
    """The classifier B_F: `head(x)` is the bias part of `model` at x."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        return two_streams(self.model, x)[1]


def decompose(model: nn.Module, x: Tensor) -> Parts:
    """The output of `model` on the batch `x`, and its linear and bias parts."""
    output, bias = two_streams(model, x)
    return Parts(output, output - bias, bias)


def jacobian(model: nn.Module, x: Tensor) -> Tensor:
    """W_x for each input, of shape (N, m, n)."""
    with torch.enable_grad():
        x = x.detach().requires_grad_()
        output = model(x)
        rows = [torch.autograd.grad(c.sum(), x, retain_graph=True)[0] for c in output.unbind(1)]
    return torch.stack(rows, 1).flatten(2)


def two_streams(
    model: nn.Module, x: Tensor, softness: float = 0.0, watch: Watch | None = None
) -> tuple[Tensor, Tensor]:
    """F(x) and B_x. `watch` sees each pre-activation.

    With `softness`, the values are the same, but the bias stream's backward pass takes each gate
    for sigmoid(pre-activation / softness).
    """
    if not isinstance(x, Tensor) or not x.is_floating_point() or x.ndim < 2:
        raise InputError("x must be a batch: a floating-point tensor with one row per input")

    def through(module: nn.Module, name: str, h: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        kind = type(module)
        if kind is nn.Sequential:
            for index, layer in enumerate(module):  # type: ignore[arg-type,var-annotated]
                h, b = through(layer, f"{name}[{index}]", h, b)
            return h, b
        if isinstance(module, Masked):
            output, bias = through(module.model, name, h, b)
            return output + h.flatten(1) @ module.mask.T, bias + b.flatten(1) @ module.mask.T
        if isinstance(module, nn.Linear):
            wanted, given = (module.in_features, module.weight.dtype), (h.shape[-1], h.dtype)
            if wanted != given:
                raise InputError(
                    "{} takes {} inputs of {}, not {} of {}".format(name, *wanted, *given)
                )
        if kind in (nn.Linear, nn.Flatten):
            return module(h), module(b)
        if kind is not nn.ReLU:
            raise UnsupportedModelError(f"{name} is a {kind.__name__}, which has no bias part here")
        if watch:
            watch(h)
        gate = (h > 0).to(h.dtype)
        if softness:
            smooth = torch.sigmoid(h / softness)
            gate = gate + (smooth - smooth.detach())
        return h.relu(), b * gate

    output, bias = through(model, "model", x, x.new_zeros(1, *x.shape[1:]))
    return output, bias.expand_as(output)
