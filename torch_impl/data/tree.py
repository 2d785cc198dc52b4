"""Listing folders within limits, without what operating systems leave in them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from theorems.errors import InputError

MOST_ENTRIES = 10**6
MOST_DEPTH = 8
CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "lost+found", "icon\r")


class Unreadable(InputError):
    """A folder cannot be listed. A search passes over it; a reader of images may not."""


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)


class Tree:
    """Lists each folder once, in an order that does not depend on the file system."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[Path, Listing] = {}
        self._entries = 0

    def listing(self, folder: Path) -> Listing:
        if folder not in self._listings:
            try:
                self._listings[folder] = self._scan(folder)
            except OSError as cause:
                if folder == self.root:
                    raise
                raise Unreadable(f"{self.name(folder)}: {cause.strerror}") from None
        return self._listings[folder]

    def files_under(self, folder: Path) -> Iterator[Path]:
        if len(folder.parts) - len(self.root.parts) > MOST_DEPTH:
            raise InputError(f"{self.name(folder)} is nested too deeply, or links to itself")
        listing = self.listing(folder)
        yield from listing.files
        for inner in listing.folders:
            yield from self.files_under(inner)

    def name(self, path: Path) -> str:
        return os.path.relpath(path, self.root)

    def _scan(self, folder: Path) -> Listing:
        names: dict[str, bool] = {}
        with os.scandir(folder) as entries:
            for entry in entries:
                self._entries += 1
                if self._entries > MOST_ENTRIES:
                    raise InputError(f"it holds more than the limit of {MOST_ENTRIES:,} files")
                if not entry.name.startswith(".") and entry.name.lower() not in CLUTTER:
                    names[entry.name] = entry.is_dir()
        listing = Listing()
        for name in sorted(names):
            (listing.folders if names[name] else listing.files).append(folder / name)
        return listing
