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
    """Images and their labels, neither scaled nor checked yet."""

    images: np.ndarray
    labels: np.ndarray
    images_name: str
    labels_name: str

    def __post_init__(self) -> None:
        if len(self.images) != len(self.labels):
            raise InputError(
                f"{self.images_name} has {counted(len(self.images), 'image')}, "
                f"but {self.labels_name} has {counted(len(self.labels), 'label')}"
            )


@dataclass
class Contents:
    parts: dict[str, Part] = field(default_factory=dict)  # under "train" and "test"
    classes: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    def choose_splits(self, present: Iterable[str]) -> dict[str, str]:
        """Which of "train", "validation" and "test" serves as "train", and which as "test"."""
        chosen = {split: split for split in sorted(present, reverse=True)}
        if chosen.pop("validation", None):
            if "test" in chosen:
                self.notes.append("the validation split is left out, since there is a test split")
            else:
                self.notes.append("no test split, so the validation split serves as one")
                chosen["test"] = "validation"
        return chosen

    def name_classes(self, names: tuple[str, ...]) -> None:
        if names and self.classes not in ((), names):
            raise InputError("its class names differ from those of another file")
        self.classes = self.classes or names


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(names: Iterable[object], most: int = 4) -> str:
    """The first few, so that a message stays one line."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def dimensions(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape))
