"""Standard output and error, whose reader may leave early, or expect nothing but JSON."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from relubias.text.json_output import with_format
from theorems.files import json_text

_documents: list[str] = []


class _Pipe:
    """Once its reader has left, as `head` does, it discards what it is given."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except BrokenPipeError:
            discard(self._stream)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except BrokenPipeError:
            discard(self._stream)


def discard(stream: TextIO) -> None:
    """Or Python would try to write what is left again as it ends."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def surviving_closed_pipes() -> Iterator[None]:
    out: Any = _Pipe(sys.stdout)
    err: Any = _Pipe(sys.stderr)
    with redirect_stdout(out), redirect_stderr(err):
        yield


@contextmanager
def json_alone() -> Iterator[None]:
    """All other output goes to standard error, also that of a user's code in a Dask worker."""
    sys.stdout.flush()
    kept = os.dup(1)
    try:
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)
        while _documents:
            print(_documents.pop())


def print_json(document: Any) -> None:
    """As the command ends."""
    _documents.append(json_text(with_format(document)))
