"""CSV files: a table of features, or a label and an image's pixels in each row."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from constructions.point_files import PointTable, parse_points
from theorems.errors import InputError
from theorems.files import read_text, reading
from torch_impl.data.contents import SPLIT_WORDS, Contents, Part
from torch_impl.data.pixels import channels_first

SUFFIXES = (".csv", ".tsv")
_MOST_CELLS = 2**26
_LIKE_LABEL = {"target", "class", "y", "outcome"}
# MNIST's and CIFAR's, in the order in which ERAN's test sets have their pixels.
_IMAGE_SHAPES = {28 * 28: (28, 28, 1), 32 * 32 * 3: (32, 32, 3)}


def split_in_name(file: Path) -> str | None:
    """As in mnist_test.csv."""
    named = {SPLIT_WORDS.get(word) for word in re.findall("[a-z]+", file.stem.lower())} - {None}
    return named.pop() if len(named) == 1 else None


def read_tables(files: Mapping[str, Path]) -> Contents:
    """A file for each split."""
    contents, headings = Contents(), set()
    for serves_as, split in contents.choose_splits(files).items():
        with reading(files[split].name):
            contents.parts[serves_as], names = _read_table(files[split], contents.notes)
        headings.add(names)
    if len(headings) > 1:
        raise InputError("its files' columns have different headings, or are in another order")
    return contents


def _read_table(file: Path, notes: list[str]) -> tuple[Part, tuple[str, ...]]:
    table = parse_points(read_text(file), image_sizes=_IMAGE_SHAPES, most_cells=_MOST_CELLS)
    _require_plain_columns(table)
    notes += (note[0].lower() + note[1:].rstrip(".") for note in table.notes)
    values = np.array(table.points, dtype=np.float64)
    shape = _IMAGE_SHAPES.get(values.shape[1])
    # Colours may lie pixel by pixel or plane by plane, and only ERAN's form says which.
    if shape and (shape[2] == 1 or not table.headings):
        values = values.reshape(-1, *shape)
        notes.append(f"each row is read as one {shape[0]}×{shape[1]} image, pixel by pixel")
        if values.max() > 1 and np.isin(values, np.arange(256)).all():
            values = values.astype(np.uint8)
    part = Part(values, np.array(table.labels), file.name, file.name)
    return channels_first(part, notes, "last"), table.headings


def _require_plain_columns(table: PointTable) -> None:
    """No feature may look like the labels, or like the rows' numbers."""
    guessed = table.label_heading not in ("label", "labels", *_LIKE_LABEL)
    # Beside x, a y is a coordinate.
    rivals = (_LIKE_LABEL - ({"y"} if "x" in table.headings else set())) & {*table.headings}
    if guessed and rivals:
        raise InputError(
            f"the labels may be under {min(rivals)!r} or in the last column; head theirs 'label'"
        )
    if table.labels[0].casefold() in _LIKE_LABEL and table.labels.count(table.labels[0]) == 1:
        raise InputError(f"{table.places[0]} may be a header; head the labels' column 'label'")
    if any(not heading or heading.startswith("unnamed:") for heading in table.headings):
        raise InputError("a column has no heading, so it may number the rows; name it or remove it")
