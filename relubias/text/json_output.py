"""Typed results as JSON. This is the only place where they become plain dicts."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from fractions import Fraction
from functools import singledispatch
from pathlib import Path
from typing import Any

from theorems.evidence import Evidence, Reported
from theorems.files import FORMAT, json_text

# As a field's metadata: its own fields stand among its owner's; or it is left out.
INLINE, NOT_IN_JSON = {"json": "inline"}, {"json": "never"}


@singledispatch
def as_json(value: Any) -> Any:
    """A dataclass is an object with its fields for keys, unless another form is registered."""
    if is_dataclass(value):
        return fields_as_json(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {as_json(key): as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(entry) for entry in value]
    return str(value) if isinstance(value, Fraction | Path) else value


def fields_as_json(value: Any, *left_out: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for entry in fields(value):
        if entry.metadata == INLINE:
            found |= as_json(getattr(value, entry.name)) or {}
        elif entry.name not in left_out and entry.metadata != NOT_IN_JSON:
            found[entry.name] = as_json(getattr(value, entry.name))
    return found


def without_empty(found: dict[str, Any], *optional: str) -> dict[str, Any]:
    return {k: v for k, v in found.items() if k not in optional or v not in (None, [], {})}


@as_json.register
def evidence_as_json(item: Evidence, *left_out: str) -> dict[str, Any]:
    own = without_empty(fields_as_json(item, "reported", *left_out), "values")
    return {
        "kind": item.kind,
        **own,
        **as_json(item.reported if isinstance(item, Reported) else {}),
    }


def with_format(document: Any) -> dict[str, Any]:
    return {"format": FORMAT, **as_json(document)}


def stored_json(document: Any) -> str:
    return json_text(with_format(document)) + "\n"
