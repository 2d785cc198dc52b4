"""What the commands share: options, consoles and progress."""

import os
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.progress import (
    Progress,
)
from rich.table import Table
from rich.text import Text

from theorems.errors import InputError
from theorems.files import is_stream

Seed = Annotated[
    int, typer.Option(min=0, help="Every random number descends from this.", metavar="N")
]
Json = Annotated[bool, typer.Option("--json", help="Print a JSON document and nothing else.")]
ClaimFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--claims", help="A Python file of your own claims, laws and attacks.", metavar="FILE"
    ),
]

_STYLES = {
    "proved": "bold green",
    "supported": "blue",
    "holds": "green",
    "consistent": "green",
    "refuted": "bold red",
    "violated": "bold red",
    "open": "yellow",
    "undecided": "yellow",
}


def option(help_text: str, default: object, metavar: str = "NUMBER", **more: Any) -> Any:
    """An option whose default is only described, so that a command can tell what was asked for."""
    return typer.Option(help=help_text, show_default=str(default), metavar=metavar, **more)


def console(stderr: bool = False) -> Console:
    """Markup is off, so that users' text stays text."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else shutil.get_terminal_size((120, 24)).columns
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str = "", stderr: bool = False) -> None:
    """One line that is never broken, so that a path in it can be copied."""
    console(stderr).print(text, soft_wrap=True)


def say_indented(text: str) -> None:
    width = max(console().width - 1, 20)
    say(
        textwrap.fill(
            text, width, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
        )
    )


@contextmanager
def above(bar: Progress) -> Iterator[None]:
    """Takes a running bar off the screen while lines are printed."""
    running = bar.live.is_started
    if running:
        bar.stop()
    yield
    if running:
        bar.start()


class Countdown:
    """The time left, from the pace so far."""

    def __init__(self, done: float, total: float) -> None:
        self._start, self._first, self._total = time.monotonic(), done, total

    def left(self, done: float) -> str:
        pace = (time.monotonic() - self._start) / max(done - self._first, 1e-9)
        return str(timedelta(seconds=round(pace * (self._total - done))))


def styled(word: str) -> Text:
    return Text(word, style=_STYLES.get(word, "dim"))


def print_table(headings: Iterable[str], rows: Iterable[Iterable[Any]], wraps: int = 1) -> None:
    """Only the last `wraps` columns may wrap."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    headings = list(headings)
    for index, heading in enumerate(headings):
        table.add_column(heading, no_wrap=index < len(headings) - wraps, overflow="fold")
    for row in rows:
        table.add_row(*row)
    console().print(table)


def require_writable(path: Path, folder: bool = False) -> None:
    """Refuses before a long run, not after it."""
    if os.path.exists(path) and os.path.isdir(path) != folder:
        raise InputError(f"cannot write {path}: it is a {'file' if folder else 'folder'}")
    if is_stream(path):
        return
    if os.path.isfile(path) and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    path = Path(os.path.realpath(path)) if os.path.islink(path) else path
    start = path.absolute() if folder else path.absolute().parent
    nearest = next(place for place in (start, *start.parents) if os.path.exists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write {path}: {nearest} is not a writable folder")
