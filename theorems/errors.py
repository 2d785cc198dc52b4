"""The one family of exceptions that all five packages raise."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any


class RelubiasError(Exception):
    """Base of every error that the toolkit raises on purpose."""


class InputError(RelubiasError, ValueError):
    """An argument or a file cannot be used. The message names the cause."""


class UnsupportedModelError(InputError):
    """The model has an operation whose bias part cannot be taken."""


class InternalError(RelubiasError):
    """Two results that cannot both be right: the toolkit itself has a fault."""


class TooMuchWork(RelubiasError):
    """An exact method reached its limit of work. Callers fall back on a cheaper one."""


class RelubiasWarning(UserWarning):
    """A result stands, but is likely to mislead."""


def unknown_name(what: str, name: object, known: Iterable[str], hint: str = "") -> InputError:
    """The error for a name outside a known set, with the nearest known one."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    nearest = nearest or [choice for choice in choices if choice.endswith(f"-{name}")]
    guess = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    return InputError(f"unknown {what} {name!r}{guess}; {hint or 'choose ' + ', '.join(choices)}")


@contextmanager
def users_code(what: str) -> Iterator[None]:
    """Turns a fault in a function that a user supplied into one line that points at it."""
    try:
        yield
    except Exception as cause:
        # The first two frames are this one and the toolkit's call.
        frame = traceback.extract_tb(cause.__traceback__)[:3][-1]
        place = f"{frame.filename}, line {frame.lineno}"
        raise InputError(f"{what} failed at {place}: {type(cause).__name__}: {cause}") from cause


def is_out_of_memory(error: BaseException) -> bool:
    """Torch raises a RuntimeError, in other words for each kind of device."""
    says_so = "allocate memory" in str(error) or "out of memory" in str(error)
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and says_so)


def require_count(name: str, value: Any, least: int, most: int | None = None) -> int:
    """`value` as a whole number within limits."""
    number: Any = value.item() if getattr(value, "ndim", None) == 0 else value
    whole = hasattr(number, "__index__") or (isinstance(number, Real) and number % 1 == 0)
    if isinstance(number, bool) or not whole or hasattr(number, "ndim"):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    count = int(number)
    if count < least:
        raise InputError(f"{name} must be at least {least}, not {count}")
    if most is not None and count > most:
        raise InputError(f"{name} must be at most {most:,}, not {count:,}")
    return count


class WorkLimit:
    """A budget counted in operations, so that results never depend on the machine's speed."""

    def __init__(self, operations: int) -> None:
        self.left = operations

    def spend(self, operations: int = 1) -> None:
        self.left -= operations
        if self.left < 0:
            raise TooMuchWork


def shortened(text: str) -> str:
    """A user's value, for a message of one line."""
    return text if len(text) <= 40 else text[:37] + "..."
