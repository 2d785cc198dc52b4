"""Bound against measurement, for one family of claims."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from scipy.interpolate import PchipInterpolator

from montecarlo.bounds.sweeps import Panel
from montecarlo.intervals import Rate
from relubias.describing import ATTACK_NAMES
from relubias.figures import style
from theorems.claims import RateBound
from theorems.evaluation import Span
from theorems.notation import formula
from theorems.sizing import PAPER_SCALE

BOUND_STYLES: list[dict[str, Any]] = [
    {"color": style.VERMILION, "linestyle": "-", "linewidth": 1.8},
    {"color": style.BLUE, "linestyle": (0, (4, 1.5)), "linewidth": 1.5},
    {"color": style.GREEN, "linestyle": (0, (5, 1.2, 1, 1.2)), "linewidth": 1.3},
    {"color": style.PURPLE, "linestyle": (0, (2, 2)), "linewidth": 1.5},
]
# Only the band is solid. The regions are patterns, so that all three differ without colour.
_BAND: dict[str, Any] = {"color": "0.4", "alpha": 0.4, "linewidth": 0}
_SHADES: dict[str, dict[str, Any]] = {
    "does not apply": {"facecolor": "#FFFBEA", "edgecolor": "#CDB25C", "hatch": "..."},
    "is vacuous (1 or more)": {"facecolor": "none", "edgecolor": "0.7", "hatch": "////"},
}
_SHORT = dict(zip(_SHADES, ("does not\napply", "bound ≥ 1"), strict=True))
_MOST_NAMED_SETTINGS = 6

# What the legend shows for each label: an artist, or several drawn over each other.
Key = dict[str, Any]


def draw_family(family: Sequence[RateBound], panels: Sequence[Panel], stem: Path) -> None:
    """Writes the figure as PNG and PDF, and its numbers as CSV."""
    root = family[0]
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    rows = -(-len(panels) // columns)
    names = {claim.id: claim.id for claim in family}
    with style.styled():
        figure = Figure(figsize=(7.2, 1.15 + 2.25 * rows), layout="constrained")
        measures: Key = {}
        bounds: Key = {}
        for index, panel in enumerate(panels):
            axes = figure.add_subplot(rows, columns, index + 1)
            measures |= _draw_rates(axes, panel) | _draw_exact_rates(axes, panel)
            bounds |= _draw_bounds(axes, panel, names)
            if panel.trained:
                line = axes.axvline(PAPER_SCALE, color="0.35", linewidth=0.5)
                measures[f"the paper's λ = {PAPER_SCALE}"] = line
            if index % columns == 0:
                axes.set_ylabel("rate of changed labels")
            axes.set_xlabel("mask scale λ")
            axes.set_title(style.literal(panel.title).replace(" (n =", "\n(n ="), y=1)
        key = measures | _lines_first(bounds)
        figure.legend(
            key.values(), key.keys(), loc="outside lower center", handleheight=1.2,
            ncols=3 if max(map(len, key)) <= 42 else 2,
        )  # fmt: skip
        attack = ATTACK_NAMES.get(root.attack, root.attack)
        figure.suptitle(style.literal(f"{root.id}: {attack} under {root.masks}, without clipping"))
        style.save_with_numbers(figure, (row for p in panels for row in _numbers(p)), stem)


def draw_small(claim: RateBound, panel: Panel, path: Path) -> None:
    """One bound, and its repair if that is measured here too, with as few marks as will do."""
    with style.styled():
        figure = Figure(figsize=style.SMALL)
        axes = figure.add_axes((0.18, 0.135, 0.46, 0.82))
        measured, chance = _draw_rates(axes, panel).values()
        names = {claim.id: "bound", claim.repair: "repaired"}
        drawn = _draw_bounds(axes, panel, names, small=True)
        key = {"measured": measured, "chance": chance, **_lines_first(drawn)}
        axes.xaxis.set_major_locator(LogLocator(numticks=4))
        if not panel.rare:
            axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.tick_params(length=2, pad=2)
        axes.set_ylabel("attack rate", labelpad=2)
        axes.annotate("λ", (1, 0), (5, -3), xycoords="axes fraction", textcoords="offset points")
        axes.legend(
            key.values(), key.keys(), loc="upper left", bbox_to_anchor=(1.04, 1), borderaxespad=0,
            handlelength=1.6, handleheight=1.1, handletextpad=0.5, labelspacing=0.35,
        )  # fmt: skip
        style.save(figure, path)


def telling_panel(claim: RateBound, panels: Sequence[Panel]) -> Panel | None:
    """The first on which the claim is violated, or else the first on which it is put to a test."""
    own = [panel for panel in panels if claim.id in {member.id for member in panel.claims}]
    statuses = {panel: set(_statuses(panel, claim.id)) for panel in own}
    violated = [panel for panel in own if "violated" in statuses[panel]]
    tested = [panel for panel in own if statuses[panel] & {"holds", "consistent"}]
    return next(iter([*violated, *tested, *own]), None)


def _lines_first(key: Key) -> Key:
    return dict(sorted(key.items(), key=lambda entry: not isinstance(entry[1], Line2D)))


def _statuses(panel: Panel, claim_id: str) -> list[str]:
    claim = next(member for member in panel.claims if member.id == claim_id)
    return [panel.experiment.compare(claim, scale).status.value for scale in panel.scales]


def _sampled(panel: Panel) -> list[Rate]:
    return [panel.experiment.measured(scale).sampled for scale in panel.scales]


def _draw_rates(axes: Axes, panel: Panel) -> Key:
    scales, sampled = np.array(panel.scales, dtype=float), _sampled(panel)
    ends = np.array([(rate.low, rate.high) for rate in sampled])
    band = axes.fill_between(*_joined(scales, ends), **_BAND)
    estimates = [rate.estimate for rate in sampled]
    (points,) = axes.plot(scales, estimates, "o", color="black", markersize=2.8, zorder=5)
    chance = axes.axhline(panel.experiment.chance.estimate, color="black", ls=":", lw=1, zorder=4)
    return {"measured, with its band": (band, points), "chance rate C": chance}


def _joined(scales: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Straight joins would rise above a convex bound that the points attain, as if it failed."""
    if len(scales) < 2:
        return scales, ends[:, 0], ends[:, 1]
    between = np.union1d(scales, np.geomspace(scales[0], scales[-1], 100))
    low, high = PchipInterpolator(np.log(scales), ends)(np.log(between)).T
    return between, low, high


def _draw_exact_rates(axes: Axes, panel: Panel) -> Key:
    rates = [(scale, panel.experiment.measured(scale).exact) for scale in panel.scales]
    exact = np.array([point for point in rates if point[1] is not None], dtype=float)
    if not len(exact):
        return {}
    (squares,) = axes.plot(*exact.T, "s", mfc="none", mec="black", ms=5.5, mew=0.6, zorder=5)
    return {"exact": squares}


def _draw_bounds(axes: Axes, panel: Panel, names: dict[str, str], small: bool = False) -> Key:
    """Those that `names` has a label for. Where the first of them says nothing is shaded."""
    key: Key = {}
    lowest = []
    for claim in (claim for claim in panel.claims if claim.id in names):
        curve, place, name = panel.curve(claim), list(names).index(claim.id), names[claim.id]
        x, y = [scale for scale, _ in curve], _heights(curve, "middle")
        look = BOUND_STYLES[place % len(BOUND_STYLES)]
        (key[name],) = axes.plot(x, y, zorder=3, **look)
        if len(claim.settings) > 1 and not small:
            key |= _draw_settings(axes, panel, claim, look["color"])
        if panel.experiment.chance.exact is None:
            low, high = _heights(curve, "low"), _heights(curve, "high")
            axes.fill_between(x, low, high, color=look["color"], alpha=0.15, linewidth=0)
        if place == 0:
            for state, shade in _shade(axes, curve).items():
                key[_SHORT[state] if small else f"{name} {state}"] = shade
        if not np.isnan(y).all():
            lowest.append(np.nanmin(y))
    _set_ranges(axes, panel, lowest)
    return key


def _heights(curve: list[tuple[float, Span | None]], part: str) -> np.ndarray:
    return np.array([float(min(getattr(b, part), 10)) if b else np.nan for _, b in curve])


def _set_ranges(axes: Axes, panel: Panel, lowest: Sequence[float]) -> None:
    """High enough to show where each bound is at its least."""
    sampled, chance = _sampled(panel), panel.experiment.chance
    first, last = float(panel.scales[0]), float(panel.scales[-1])
    margin = max(1.3, (last / first) ** 0.035)
    axes.set(xscale="log", xlim=(first / margin, last * margin))
    axes.xaxis.set_major_locator(LogLocator(numticks=6))
    axes.xaxis.set_minor_locator(NullLocator())
    if panel.rare:
        top = max(3 * max(rate.estimate for rate in sampled), 100 * chance.high)
        axes.set(yscale="log", ylim=(chance.low / 3, min(top, 2.0)))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        tops = [1.3 * max(rate.high for rate in sampled), 1.6 * chance.high, 0.01]
        top = min(max(tops + [1.7 * height for height in lowest]), 1.04)
        axes.set_ylim(-0.02 * top, top)


def _draw_settings(axes: Axes, panel: Panel, claim: RateBound, color: str) -> Key:
    """A thin line for each setting of its parameters. The claim's own line is the least of them."""
    for setting in claim.settings:
        curve = panel.curve(replace(claim, parameters={s: [v] for s, v in setting.items()}))
        x, y = [scale for scale, _ in curve], _heights(curve, "middle")
        (line,) = axes.plot(x, y, color=color, lw=0.5, alpha=0.7, zorder=2)
    listed = "; ".join(
        f"{formula(symbol)} = {', '.join(map(str, values))}"
        if len(values) <= _MOST_NAMED_SETTINGS
        else f"{len(values)} values of {formula(symbol)}"
        for symbol, values in claim.parameters.items()
    )
    return {style.literal(f"{claim.id} at each of\n{listed}"): line}


def _shade(axes: Axes, curve: list[tuple[float, Span | None]]) -> Key:
    inapplicable, vacuous = _SHADES
    states = [inapplicable if not b else vacuous if b.low >= 1 else "" for _, b in curve]
    scales = [scale for scale, _ in curve]
    edges = [scales[0] / 100, *((a * b) ** 0.5 for a, b in pairwise(scales)), scales[-1] * 100]
    key = {}
    for state, run in groupby(range(len(states)), states.__getitem__):
        if state:
            indices = list(run)
            span = edges[indices[0]], edges[indices[-1] + 1]
            key[state] = axes.axvspan(*span, zorder=0, linewidth=0, **_SHADES[state])
    return key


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
