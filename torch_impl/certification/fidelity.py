"""A bound on a traced graph holds of the module only if the module always does as it did then."""

import torch
from torch import Tensor, nn

from theorems.errors import UnsupportedModelError
from torch_impl.certification.lowering import Network, lowered
from torch_impl.forward import evaluating, is_just
from torch_impl.graph.tracing import running_on
from torch_impl.logits import logits_in
from torch_impl.precision import full_precision
from torch_impl.saturation import Saturated


def lowered_faithfully(model: nn.Module, x: Tensor) -> Network:
    """`model` in eval mode, after the checks for what a trace cannot see."""
    for module in model.modules():
        if getattr(module, "training", False) and type(module).train is not nn.Module.train:
            raise _refusal(f"{type(module).__name__} has its own train(); call model.eval() first")
    with torch.inference_mode(False), torch.no_grad(), evaluating(model):
        network = lowered(model, x)
        while is_just(Saturated, model):  # which would hide a difference
            model = model.get_submodule("model")
        if not x.is_meta:
            _require_one_function(model, x)
    return network


def _require_one_function(model: nn.Module, x: Tensor) -> None:
    generator = torch.Generator().manual_seed(0)
    probe = torch.rand(2, *x.shape[1:], generator=generator, device="cpu").to(x)

    def first_row(batch: Tensor) -> Tensor:
        with running_on(batch), full_precision(x.device):
            return logits_in(model(batch.clone())).reshape(len(batch), -1)[0].nan_to_num()

    usual = first_row(probe)
    if not torch.equal(first_row(probe), usual):
        raise _refusal("its output changes from call to call, as if it drew random numbers")
    tolerance = torch.finfo(x.dtype).eps ** 0.5 * float(usual.abs().max())
    if not torch.allclose(first_row(probe[:1]), usual, rtol=0, atol=tolerance):
        raise _refusal("its output for an input changes in a batch of one")


def _refusal(reason: str) -> UnsupportedModelError:
    return UnsupportedModelError(f"the model cannot be certified: {reason}")
