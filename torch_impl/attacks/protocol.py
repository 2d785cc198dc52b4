"""What passes between an attack and the referee. An attack holds tensors, and never a model."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import Enum
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from torch_impl.attacks.budgets import Budget


class Sight(Enum):
    """What an attacker may see, beside the image, its label and whether a proposal succeeded."""

    NOTHING = "nothing"
    VALUES = "the classifier's values"
    GRADIENTS = "the values and gradients of F, with its mask if it has one"
    SURROGATE = "the values and gradients of a surrogate"
    WEIGHTS = "everything"


class Images(SimpleNamespace):
    """Tensors with a row for each image that still stands. The referee drops the others' rows.

    It sets `x` and `y`, and after each proposal `point` (the proposal within the budget), and the
    `scores` and `gradient` there if the attacker may see them. An attack adds what it needs.
    """

    def rows(self, which: Tensor | slice) -> "Images":
        return Images(**{name: tensor[which] for name, tensor in vars(self).items()})


Weigh = Callable[[Tensor, Images], Tensor]


class Proposal(NamedTuple):
    """With `weigh`, it also asks for the gradient of the scores' sum under those weights."""

    point: Tensor
    weigh: Weigh | None = None
    softness: float = 0.0


class Query(NamedTuple):
    """Asks about points that may be anywhere, and are not judged.

    An attacker who sees values gets the scores; one who sees gradients, the mean Jacobian (m, n).
    """

    points: Tensor


Moves = Generator[Proposal | Query, Any, None]


@dataclass(frozen=True)
class Settings:
    """Where `steps` or `step_size` is None, the attack has its own default.

    `effort` scales the defaults of the long searches.
    """

    budget: Budget
    generator: torch.Generator
    steps: int | None = None
    step_size: float | None = None
    random_start: bool = False
    effort: float = 1.0

    def steps_or(self, default: int) -> int:
        return self.steps or max(1, round(self.effort * default))

    def uniform(self, like: Tensor, *shape: int) -> Tensor:
        """On [0, 1), in the shape of `like` unless one is given."""
        size = shape or like.shape
        return torch.rand(size, generator=self.generator, device=like.device, dtype=like.dtype)

    def signs(self, like: Tensor, *shape: int) -> Tensor:
        return (self.uniform(like, *shape) < 0.5).to(like.dtype) * 2 - 1

    def nearby(self, x: Tensor) -> Tensor:
        """A uniform point of the l∞ ball."""
        return x + self.budget.size * (2 * self.uniform(x) - 1)


@dataclass(frozen=True)
class Attack:
    sight: Sight
    norms: tuple[str, ...]
    moves: Callable[[Images, Settings], Moves]
    heads: tuple[str, ...] = ("bias", "output")
