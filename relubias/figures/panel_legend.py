"""A panel's legend and notes. They stand in a band above the data, and so cover none."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import LogLocator, MaxNLocator

from relubias.figures import style
from relubias.figures.sweep_panel import BLIND, CHANCE, MOST_ENTRIES, Key

_SMALLEST_FONT, _LETTER_WIDTH = 6.5, 0.56
_MOST_OF_THE_HEIGHT = 0.7


def add_legend(axes: Axes, key: Key, notes: Sequence[str], theirs: Sequence[Any] = ()) -> None:
    """`theirs` are the user's own entries. With no `key`, there are only the notes."""
    key, points = dict(key), axes.figure.dpi / 72
    width, height = axes.bbox.width / points, axes.bbox.height / points
    usual = FontProperties(size=rcParams["legend.fontsize"]).get_size_in_points()
    size = min(usual, max(_SMALLEST_FONT, width / 30))
    for label in (BLIND, CHANCE):
        if len(key) > MOST_ENTRIES and label in key:
            _name_in_place(axes, key.pop(label), label, size)
    taken = 0.0
    for columns in (3, 2, 1) if key else ():
        legend = axes.legend(
            handles=[*theirs, *key.values()], loc="upper left", ncols=columns, fontsize=size,
            frameon=False, borderpad=0, borderaxespad=0.4, labelspacing=0.25, columnspacing=1,
            handlelength=2, handletextpad=0.4,
        )  # fmt: skip
        box = legend.get_window_extent()
        taken = box.height / points + size
        if box.width < 0.96 * axes.bbox.width:
            break
    if notes:
        letters = max(int(width / (size * _LETTER_WIDTH)), 16)
        notes = [note.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}") for note in notes]
        text = "\n".join(textwrap.fill(note, letters, break_on_hyphens=False) for note in notes)
        note = axes.annotate(
            style.literal(text), (0, 1), (0.4 * size, -taken - 1), xycoords="axes fraction",
            textcoords="offset points", va="top", fontsize=size, style="italic",
        )  # fmt: skip
        taken += note.get_window_extent().height / points + 0.6 * size
    # A layout engine may yet shrink the Axes a little.
    _clear_band(axes, min(1.12 * taken / height, _MOST_OF_THE_HEIGHT))


def _name_in_place(axes: Axes, artist: Any, label: str, size: float) -> None:
    """Chance is named under its left end, and the blind rate beside its first point."""
    offset: tuple[float, float]
    if label == CHANCE:
        place, system, offset = (0, artist.get_ydata()[0]), axes.get_yaxis_transform(), (3, -2)
    else:
        place, system, offset = artist[0].get_xydata()[0], axes.transData, (4, size + 2)
    axes.annotate(
        label, place, offset, xycoords=system, textcoords="offset points", va="top", fontsize=size
    )


def _as_power(tick: float) -> str:
    digit, _, power = f"{tick:.0e}".partition("e")
    return f"${'' if digit == '1' else digit + '·'}10^{{{int(power)}}}$"


def _clear_band(axes: Axes, share: float) -> None:
    """Raises the top until that share of the height is empty, and has no ticks."""
    scale, (low, high) = axes.yaxis.get_transform(), axes.get_ylim()
    is_log = axes.get_yscale() == "log"
    if is_log:
        locator: Any = LogLocator(numticks=6, subs=(1,) if high > 300 * low else (1, 3))
    else:
        locator = MaxNLocator(4, steps=[1, 2, 2.5, 5, 10])
    ticks = [tick for tick in locator.tick_values(low, high) if low <= tick <= high]
    in_powers = is_log and min(ticks, default=1) < 0.003
    axes.set_yticks(ticks, [_as_power(tick) if in_powers else f"{tick:g}" for tick in ticks])
    start, end = scale.transform(np.array([low, high]))
    top = scale.inverted().transform(np.array([start + (end - start) / (1 - share)]))[0]
    axes.set_ylim(low, top)
