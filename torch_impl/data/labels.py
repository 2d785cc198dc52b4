"""From numbers, one-hot rows or words to labels that count from 0, and their names."""

from collections.abc import Collection, Sequence

import numpy as np

from constructions.existence.labelling import MOST_CLASSES, Label, number_labels, read_label
from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data.contents import Part, counted, listed


def number_parts(
    parts: Collection[Part], names: tuple[str, ...], notes: list[str]
) -> tuple[list[np.ndarray], tuple[str, ...]]:
    """Each part's labels, numbered alike, and the classes. `names` are those the files give."""
    columns = []
    for part in parts:
        with reading(part.labels_name):
            columns.append(_one_column(part.labels))
    with reading(" and ".join(dict.fromkeys(part.labels_name for part in parts))):
        if len({column.dtype.kind for column in columns}) > 1:
            raise InputError("one has words for labels, and the other numbers")
        widths = {part.labels.shape[1] for part in parts if _is_one_hot(part.labels)}
        if len(widths) > 1:
            raise InputError(f"their one-hot rows have {min(widths)} and {max(widths)} entries")
        distinct, positions = np.unique(np.concatenate(columns), return_inverse=True)
        if max(len(distinct), len(names), *widths) > MOST_CLASSES:
            raise InputError(f"there are more classes than the limit of {MOST_CLASSES:,}")
        if names:
            outputs = _look_up(distinct.tolist(), names)
        else:
            outputs, names = _number(distinct.tolist(), max(widths, default=0), notes)
    numbered = np.array(outputs, dtype=np.int64)[positions]
    return np.split(numbered, np.cumsum([len(column) for column in columns[:-1]], dtype=int)), names


def as_words(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "S":
        try:
            values = np.strings.decode(values, "utf-8")
        except UnicodeDecodeError:
            raise InputError("its words are not UTF-8") from None
    words = np.ascontiguousarray(values, dtype=values.dtype.newbyteorder("="))
    if words.size and words.view(np.uint32).max() > 0x10FFFF:
        raise InputError("its words are not Unicode")
    return np.strings.strip(words)


def _is_one_hot(labels: np.ndarray) -> bool:
    return labels.ndim == 2 and labels.shape[1] > 1


def _one_column(labels: np.ndarray) -> np.ndarray:
    """Words, or int64 from 0 up."""
    if _is_one_hot(labels):
        if labels.dtype.kind in "SU":
            raise InputError(f"it has {labels.shape[1]} words for each image, not one")
        ones = labels == 1
        _require((ones.sum(axis=1) == 1) & (ones | (labels == 0)).all(axis=1), "is not one-hot")
        return ones.argmax(axis=1).astype(np.int64)
    labels = labels.reshape(-1)
    if labels.dtype.kind in "SU":
        words = as_words(labels)
        _require(words != "", "is blank")
        return words
    with np.errstate(invalid="ignore", over="ignore"):
        numbers = labels.astype(np.float64)
    _require(np.isfinite(numbers), "is not a finite number", labels)
    _require(numbers == np.floor(numbers), "is not a whole number", labels)
    _require(numbers >= 0, "is negative, and labels count from 0", labels)
    _require(numbers < 2**53, "is too large", labels)
    return numbers.astype(np.int64)


def _require(good: np.ndarray, complaint: str, shown: np.ndarray | None = None) -> None:
    if not good.all():
        index = int(good.argmin())
        value = "" if shown is None else f", {shown[index]},"
        raise InputError(f"the label of image {index}{value} {complaint}")


def _look_up(distinct: Sequence[Label], names: tuple[str, ...]) -> list[int]:
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"the class name {twice!r} appears twice")
    for label in distinct:
        named = label in names if isinstance(label, str) else label < len(names)
        if not named:
            raise InputError(
                f"the label {label!r} is not among the {counted(len(names), 'class name')}"
            )
    return [names.index(label) if isinstance(label, str) else label for label in distinct]


def _number(
    distinct: Sequence[Label], at_least: int, notes: list[str]
) -> tuple[list[int], tuple[str, ...]]:
    texts = [str(label) for label in distinct]
    read = [read_label(text, "a label") for text in texts]
    numbers = [label for label in read if isinstance(label, int)]
    numerals = len(numbers) == len(texts)
    if numerals and min(numbers) < 0:
        raise InputError(f"the label {min(numbers)} is negative, and labels count from 0")
    labels: Sequence[Label] = numbers if numerals else texts
    spellings: dict[str, str] = {}
    for label, text in zip(labels, texts, strict=True):
        # "a" and "A" are two classes of letters, but "cat" and "Cat" are likely a slip.
        key = label.casefold() if isinstance(label, str) and len(label) > 1 else str(label)
        if (other := spellings.setdefault(key, text)) != text:
            raise InputError(f"{other!r} and {text!r} may be one class or two; rename one")
    outputs, classes = number_labels(labels)
    if numerals and outputs != labels:
        notes.append(f"the labels reach {classes[-1]}, so they are renumbered from 0 in order")
    classes += range(len(classes), at_least)
    if unused := sorted(set(range(len(classes))) - set(outputs)):
        notes.append(f"labels count from 0, and no image has {listed(unused)}")
    return outputs, tuple(map(str, classes))
