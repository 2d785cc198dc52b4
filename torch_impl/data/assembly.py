"""From what a reader found to a data set. Every format gets the same checks and the same split."""

import numpy as np
import torch

from theorems.errors import InputError
from torch_impl.data.contents import Contents, dimensions, listed
from torch_impl.data.labels import number_parts
from torch_impl.data.pixels import scale
from torch_impl.data.sets import Data, Split
from torch_impl.runtime.ranges import Range


def assemble(contents: Contents, bounds: Range | None = None) -> Data:
    notes = list(contents.notes)
    parts = {split: part for split, part in contents.parts.items() if len(part.images)}
    if not parts:
        raise InputError("it holds no images")
    first, *others = parts.values()
    for other in others:
        if other.images.shape[1:] != first.images.shape[1:]:
            raise InputError(
                f"the images of {first.images_name} are {dimensions(first.images.shape[1:])}, "
                f"but those of {other.images_name} are {dimensions(other.images.shape[1:])}"
            )
    labels, classes = number_parts(parts.values(), contents.classes, notes)
    splits = {
        split: Split(torch.from_numpy(x), torch.from_numpy(y))
        for split, x, y in zip(parts, scale(parts.values(), notes, bounds), labels, strict=True)
    }
    train, test = _both_splits(splits, notes)
    if len(train.y) and len(unseen := np.setdiff1d(test.y.numpy(), train.y.numpy())):
        notes.append(f"no training image is of class {listed(classes[k] for k in unseen)}")
    return Data(train, test, classes, tuple(dict.fromkeys(notes)))


def _both_splits(splits: dict[str, Split], notes: list[str]) -> tuple[Split, Split]:
    if len(splits) == 2:
        return splits["train"], splits["test"]
    (whole,) = splits.values()
    if "test" in splits:
        notes.append("there is only a test split, so the training split is empty")
        return Split(whole.x[:0], whole.y[:0]), whole
    if len(whole.y) == 1:
        raise InputError("it holds one image, which cannot be split into training and test")
    notes.append("no test split, so every fifth image is held out, counting class by class")
    # In the file's own order, labels that cycle 0 to 9 would leave only 0 and 5 to test on.
    held_out = torch.zeros(len(whole.y), dtype=torch.bool)
    held_out[whole.y.argsort(stable=True)[::5]] = True
    return hold_out(whole, held_out)


def hold_out(whole: Split, held_out: torch.Tensor) -> tuple[Split, Split]:
    kept = ~held_out
    return Split(whole.x[kept], whole.y[kept]), Split(whole.x[held_out], whole.y[held_out])
