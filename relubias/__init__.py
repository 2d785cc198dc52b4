"""Presents: the command line, the run of all checks, the report and its figures."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relubias.verification import verify

__all__ = ["verify"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `relubias --help` does not wait for torch.
    if name == "verify":
        from relubias.verification import verify

        return verify
    raise AttributeError(f"module 'relubias' has no attribute {name!r}")
