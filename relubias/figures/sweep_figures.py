"""Figures of sweeps: one by itself, several in a grid, and a thumbnail."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from montecarlo.sweeps.sweep import Sweep
from relubias.figures import style
from relubias.figures.panel_legend import add_legend
from relubias.figures.sweep_panel import BEST, BLIND, CHANCE, MEASURED, Key, draw_sweep
from relubias.rates.advice import notes
from relubias.text.wording import attack_name

# With one law the rates come first, and then its bounds.
_ONE_LAW = ["black", style.VERMILION, style.BLUE, style.GREEN, style.PURPLE, style.ORANGE]
_SEVERAL_LAWS = [style.BLUE, style.VERMILION, style.GREEN, style.PURPLE, style.ORANGE, style.SKY]
COLUMN, PAGE = 3.3, 7.0  # widths in inches
_ORDER = {MEASURED: 0, BEST: 2, CHANCE: 3, BLIND: 4}
_Y_LABEL = "rate of changed labels"


def draw_panel(axes: Axes, sweep: Sweep, more: Iterable[str] = (), with_legend: bool = True) -> Key:
    """It keeps the user's labels and legend entries."""
    theirs = axes.get_legend_handles_labels()[0]
    key = draw_sweep(axes, sweep, more)
    axes.set_xlabel(axes.get_xlabel() or _x_label(sweep))
    axes.set_ylabel(axes.get_ylabel() or _Y_LABEL)
    add_legend(axes, key if with_legend else {}, notes(sweep), theirs)
    return key


def _x_label(sweep: Sweep) -> str:
    return "queries q" if len(sweep.budgets) > 1 else "mask scale λ"


def save_sweep(sweep: Sweep, path: Path, more: Iterable[str] = ()) -> None:
    """At a column's width."""
    of, one_law = sweep.conditions, len(sweep.rows) == max(len(sweep.budgets), len(sweep.scales))
    attack = attack_name(of.attack) + (", clipped" if of.clip else "")
    masks = f" under {sweep.laws[0]}" if len(sweep.laws) == 1 else ""
    masks += f"({sweep.rows[0].lam:g})" if one_law and len(sweep.budgets) > 1 else ""
    title = f"{attack[0].upper()}{attack[1:]}{masks}\nn = {of.n}, m = {of.m}, ρ = {of.rho:g}"
    with style.styled(_ONE_LAW if one_law else _SEVERAL_LAWS):
        figure = Figure(figsize=(COLUMN, 3.1))
        axes = figure.add_axes((0.185, 0.135, 0.8, 0.745), title=style.literal(title))
        draw_panel(axes, sweep, more)
        style.save(figure, path)


def grid_of_panels(sweeps: Sequence[Sweep], title: str = "", bound_label: str = "") -> Figure:
    """At a page's width, with one legend. `bound_label` stands there for each panel's own bound.

    Call it and save the figure within `one_law_style`.
    """
    columns = 2 if len(sweeps) in (2, 4) else min(3, len(sweeps))
    rows = -(-len(sweeps) // columns)
    # In inches. Fixed margins are several times as quick as a layout engine.
    titles = [_wrapped(sweep.title, 32 if columns > 2 else 50) for sweep in sweeps]
    heading = 0.12 + 0.135 * max(len(text.splitlines()) for text in titles)
    width, above, below = PAGE if columns > 1 else 4.5, heading + (0.25 if title else 0), 0.72
    panel, gap = 1.85, heading + 0.48
    height = above + rows * panel + (rows - 1) * gap + below
    figure, key = Figure(figsize=(width, height)), Key()
    grid = figure.add_gridspec(
        rows, columns, left=0.66 / width, right=1 - 0.06 / width, top=1 - above / height,
        bottom=below / height, hspace=gap / panel, wspace=0.3 if columns > 2 else 0.2,
    )  # fmt: skip
    for index, sweep in enumerate(sweeps):
        axes = figure.add_subplot(grid[index])
        axes.set_title(titles[index], y=1, fontsize=8)
        for label, artist in draw_panel(axes, sweep, with_legend=False).items():
            is_own = label not in _ORDER
            key[bound_label if is_own and bound_label else label] = artist
        if index % columns:
            axes.set_ylabel("")
    key = dict(sorted(key.items(), key=lambda entry: _ORDER.get(entry[0], 1)))
    figure.legend(
        key.values(), key.keys(), loc="lower center", ncols=5 if columns > 1 else 3,
        borderaxespad=0.1, columnspacing=1.4,
    )  # fmt: skip
    figure.suptitle(style.literal(title), y=1 - 0.05 / height)
    return figure


def _wrapped(title: str, letters: int) -> str:
    lines = style.literal(title).replace(" (n =", "\n(n =").splitlines()
    return "\n".join(textwrap.fill(line, letters, break_on_hyphens=False) for line in lines)


def one_law_style() -> style.Style:
    return style.styled(_ONE_LAW)


def save_thumbnail(sweep: Sweep, path: Path) -> None:
    """With as few words as will do."""
    short = {MEASURED: "measured", BEST: "best proved", CHANCE: CHANCE, BLIND: "blind"}
    with one_law_style():
        figure = Figure(figsize=style.SMALL)
        axes = figure.add_axes((0.18, 0.135, 0.46, 0.82))
        key = {short.get(label, "this bound"): a for label, a in draw_sweep(axes, sweep).items()}
        add_legend(axes, {}, ())
        axes.xaxis.set_major_locator(LogLocator(numticks=4))
        axes.tick_params(length=2, pad=2)
        axes.set_ylabel("attack rate", labelpad=2)
        axes.annotate("λ", (1, 0), (5, -3), xycoords="axes fraction", textcoords="offset points")
        axes.legend(
            key.values(), key.keys(), loc="upper left", bbox_to_anchor=(1.04, 1), borderaxespad=0,
            handlelength=1.6, handleheight=1.1, handletextpad=0.5, labelspacing=0.35,
        )  # fmt: skip
        style.save(figure, path)
