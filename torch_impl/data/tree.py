"""Listing folders within limits, without what operating systems leave in them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from theorems.errors import InputError

TOP = Path()
MOST_ENTRIES = 10**6
MOST_DEPTH = 8
CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "lost+found", "icon\r")


class Listing(NamedTuple):
    files: list[Path]
    folders: list[Path]


class Tree:
    """Lists each folder once, in an order that does not depend on the file system.

    Its paths are relative to `root`, which is how errors and notes name them.
    """

    def __init__(self, root: Path) -> None:
        self.root, self._entries = root, 0
        self.listing = cache(self._scan)

    def search(self, depth: int, folder: Path = TOP) -> Iterator[Path]:
        """The files down to that depth. It passes over the folders that cannot be listed."""
        yield from self.listing(folder).files
        for inner in self.listing(folder).folders if depth else ():
            with suppress(OSError):
                yield from self.search(depth - 1, inner)

    def files_under(self, folder: Path) -> Iterator[Path]:
        """All of them, or an error."""
        if len(folder.parts) > MOST_DEPTH:
            raise InputError(f"{folder} is nested too deeply, or links to itself")
        try:
            files, folders = self.listing(folder)
        except OSError as cause:
            raise InputError(f"{folder}: {cause.strerror}") from None
        yield from files
        for inner in folders:
            yield from self.files_under(inner)

    def _scan(self, folder: Path) -> Listing:
        is_folder: dict[str, bool] = {}
        with os.scandir(self.root / folder) as entries:
            for entry in entries:
                self._entries += 1
                if self._entries > MOST_ENTRIES:
                    raise InputError(f"it holds more than the limit of {MOST_ENTRIES:,} files")
                if not entry.name.startswith(".") and entry.name.lower() not in CLUTTER:
                    is_folder[entry.name] = entry.is_dir()
        listing = Listing([], [])
        for name in sorted(is_folder):
            (listing.folders if is_folder[name] else listing.files).append(folder / name)
        return listing
