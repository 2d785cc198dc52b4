"""File handling that all packages share: text, atomic writes, digests and the cache folder."""

import hashlib
import json
import os
import stat
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import platformdirs

from theorems.errors import InputError

FORMAT = 1
CHECKPOINT_SUFFIXES = (".safetensors", ".pt", ".pth", ".ckpt", ".bin")
MOST_BYTES = 128 * 2**20


def cache_folder() -> Path:
    """Where downloads and builds are kept: RELUBIAS_CACHE if it is set, else the user's cache."""
    folder = os.environ.get("RELUBIAS_CACHE") or platformdirs.user_cache_dir("relubias")
    return Path(os.path.expanduser(folder))


def digest(*parts: object) -> str:
    """SHA-256 in hex. Stored files hold digests, so this recipe must never change.

    Bytes and memory views are taken as they are, with nothing between them. Any other part is
    taken as a line of JSON, with `repr` standing in for what JSON lacks.
    """
    found = hashlib.sha256()
    for index, part in enumerate(parts):
        if not isinstance(part, bytes | memoryview):
            part = (("\n" if index else "") + json.dumps(part, default=repr)).encode()
        found.update(part)
    return found.hexdigest()


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Puts the name of a file, or a claim, before any complaint about its contents."""
    try:
        yield
    except InputError as cause:
        raise InputError(f"{path}: {cause}") from None
    except OSError as cause:
        raise InputError(f"{path}: {cause.strerror or cause}") from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply") from None


def read_text(path: str | Path) -> str:
    with open(path, "rb") as file:
        raw = file.read(MOST_BYTES + 1)
    if len(raw) > MOST_BYTES:
        raise InputError(f"it is larger than {MOST_BYTES // 2**20} MiB")
    return decode_text(raw)


def decode_text(raw: bytes) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit  # which takes too long to load for `--help`

    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("it is not a text file; save it as UTF-8")
    if not text.strip():
        raise InputError("it is empty")
    return text


def set_aside(folder: Path, earlier: Sequence[Path]) -> Path:
    """Moves these files to a new folder `earlier-N` inside, for new ones to take their names."""
    aside = next(p for number in count(1) if not (p := folder / f"earlier-{number}").exists())
    with reading(folder):
        aside.mkdir()
        for file in earlier:
            file.rename(aside / file.name)
    return aside


def is_stream(path: str | Path) -> bool:
    """Whether it is a pipe, a device or this process's own output, which are written in place."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_special or _own_output(path) is not None


def _own_output(path: str | Path) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """A file is either as it was or complete, whatever interrupts. It keeps its mode and links."""
    raw = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if is_stream(path):
            sys.stdout.flush()
            own = _own_output(path)  # which may be a file, and must then not be truncated
            with suppress(BrokenPipeError), open(own or path, "wb", closefd=not own) as stream:
                stream.write(raw)
        else:
            _replace(Path(os.path.realpath(path)), raw)
    except OSError as cause:
        raise InputError(f"cannot write {path}: {cause.strerror or cause}") from None


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.stat() if os.path.lexists(path) else None
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        partial.touch(0o600 if before else 0o666, exist_ok=False)
        with open(partial, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if before:
            with suppress(PermissionError, AttributeError):  # another's file, or Windows
                os.chown(partial, before.st_uid, before.st_gid)
            partial.chmod(stat.S_IMODE(before.st_mode))
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def json_text(document: Any, indent: str = "") -> str:
    """JSON with an object's keys on their own lines, and each row of numbers on one."""
    inner = indent + " "
    if isinstance(document, Mapping) and document:
        lines = [f"{inner}{json.dumps(k)}: {json_text(v, inner)}" for k, v in document.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(document, list | tuple) and document and isinstance(document[0], Mapping | list):
        return "[\n" + ",\n".join(inner + json_text(v, inner) for v in document) + f"\n{indent}]"
    return json.dumps(document, allow_nan=False)
