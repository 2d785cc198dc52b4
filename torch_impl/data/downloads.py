"""Fetching files once, from the first mirror that has the right bytes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pooch

from theorems.errors import InputError
from theorems.files import cache_folder

TIMEOUT_SECONDS = (5.0, 15.0)  # to connect, and between two bytes
MOST_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Edition:
    """One form in which a data set is published."""

    mirrors: tuple[str, ...]
    md5: Mapping[str, str]  # by file name


class _Unavailable(Exception):
    """No mirror has the file. The argument says what went wrong at each host."""


def fetch(name: str, editions: Sequence[Edition]) -> list[Path]:
    """The checked files of an edition that is cached, or else of the first that can be had."""
    folder = cache_folder() / name
    failures = []
    try:
        for edition in editions:
            if all(_is_sound(folder / file, md5) for file, md5 in edition.md5.items()):
                return [folder / file for file in edition.md5]
        folder.mkdir(parents=True, exist_ok=True)
        for edition in editions:
            mirrors = list(edition.mirrors)
            try:
                return [_download(folder / file, md5, mirrors) for file, md5 in edition.md5.items()]
            except _Unavailable as cause:
                failures.append(str(cause))
        wanted = {f: md5 for f, md5 in editions[0].md5.items() if not _is_sound(folder / f, md5)}
    except OSError as cause:
        raise InputError(
            f"cannot keep {name} in {folder}: {cause.strerror or cause}; "
            "set RELUBIAS_CACHE to another folder"
        ) from None
    wrong = [file for file in wanted if (folder / file).exists()]
    remark = f" (the {wrong[0]} there has the wrong digest)" if wrong else ""
    raise InputError(
        f"cannot download {name} ({'; '.join(dict.fromkeys(failures))}); put {', '.join(wanted)} "
        f"in {folder}{remark}, or give the path of a copy instead of the name"
    )


def _is_sound(file: Path, md5: str) -> bool:
    return file.is_file() and pooch.file_hash(str(file), "md5") == md5


def _download(file: Path, md5: str, mirrors: list[str]) -> Path:
    """A mirror that fails goes to the back of `mirrors`, so the next file does not wait for it."""
    failures = []
    for mirror in tuple(mirrors):
        try:
            with _quietly():
                pooch.retrieve(
                    mirror + file.name, f"md5:{md5}", file.name, file.parent, downloader=_get
                )
            return file
        except (OSError, ValueError) as cause:
            failures.append(f"{urlsplit(mirror).netloc}: {_reason(cause)}")
            mirrors.append(mirrors.pop(mirrors.index(mirror)))
    raise _Unavailable("; ".join(failures))


def _reason(cause: Exception) -> str:
    """Why a mirror failed. A fault of the disk is not the mirror's, and is raised."""
    if isinstance(cause, OSError):
        if not hasattr(cause, "response"):  # the errors of requests all have one
            raise cause
        status = getattr(cause.response, "status_code", 0)
        return f"HTTP {status}" if status >= 400 else "no connection, or it broke off"
    return "not the expected file"


class _LimitedFile(FileIO):
    def write(self, chunk: Any) -> int:
        if self.tell() + len(chunk) > MOST_BYTES:
            raise ValueError("the download is too long")
        return super().write(chunk)


def _get(url: str, output_file: str, _: object) -> None:
    download = pooch.HTTPDownloader(
        chunk_size=2**16,
        timeout=TIMEOUT_SECONDS,
        headers={"Accept-Encoding": "identity"},  # the digest is that of the zipped bytes
    )
    with _LimitedFile(output_file, "w") as file:
        download(url, file, None)


@contextmanager
def _quietly() -> Iterator[None]:
    # Not setLevel: pooch's logger is unregistered, so it would keep its cached level.
    def drop(record: object) -> bool:
        return False

    pooch.get_logger().addFilter(drop)
    try:
        yield
    finally:
        pooch.get_logger().removeFilter(drop)
