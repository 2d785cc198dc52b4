"""Telling a name from a path."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from theorems.errors import InputError, unknown_name
from theorems.files import reading
from torch_impl.data.assembly import assemble
from torch_impl.data.layouts import read_path
from torch_impl.data.matching import with_classes
from torch_impl.data.named import NAMES, load_named
from torch_impl.data.sets import Data
from torch_impl.runtime.ranges import Range, read_range


def load_data(
    source: str | os.PathLike[str],
    *,
    classes: Sequence[str] | None = None,
    bounds: tuple[float, float] | None = None,
) -> Data:
    """The data set of that name, or at that path.

    The names are "digits", "mnist", "fashion-mnist" and "cifar10"; all but the first are downloaded
    once. A path holds IDX files, CIFAR-10, NumPy's arrays, CSV or folders of images by class. With
    `classes`, those of a model's training set, the labels are matched to them by name. `bounds` is
    the inputs' range, by default (0, 1): pixels are spread over it, and other values must lie in
    it.

    >>> digits = load_data("digits")
    >>> tuple(digits.test.x.shape), len(digits.classes)
    ((360, 1, 8, 8), 10)
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a data set is given by a name or a path, not by {type(source).__name__}")
    span = None if bounds is None else read_range(bounds)
    try:
        data = (
            _load_name(source, span)
            if isinstance(source, str) and source in NAMES
            else _load_path(source, span)
        )
    except MemoryError:
        raise InputError(f"{source}: it does not fit in memory") from None
    with reading(os.fspath(source)):
        return data if classes is None else with_classes(data, [str(name) for name in classes])


def _load_name(name: str, bounds: Range | None) -> Data:
    data = load_named(name, bounds)
    if os.path.isdir(name):
        note = f"{name!r} is taken as a name; for the folder here, give ./{name}"
        return replace(data, notes=(*data.notes, note))
    return data


def _load_path(source: str | os.PathLike[str], bounds: Range | None) -> Data:
    text = os.path.expanduser(source)
    if "\0" in text:
        raise InputError(f"{text!r} is not a path")
    bare_word = isinstance(source, str) and not any(mark in text for mark in "./\\")
    if bare_word and not os.path.lexists(text):
        raise unknown_name("data set", source, NAMES, f"choose {', '.join(NAMES)}, or give a path")
    with reading(os.fspath(source)):
        return assemble(read_path(Path(text)), bounds)
