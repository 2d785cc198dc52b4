"""What passes between an attack and the referee. An attack holds tensors, and never a model."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from theorems.attack_names import AttackName
from theorems.errors import InputError, require_count
from torch_impl.attacks.budgets import Budget

HEADS = ("bias", "output")
EVERY_NORM = ("linf", "l2", "l0")
MOST_QUERIES = 10_000


class Access(Enum):
    """What an attacker may see, beside the image, its label and whether a proposal succeeded."""

    NOTHING = "nothing"
    VALUES = "the classifier's values"
    GRADIENTS = "the values and gradients of F, with its mask if it has one"
    SURROGATE = "the values and gradients of a surrogate"
    WEIGHTS = "everything"


class Images(SimpleNamespace):
    """Tensors with a row for each image that still stands. The referee drops the others' rows.

    It sets `x`, `y`, and the `low` and `high` that each entry may reach. After each proposal it
    sets `point` (the proposal within the budget), and the `scores` and `gradient` there if the
    attacker may see them. An attack adds what it needs.
    """

    def rows(self, which: Tensor | slice) -> "Images":
        return Images(**{name: tensor[which] for name, tensor in vars(self).items()})

    def scaled(self, move: Tensor) -> Tensor:
        """Where each entry has its own radius, the referee sets `scale`: that over the largest."""
        return move * self.scale if hasattr(self, "scale") else move


Weigh = Callable[[Tensor, Images], Tensor]
# From the logits (N, m), their Jacobians (N, m, n), the points (N, n) and the labels, to (N, n).
Direction = Callable[[Tensor, Tensor, Tensor, Tensor, torch.Generator], Tensor]


class Proposal(NamedTuple):
    """With `weigh`, it also asks for the gradient of the scores' sum under those weights."""

    point: Tensor
    weigh: Weigh | None = None
    softness: float = 0.0


class Query(NamedTuple):
    """Asks about points that may be anywhere, and are not judged.

    An attacker who sees values gets their scores. One who sees gradients gives groups of points,
    of shape (groups, count, ...), and gets each group's mean scores (groups, m) and mean Jacobian
    (groups, m, n).
    """

    points: Tensor


Moves = Generator[Proposal | Query, Any, None]


def next_move(moves: Moves, reply: Any) -> Proposal | Query | None:
    try:
        return moves.send(reply)
    except StopIteration:
        return None


@dataclass(frozen=True)
class Settings:
    """Where `step_size` is None, the attack has its own default.

    The rows lie under `draws` independent masks, in equal runs. Random numbers that an attack
    shares among rows must be drawn for each run, or a rate's interval would not hold.
    """

    budget: Budget
    generator: torch.Generator
    steps: int
    step_size: float | None = None
    random_start: bool = False
    search_scale: float = 1.0
    most_rivals: int = 9
    draws: int = 1

    @property
    def search_steps(self) -> int:
        """The steps of a long search, which a quick run may cut short."""
        return max(1, round(self.search_scale * self.steps))

    def uniform(self, like: Tensor, *shape: int) -> Tensor:
        """On [0, 1), in the shape of `like` unless one is given."""
        size = shape or like.shape
        return torch.rand(size, generator=self.generator, device=like.device, dtype=like.dtype)

    def signs(self, like: Tensor, *shape: int) -> Tensor:
        return (self.uniform(like, *shape) < 0.5).to(like.dtype) * 2 - 1

    def nearby(self, images: Images) -> Tensor:
        """A uniform point of the ball."""
        x = images.x
        if self.budget.norm != "l2":
            return x + images.scaled(self.budget.size * (2 * self.uniform(x) - 1))
        radius = self.uniform(x, len(x), *[1] * (x.ndim - 1)) ** (1 / x.shape[1:].numel())
        return x + radius * self.full_step(x)

    def full_step(self, x: Tensor) -> Tensor:
        """The move of the chance rate: to a random corner, or a uniform point of the l2 sphere."""
        if self.budget.norm != "l2":
            return self.budget.size * self.signs(x)
        return self.budget.step(torch.empty_like(x).normal_(generator=self.generator))


@dataclass(frozen=True)
class Attack:
    """One attack, for rates and audits alike. To add one, put it in a family's list `ATTACKS`."""

    name: str
    access: Access
    moves: Callable[[Images, Settings], Moves]
    norms: tuple[str, ...] = ("linf", "l2")
    heads: tuple[str, ...] = HEADS
    # Names its random numbers, if its name does not. A seed must keep giving the same ones.
    stream_name: str = ""
    steps: int = 1
    # If its steps have one size: their usual length in all, over the radius.
    path_length: Fraction | int = 0
    # An audit takes more steps where the budget would make them longer than this.
    longest_step: float = torch.inf
    # Whether it asks for gradients outside its ball.
    anywhere: bool = False
    # How many queries it may make, if it chooses them itself.
    queries: int = 0
    # Whether an audit runs it unasked.
    in_audit: bool = True
    # Whether an audit shows it F + W_R x in place of F. A rate always does.
    masked: bool = False
    # Whether it sees the logits under a saturated head, as anyone who has the weights can.
    sees_logits: bool = False
    # How a rate runs it. A `blind` one is shown the bias part and the mask alone.
    norm: str = "linf"
    clip: bool = False
    fresh_masks: bool = False
    blind: bool = False
    step_size: Fraction | None = None
    # Shortcuts for rates, which then need not play `moves`. With `weights`, each step follows the
    # gradient of one weighted sum of logits, chosen from the logits at x and the label.
    # `direction` gives that of an attack's only step.
    weights: Callable[[Tensor, Tensor], Tensor] | None = None
    direction: Direction | None = None

    @property
    def stream(self) -> str:
        return self.stream_name or self.name

    @property
    def full_name(self) -> str:
        """As a claim or a scenario file names it."""
        return str(AttackName(self.name, self.norm, self.clip, self.fresh_masks, self.blind))

    def with_queries(self, queries: int) -> "Attack":
        if not self.queries:
            raise InputError(
                f"the attack {self.name!r} has no budget of queries to set; its steps decide them"
            )
        return replace(self, queries=require_count("queries", queries, 1, MOST_QUERIES))

    def with_step_size(self, step_size: Fraction) -> "Attack":
        if not self.path_length:
            raise InputError(f"the attack {self.name!r} has no step size to set; 'pgd' has one")
        return replace(self, step_size=step_size)

    def with_mask(self, masked: bool = True) -> "Attack":
        return replace(self, masked=masked)

    def on_logits(self) -> "Attack":
        return replace(self, sees_logits=True, heads=HEADS)

    def with_steps(self, steps: int) -> "Attack":
        steps = require_count("steps", steps, 1, 1000)
        if steps > 1 and self.steps == 1:
            other = "set its queries instead" if self.queries else f"use 'multistep' for {steps}"
            raise InputError(f"the attack {self.name!r} takes one step; {other}")
        return replace(self, steps=steps)
