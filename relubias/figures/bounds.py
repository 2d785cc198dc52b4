"""Bound against measurement, for one family of claims."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from montecarlo.bounds.sweeps import Panel
from montecarlo.intervals import Rate
from relubias.describing import ATTACK_NAMES
from relubias.figures import style
from theorems.claims import RateBound
from theorems.evaluation import Span
from theorems.notation import formula
from theorems.sizing import PAPER_SCALE

_BOUND_STYLES: list[dict[str, Any]] = [
    {"color": style.VERMILION, "linestyle": "-", "linewidth": 1.8},
    {"color": style.BLUE, "linestyle": (0, (4, 1.5)), "linewidth": 1.5},
    {"color": style.GREEN, "linestyle": (0, (5, 1.2, 1, 1.2)), "linewidth": 1.3},
    {"color": style.PURPLE, "linestyle": (0, (2, 2)), "linewidth": 1.5},
]
_SHADES: dict[str, dict[str, Any]] = {
    "does not apply": {"facecolor": "0.88", "linewidth": 0},
    "is vacuous (1 or more)": {
        "facecolor": "none", "edgecolor": "0.7", "hatch": "////", "linewidth": 0,
    },
}  # fmt: skip


def draw_family(family: Sequence[RateBound], panels: Sequence[Panel], stem: Path) -> None:
    """Writes the figure as PNG and PDF, and its numbers as CSV."""
    root = family[0]
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    rows = -(-len(panels) // columns)
    with style.styled():
        figure = Figure(figsize=(7.2, 1.15 + 2.25 * rows), layout="constrained")
        legend: dict[str, Any] = {}
        for index, panel in enumerate(panels):
            axes = figure.add_subplot(rows, columns, index + 1)
            _draw_panel(axes, panel, family)
            if index % columns == 0:
                axes.set_ylabel("rate at which the bias label changes")
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=3)
        attack = ATTACK_NAMES.get(root.attack, root.attack)
        figure.suptitle(style.literal(f"{root.id}: {attack} under {root.masks}, without clipping"))
        style.save_with_numbers(figure, (row for p in panels for row in _numbers(p)), stem)


def _draw_panel(axes: Axes, panel: Panel, family: Sequence[RateBound]) -> None:
    experiment, scales = panel.experiment, [float(scale) for scale in panel.scales]
    measured = [experiment.measured(scale) for scale in panel.scales]
    sampled, chance = [point.sampled for point in measured], experiment.chance
    axes.fill_between(
        scales, [r.low for r in sampled], [r.high for r in sampled], color="0.4", alpha=0.4, lw=0
    )
    axes.plot(
        scales, [r.estimate for r in sampled], "o", color="black", markersize=2.8,
        zorder=5, label="measured, with its band",
    )  # fmt: skip
    exact = [
        (s, float(p.exact)) for s, p in zip(scales, measured, strict=True) if p.exact is not None
    ]
    if exact:
        axes.plot(
            *zip(*exact, strict=True), "s", markerfacecolor="none", markeredgecolor="black",
            markersize=5.5, markeredgewidth=0.6, zorder=5, label="exact",
        )  # fmt: skip
    axes.axhline(
        chance.estimate, color="black", linestyle=":", lw=1, zorder=4, label="chance rate C"
    )

    top = max(1.3 * max(r.high for r in sampled), 1.6 * chance.high, 0.01)
    for claim in panel.claims:
        curve = panel.curve(claim)
        x = [scale for scale, _ in curve]
        y = np.array([min(bound.middle, 10) if bound else np.nan for _, bound in curve])
        place = [member.id for member in family].index(claim.id)
        line = _BOUND_STYLES[place % len(_BOUND_STYLES)]
        axes.plot(x, y, label=claim.id, zorder=3, **line)
        if len(claim.settings) > 1:
            _draw_settings(axes, panel, claim, line["color"])
        if experiment.chance.exact is None:
            ends = np.array(
                [(min(b.low, 10), min(b.high, 10)) if b else (np.nan,) * 2 for _, b in curve]
            )
            axes.fill_between(
                x, *ends.astype(float).T, color=line["color"], alpha=0.15, linewidth=0
            )
        if place == 0:
            _shade(axes, curve, claim)
        if not np.isnan(y).all():
            top = max(top, 1.7 * np.nanmin(y))

    if panel.trained:
        axes.axvline(PAPER_SCALE, color="0.35", linewidth=0.5, label="the paper's λ = 100")
    axes.set(xscale="log", xlim=(scales[0] / 1.3, scales[-1] * 1.3), xlabel="mask scale λ")
    if panel.rare:
        axes.set(yscale="log", ylim=(chance.low / 3, _rare_top(sampled, chance)))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        top = min(top, 1.04)
        axes.set_ylim(-0.02 * top, top)
    axes.xaxis.set_major_locator(LogLocator(numticks=6))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_title(style.literal(panel.title).replace(" (n =", "\n(n ="), y=1)


def _draw_settings(axes: Axes, panel: Panel, claim: RateBound, color: str) -> None:
    """A thin line for each setting of its parameters. The claim's own line is the least of them."""
    for setting in claim.settings:
        curve = panel.curve(replace(claim, parameters={s: [v] for s, v in setting.items()}))
        y = [min(bound.middle, 10) if bound else np.nan for _, bound in curve]
        label = f"{claim.id} at each listed {', '.join(map(formula, setting))}"
        axes.plot([x for x, _ in curve], y, color=color, lw=0.5, alpha=0.7, zorder=2, label=label)


def _rare_top(sampled: Sequence[Rate], chance: Rate) -> float:
    return min(max(3 * max(rate.estimate for rate in sampled), 100 * chance.high), 2.0)


def _shade(axes: Axes, curve: list[tuple[float, Span | None]], claim: RateBound) -> None:
    inapplicable, vacuous = _SHADES
    states = [inapplicable if not b else vacuous if b.low >= 1 else "" for _, b in curve]
    scales = [scale for scale, _ in curve]
    edges = [scales[0] / 2, *((a * b) ** 0.5 for a, b in pairwise(scales)), scales[-1] * 2]
    for state, run in groupby(range(len(states)), states.__getitem__):
        if state:
            indices = list(run)
            span = edges[indices[0]], edges[indices[-1] + 1]
            axes.axvspan(*span, label=f"{claim.id} {state}", zorder=0, **_SHADES[state])


def _numbers(panel: Panel) -> Iterator[dict[str, Any]]:
    experiment = panel.experiment
    for claim in panel.claims:
        for scale in panel.scales:
            measured, entry = experiment.measured(scale), experiment.bound_entry(claim, scale)
            yield {
                "network": panel.title,
                "lam": float(scale),
                "rate": measured.sampled.estimate,
                "rate_low": measured.sampled.low,
                "rate_high": measured.sampled.high,
                "rate_exact": None if measured.exact is None else float(measured.exact),
                "trials": measured.sampled.trials,
                "draws": measured.sampled.draws,
                "chance": experiment.chance.estimate,
                "chance_low": experiment.chance.low,
                "chance_high": experiment.chance.high,
                "claim": claim.id,
                "mu": entry["mu"],
                "beta": entry["beta"],
                "bound": entry["value"],
                "bound_low": entry["low"],
                "bound_high": entry["high"],
                "status": entry["status"],
                "failed_hypothesis": entry["failed_hypothesis"],
            }
