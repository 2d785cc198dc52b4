"""Running any module's plain forward pass, and leaving the module as it was."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from theorems.errors import UnsupportedModelError
from torch_impl.bias.streams import Streams, check_batch
from torch_impl.graph.tracing import trace
from torch_impl.modules.modes import evaluating, in_training


@contextmanager
def keeping_buffers(model: nn.Module) -> Iterator[None]:
    """Whatever the model writes to its buffers meanwhile goes to copies."""
    owners = [
        (module._buffers, name, tensor)
        for module in model.modules()
        for name, tensor in module._buffers.items()
        if tensor is None or not nn.parameter.is_lazy(tensor)
    ]
    try:
        with torch.inference_mode(False):
            for buffers, name, tensor in owners:
                buffers[name] = None if tensor is None else tensor.clone()
        yield
    finally:
        for buffers, name, tensor in owners:
            buffers[name] = tensor


def is_just(wrapper: type[nn.Module], model: nn.Module) -> bool:
    """Whether `model` does what `wrapper` does, with no forward pass or hook of its own."""
    if not isinstance(model, wrapper) or model._forward_hooks or model._forward_pre_hooks:
        return False
    return type(model).forward is wrapper.forward and "forward" not in vars(model)


def evaluated_streams(model: nn.Module, x: Tensor, learning: bool = False) -> Streams:
    """Those of the model as its own `eval()` leaves it.

    Live dropout or batch statistics are refused by name, since `model(x)` would be another F.
    """
    check_batch(model, x)
    if in_training(model):
        trace(model, x.new_zeros(2, *x.shape[1:]))
    with evaluating(model):
        return Streams(model, x, learning=learning)


def tuned_streams(model: nn.Module, x: Tensor) -> Streams | None:
    """The model's tuned graph, if it has one whose gradient is the module's own."""
    try:
        streams = Streams(model, x)
    except UnsupportedModelError:
        return None
    return streams if streams.matches_autograd else None


def fastest_forward(model: nn.Module, x: Tensor) -> Callable[[Tensor], Tensor]:
    """F for inputs like x, differentiable in them."""
    streams = tuned_streams(model, x)
    return streams.output if streams else model
