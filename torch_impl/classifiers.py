"""Any user's model as a classifier: it takes the data's shape, and gives a logit for each class."""

import warnings
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError, RelubiasWarning
from torch_impl.forward import evaluating, is_just, keeping_buffers
from torch_impl.graph.tracing import running_on
from torch_impl.logits import class_scores, logits_in
from torch_impl.precision import full_precision
from torch_impl.saturation import Saturated

_FAR = 1000.0


class Adapted(nn.Module):
    """With `rows`, `model` is given each input flattened."""

    def __init__(self, model: nn.Module, rows: bool) -> None:
        super().__init__()
        self.model, self.rows = model, rows
        self.training = getattr(model, "training", False)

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
        _warn_if_a_probability(model, probe)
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


def _warn_if_a_probability(model: nn.Module, probe: Tensor) -> None:
    """A sigmoid's output is never negative, so every label would be 1."""
    with suppress(InputError):
        found = torch.cat([logits_in(_checked_output(model, probe + at)) for at in (-_FAR, _FAR)])
        if ((found >= 0) & (found <= 1)).all():
            message = "the model's one output stays in [0, 1]; if it is a probability, return the "
            warnings.warn(f"{message}logit instead", RelubiasWarning, stacklevel=1)
