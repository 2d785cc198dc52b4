"""The figure and the tables that `rate` and `compare` write."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from relubias.commands import terminal
from theorems.errors import InputError

Csv = Annotated[Path | None, typer.Option(help="Save the numbers.", metavar="FILE")]
Latex = Annotated[Path | None, typer.Option(help="Save a booktabs table.", metavar="FILE")]


def listed(text: str) -> list[str]:
    return [entry.strip() for entry in text.rstrip(", ").split(",")]


def check(source: Path | None, plot: Path | None, *others: Path | None) -> None:
    """Refuses before anything is measured."""
    if plot and plot.suffix.lower() not in (".pdf", ".png", ".svg"):
        raise InputError(f"--plot takes a file that ends in .pdf, .png or .svg, not {plot}")
    taken = {source.resolve()} if source else set()
    for path in filter(None, (plot, *others)):
        terminal.require_writable(path)
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and one file would overwrite the other")
        taken.add(path.resolve())


def write(*files: tuple[Path | None, Callable[[Path], object]]) -> None:
    for path, writer in files:
        if path:
            writer(path)
            terminal.say(f"Wrote {path}")
