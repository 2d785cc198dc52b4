"""Finished work, kept on disk so that an interrupted command can resume."""

import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from theorems.errors import InputError, RelubiasWarning
from theorems.files import FORMAT, digest, read_text, write_atomically


@dataclass(frozen=True)
class Record:
    """One JSON file. Losing it costs only time, so damage is a warning and not an error."""

    path: Path

    @classmethod
    def of(cls, folder: Path, key: object) -> "Record":
        """`key` is all that the work depends on. Records of other keys may share the folder."""
        return cls(folder / f"{digest(key)[:24]}.json")

    def read(self, entry: str, is_sound: Callable[[dict[str, Any]], bool]) -> Any:
        """That entry of the document, or None if the file is absent or cannot be used."""
        if not self.path.is_file():
            return None
        try:
            document = json.loads(read_text(self.path))
            if document["format"] != FORMAT:
                raise InputError(f"this release reads only format {FORMAT}")
            if is_sound(document):
                return document[entry]
            reason = "it was changed"
        except (InputError, OSError) as cause:
            reason = str(cause)
        except (ValueError, KeyError, TypeError, RecursionError):
            reason = "it is damaged"
        message = f"starting afresh, since {self.path} cannot be used: {reason}"
        warnings.warn(message, RelubiasWarning, stacklevel=1)
        return None

    def write(self, **entries: Any) -> None:
        write_atomically(self.path, json.dumps({"format": FORMAT, **entries}))

    def discard(self) -> None:
        """The folder goes too, if that leaves it empty."""
        with suppress(OSError):
            self.path.unlink()
            self.path.parent.rmdir()
