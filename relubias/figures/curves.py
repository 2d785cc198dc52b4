"""The rates of a sweep under their bounds, on Axes that may be the user's own."""

from fractions import Fraction
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from montecarlo.bounds.rate_table import RateTable
from montecarlo.bounds.scales import bound_curve
from relubias.describing import ATTACK_NAMES, bound_name
from relubias.figures import style
from theorems.expected import is_known_false

# Colour tells the laws apart, and so do markers in print. Dashes tell the bounds apart.
_MARKERS = "os^Dv<>"
_DASHES = [
    "-",
    (0, (5, 2)),
    (0, (6, 1.5, 1, 1.5)),
    (0, (2, 1.5)),
    (0, (9, 2)),
    (0, (3, 1, 1, 1, 1, 1)),
]
_LOGARITHMIC_BELOW = 0.05


def draw_curves(axes: Axes, table: RateTable, **legend: Any) -> None:
    """A bound is drawn where it applies and is at most 1. No setting of Matplotlib's is changed."""
    document, dashes = table.document, cycle(_DASHES)
    chance = document["random_rate"]
    handles: list[Any] = []
    for law, marker in zip(document["laws"], cycle(_MARKERS)):
        rows = sorted(
            (row for row in document["rows"] if row["law"] == law), key=lambda r: r["lam"]
        )
        rates = [row["exact_rate"] or row["attack_rate"] for row in rows]
        estimate, low, high = (np.array([r[k] for r in rates]) for k in ("estimate", "low", "high"))
        drawn = axes.errorbar(
            [float(row["lam"]) for row in rows], estimate,
            np.maximum([estimate - low, high - estimate], 0),
            marker=marker, fillstyle="none" if handles else "full", linestyle="none", zorder=3,
            markeredgewidth=1, label=style.literal(f"{law}(λ), measured"),
        )  # fmt: skip
        handles += [drawn, *_draw_bounds(axes, table, law, drawn[0].get_color(), dashes)]
    ink = axes.xaxis.label.get_color()
    handles.append(axes.axhline(chance["estimate"], color=ink, ls=":", label="chance rate C"))
    axes.set_xscale("log")
    positive = all(row["attack_rate"]["low"] > 0 for row in document["rows"]) and chance["low"] > 0
    if positive and chance["high"] < _LOGARITHMIC_BELOW:
        axes.set_yscale("log")
    axes.set_xlabel(axes.get_xlabel() or "mask scale λ")
    axes.set_ylabel(axes.get_ylabel() or "rate at which the bias label changes")
    theirs = [h for h in axes.get_legend_handles_labels()[0] if h not in handles]
    axes.legend(handles=[*theirs, *handles], **legend)


def _draw_bounds(axes: Axes, table: RateTable, law: str, color: Any, dashes: Any) -> list[Any]:
    lines = []
    for claim, experiment in table.bounds:
        if claim.law != law:
            continue
        curve = bound_curve(claim, experiment, table.scales, 240)
        y = np.array([b and experiment.estimate(claim, Fraction(at)) for at, b in curve], float)
        y[y > 1] = np.nan
        if not np.isnan(y).all():
            left_out = table.document["points"] - len(experiment.victim)
            lines += axes.plot(
                [scale for scale, _ in curve], y, color=color, linestyle=next(dashes),
                marker="_" if np.isfinite(y).sum() == 1 else "none",
                label=style.literal(bound_name(claim.id, is_known_false(claim.id), left_out)),
            )  # fmt: skip
    return lines


def save_curves(table: RateTable, path: Path) -> None:
    document = table.document
    attack = ATTACK_NAMES.get(document["attack"], document["attack"])
    with style.styled():
        figure = Figure(figsize=(7.2, 3.2), layout="constrained")
        axes = figure.add_subplot()
        axes.set_prop_cycle(color=[style.BLUE, style.VERMILION, style.GREEN, style.PURPLE])
        draw_curves(axes, table, loc="center left", bbox_to_anchor=(1.02, 0.5))
        sizes = f"n = {document['n']}, m = {document['m']}, ρ = {document['rho']:g}"
        figure.suptitle(
            style.literal(f"{attack[0].upper()}{attack[1:]}, without clipping ({sizes})")
        )
        style.save(figure, path)
