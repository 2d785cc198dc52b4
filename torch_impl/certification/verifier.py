"""Proves that a classifier's label is constant on a box."""

import math

import torch
from torch import Tensor, nn

from theorems.progress import working
from torch_impl.attacks.budgets import Budget
from torch_impl.bias.saturation import Saturated
from torch_impl.certification.bound_rules import Gates
from torch_impl.certification.lowering import lowered
from torch_impl.certification.propagation import ASCENT_STEPS, Bounds
from torch_impl.certification.tensor_intervals import LARGEST_CONSTANT, TensorInterval, box_around
from torch_impl.modules.forward import is_just
from torch_impl.runtime.devices import keep_freed_memory

# Ever dearer rounds: the most undecided units for which a layer is tightened, and in what ways.
_ROUNDS = (
    (256, [Gates.PARALLEL]),
    (4096, [Gates.PARALLEL]),
    (4096, [Gates.FLAT, Gates.LONGER_SIDE]),
)
# That number times the entries in all values, so that a large network's round ends in seconds.
_MOST_WORK = 2**25
# Rounding can turn a smaller lead into a tie: this many roundings of the scores in a softmax, or of
# δ in a saturated head.
_SPARE_ROUNDINGS = 64


class Verifier:
    """For `model` in eval mode, on inputs like `x`. `head` is "bias" or "output".

    Both parts of a saturated head give the label that leads by δ under it, so that lead is proved.
    """

    def __init__(self, model: nn.Module, x: Tensor, head: str) -> None:
        keep_freed_memory()
        self._spare, self._least = _SPARE_ROUNDINGS * torch.finfo(x.dtype).eps, 0.0
        self._head, final_softmax = head, head == "output"
        while isinstance(model, Saturated) and is_just(Saturated, model):
            # A head further out may need more lead than this one can give.
            if (
                self._least > 1 - self._spare
                or not 1 / LARGEST_CONSTANT < model.delta < LARGEST_CONSTANT
            ):
                break
            self._head, final_softmax = "output", False
            self._least, model = model.delta * (1 + self._spare), model.get_submodule("model")
        self._network = lowered(model, x, final_softmax=final_softmax)

    def by_intervals(self, x: Tensor, y: Tensor, budget: Budget) -> Tensor:
        """Which images keep the label y throughout their ball, clipped to the inputs' range."""
        with torch.inference_mode(False), torch.no_grad(), working("intervals", len(x)) as advance:
            found, size = torch.zeros_like(y, dtype=torch.bool), self._network.block(x.device)
            for start in range(0, len(x), size):
                rows = slice(start, start + size)
                bounds = Bounds.of_output(self._network, _ball(x[rows], budget.of_rows(rows)))
                found[rows] = self._ahead(bounds, y[rows], Gates.STOP).sum(1) == self._classes - 1
                advance(len(x[rows]))
        return found

    def by_linear_bounds(self, image: Tensor, label: Tensor, budget: Budget) -> bool:
        """For a batch of one image. It proves all that intervals do, often more, and slowly."""
        limit = max(_MOST_WORK // self._network.entries, 1)
        classes = torch.arange(self._classes, device=label.device)
        rivals, rounds = classes[classes != label], [(min(u, limit), ways) for u, ways in _ROUNDS]
        with torch.inference_mode(False), torch.no_grad():
            for number, (units, ways) in enumerate(rounds, 1):
                if (units, ways) in rounds[number:]:
                    continue
                bounds = Bounds.of_output(self._network, _ball(image, budget), units, ways)
                for gates in (Gates.STOP, Gates.LONGER_SIDE, Gates.FLAT, Gates.OPTIMISED):
                    # Optimising costs as much as so many units for each rival.
                    affordable = number == len(rounds) and ASCENT_STEPS * len(rivals) <= units
                    if gates is not Gates.OPTIMISED or affordable:
                        rivals = rivals[~self._ahead(bounds, label, gates, rivals)[0]]
                    if not len(rivals):
                        return True
        return False

    @property
    def _classes(self) -> int:
        return self._network.shapes[self._network.output][1]

    def _ahead(
        self, bounds: Bounds, y: Tensor, gates: Gates, rivals: Tensor | None = None
    ) -> Tensor:
        """Whether the label surely beats each rival. No line bounds a jump of B."""
        if self._head == "bias":
            bounds, gates = bounds.of_bias(), Gates.STOP
        scores, least = bounds.values[self._network.output].size.flatten(1), self._least
        leads = bounds.leads(y, gates, rivals, least)
        if self._network.softmax:
            leads = leads - self._spare * (
                scores.amax(1, keepdim=True) + 1 + math.log(self._classes)
            )
        # A NaN marks a value that may overflow, which the backward pass need not meet.
        return (leads > least) & scores.isfinite().all(1, keepdim=True)


def _ball(x: Tensor, budget: Budget) -> TensorInterval:
    return box_around(x, budget.radius).through(lambda t: t.clamp(*budget.range_in(x.dtype)))
