"""Every choice that decides a training run's weights."""

import math
from dataclasses import dataclass, replace

from theorems.errors import InputError, require_count, unknown_name
from torch_impl.attacks.budgets import Budget

CHOICES = {
    "objective": ("plain", "adversarial", "bias", "trades", "first-order", "ibp"),
    "gates": ("sigmoid", "hard"),
    "inner": ("output", "smoothed", "alternate"),
    "augment": ("auto", "none", "nudge", "shift", "shift-flip"),
    "precision": ("mixed", "bfloat16", "float32"),
}
_USED_BY = {
    **dict.fromkeys(("gamma", "gates", "softness"), ("bias",)),
    **dict.fromkeys(("inner_steps", "dimming"), ("adversarial", "bias", "trades")),
    "beta": ("trades",),
}
_FEWEST_STEPS = 1000


@dataclass(frozen=True)
class Recipe:
    """`eps`, `epochs` and `augment` follow from the data unless they are given.

    `ramp` is the fraction of the run over which ε grows from 0. `gamma` weighs F's loss in (6), and
    `beta` the divergence in TRADES. `inner` says what the inner attack of (6) climbs: F's loss,
    B's loss through smoothed gates, or each on every other batch. For the fraction `dimming` of
    images, the inner attack must keep every pixel ε under the image's brightest.
    """

    model: str = "lenet5"
    objective: str = "bias"
    eps: float | None = None
    epochs: int | None = None
    batch_size: int = 128
    learning_rate: float = 0.003
    ramp: float = 0.4
    inner_steps: int = 5
    inner: str = "output"
    dimming: float = 0.0
    gamma: float = 1.0
    beta: float = 6.0
    gates: str = "sigmoid"
    softness: float = 0.3
    augment: str = "auto"
    precision: str = "mixed"
    seed: int = 0

    def __post_init__(self) -> None:
        for name, known in CHOICES.items():
            if getattr(self, name) not in known:
                raise unknown_name(name, getattr(self, name), known)
        if not isinstance(self.model, str):
            raise InputError(f"model must be a name, not {self.model!r}")
        require_count("batch_size", self.batch_size, 1)
        require_count("inner_steps", self.inner_steps, 1, 1000)
        require_count("seed", self.seed, 0)
        if self.epochs is not None:
            require_count("epochs", self.epochs, 1, 100_000)
        _require_within("eps", 0 if self.eps is None else self.eps, 1e30)
        Budget.of(self.eps or 0, None)
        _require_within("ramp", self.ramp, 1)
        _require_within("dimming", self.dimming, 1)
        for name in ("gamma", "beta", "learning_rate", "softness"):
            _require_within(name, getattr(self, name), 1e30)
        if not self.learning_rate or not self.softness:
            raise InputError("learning_rate and softness must be above 0")
        if self.inner != "output" and self.objective != "bias":
            raise InputError(f"the inner attack {self.inner!r} needs the objective 'bias'")

    def unused_choices(self) -> set[str]:
        return {name for name, users in _USED_BY.items() if self.objective not in users}

    def for_data(self, shape: tuple[int, ...], count: int) -> "Recipe":
        """With nothing left to follow from the data."""
        is_photo = len(shape) == 3 and shape[0] == 3 and min(shape[1:]) >= 16
        if len(shape) != 3 and self.augment not in ("auto", "none"):
            raise InputError(f"only images can be shifted, and these data have the shape {shape}")
        batch_size = min(self.batch_size, count)
        enough = min(max(10, math.ceil(_FEWEST_STEPS / (count // batch_size))), 100)
        usual_augment = "shift-flip" if is_photo else "none"
        return replace(
            self,
            batch_size=batch_size,
            eps=(8 / 255 if is_photo else 0.1) if self.eps is None else self.eps,
            epochs=self.epochs or enough,
            augment=usual_augment if self.augment == "auto" else self.augment,
        )


def _require_within(name: str, value: object, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
        raise InputError(f"{name} must be a number from 0 to {most:g}, not {value!r}")
