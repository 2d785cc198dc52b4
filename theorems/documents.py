"""JSON documents as typed objects, through pydantic. Import this only when a file is read."""

import difflib
import json
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from theorems.errors import InputError, shortened
from theorems.files import FORMAT

Kind = TypeVar("Kind")
_NOT_AN_OBJECT = ("model_type", "dataclass_type", "dict_type", "model_attributes_type")


class TypedByHand(BaseModel):
    """An object that a user may type. Their own keys are left alone, unless they look mistyped."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, arbitrary_types_allowed=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_typos(cls, value: Any) -> Any:
        if isinstance(value, Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            absent = [key for key in known if key not in value and key != "format"]
            for key in (key for key in value if key not in known):
                for near in difflib.get_close_matches(str(key).strip().lower(), absent, 1, 0.8):
                    raise InputError(f" has the key {key!r}; did you mean {near!r}?")
        return value


def read_document(kind: type[Kind], value: Any, what: str) -> Kind:
    """An error names the first key at fault, or else `what`, and the cause."""
    if isinstance(value, Mapping) and str(version := value.get("format", FORMAT)) not in (
        "1",
        "1.0",
    ):
        raise InputError(f"its format is {version}, and this release reads format {FORMAT}")
    try:
        found: Kind = _adapter(kind).validate_python(value)  # type: ignore[arg-type]
    except ValidationError as cause:
        raise InputError(_complaint(cause.errors(include_url=False)[0], what)) from None
    return found


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _complaint(error: Any, what: str) -> str:
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"]]
    if error["type"] == "missing":
        return f"{''.join(steps[:-1]).lstrip('.') or what} has no {error['loc'][-1]!r}"
    place = "".join(steps).lstrip(".") or what
    if error["type"] == "value_error":  # ours, which may go on from the place
        said = str(error["ctx"]["error"])
        return place + said if said[0] in " [" else f"{place}: {said}"
    if error["type"] == "too_long":
        most = error["ctx"]["max_length"]
        return f"there are {len(error['input']):,} {place}, and the limit is {most:,}"
    given = shortened(json.dumps(error["input"], default=str))
    if error["type"] in ("list_type", "too_short"):
        return f"{place} must be a list that is not empty, not {given}"
    if error["type"] in _NOT_AN_OBJECT:
        return f"{place} must be a JSON object, not {given}"
    return f"{place} is {given}: {error['msg'][0].lower()}{error['msg'][1:]}"
