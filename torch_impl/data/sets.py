"""What every data set is loaded into."""

from dataclasses import dataclass, replace

from torch import Tensor

from theorems.errors import require_count


@dataclass(frozen=True)
class Split:
    """Images `x` of shape (N, C, H, W), and their labels `y`."""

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

    def holding_out(self, count: int) -> "Data":
        """With the last `count` training images in place of the test set, to choose options on."""
        x, y = self.train.x, self.train.y
        require_count("the number of images to hold out", count, 1, len(y) - 1)
        kept, held = Split(x[:-count], y[:-count]), Split(x[-count:], y[-count:])
        return replace(self, train=kept, test=held)
