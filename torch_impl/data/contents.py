"""What a reader hands over: arrays as the files hold them, with names for errors to use."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from theorems.errors import InputError

SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "test": "test",
    "testing": "test",
    "t10k": "test",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
}


@dataclass(frozen=True)
class Part:
    """Images of shape (N, C, H, W) and their labels, neither scaled nor checked yet."""

    images: np.ndarray
    labels: np.ndarray
    images_name: str
    labels_name: str


@dataclass
class Contents:
    parts: dict[str, Part] = field(default_factory=dict)  # under "train" and "test"
    classes: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)


def choose_splits(present: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Which of "train", "validation" and "test" serves as "train", and which as "test"."""
    chosen = {split: split for split in sorted(present, reverse=True)}
    if chosen.pop("validation", None):
        if "test" in chosen:
            notes.append("the validation split is left out, since there is a test split")
        else:
            notes.append("no test split, so the validation split serves as one")
            chosen["test"] = "validation"
    return chosen


def require_one_label_each(images: int, images_name: str, labels: int, labels_name: str) -> None:
    if images != labels:
        raise InputError(
            f"{images_name} has {counted(images, 'image')}, "
            f"but {labels_name} has {counted(labels, 'label')}"
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(names: Iterable[object], most: int = 4) -> str:
    """The first few, so that a message stays one line."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def dimensions(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape))
