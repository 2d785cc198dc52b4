"""`h[h < 0] *= c`, traced as a choice between two whole tensors.

What a mask selects has a size that depends on the data. So a whole tensor stands for it, which may
only be changed entry by entry and written back under the same mask.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from torch_impl.graph.operations import OPERATIONS
from torch_impl.graph.tape import mapped

_ENTRY_BY_ENTRY = {"truediv", *(name for name, entry in OPERATIONS.items() if entry.entrywise)}


class Selections:
    """`identify` gives equal results for masks that are computed alike from the input, and None
    for other indices. `refuse` gives the error for any other use of a selection."""

    def __init__(self, identify: Callable[[Any], Any], refuse: Callable[[], Exception]) -> None:
        self._identify, self._refuse = identify, refuse
        self._masks: dict[int, tuple[Tensor, Any]] = {}  # which keeps each id from being reused

    def call(self, function: Callable[..., Any], name: str, args: Any, kwargs: Any) -> Any:
        if name == "__getitem__" and (mask := self._mask(*args)) and not self._among(args):
            # Entries outside the mask must get no gradient, not even the NaN of a division by 0.
            return self._selection(args[0].where(args[1], torch.ones_like(args[0])), mask)
        if not (masks := self._among((args, tuple(kwargs.values())))):
            return function(*args, **kwargs)
        if name == "__setitem__" and masks == self._among(args[2]) == [self._mask(*args[:2])]:
            return args[0].copy_(torch.where(args[1], args[2], args[0]))
        plain = name.strip("_")
        others = [a for a in (*args, *kwargs.values()) if isinstance(a, Tensor) and a.numel() != 1]
        alike = all(mask == masks[0] for mask in masks) and all(map(self._among, others))
        if alike and {plain, plain.removeprefix("i"), plain.removeprefix("r")} & _ENTRY_BY_ENTRY:
            return self._selection(function(*args, **kwargs), masks[0])
        raise self._refuse()

    def require_none_in(self, output: Tensor) -> None:
        if self._among(output):
            raise self._refuse()

    def _mask(self, tensor: Tensor, index: Any) -> Any:
        whole = isinstance(index, Tensor) and index.dtype == torch.bool
        return self._identify(index) if whole and index.shape == tensor.shape else None

    def _among(self, values: Any) -> list[Any]:
        found: list[Any] = []
        if self._masks:
            mapped(values, found.append)
        return [self._masks[id(value)][1] for value in found if id(value) in self._masks]

    def _selection(self, whole: Tensor, mask: Any) -> Tensor:
        self._masks[id(whole)] = whole, mask
        return whole
