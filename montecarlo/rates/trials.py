"""The trials of the attack rate (10) and the chance rate (11), as jobs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from montecarlo.laws import Law, masks_at_each_scale
from montecarlo.parallel.jobs import Job, binary_tally
from montecarlo.parallel.threads import one_thread
from montecarlo.rates.attack_setup import Jacobians
from montecarlo.rates.perturbations import attack_offsets, mask_type, most_trials_at_once
from theorems.seeds import derive, numpy_generator
from torch_impl.attacks.directions import steepest
from torch_impl.attacks.protocol import Attack
from torch_impl.runtime.digests import tensor_digest

_MASK_ENTRIES_PER_BATCH, _MASK_ENTRIES_AT_ONCE = 2**21, 2**28
# A block that computes W_x for itself must use it often enough.
_DRAWS_PER_OWN_TABLE = 256


@dataclass(frozen=True, eq=False)
class ChanceTrials(Job):
    """Each draw is a point, and a corner of its l∞ ball or a uniform point of its l2 sphere."""

    norm: str = "linf"
    clip: bool = False

    def tallies(self, block: int) -> Iterator[np.ndarray]:
        setup = self.setup
        for draws, seed in self.batches(block):
            rng = numpy_generator(seed)
            index = torch.from_numpy(rng.integers(len(setup), size=len(draws)))
            moves = self._moves(len(draws), rng)
            yield binary_tally(setup.changed(index.to(setup.x.device), moves, clip=self.clip))

    def identity(self) -> list[object]:
        return [*super().identity(), self.norm, self.clip]

    def _moves(self, draws: int, rng: np.random.Generator) -> Tensor:
        x, n = self.setup.x, self.setup.n
        if self.norm == "l2":
            return steepest(torch.from_numpy(rng.standard_normal((draws, n))), "l2").to(x)
        noise = rng.integers(256, size=(draws, -(-n // 8)), dtype=np.uint8)
        return torch.from_numpy(np.unpackbits(noise, axis=1, count=n)).to(x).mul_(2).sub_(1)


@dataclass(frozen=True, eq=False)
class AttackTrials(Job):
    """Each draw is a mask and some points, and serves all the `laws`: one law at several scales.

    Its points are a window at a random place in one shuffle, so that every point is as likely as
    any other. The draws are independent, and are then taken in the order of their windows. That
    changes no tally's law, and lets the draws of a batch use the same points and rows of W_x.
    """

    laws: Sequence[Law]
    attack: Attack
    points_per_draw: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.laws), self.points_per_draw + 1

    @cached_property
    def batch_draws(self) -> int:
        trials = min(super().batch_draws, most_trials_at_once(self.setup, self.attack))
        masks = _MASK_ENTRIES_PER_BATCH // (self.setup.m * self.setup.n)
        return max(1, min(trials // self.points_per_draw, masks))

    @property
    def block_draws(self) -> int:
        usual = super().block_draws
        own_tables = self._tabled and not self.setup.table_fits
        return max(usual, _DRAWS_PER_OWN_TABLE) if own_tables else usual

    @property
    def most_threads(self) -> int:
        return max(_MASK_ENTRIES_AT_ONCE // (self.setup.m * self.setup.n), 1)

    def prepare(self) -> None:
        super().prepare()
        _ = self._order, self._draws_up_to
        _ = self._tabled and self.setup.table_fits and self.setup.jacobians
        _ = self._looks_up_corners and self.setup.corner_table(self.attack.clip)
        _ = self.attack.blind and self.setup.bias

    def tallies(self, block: int) -> Iterator[np.ndarray]:
        setup, device = self.setup, self.setup.x.device
        batches = [(self._starts(draws), seed) for draws, seed in self.batches(block)]
        tables = self._tables([starts for starts, _ in batches])
        for (starts, seed), table in zip(batches, tables, strict=True):
            places = starts[:1] if starts[0] == starts[-1] else starts
            windows = (places[:, None] + np.arange(self.points_per_draw)) % len(setup)
            index = torch.from_numpy(self._order[windows]).to(device)
            tally = np.zeros(self.shape, dtype=np.int64)
            drawn, last = self._masks(len(starts), seed), None
            for row, law in zip(tally, self.laws, strict=True):  # no name keeps an old mask alive
                offsets = attack_offsets(setup, self.attack, next(drawn), index, seed, table, law)
                last = offsets, self._changed(index.flatten(), offsets, last)
                successes = last[1].view(len(starts), -1).sum(1)
                row += np.bincount(successes.cpu().numpy(), minlength=len(row))
            yield tally

    def identity(self) -> list[object]:
        """A user's law or attack is known by what it does, as well as by its name."""
        index = torch.zeros(min(self.batch_draws, 8), 1, dtype=torch.long).to(self.setup.x.device)
        attack, drawn, seen = self.attack, self._masks(len(index), derive(self.seed, "probe")), []
        with one_thread():
            for law, masks in zip(self.laws, drawn, strict=True):
                moves = attack_offsets(self.setup, attack, masks, index, self.seed, law=law)
                seen.append(tensor_digest([masks, moves]))
        named = [attack.full_name, attack.queries, attack.steps, attack.step_size]
        return [*super().identity(), list(self.laws), named, seen]

    def _masks(self, draws: int, seed: int) -> Iterator[Tensor]:
        shape = (draws, self.setup.m, self.setup.n)
        return masks_at_each_scale(self.laws, shape, seed, mask_type(self.setup, self.attack))

    @cached_property
    def _order(self) -> np.ndarray:
        return numpy_generator(self.seed, "order").permutation(len(self.setup))

    @cached_property
    def _draws_up_to(self) -> np.ndarray:
        """For each place where a window may start, how many start there or before."""
        places = len(self.setup) // self._stride
        rng = numpy_generator(self.seed, "windows")
        return rng.multinomial(self.draws, np.full(places, 1 / places)).cumsum()

    @property
    def _stride(self) -> int:
        """Windows this far apart still cover each point the same number of times."""
        return math.gcd(len(self.setup), self.points_per_draw)

    def _starts(self, draws: range) -> np.ndarray:
        places = self._draws_up_to.searchsorted(np.arange(draws.start, draws.stop), side="right")
        return places * self._stride

    def cuts(self, draws: range) -> list[int]:
        """Where many draws have each window, a batch has one window."""
        if 3 * self.draws < self.batch_draws * len(self._draws_up_to):
            return []
        ends = self._draws_up_to
        return np.unique(ends[(ends > draws.start) & (ends < draws.stop)]).tolist()

    @property
    def _tabled(self) -> bool:
        """W_x takes m backward passes at a point, and the direction of one trial takes one."""
        used = (self.attack.weights or self.attack.direction) and self.setup.table_room
        used = used and not self.attack.blind
        return bool(used) and self.draws * self.points_per_draw >= self.setup.m * len(self.setup)

    def _tables(self, starts: list[np.ndarray]) -> Iterator[Jacobians | None]:
        """For each batch, W_x at its points: of all points if that fits, else of the next few."""
        setup, table, end = self.setup, None, 0
        spans = [(int(batch[0]), int(batch[-1]) + self.points_per_draw) for batch in starts]
        for first, last in spans:
            if self._tabled and setup.table_fits:
                table = setup.jacobians
            elif self._tabled and last > end:
                end = max(last, min(first + setup.table_room, spans[-1][1]))
                points = self._order[np.arange(first, end)[: len(setup)] % len(setup)]
                table = setup.jacobians_at(torch.from_numpy(points).to(setup.x.device))
            yield table

    @property
    def _looks_up_corners(self) -> bool:
        few = self.setup.corners_are_few and (self.attack.steps, self.attack.norm) == (1, "linf")
        return few and len(self.setup) << self.setup.n <= self.draws * self.points_per_draw

    def _changed(
        self, index: Tensor, offsets: Tensor, last: tuple[Tensor, Tensor] | None
    ) -> Tensor:
        """`last` has the moves at the scale before, and their outcomes.

        Once the mask rules, most trials move as they did there, and need no bias pass.
        """
        if self._looks_up_corners and (offsets.abs() == 1).all():
            powers = 2 ** torch.arange(self.setup.n, device=index.device)
            codes = ((offsets > 0) * powers).sum(1).view(-1, len(index))
            return self.setup.corner_table(self.attack.clip)[index, codes].flatten()
        judge = partial(self.setup.changed, steps=self.attack.steps, clip=self.attack.clip)
        if last is None or self.setup.x.element_size() < 4:  # 16 bits round with the batch's size
            return judge(index, offsets)
        before, outcomes = last
        (anew,) = before.sub_(offsets).abs_().sum(1).nonzero(as_tuple=True)
        if len(anew) == len(offsets):
            return judge(index, offsets)
        if len(anew):
            outcomes[anew] = judge(index[anew % len(index)], offsets.index_select(0, anew))
        return outcomes
