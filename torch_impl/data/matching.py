"""A data set's labels as the outputs of a model that was trained on another."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from theorems.errors import InputError
from torch_impl.data.contents import listed
from torch_impl.data.sets import Data, Split


def with_classes(data: Data, classes: Sequence[str]) -> Data:
    """Matched by name. Training images of any other class are left out."""
    if data.classes == tuple(classes):
        return data
    outputs = {name: output for output, name in enumerate(classes)}
    tested = (data.classes[label] for label in data.test.y.unique().tolist())
    if unknown := [name for name in tested if name not in outputs]:
        raise InputError(
            f"the model was trained on the classes {listed(classes)}, and not on "
            f"{listed(unknown)}; classes are matched by name, so give the data's classes the "
            "model's names (as folders, or under `classes` in an .npz file)"
        )
    table = torch.tensor([outputs.get(name, -1) for name in data.classes])

    def relabelled(split: Split) -> Split:
        y = table[split.y]
        return Split(split.x, y) if (y >= 0).all() else Split(split.x[y >= 0], y[y >= 0])

    train, test = relabelled(data.train), relabelled(data.test)
    return replace(data, train=train, test=test, classes=tuple(classes))


def require_known_outputs(data: Data, outputs: int) -> None:
    """For a model that names no classes. Labels from 0 up are its outputs, as is a whole set."""
    numbered = data.classes == tuple(map(str, range(len(data.classes))))
    if not numbered and len(data.classes) != outputs:
        raise InputError(
            f"the model has {outputs} outputs and names no classes, so there is no telling which "
            f"stand for {listed(data.classes)}; label each image with the number of its output"
        )
