"""Running any module's plain forward pass, and leaving the module as it was."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from torch import Tensor, nn

from theorems.errors import UnsupportedModelError
from torch_impl.streams import Streams


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Eval mode, after which each module has the mode that it had."""
    training = [module for module in model.modules() if module.training]
    try:
        for module in training:
            module.training = False
        yield
    finally:
        for module in training:
            module.training = True


def is_just(wrapper: type[nn.Module], model: nn.Module) -> bool:
    """Whether `model` does what `wrapper` does, with no forward pass or hook of its own."""
    hooked = model._forward_hooks or model._forward_pre_hooks
    return type(model).forward is wrapper.forward and not hooked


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
