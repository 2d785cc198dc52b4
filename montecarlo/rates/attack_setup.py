"""What a rate is measured on: a network, equally likely points, their labels and a radius.

Moves are given in units of rho / steps, so that an exact network can follow whole steps exactly.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, one_hot

from constructions.constants import Certainty, Constants
from constructions.typed_input import read_number
from montecarlo.parallel.threads import one_thread, run_in_order
from theorems.errors import InputError, InternalError, UnsupportedModelError
from theorems.evaluation import Span
from theorems.progress import working
from torch_impl.attacks.directions import steepest
from torch_impl.attacks.protocol import Attack
from torch_impl.attacks.referee import check_labels
from torch_impl.bias.streams import Streams, check_batch
from torch_impl.certification.gradient_bounds import gradient_norm_bounds, norms_of
from torch_impl.modules.classifiers import as_classifier
from torch_impl.modules.forward import evaluated_streams
from torch_impl.runtime.devices import require_float64
from torch_impl.runtime.digests import tensor_digest
from torch_impl.runtime.precision import full_precision
from torch_impl.runtime.seeds import torch_generator

_ENTRIES_PER_PIECE = 2**20
_MOST_TABLE_ENTRIES = 2**24
_MOST_CORNERS = 2**18
_MOST_MOVED_POINTS, _SAMPLED_POINTS = 1024, 16
_CHEAP_GRADIENT = 2**30  # entries of values, over all its backward passes
_LARGEST_USEFUL_BOUND = 1e30  # which is the largest λ


@dataclass(frozen=True)
class Jacobians:
    """W_x at some of a setup's points: point i has `rows[place[i]]`."""

    rows: Tensor
    place: Tensor

    def at(self, index: Tensor) -> Tensor:
        return self.rows.index_select(0, self.place[index])

    def weighted(self, index: Tensor, weights: Tensor) -> Tensor:
        """The weighted sum of each point's rows, without a copy of W_x for each trial."""
        classes = weights.shape[1]
        rows = self.place[index].unsqueeze(1) * classes + torch.arange(classes, device=index.device)
        return embedding_bag(rows, self.rows.flatten(0, 1), mode="sum", per_sample_weights=weights)


class AttackSetup:
    """Any module that has a bias part. Everything is computed in its own floats, on its device."""

    class_names: Sequence[str] = ()

    def __init__(self, model: nn.Module, x: Tensor, y: Tensor | None, rho: Any) -> None:
        check_batch(model, x)
        require_float64(x.device)
        if not x.numel():
            raise InputError(f"x must have a row for each point, and its shape is {tuple(x.shape)}")
        if not torch.stack(x.detach().aminmax()).isfinite().all():
            raise InputError("x has entries that are not finite")
        rho = read_number(rho, "rho")
        if rho < 0:
            raise InputError(f"rho must not be negative, and is {rho}")
        self.model, self.x, self.rho = as_classifier(model, x), x.detach().contiguous(), float(rho)
        self.n = x[0].numel()
        self.output = self._outputs()
        self.m = self.output.shape[1]
        if not self.output.isfinite().all():
            raise InputError("the model has outputs that are not finite")
        self.y = check_labels(torch.zeros(len(x), dtype=torch.long) if y is None else y, x, self.m)
        self._constants: dict[tuple[Fraction | None, str], Constants] = {}
        self._corner_tables: dict[bool, Tensor] = {}

    def __len__(self) -> int:
        return len(self.x)

    def __getstate__(self) -> dict[str, Any]:
        """What is large, or bound to this process, is left for a worker to compute again."""
        left = ("streams", "jacobians", "on_unit_norm")
        return {name: value for name, value in vars(self).items() if name not in left}

    @cached_property
    def streams(self) -> Streams:
        with one_thread():
            return evaluated_streams(self.model, self.x)

    @cached_property
    def digest(self) -> str:
        state = [t for t in self.model.state_dict().values() if isinstance(t, Tensor)]
        values = tensor_digest([self.x, self.y, self.output, self.labels, *state])
        return f"{values} {self.rho} {self.x.device.type}"

    @cached_property
    def labels(self) -> Tensor:
        """The bias classifier's labels at the points, which need not be the true ones."""
        return self._in_pieces(lambda i: self.labels_at(i, self.x.new_zeros(len(i), self.n), 1))

    @cached_property
    def bias(self) -> Tensor:
        """B at the points."""
        return self._in_pieces(lambda index: self.streams.bias(self.x[index]))

    def require_in_unit_cube(self) -> None:
        low, high = map(float, self.x.aminmax())
        if low < 0 or high > 1:
            raise InputError(f"clipping is to [0, 1], and x has entries from {low:g} to {high:g}")

    def changed(self, index: Tensor, offset: Tensor, steps: int = 1, clip: bool = False) -> Tensor:
        """Whether each move changes the bias classifier's label. A shorter `index` is repeated."""
        found = self.labels_at(index, offset, steps, clip).view(-1, len(index))
        return (found != self.labels[index]).flatten()

    def labels_at(self, index: Tensor, offset: Tensor, steps: int, clip: bool = False) -> Tensor:
        return self.streams.bias(self._moved(index, offset, steps, clip)).argmax(1)

    @property
    def corners_are_few(self) -> bool:
        return self.n < 32 and len(self) << self.n <= _MOST_CORNERS

    def corner_table(self, clip: bool = False) -> Tensor:
        """Entry (i, c) says if the label of point i changes when the bits of c go up."""
        _ = self.labels

        def changed(codes: Tensor) -> Tensor:
            bits = codes.unsqueeze(1) >> torch.arange(self.n, device=codes.device) & 1
            return self.changed(codes >> self.n, (2 * bits - 1).to(self.x), clip=clip)

        if clip not in self._corner_tables:
            table = self._in_pieces(changed, len(self) << self.n)
            self._corner_tables[clip] = table.view(len(self), -1)
        return self._corner_tables[clip]

    def gradient_at(self, index: Tensor, offset: Tensor, steps: int, weights: Tensor) -> Tensor:
        return self.streams.gradient(self._moved(index, offset, steps), weights).flatten(1)

    def jacobian_at(self, index: Tensor) -> Tensor:
        return self.streams.jacobian(self.x[index])

    @property
    def table_room(self) -> int:
        """The number of points whose W_x is kept at once."""
        return _MOST_TABLE_ENTRIES // (self.m * self.n)

    @property
    def table_fits(self) -> bool:
        return len(self) <= self.table_room

    @cached_property
    def jacobians(self) -> Jacobians:
        return self.jacobians_at(torch.arange(len(self), device=self.x.device))

    def jacobians_at(self, points: Tensor) -> Jacobians:
        rows = self._in_pieces(lambda i: self.jacobian_at(points[i]), len(points), self.m)
        place = points.new_zeros(len(self))
        place[points] = torch.arange(len(points), device=points.device)
        return Jacobians(rows, place)

    @cached_property
    def norms(self) -> Span:
        """The range of |x|∞ over the points."""
        return Span(*(Fraction(float(end)) for end in self._sizes.aminmax()))

    @cached_property
    def on_unit_norm(self) -> Self:
        """Without the points that fail |x|∞ = 1, unless that leaves none."""
        kept = self._sizes == 1
        if kept.all() or not kept.any():
            return self
        return type(self)(self.model, self.x[kept], self.y[kept], self.rho)

    def constants(self, attack: Attack) -> Constants:
        """The gradient's, wherever the attack can ask for it, and B at the points."""
        straight = attack.weights or attack.direction  # its last step asks for nothing
        reach = 1 - Fraction(1, attack.steps) if straight else Fraction(1)
        if (key := (None if attack.anywhere else reach, attack.norm)) not in self._constants:
            self._constants[key] = self._constants_within(*key)
        return self._constants[key]

    @property
    def gradient_is_cheap(self) -> bool:
        """G takes m backward passes at each point."""
        return len(self) * self.m * self.streams.entries <= _CHEAP_GRADIENT

    @cached_property
    def sampled_constants(self) -> Constants:
        """B, and the sizes of just one row of W_x at each of a few points."""

        def own_row(index: Tensor) -> Tensor:
            picks = one_hot(self.output[index].argmax(1), self.m).to(self.x)
            return self.streams.gradient(self.x[index], picks)

        norms = self._in_pieces(lambda i: norms_of([own_row(i)]), min(len(self), _SAMPLED_POINTS))
        bias = Fraction(_finite(self.bias).max())
        return Constants.of(_finite(norms), bias, Certainty.SAMPLED)

    def _gradient_norms(self, points: Callable[[Tensor], Tensor], count: int) -> np.ndarray:
        """At the points with these numbers, without ever holding a whole W_x."""
        with working("the size of the gradient", count * self.m) as advance:

            def rows_at(index: Tensor) -> Iterator[Tensor]:
                for rows in self.streams.jacobian_rows(points(index)):
                    yield rows
                    advance(len(index))

            return _finite(self._in_pieces(lambda index: norms_of(rows_at(index)), count))

    def _constants_within(self, reach: Fraction | None, norm: str) -> Constants:
        """Within so many times rho, or anywhere. G is only sampled if intervals cannot bound it."""
        bias = self.sampled_constants.bias
        at_points = Constants.of(
            self._gradient_norms(self.x.__getitem__, len(self)), bias, Certainty.EXACT
        )
        if reach == 0:
            return at_points

        def nearby(index: Tensor) -> Tensor:
            # A fixed seed: G belongs to the setup, and not to one run's draws.
            generator, shape = torch_generator(0, "nearby", int(index[0])), (len(index), self.n)
            signs = 2 * torch.randint(2, shape, generator=generator, device="cpu") - 1
            offsets = float(reach or 1) * steepest(signs.to(self.x), norm)
            return self._moved(index, offsets, 1)

        moved = self._gradient_norms(nearby, min(len(self), _MOST_MOVED_POINTS))
        seen, norms = max(at_points.gradient, Fraction(moved[:, 0].max())), None
        with suppress(UnsupportedModelError), one_thread():
            radius = math.inf if reach is None else float(reach) * self.rho
            norms = gradient_norm_bounds(self.model, self.x, radius).cpu().numpy()
        if norms is None or norms[:, 0].max() > _LARGEST_USEFUL_BOUND:
            return replace(at_points, gradient=seen, certainty=Certainty.SAMPLED)
        bounds = Constants.of(norms, bias, Certainty.UPPER_BOUND)
        if bounds.gradient < seen:
            bound = float(bounds.gradient)
            raise InternalError(f"a gradient of {float(seen)} is above its bound of {bound}")
        return replace(bounds, sampled=seen)

    @property
    def _sizes(self) -> Tensor:
        return torch.linalg.vector_norm(self.x.flatten(1), torch.inf, dim=1)

    def _moved(self, index: Tensor, offset: Tensor, steps: int, clip: bool = False) -> Tensor:
        points, stride = self.x.index_select(0, index), self.rho / steps
        if len(index) == len(offset):
            points.add_(offset.view_as(points), alpha=stride)
        else:
            points = points.add(offset.view(-1, *points.shape), alpha=stride).flatten(0, 1)
        return points.clamp_(0, 1) if clip else points

    def _outputs(self) -> Tensor:
        return self._in_pieces(lambda index: self.streams.output(self.x[index]))

    def _in_pieces(
        self, compute: Callable[[Tensor], Tensor], count: int | None = None, rows: int = 1
    ) -> Tensor:
        """`compute` over the numbers below `count`, where each takes `rows` rows of n entries."""
        _, count = self.streams, count or len(self)
        size = max(_ENTRIES_PER_PIECE // (rows * max(self.n, 128)), 16 if rows < 100 else 1)
        whole, filled = None, 0

        def receive(piece: Tensor) -> None:
            nonlocal whole, filled
            whole = piece.new_empty(count, *piece.shape[1:]) if whole is None else whole
            whole[filled : filled + len(piece)] = piece
            filled += len(piece)

        with full_precision(self.x.device):
            run_in_order(compute, torch.arange(count, device=self.x.device).split(size), receive)
        assert whole is not None
        return whole


def _finite(values: Tensor) -> np.ndarray:
    """Their sizes."""
    if not values.isfinite().all():
        raise InputError("the model's gradient or bias part is not finite")
    return values.abs().double().cpu().numpy()
