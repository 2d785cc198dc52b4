"""What every data set is loaded into."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Split:
    """Images `x` of shape (N, C, H, W) in [0, 1], and their labels `y`."""

    x: Tensor
    y: Tensor


@dataclass(frozen=True)
class Data:
    """`classes[k]` names label k, by default as "k". `notes` say what was assumed or skipped."""

    train: Split
    test: Split
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.classes:
            labels = [split.y for split in (self.train, self.test) if len(split.y)]
            largest = max((int(y.max()) for y in labels), default=-1)
            object.__setattr__(self, "classes", tuple(map(str, range(largest + 1))))
