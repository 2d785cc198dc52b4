"""A module's two streams, bound to its weights for many calls.

A second stream starts from 0 and passes through the same layers with the gates of x. Its output
is B_x. Nothing is subtracted, so no mask, however large, can cancel it away.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError, RelubiasWarning
from torch_impl.graph.capture import capture
from torch_impl.graph.operations import OPERATIONS, Kind
from torch_impl.graph.pairs import Pair, Pass, second_stream
from torch_impl.graph.program import Program
from torch_impl.runtime.devices import keep_freed_memory
from torch_impl.runtime.precision import full_precision

# A block's largest value has about this many entries: on the CPU, so that it stays in the cache.
_BLOCK_ENTRIES = {"cpu": 2**21}
_LARGE_BLOCK_ENTRIES = 2**27


def check_batch(model: nn.Module, x: Tensor) -> None:
    if not isinstance(model, nn.Module):
        raise InputError(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    if not isinstance(x, Tensor) or not x.is_floating_point() or x.ndim < 2:
        found = (
            f"{x.dtype} of shape {tuple(x.shape)}" if isinstance(x, Tensor) else type(x).__name__
        )
        raise InputError(
            f"x must be a batch: a floating-point tensor with one row per input, not {found}"
        )


@contextmanager
def differentiating(x: Tensor) -> Iterator[Tensor]:
    """A copy of x to differentiate by, whatever the caller's grad mode."""
    with torch.inference_mode(False), torch.enable_grad():
        yield (x.clone() if x.is_inference() else x.detach()).requires_grad_()


class Streams:
    """`model`, for inputs like `x`. Make a new one after the weights change.

    With `learning`, results are differentiable in the model's parameters. With `training` as
    well, batch norm uses and records the statistics of each batch, which is then never split.
    """

    def __init__(
        self, model: nn.Module, x: Tensor, *, learning: bool = False, training: bool = False
    ) -> None:
        check_batch(model, x)
        keep_freed_memory()
        self._graph, leaves = capture(model, x)
        nodes = self._graph.for_training if training else self._graph.for_inference
        with (
            torch.inference_mode(False),
            torch.set_grad_enabled(learning),
            full_precision(x.device),
        ):
            leaves = [t.clone() if t.is_inference() else t for t in leaves]
            self._leaves = leaves if learning else [t.detach() for t in leaves]
            self._program = Program(nodes, self._leaves, learning)
            self._origin = x.new_zeros(1, *x.shape[1:])
        sizes = self._graph.sizes
        self.entries = sum(sizes)  # in all the values of one input
        in_cache = _BLOCK_ENTRIES.get(x.device.type, _LARGE_BLOCK_ENTRIES) // max(*sizes, 1)
        # Each block reads all the weights again, which must not be most of its work.
        worth_reading = 8 * sum(t.numel() for t in leaves) // max(self.entries, 1)
        self.block = 2**62 if training else 1 << max(in_cache, worth_reading, 1).bit_length() - 1

    @property
    def matches_autograd(self) -> bool:
        """Whether `gradient` is the module's own, also at kinks and around `detach`."""
        return all(
            node.name != "detach"
            if node.kind is Kind.AFFINE
            else node.kind is Kind.GATE
            and getattr(OPERATIONS.get(node.name), "like_autograd", False)
            for node in self._program.steps.values()
        )

    def output(self, x: Tensor) -> Tensor:
        """This and `gradient` are left to the caller's precision, which training may mix."""
        return self._in_blocks(lambda x: (self._program.run(x, None, Pass(len(x))).h,), x)[0]

    def bias(self, x: Tensor) -> Tensor:
        return self.parts(x)[1]

    def parts(
        self, x: Tensor, watch: Callable[[Tensor], None] | None = None, softness: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """F(x) and B_x. See `Pass` for `watch`, which sees the batch whole, and `softness`."""

        def both(x: Tensor) -> tuple[Tensor, Any]:
            found = self._program.run(x, self._origin, Pass(len(x), softness, watch))
            return found.h, found.b

        with full_precision(x.device):
            output, bias = both(x) if watch else self._in_blocks(both, x)
        return output.contiguous(), bias.contiguous()

    def gradient(self, x: Tensor, weights: Tensor) -> Tensor:
        """The gradient at each input of its own weighted sum of logits."""
        (found,) = self._in_blocks(lambda *of: (weighted_gradient(self.output, *of),), x, weights)
        return found.contiguous()

    def jacobian(self, x: Tensor) -> Tensor:
        """W_x for each input, of shape (N, m, n)."""
        with full_precision(x.device):
            return self._in_blocks(lambda x: (jacobian_of(self.output, x),), x)[0]

    def jacobian_rows(self, x: Tensor) -> Iterator[Tensor]:
        """Each row of W_x in turn, in the shape of x. The caller sets the precision."""
        for rows in zip(
            *(rows_of(self.output, block) for block in x.split(self.block)), strict=True
        ):
            yield torch.cat(rows)

    @torch.no_grad()
    def on_kink(self, x: Tensor) -> Tensor:
        """Whether some choice is tied between pieces that differ."""
        start = self._random_start()
        program = self._untuned  # tuning would move the ties
        choices = [n for n in program.steps.values() if n.kind in (Kind.GATE, Kind.COMPARISON)]
        by_rows = all(node.shape is not None for node in choices)
        found = []
        with full_precision(x.device):
            for block in x.split(self.block if by_rows else 1):
                ties = [block.new_zeros(len(block), dtype=torch.bool)]
                program.run(block, start, Pass(len(block), kinks=ties))
                rows = (t.unsqueeze(-1).flatten(1).any(1) if by_rows else t.any() for t in ties[1:])
                found.append(sum(rows, ties[0]))
        return torch.cat(found)

    @torch.no_grad()
    def same_pattern(self, x: Tensor, z: Tensor) -> bool:
        """Whether every layer is on the same affine piece at these two inputs."""
        # Asking for kinks also turns off the short cut that takes the second stream to start at 0.
        program, start = self._untuned, self._random_start()
        with full_precision(x.device):
            here, there = (program.values(at, start, Pass(1, kinks=[])) for at in (x, z))
        pairs = zip(map(second_stream, here), map(second_stream, there), strict=True)
        return all(torch.equal(*pair) for pair in pairs if isinstance(pair[0], Tensor))

    @cached_property
    def _untuned(self) -> Program:
        with full_precision(self._origin.device):
            return Program(self._graph.nodes, self._leaves)

    def _random_start(self) -> Tensor:
        """Started from a random point, the second stream tells two affine pieces apart."""
        generator = torch.Generator().manual_seed(0)
        return torch.rand(self._origin.shape, generator=generator).to(self._origin)

    @torch.no_grad()
    def warn_if_biasless(self) -> None:
        """B is 0 everywhere if nothing in the network is anything else at the input 0."""
        values = self._program.values(self._origin, None, Pass(1))
        continuous = all(node.kind is not Kind.SHARED for node in self._program.steps.values())
        if continuous and not any(v.h.any() for v in values if isinstance(v, Pair)):
            warnings.warn(
                "the model has no biases, so its bias part is exactly 0 and cannot classify",
                RelubiasWarning,
                stacklevel=3,
            )

    def _in_blocks(self, compute: Callable[..., tuple[Tensor, ...]], *rows: Tensor) -> Any:
        if len(rows[0]) == 0:  # several kernels refuse an empty batch
            return [t[:0] for t in compute(*(r.new_zeros(1, *r.shape[1:]) for r in rows))]
        if len(rows[0]) <= self.block:
            return compute(*rows)
        blocks = map(compute, *(r.split(self.block) for r in rows))
        return [torch.cat(pieces) for pieces in zip(*blocks, strict=True)]


def gradient_of(output: Tensor, x: Tensor, weights: Tensor, keep: bool = False) -> Tensor:
    """Zeros where `output` is not connected to x."""
    if not output.requires_grad:
        return torch.zeros_like(x)
    return torch.autograd.grad(output, x, weights, retain_graph=keep, materialize_grads=True)[0]


def weighted_gradient(function: Callable[[Tensor], Tensor], x: Tensor, weights: Tensor) -> Tensor:
    """The gradient at each input of its own weighted sum of outputs."""
    with differentiating(x) as x:
        return gradient_of(function(x), x, weights)


def rows_of(function: Callable[[Tensor], Tensor], x: Tensor) -> Iterator[Tensor]:
    with differentiating(x) as x:
        output = function(x).unsqueeze(-1).flatten(1)
        picks = torch.eye(output.shape[1], dtype=output.dtype, device=output.device)
    return (gradient_of(output, x, pick.expand_as(output), keep=True) for pick in picks)


def jacobian_of(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    return torch.stack([*rows_of(function, x)], 1).flatten(2)
