"""File handling that all packages share: text, atomic writes, digests and the cache folder."""

import hashlib
import json
import math
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import charset_normalizer
import platformdirs

from theorems.errors import InputError

FORMAT = 1
CHECKPOINT_SUFFIXES = (".safetensors", ".pt", ".pth", ".ckpt", ".bin")
MOST_BYTES = 128 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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
    # The guesser's scores mislead on short tables: `.best()` reads UTF-8's "α" as "Î±". So nothing
    # is dropped for its score, and the first encoding that decodes the file is taken.
    matches = charset_normalizer.from_bytes(
        raw, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    first = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if first is None or "\0" in (text := str(first)):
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


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """The file is either as it was or complete, whatever interrupts the write."""
    path = Path(path)
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(partial, "wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as cause:
        raise InputError(f"cannot write {path}: {cause.strerror or cause}") from None


def json_text(document: Any, indent: str = "") -> str:
    """JSON with an object's keys on their own lines, and each row of numbers on one."""
    inner = indent + " "
    if isinstance(document, Mapping) and document:
        lines = [f"{inner}{json.dumps(k)}: {json_text(v, inner)}" for k, v in document.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(document, list | tuple) and document and isinstance(document[0], Mapping | list):
        return "[\n" + ",\n".join(inner + json_text(v, inner) for v in document) + f"\n{indent}]"
    return json.dumps(document, allow_nan=False)
