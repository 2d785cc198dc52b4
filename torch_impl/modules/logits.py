"""The logits in whatever a model returns."""

from collections.abc import Iterator, Mapping
from typing import Any

from torch import Tensor
from torch.nn.functional import pad

from theorems.errors import InputError, UnsupportedModelError

_NAMES = ("logits", "logit")


def logits_in(output: Any) -> Tensor:
    """A tensor itself; or the part called `logits`; or the only part that could be them."""
    if isinstance(output, Tensor):
        return output
    for name in _NAMES:
        named = output.get(name) if isinstance(output, Mapping) else getattr(output, name, None)
        if isinstance(named, Tensor):
            return named
    tensors = dict(_tensors_in(output, "output"))
    possible = [place for place, tensor in tensors.items() if _could_be_logits(tensor)]
    if len(possible) == 1:
        return tensors[possible[0]]
    shapes = ", ".join(f"{p} of shape {tuple(t.shape)}" for p, t in [*tensors.items()][:6])
    raise UnsupportedModelError(
        f"the model returns a {type(output).__name__} with {shapes or 'no tensor'}, and "
        f"{'more than one' if possible else 'none'} could be the logits; point at them, as in "
        f"model.register_forward_hook(lambda module, inputs, output: "
        f"{next(iter(possible or tensors), 'output.scores')})"
    )


def _tensors_in(value: Any, place: str) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor):
        yield place, value
    elif isinstance(value, Mapping | tuple | list):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _tensors_in(part, f"{place}[{key!r}]")


def _could_be_logits(tensor: Tensor) -> bool:
    return tensor.is_floating_point() and tensor.ndim > 0 and tensor.shape[2:].numel() == 1


def class_scores(output: Any) -> Tensor:
    """A row of two or more logits for each input. One logit z stands for (0, z)."""
    logits = logits_in(output)
    if logits.ndim > 2 or logits.shape[1:] == (0,) or not logits.is_floating_point():
        raise InputError(
            "a classifier returns a row of logits for each input, not "
            f"{logits.dtype} of shape {tuple(logits.shape)}"
        )
    return logits if logits.shape[1:].numel() > 1 else pad(logits.reshape(-1, 1), (1, 0))
