"""The look that all figures share, and how they are saved."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from theorems.files import write_atomically

# Okabe and Ito's palette, which colour-blind readers can tell apart.
VERMILION, BLUE, GREEN, PURPLE, ORANGE, SKY, YELLOW = (
    "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442",
)  # fmt: skip

# In inches: a figure that stands beside a sentence.
SMALL = (3.1, 1.75)

_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "hatch.linewidth": 0.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "svg.hashsalt": "relubias",  # or its ids would be random
}


Style = AbstractContextManager[None]


def styled(colours: Sequence[str] = ()) -> Style:
    cycled: dict[Any, Any] = {"axes.prop_cycle": cycler(color=colours)} if colours else {}
    return matplotlib.rc_context(_SETTINGS | cycled)


def literal(text: str) -> str:
    """Users' text, which Matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")


def save(figure: Figure, *paths: Path) -> None:
    """In the format of each path's ending, and with no date, so that runs give equal files."""
    for path in paths:
        kind, content = path.suffix[1:].lower(), io.BytesIO()
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
        figure.savefig(content, format=kind, metadata=undated)
        figure.set_layout_engine("none")  # laying out again would only cost time
        write_atomically(path, content.getvalue())


def save_with_numbers(figure: Figure, rows: Iterable[Mapping[str, Any]], stem: Path) -> None:
    save(figure, Path(f"{stem}.png"), Path(f"{stem}.pdf"))
    save_numbers(rows, Path(f"{stem}.csv"))


def save_numbers(rows: Iterable[Mapping[str, Any]], path: Path) -> None:
    table = [{key: _as_text(value) for key, value in row.items()} for row in rows]
    content = io.StringIO()
    writer = csv.DictWriter(
        content, list(dict.fromkeys(key for row in table for key in row)), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(table)
    write_atomically(path, content.getvalue())


def _as_text(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    runs = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if runs else value
