"""Files that the user did not name. One is replaced only if relubias wrote it as it stands.

A hidden list in the folder holds the digest of each, so that it moves with them.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from theorems.errors import InputError
from theorems.files import digest, reading, write_atomically

LIST_NAME = ".relubias-outputs"


class Outputs:
    """Names are relative to `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._written: set[str] = set()
        with suppress(OSError):
            self._written.update((folder / LIST_NAME).read_text("ascii", "replace").split())

    def is_ours(self, name: str | Path) -> bool:
        with reading(path := self.folder / name):
            return path.is_file() and _entry(name, path.read_bytes()) in self._written

    def is_free(self, name: str | Path) -> bool:
        return not os.path.lexists(self.folder / name) or self.is_ours(name)

    def require_free(self, names: Iterable[str | Path]) -> None:
        for name in names:
            if not self.is_free(name):
                raise InputError(
                    f"{self.folder / name} would be replaced, and relubias has no record of "
                    "writing it as it stands; move it away, or choose another place with --out"
                )

    def free_name(self, name: str) -> str:
        return next(filter(self.is_free, numbered_names(name)))

    def remove(self, name: str | Path) -> None:
        if self.is_ours(name):
            (self.folder / name).unlink()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yields an empty folder. What is put there then moves here, if all of it may."""
        with tempfile.TemporaryDirectory(prefix="relubias-") as temporary:
            yield (stage := Path(temporary))
            names = sorted(path.relative_to(stage) for path in stage.rglob("*") if path.is_file())
            self.require_free(names)
            self._record({_entry(name, (stage / name).read_bytes()) for name in names})
            for name in names:
                write_atomically(self.folder / name, (stage / name).read_bytes())

    def _record(self, entries: set[str]) -> None:
        """Before the files, and by appending, so that no interrupt or other run loses an entry."""
        with reading(self.folder / LIST_NAME):
            self.folder.mkdir(parents=True, exist_ok=True)
            with open(self.folder / LIST_NAME, "a", encoding="ascii") as listed:
                listed.write("".join(f"{entry}\n" for entry in sorted(entries - self._written)))
        self._written |= entries


def numbered_names(name: str) -> Iterator[str]:
    yield name
    yield from (f"{Path(name).stem}-{number}{Path(name).suffix}" for number in count(2))


def _entry(name: str | Path, content: bytes) -> str:
    return digest(Path(name).as_posix(), content)
