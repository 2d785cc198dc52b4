"""Figures of sweeps: one by itself, a family of claims on several networks, and a thumbnail."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator

from montecarlo.sweeps.sweep import Sweep
from relubias.figures import style
from relubias.figures.sweep_panel import INAPPLICABLE, VACUOUS, Key, draw_sweep, zoom_in
from relubias.rates.sweep_tables import numbers
from relubias.text.wording import attack_name
from theorems.claims import RateBound
from theorems.sizing import PAPER_SCALE

_COLOURS = [style.BLUE, style.VERMILION, style.GREEN, style.PURPLE]
# The rates come first, and then a family's bounds.
_FAMILY_COLOURS = ["black", style.VERMILION, style.BLUE, style.GREEN, style.PURPLE, style.ORANGE]
_POINTS = 60


def draw_with_legend(axes: Axes, sweep: Sweep, **legend: Any) -> None:
    theirs = axes.get_legend_handles_labels()[0]
    key = draw_sweep(axes, sweep)
    axes.set_xlabel(axes.get_xlabel() or "mask scale λ")
    axes.set_ylabel(axes.get_ylabel() or "rate at which the bias label changes")
    axes.legend(handles=[*theirs, *key.values()], **legend)


def save_sweep(sweep: Sweep, path: Path) -> None:
    of = sweep.conditions
    attack, sizes = attack_name(of.attack), f"n = {of.n}, m = {of.m}, ρ = {of.rho:g}"
    with style.styled(_COLOURS):
        figure = Figure(figsize=(7.2, 3.2), layout="constrained")
        draw_with_legend(figure.add_subplot(), sweep, loc="center left", bbox_to_anchor=(1.02, 0.5))
        title = f"{attack[0].upper()}{attack[1:]}, without clipping ({sizes})"
        figure.suptitle(style.literal(title))
        style.save(figure, path)


def save_family(family: Sequence[RateBound], sweeps: Sequence[Sweep], stem: Path) -> None:
    """Writes the figure as PNG and PDF, and its numbers as CSV."""
    root = family[0]
    columns = 2 if len(sweeps) == 4 else min(3, len(sweeps))
    rows = -(-len(sweeps) // columns)
    with style.styled(_FAMILY_COLOURS):
        figure, key = Figure(figsize=(7.2, 1.15 + 2.25 * rows), layout="constrained"), Key()
        for index, sweep in enumerate(sweeps):
            axes = figure.add_subplot(rows, columns, index + 1)
            key |= draw_sweep(axes, sweep, {claim.id: claim.id for claim in family}, _POINTS)
            zoom_in(axes, sweep)
            if min(sweep.scales) <= PAPER_SCALE <= max(sweep.scales):
                line = axes.axvline(PAPER_SCALE, color="0.35", linewidth=0.5)
                key[f"the paper's λ = {PAPER_SCALE}"] = line
            if index % columns == 0:
                axes.set_ylabel("rate of changed labels")
            axes.set_xlabel("mask scale λ")
            axes.set_title(style.literal(sweep.title).replace(" (n =", "\n(n ="), y=1)
        key = _shades_last(key)
        figure.legend(
            key.values(),
            key.keys(),
            loc="outside lower center",
            handleheight=1.2,
            ncols=3 if max(map(len, key)) <= 42 else 2,
        )
        title = f"{root.id}: {attack_name(root.attack)} under {root.masks}, without clipping"
        figure.suptitle(style.literal(title))
        lines = ({"network": sweep.title, **line} for sweep in sweeps for line in numbers(sweep))
        style.save_with_numbers(figure, lines, stem)


def save_thumbnail(claim: RateBound, sweep: Sweep, path: Path) -> None:
    """One bound, and its repair if that is measured here too, with as few marks as will do."""
    short = {"chance rate C": "chance", f"bound {INAPPLICABLE}": "does not\napply"}
    short[f"bound {VACUOUS}"] = "bound ≥ 1"
    with style.styled(_FAMILY_COLOURS):
        figure = Figure(figsize=style.SMALL)
        axes = figure.add_axes((0.18, 0.135, 0.46, 0.82))
        drawn = draw_sweep(axes, sweep, {claim.id: "bound", claim.repair: "repaired"}, _POINTS)
        key = _shades_last({short.get(k, k): v for k, v in drawn.items() if "\n" not in k})
        zoom_in(axes, sweep)
        axes.xaxis.set_major_locator(LogLocator(numticks=4))
        if axes.get_yscale() == "linear":
            axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.tick_params(length=2, pad=2)
        axes.set_ylabel("attack rate", labelpad=2)
        axes.annotate("λ", (1, 0), (5, -3), xycoords="axes fraction", textcoords="offset points")
        axes.legend(
            key.values(), key.keys(), loc="upper left", bbox_to_anchor=(1.04, 1), borderaxespad=0,
            handlelength=1.6, handleheight=1.1, handletextpad=0.5, labelspacing=0.35,
        )  # fmt: skip
        style.save(figure, path)


def _shades_last(key: Key) -> Key:
    return dict(sorted(key.items(), key=lambda entry: isinstance(entry[1], Patch)))
