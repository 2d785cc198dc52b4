"""A user's module in eval mode for a while, after which it is as it was."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from logging import Logger
from types import FunctionType, MethodType, ModuleType
from typing import Any, Self

import torch
from torch import Tensor, nn

_NOT_PLAIN = (
    Tensor,
    nn.Module,
    ModuleType,
    type,
    FunctionType,
    MethodType,
    Logger,
    int,
    float,
    str,
)
_MOST_HELD = 256


class Wrapper(nn.Module):
    """Around a user's `model`, whose own `eval()` torch would not call."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model
        self.training = getattr(model, "training", False)

    def eval(self) -> Self:
        self.training = False
        self.model.eval()
        return self


def in_training(model: nn.Module) -> list[nn.Module]:
    return [module for module in model.modules() if getattr(module, "training", False)]


@contextmanager
def training_flags_off(model: nn.Module) -> Iterator[None]:
    """Without the model's own `train()`, which may merge away the weights that are to be learnt."""
    training = in_training(model)
    try:
        for module in training:
            module.training = False
        yield
    finally:
        for module in training:
            module.training = True


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """The model as its own `eval()` leaves it."""
    if not _switches_by_itself(model):
        with training_flags_off(model):
            yield
        return
    with ExitStack() as undo:
        for module in model.modules():
            for held in (vars(module), *held_by(vars(module).values())):
                if isinstance(held, dict | list | set):
                    undo.callback(_refill, held, held.copy())
        # The modules of torch.export refuse to switch, and have one mode only.
        with _tensors_copied_on_write(model), suppress(NotImplementedError):
            model.eval()
        yield


def _switches_by_itself(model: nn.Module) -> bool:
    while isinstance(model, Wrapper) and type(model).eval is Wrapper.eval:
        model = model.model
    if getattr(model.eval, "__func__", None) is not nn.Module.eval:
        return True
    own = (getattr(part.train, "__func__", None) is not nn.Module.train for part in model.modules())
    return bool(in_training(model)) and any(own)


def held_by(values: Iterable[Any], depth: int = 3) -> Iterator[Any]:
    """These, and what small containers and plain objects among them hold, such as a config."""
    for value in values:
        yield value
        if depth and not issubclass(type(value), _NOT_PLAIN):
            if type(value) not in (list, tuple, set) and not issubclass(type(value), dict):
                yield (value := getattr(value, "__dict__", {}))
            if len(value) <= _MOST_HELD:
                yield from held_by(
                    [*(value.values() if isinstance(value, dict) else value)], depth - 1
                )


def _refill(held: Any, contents: Any) -> None:
    entries = (lambda c: [*c.keys(), *c.values()]) if isinstance(held, dict) else list
    # Most are unchanged, and some may be in use on another thread.
    if [*map(id, entries(held))] != [*map(id, entries(contents))]:
        held.clear()
        (held.extend if isinstance(held, list) else held.update)(contents)


@contextmanager
def _tensors_copied_on_write(model: nn.Module) -> Iterator[None]:
    """The model holds copies meanwhile, and afterwards keeps only those that were written to."""
    held: list[tuple[dict[str, Any], str, Tensor]] = [
        (holder, name, tensor)
        for module in model.modules()
        for holder in (vars(module), module._parameters, module._buffers)
        for name, tensor in holder.items()
        if isinstance(tensor, Tensor) and tensor.is_leaf and not nn.parameter.is_lazy(tensor)
        if isinstance(holder, dict) and not tensor.is_meta
    ]
    with torch.inference_mode(False):
        copies = deepcopy([tensor for *_, tensor in held])
    for (holder, name, _), copy in zip(held, copies, strict=True):
        holder[name] = copy
    yield
    for (holder, name, tensor), copy in zip(held, copies, strict=True):
        same_kind = (copy.dtype, copy.device) == (tensor.dtype, tensor.device)
        if holder.get(name) is copy and same_kind and copy.equal(tensor):
            holder[name] = tensor
