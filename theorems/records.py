"""Finished work, kept on disk so that an interrupted command can resume."""

import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from theorems.errors import InputError, RelubiasWarning
from theorems.files import FORMAT, digest, read_text, write_atomically

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Record:
    """One JSON file. Losing it costs only time, so damage is a warning and not an error."""

    path: Path

    @classmethod
    def of(cls, folder: Path, key: object) -> "Record":
        """`key` is all that the work depends on. Records of other keys may share the folder."""
        return cls(folder / f"{digest(key)[:24]}.json")

    def read(self, kind: type[Kind], is_sound: Callable[[Kind], bool]) -> Kind | None:
        """The dataclass that was written, or None if the file is absent or cannot be used."""
        try:
            if not self.path.is_file():
                return None
            from theorems.documents import read_document

            if is_sound(found := read_document(kind, json.loads(read_text(self.path)), "it")):
                return found
            reason = "it was changed"
        except (InputError, OSError) as cause:
            reason = str(cause)
        except (ValueError, RecursionError):
            reason = "it is damaged"
        message = f"starting afresh, since {self.path} cannot be used: {reason}"
        warnings.warn(message, RelubiasWarning, stacklevel=1)
        return None

    def write(self, document: Any) -> None:
        write_atomically(self.path, json.dumps({"format": FORMAT, **asdict(document)}))

    def discard(self) -> None:
        """The folder goes too, if that leaves it empty."""
        with suppress(OSError):
            self.path.unlink()
            self.path.parent.rmdir()
