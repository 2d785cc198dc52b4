"""How users' labels become output numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from constructions import typed_input
from theorems.errors import InputError

MOST_CLASSES = 1000
_NUMERAL = re.compile(
    r"[+−-]?(\d{1,30}([.,]0*)?([eE]\+?\d{1,2})?|\d*[.,]\d+([eE][+-]?\d{1,2})?)", re.ASCII
)

Label = int | str


def read_label(value: Any, place: str) -> Label:
    """A whole number however it is spelled, or else a word."""
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, str | Integral | float):
        raise InputError(
            f"{place} must be a word or a whole number, not {typed_input.describe(value)}"
        )
    text = unicodedata.normalize("NFC", str(value).strip())  # é is one letter, however it is stored
    if not text:
        raise InputError(f"{place} is empty")
    if text in ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"):
        raise InputError(f"{place} is {text!r}, which marks a missing value; give it a class")
    if re.search(r"[\x00-\x08\x0e-\x1f\x7f]", text):  # unseen, it would make a class of its own
        raise InputError(f"{place} is {text!r}, which has a control character; remove that")
    if _NUMERAL.fullmatch(text):  # 12, 12.0 and 1.2e+01 are one label; 1.2 is refused
        return typed_input.read_whole(text.replace(",", "."), place)
    return text


def number_labels(labels: Sequence[Label]) -> tuple[list[int], list[Label]]:
    """Each label's output, and each output's label.

    Whole numbers from 0 up keep their values. Other labels are numbered in sorted order.
    """
    distinct = sorted(set(labels), key=lambda label: (isinstance(label, str), label))
    if all(isinstance(label, int) and 0 <= label < MOST_CLASSES for label in distinct):
        distinct = list(range(int(distinct[-1]) + 1))
    if len(distinct) > MOST_CLASSES:
        raise InputError(f"there are {len(distinct):,} labels, and the limit is {MOST_CLASSES:,}")
    outputs = {label: index for index, label in enumerate(distinct)}
    return [outputs[label] for label in labels], distinct


def notes_on_case(classes: Sequence[Label]) -> list[str]:
    spellings = Counter(str(label).casefold() for label in classes)
    alike = sorted(word for word, count in spellings.items() if count > 1)
    return [f"Labels that differ from {word!r} only in case stay apart." for word in alike]
