"""Any user's model as a classifier: it takes the data's shape, and gives a logit for each class."""

from contextlib import suppress
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError, UnsupportedModelError
from torch_impl.bias.saturation import Saturated
from torch_impl.graph.tracing import running_on, trace
from torch_impl.modules.forward import is_just, keeping_buffers
from torch_impl.modules.logits import class_scores, logits_in
from torch_impl.modules.modes import Wrapper, evaluating
from torch_impl.runtime.precision import full_precision

_FAR = 1000.0
_LAYERS = {"addmm", "mm", "mv", "bmm", "convolution", "batch_norm"}
_SQUASHING = {
    "sigmoid", "hardsigmoid", "log_sigmoid_forward", "softplus", "exp", "tanh", "erf", "erfc",
    "_softmax", "_log_softmax", "relu", "hardtanh", "clamp", "clamp_min", "gt", "ge", "lt", "le",
}  # fmt: skip


class Adapted(Wrapper):
    """With `rows`, `model` is given each input flattened."""

    def __init__(self, model: nn.Module, rows: bool) -> None:
        super().__init__(model)
        self.rows = rows

    def forward(self, x: Tensor) -> Tensor:
        logits = logits_in(self.model(x.flatten(1) if self.rows else x))
        return class_scores(logits.reshape(len(x), -1) if logits.ndim < 2 else logits)


def as_classifier(model: nn.Module, x: Tensor) -> nn.Module:
    """`model` itself, if it gives a tensor of two or more logits for inputs like x.

    Data sets hold a row of features as an image of one channel, so those are also tried as rows.
    """
    if is_just(Saturated, model):
        inner = as_classifier(model.get_submodule("model"), x)
        return model if inner is model.model else Saturated(inner, model.delta)  # type: ignore[arg-type]
    probe = x.new_zeros(2, *x.shape[1:])
    try:
        output, rows = _checked_output(model, probe), False
    except InputError as as_images:
        if x.ndim != 4 or x.shape[1] != 1:
            raise
        try:
            output, rows = _checked_output(model, probe := probe.flatten(1)), True
        except InputError as as_rows:
            raise as_images if x.shape[2] > 1 else as_rows from None
    one_logit = logits_in(output).shape[1:].numel() == 1
    if one_logit and not x.is_meta:
        _require_a_logit(model, probe)
    plain = isinstance(output, Tensor) and not (rows or one_logit)
    with suppress(InputError):  # a final `squeeze()` drops a batch of one
        plain = plain and _output(model, probe[:1]).ndim == 2
    return model if plain else Adapted(model, rows)


def _output(model: nn.Module, probe: Tensor) -> Any:
    with (
        torch.inference_mode(False),
        torch.no_grad(),
        evaluating(model),
        keeping_buffers(model),
        full_precision(probe.device),
        running_on(probe),
    ):
        return model(probe.clone())


def _checked_output(model: nn.Module, probe: Tensor) -> Any:
    if len(scores := class_scores(output := _output(model, probe))) != len(probe):
        raise InputError(f"for {len(probe)} inputs the model returns {len(scores)} rows of logits")
    return output


def _require_a_logit(model: nn.Module, probe: Tensor) -> None:
    """The sign of a single output is its label, so one that never changes sign is no logit."""
    try:
        found = torch.cat([logits_in(_checked_output(model, probe + at)) for at in (-_FAR, _FAR)])
    except InputError:  # it checks its input's range
        found = logits_in(_checked_output(model, probe))
    if found.min() < 0 < found.max():
        return
    try:
        with evaluating(model):
            names = [call.name for call in trace(model, probe)[0].calls]
    except UnsupportedModelError:
        squashed = bool(((found >= 0) & (found <= 1)).all())
    else:
        squashed = not _SQUASHING.isdisjoint(takewhile(lambda n: n not in _LAYERS, names[::-1]))
    if squashed:
        raise InputError(
            "the model's one output never changes sign, as after a sigmoid, so every input would "
            "get the same label; return the logit instead"
        )
