"""Fetching files once, from the first mirror that has the right bytes."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pooch

from theorems.errors import InputError
from theorems.files import write_atomically

TIMEOUT_SECONDS = (5.0, 15.0)  # to connect, and between two bytes
MOST_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Edition:
    """One form in which a data set is published."""

    mirrors: tuple[str, ...]
    md5: Mapping[str, str]  # by file name


def fetch(name: str, folder: Path, editions: Sequence[Edition]) -> list[Path]:
    """The names of the files of an edition that is in `folder`, or else of the first to be had."""
    failures: list[str] = []
    try:
        for edition in editions:
            if not _lacking(edition, folder):
                return [Path(file) for file in edition.md5]
        folder.mkdir(parents=True, exist_ok=True)
        for edition in editions:
            mirrors, wanted = list(edition.mirrors), _lacking(edition, folder)
            if all(_download(folder / f, md5, mirrors, failures) for f, md5 in wanted.items()):
                return [Path(file) for file in edition.md5]
        wanted = _lacking(editions[0], folder)
    except (OSError, InputError) as cause:
        reason = getattr(cause, "strerror", None) or cause
        raise InputError(
            f"cannot keep {name} in {folder}: {reason}; set RELUBIAS_CACHE to another folder"
        ) from None
    wrong = [file for file in wanted if (folder / file).exists()]
    remark = f" (the {wrong[0]} there has the wrong digest)" if wrong else ""
    raise InputError(
        f"cannot download {name} ({'; '.join(dict.fromkeys(failures))}); put {', '.join(wanted)} "
        f"in {folder}{remark}, or give the path of a copy instead of the name"
    )


def _lacking(edition: Edition, folder: Path) -> dict[str, str]:
    return {
        name: md5
        for name, md5 in edition.md5.items()
        if not ((folder / name).is_file() and pooch.file_hash(str(folder / name), "md5") == md5)
    }


def _download(file: Path, md5: str, mirrors: list[str], failures: list[str]) -> bool:
    """A mirror that fails goes to the back of `mirrors`, so the next file does not wait for it."""
    get = pooch.HTTPDownloader(
        chunk_size=2**16,
        timeout=TIMEOUT_SECONDS,
        headers={"Accept-Encoding": "identity"},  # the digest is that of the zipped bytes
    )
    for mirror in tuple(mirrors):
        body, reason = _LimitedBytes(), "not the expected file"
        try:
            get(mirror + file.name, body, None)
        except OSError as cause:  # as all the errors of requests are
            status = getattr(getattr(cause, "response", None), "status_code", 0)
            reason = f"HTTP {status}" if status >= 400 else "no connection, or it broke off"
        except ValueError:
            pass
        if hashlib.md5(body.getvalue(), usedforsecurity=False).hexdigest() == md5:
            write_atomically(file, body.getvalue())
            return True
        failures.append(f"{urlsplit(mirror).netloc}: {reason}")
        mirrors.append(mirrors.pop(mirrors.index(mirror)))
    return False


class _LimitedBytes(BytesIO):
    def write(self, chunk: Any) -> int:
        if self.tell() + len(chunk) > MOST_BYTES:
            raise ValueError("the download is too long")
        return super().write(chunk)
