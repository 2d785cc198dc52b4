"""Between exact networks and torch modules."""

import torch
from torch import nn

from constructions.network import Network
from constructions.rationals import Rationals


def from_exact(network: Network, dtype: torch.dtype = torch.float64) -> nn.Sequential:
    """The exact network as a module, each parameter rounded to `dtype`."""
    modules: list[nn.Module] = [nn.Flatten()]
    for layer in network.layers:
        rows, columns = layer.weight.shape
        linear = nn.Linear(columns, rows, device="meta")
        linear.weight = nn.Parameter(torch.tensor(layer.weight.floats(), dtype=dtype))
        linear.bias = nn.Parameter(torch.tensor(layer.bias.floats(), dtype=dtype))
        modules += [linear, nn.ReLU()]
    return nn.Sequential(*modules[:-1]).eval()


def rounded_to_exact(perceptron: nn.Module, denominator: int) -> Network:
    """A multilayer perceptron with each parameter rounded to a multiple of 1 / denominator."""

    def rounded(values: torch.Tensor) -> Rationals:
        return Rationals((values.detach() * denominator).round().long().cpu().numpy(), denominator)

    linears = [layer for layer in perceptron.children() if isinstance(layer, nn.Linear)]
    return Network((rounded(layer.weight), rounded(layer.bias)) for layer in linears)
