"""B_x as plain operations, for `torch.export` to record.

An export replaces every weight by a tensor without values, while capturing a graph needs some. So
the graph is captured with stand-ins, and then run on the export's own tensors.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch
from torch import Size, Tensor, nn

from theorems.errors import UnsupportedModelError
from torch_impl.graph.capture import capture
from torch_impl.graph.pairs import Pass
from torch_impl.graph.program import Nodes, Program
from torch_impl.graph.tape import NO_BIAS_PART

# Above the two sizes that are always traced, so that a model which asks for the size is checked.
_BATCH = 4
_REFUSAL = "the bias part cannot be exported: "


def exported_bias(model: nn.Module, x: Tensor) -> Tensor:
    shape, slots = Size(map(int, x.shape[1:])), _slots(model)
    with ThreadPoolExecutor(1) as elsewhere:  # an export records only its own thread
        nodes, leaves = elsewhere.submit(_captured, model, slots, shape, x.dtype, x.device).result()
    bias = Program(nodes, leaves).run(x, x.new_zeros(1, *shape), Pass(x.shape[0])).b
    assert bias is not None
    return bias.contiguous()


_Slot = tuple[dict[str, Tensor], str, Tensor]


def _slots(model: nn.Module) -> list[_Slot]:
    holders = (
        vars(module)[kind] for module in model.modules() for kind in ("_parameters", "_buffers")
    )
    return [(held, name, t) for held in holders for name, t in held.items() if t is not None]


def _captured(
    model: nn.Module, slots: list[_Slot], shape: Size, dtype: torch.dtype, device: torch.device
) -> tuple[Nodes, list[Tensor]]:
    """With two sets of stand-ins, which show whether their values leak into the graph."""
    found = []
    for seed in (0, 1):
        x = torch.zeros(_BATCH, *shape, dtype=dtype, device=device)
        with _standing_in(slots, seed) as originals:
            try:
                graph, leaves = capture(model, x)
            except UnsupportedModelError as cause:
                raise UnsupportedModelError(str(cause).replace(NO_BIAS_PART, _REFUSAL)) from None
        constants = [leaf for leaf in leaves if id(leaf) not in originals]
        found.append((graph.calls, constants))
    (calls, constants), (other_calls, other_constants) = found
    if calls != other_calls or not all(map(torch.equal, constants, other_constants)):
        raise UnsupportedModelError(
            f"{_REFUSAL}it reads a weight's or a buffer's values, which an export does not have"
        )
    return graph.nodes, [originals.get(id(leaf), leaf) for leaf in leaves]


@contextmanager
def _standing_in(slots: list[_Slot], seed: int) -> Iterator[dict[int, Tensor]]:
    """Gives each original, under the identity of its stand-in."""
    originals, generator = {}, torch.Generator().manual_seed(seed)
    try:
        for held, name, tensor in slots:
            values = torch.rand(tensor.shape, generator=generator) / max(
                tensor.shape[1:].numel(), 1
            )
            values = values if tensor.is_floating_point() else values.fill_(seed)
            held[name] = values.to(tensor.device, tensor.dtype)
            originals[id(held[name])] = tensor
        yield originals
    finally:
        for held, name, tensor in slots:
            held[name] = tensor
