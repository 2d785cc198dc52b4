"""Presents: the command line, the run of all checks, the report and its figures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relubias.rates.comparing import compare
    from relubias.rates.sweep_request import sweep
    from relubias.verification.counterexamples import falsify
    from relubias.verification.verifying import verify

__all__ = ["compare", "falsify", "sweep", "verify"]

_HOMES = {
    "compare": "rates.comparing",
    "falsify": "verification.counterexamples",
    "sweep": "rates.sweep_request",
    "verify": "verification.verifying",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `relubias --help` does not wait for torch.
    if name in _HOMES:
        return getattr(import_module(f"relubias.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'relubias' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
