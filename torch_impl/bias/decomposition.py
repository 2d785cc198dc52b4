"""F(x) = W_x x + B_x, for any module that is piecewise affine."""

import warnings
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError, RelubiasWarning, UnsupportedModelError
from theorems.progress import working
from torch_impl.bias.exporting import exported_bias
from torch_impl.bias.streams import Streams, check_batch, jacobian_of
from torch_impl.graph.tracing import is_tracing
from torch_impl.modules.forward import evaluated_streams, keeping_buffers
from torch_impl.modules.logits import class_scores, logits_in
from torch_impl.modules.modes import Wrapper, evaluating
from torch_impl.runtime.precision import full_precision


@dataclass(frozen=True)
class Parts:
    """F(x), W_x x and B_x, each of shape (N, m)."""

    output: Tensor
    linear: Tensor
    bias: Tensor


class Masked(Wrapper):
    """The masked network F(x) + W_R x of equation (9). `mask` has shape (m, n)."""

    mask: Tensor

    def __init__(self, model: nn.Module, mask: Tensor) -> None:
        super().__init__(model)
        if mask.ndim != 2:
            raise InputError(f"a mask has shape (classes, inputs), not {tuple(mask.shape)}")
        self.register_buffer("mask", mask)

    def forward(self, x: Tensor) -> Tensor:
        output = logits_in(self.model(x))
        output = class_scores(output) if len(self.mask) > 1 else output.reshape(len(x), -1)
        if output.shape[1] != len(self.mask) > 1 or self.mask.shape[1] != x.shape[1:].numel():
            wanted = (output.shape[1], x.shape[1:].numel())
            raise InputError(f"the mask must have shape {wanted}, not {tuple(self.mask.shape)}")
        return output + x.flatten(1) @ self.mask.T


class BiasClassifier(Wrapper):
    """The classifier B_F: `head(x)` is the bias part of `model` at x.

    Its true gradient in x is 0, and asking for that gives a warning. With `softness`, the values
    are the same, but the backward pass takes each gate for a sigmoid and each max-pool for a
    softmax. Their temperature is `softness` times the root mean square of the layer's values.
    """

    softness = 0.0

    def __init__(self, model: nn.Module, *, softness: float = 0.0) -> None:
        super().__init__(model)
        if not 0 <= softness < torch.inf:
            raise InputError(f"softness must be 0 or more, not {softness}")
        self.softness = softness

    def forward(self, x: Tensor) -> Tensor:
        if is_tracing():
            raise UnsupportedModelError("a BiasClassifier is a bias part already; pass its .model")
        if torch.compiler.is_exporting():
            return _marked_unless_finite(exported_bias(self.model, x), x)
        streams = Streams(self.model, x, learning=torch.is_grad_enabled())
        bias = _parts(streams, x, self.softness)[1]
        return _WithoutGradient.apply(bias, x) if x.requires_grad and not self.softness else bias


class _WithoutGradient(torch.autograd.Function):
    """Other tools fail on an output that is not connected to x, and say nothing of one that is."""

    @staticmethod
    def forward(ctx: Any, bias: Tensor, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return bias.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        warnings.warn(
            "a bias classifier's gradient is zero, so an attack that follows it finds nothing, and "
            "that is no sign of robustness; use audit, or BiasClassifier(model, softness=0.3)",
            RelubiasWarning,
            stacklevel=1,
        )
        return gradient, torch.zeros_like(ctx.saved_tensors[0])


def decompose(model: nn.Module, x: Tensor) -> Parts:
    """The output of `model` in eval mode on the batch `x`, and its linear and bias parts."""
    output, bias = _parts(evaluated_streams(model, x, torch.is_grad_enabled()), x)
    return Parts(output, output - bias, bias)


def _parts(streams: Streams, x: Tensor, softness: float = 0.0) -> tuple[Tensor, Tensor]:
    output, bias = streams.parts(x, softness=softness)
    if x.is_meta:
        return output, bias
    if not bias.any():
        streams.warn_if_biasless()
    return output, bias if x.detach().sum().isfinite() else _marked_unless_finite(bias, x)


def _marked_unless_finite(bias: Tensor, x: Tensor) -> Tensor:
    """NaN shuts or opens a gate, and would leave no trace in B."""
    broken = ~x.flatten(1).isfinite().all(1)
    return bias.masked_fill(broken.view(-1, *[1] * (bias.ndim - 1)), torch.nan)


def on_kink(model: nn.Module, x: Tensor) -> Tensor:
    """For each input, whether a gate or a maximum is tied there between two different pieces.

    At such a point W_x and B_x follow a convention, and need not be those of a region beside it.
    """
    return evaluated_streams(model, x).on_kink(x)


@working("W_x, one row at a time")
def jacobian(model: nn.Module, x: Tensor) -> Tensor:
    """W_x for each input, of shape (N, m, n). For a model without a bias part, it is autograd's."""
    check_batch(model, x)
    with evaluating(model):
        try:
            streams = Streams(model, x)
        except UnsupportedModelError:
            with keeping_buffers(model), full_precision(x.device):
                return jacobian_of(lambda z: logits_in(model(z)), x)
    return streams.jacobian(x)
