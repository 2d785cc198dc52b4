"""Parses the numbers and the JSON that users type, exactly and within limits."""

import json
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

from theorems.errors import InputError, shortened
from theorems.files import read_text
from theorems.floats import simplest_fraction

MOST_VALUES = 20_000_000
MOST_DIGITS = 400
MOST_SCALES = 100
LARGEST_NUMBER = 10**30

_NUMBER = re.compile(r"[+-]?(\d+/\d+|(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?)", re.ASCII)


class Literal(str):
    """A JSON number as it was typed, so that 0.1 can be read as 1/10."""

    __slots__ = ()


def read_number(value: Any, place: str) -> Fraction:
    """A JSON number or a string such as "-2/5". `place` says where it stands, for the error."""
    if type(value) is Fraction and abs(value.numerator) <= LARGEST_NUMBER:  # the bulk of big tables
        return value
    if getattr(value, "ndim", None) == 0:  # a scalar of NumPy's or torch's
        value = value.item()
    if isinstance(value, Fraction | int | float) and not isinstance(value, bool):
        if not -LARGEST_NUMBER <= value <= LARGEST_NUMBER:
            raise InputError(f"{place} must be a finite number of size at most 1e30")
        return simplest_fraction(value) if isinstance(value, float) else Fraction(value)
    if not isinstance(value, str):
        raise InputError(f"{place} must be a number, not {describe(value)}")
    try:
        return _parse_number(value)
    except ValueError as cause:
        raise InputError(f"{place} is {describe(value)}, which {cause}") from None


@lru_cache(maxsize=4096)
def _parse_number(text: str) -> Fraction:
    if len(text) > MOST_DIGITS:
        raise ValueError(f"is longer than {MOST_DIGITS} characters")
    tidy = re.sub(r"\s*/\s*", "/", text.strip().replace("−", "-"))
    if not _NUMBER.fullmatch(tidy):
        raise ValueError("is not a number such as 0.25 or 1/4")
    try:
        number = Fraction(tidy)
    except ZeroDivisionError:
        raise ValueError("divides by zero") from None
    if abs(number) > LARGEST_NUMBER:
        raise ValueError("is larger than 1e30")
    return number


def read_positive(value: Any, place: str) -> Fraction:
    number = read_number(value, place)
    if number <= 0:
        raise InputError(f"{place} must be above 0, not {value}")
    return number


def read_scales(given: Any, place: str) -> list[Fraction]:
    """One value of λ or several, in a list or an array."""
    given = given.tolist() if hasattr(given, "tolist") else given
    entries = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not 0 < len(entries) <= MOST_SCALES:
        raise InputError(f"{place} takes 1 to {MOST_SCALES} scales, not {len(entries)}")
    return list(dict.fromkeys(read_positive(entry, place) for entry in entries))


def read_whole(value: Any, place: str) -> int:
    number = read_number(value, place)
    if number.denominator != 1:
        raise InputError(f"{place} must be a whole number, not {value}")
    return int(number)


def read_list(value: Any, place: str) -> list[Any]:
    if not isinstance(value, list | tuple) or not value:
        raise InputError(f"{place} must be a list that is not empty, not {describe(value)}")
    return list(value)


def read_vector(value: Any, place: str) -> list[Fraction]:
    return [read_number(v, f"{place}[{i}]") for i, v in enumerate(read_list(value, place))]


def read_matrix(value: Any, place: str) -> list[list[Fraction]]:
    rows = [read_vector(row, f"{place}[{i}]") for i, row in enumerate(read_list(value, place))]
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{place}[{index}] has {len(row)} entries, but {place}[0] has {len(rows[0])}"
            )
    return rows


def describe(value: Any) -> str:
    text = str(value) if isinstance(value, Literal) else json.dumps(value, default=str)
    return shortened(text)


def written(number: Fraction) -> int | str:
    """A number as files hold it: exactly."""
    return int(number) if number.denominator == 1 else str(number)


def require_few_values(text: str, most: int = MOST_VALUES) -> None:
    """Before JSON is parsed, since a value takes tens of times more memory than its text."""
    if sum(map(text.count, ",[{")) > most:
        raise InputError(f"it has more than the limit of {most:,} values")


def read_json(path: str | Path) -> Any:
    return parse_json(read_text(path))


def parse_json(text: str) -> Any:
    require_few_values(text)
    literal = lru_cache(maxsize=4096)(Literal)
    try:
        return json.loads(
            text,
            parse_float=literal,
            parse_int=literal,
            parse_constant=literal,
            object_pairs_hook=_without_repeats,
        )
    except json.JSONDecodeError as cause:
        where = f"line {cause.lineno}, column {cause.colno}"
        reason = re.sub(r"( starting)? at$", "", cause.msg)
        raise InputError(f"it is not valid JSON at {where}: {reason}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"the key {key!r} appears twice")
        found[key] = value
    return found
