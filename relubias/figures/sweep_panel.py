"""One sweep on one Axes: the measured rates under their bounds. Every figure of rates uses it."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import cycle, groupby, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from montecarlo.sweeps.scales import is_rare
from montecarlo.sweeps.sweep import BoundCurve, Sweep
from relubias.figures import style
from relubias.text.wording import bound_name
from theorems.evaluation import Span, as_float
from theorems.expected import is_known_false
from theorems.notation import formula

# What a legend shows for each label.
Key = dict[str, Any]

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
# Patterns, so that they differ without colour.
INAPPLICABLE, VACUOUS = "does not apply", "is vacuous (1 or more)"
_SHADES: dict[str, dict[str, Any]] = {
    INAPPLICABLE: {"facecolor": "#FFFBEA", "edgecolor": "#CDB25C", "hatch": "..."},
    VACUOUS: {"facecolor": "none", "edgecolor": "0.7", "hatch": "////"},
}
_LOGARITHMIC_BELOW = 0.05
_MOST_NAMED_SETTINGS = 6


def draw_sweep(
    axes: Axes, sweep: Sweep, names: Mapping[str, str] | None = None, points: int = 240
) -> Key:
    """`names` chooses bounds, by id, and labels them. Each then has a colour by its place there,
    and where the first says nothing is shaded. No setting of Matplotlib's is changed."""
    between = np.geomspace(float(min(sweep.scales)), float(max(sweep.scales)), points)
    scales = sorted({*sweep.scales, *(Fraction(f"{scale:.3g}") for scale in between)})
    key: Key = {}
    dashes = cycle(_DASHES)
    for law, marker in zip(sweep.laws, cycle(_MARKERS)):
        rates = _draw_rates(axes, sweep, law, marker)
        key["measured" if names else f"{law}(λ), measured"] = rates
        for curve in (curve for curve in sweep.curves if curve.claim.law == law):
            name = curve.claim.id
            if names is None:
                label = bound_name(name, is_known_false(name), curve.points_left_out)
                label += f", under {law}" if label in key else ""
                look = {"color": rates[0].get_color(), "linestyle": next(dashes)}
                key |= _draw_bound(axes, curve, scales, label, look)
            elif name in names:
                place = list(names).index(name)
                look = {"color": f"C{1 + place}", "linestyle": _DASHES[place % len(_DASHES)]}
                key |= _draw_bound(axes, curve, scales, names[name], look, shaded=place == 0)
    ink = axes.xaxis.label.get_color()
    key["chance rate C"] = axes.axhline(sweep.chance.estimate, color=ink, ls=":", lw=1)
    axes.set_xscale("log")
    positive = all(row.attack_rate.low > 0 for row in sweep.rows) and sweep.chance.low > 0
    if positive and sweep.chance.high < _LOGARITHMIC_BELOW:
        axes.set_yscale("log")
    key = {style.literal(label): artist for label, artist in key.items()}
    for label, artist in key.items():
        artist.set_label(label)
    return key


def _draw_rates(axes: Axes, sweep: Sweep, law: str, marker: str) -> Any:
    rows = sorted((row for row in sweep.rows if row.law == law), key=lambda row: row.lam)
    estimate, low, high = np.array([(r.rate.estimate, r.rate.low, r.rate.high) for r in rows]).T
    return axes.errorbar(
        [float(row.lam) for row in rows],
        estimate,
        np.maximum([estimate - low, high - estimate], 0),
        marker=marker,
        fillstyle="full" if law == sweep.laws[0] else "none",
        linestyle="none",
        markeredgewidth=1,
        zorder=4,
    )


def _draw_bound(
    axes: Axes,
    curve: BoundCurve,
    scales: Sequence[Fraction],
    label: str,
    look: Mapping[str, Any],
    shaded: bool = False,
) -> Key:
    """A pale band around it shows the effect of C's interval."""
    x, spans = np.array(scales, dtype=float), [curve.enclosure(scale) for scale in scales]
    y, key = _heights(curve, scales, spans), Key()
    if not np.isnan(y).all():
        marker = "_" if np.isfinite(y).sum() == 1 else "none"
        (key[label],) = axes.plot(x, y, marker=marker, zorder=3, **look)
        ends = [(as_float(s.low), as_float(s.high)) if s else (np.nan, np.nan) for s in spans]
        low, high = np.where(np.isnan(y), np.nan, np.minimum(ends, 1).T)
        axes.fill_between(x, low, high, color=look["color"], alpha=0.15, linewidth=0)
    if len(curve.claim.settings) > 1:
        for one in curve.at_each_setting():
            heights = _heights(one, scales, [one.enclosure(scale) for scale in scales])
            (line,) = axes.plot(x, heights, color=look["color"], lw=0.5, alpha=0.7, zorder=2)
        key[f"{label} at each of\n{_settings(curve)}"] = line
    if shaded:
        key |= {f"{label} {state}": patch for state, patch in _shade(axes, x, spans).items()}
    return key


def _heights(
    curve: BoundCurve, scales: Sequence[Fraction], spans: Sequence[Span | None]
) -> np.ndarray:
    def height(scale: Fraction, span: Span | None) -> float | None:
        if span is None or span.low > 1:
            return None
        return span.middle if span.width < 1e-9 * span.high else curve.estimate(scale)

    found = np.array(list(map(height, scales, spans)), dtype=float)
    return np.where(found > 1, np.nan, found)


def _settings(curve: BoundCurve) -> str:
    return "; ".join(
        f"{formula(symbol)} = {', '.join(map(str, values))}"
        if len(values) <= _MOST_NAMED_SETTINGS
        else f"{len(values)} values of {formula(symbol)}"
        for symbol, values in curve.claim.parameters.items()
    )


def _shade(axes: Axes, x: np.ndarray, spans: Sequence[Span | None]) -> Key:
    states = [INAPPLICABLE if not span else VACUOUS if span.low >= 1 else "" for span in spans]
    edges = [x[0] / 100, *((a * b) ** 0.5 for a, b in pairwise(x)), x[-1] * 100]
    key = {}
    for state, run in groupby(range(len(states)), states.__getitem__):
        if state:
            indices = list(run)
            start, end = edges[indices[0]], edges[indices[-1] + 1]
            key[state] = axes.axvspan(start, end, zorder=0, linewidth=0, **_SHADES[state])
    return key


def zoom_in(axes: Axes, sweep: Sweep) -> None:
    """On the rates, but high enough to show where each bound that was drawn is at its least."""
    rates, chance = [row.attack_rate for row in sweep.rows], sweep.chance
    first, last = float(min(sweep.scales)), float(max(sweep.scales))
    margin = max(1.3, (last / first) ** 0.035)
    axes.set_xlim(first / margin, last * margin)
    axes.xaxis.set_major_locator(LogLocator(numticks=6))
    axes.xaxis.set_minor_locator(NullLocator())
    if is_rare(chance):
        top = max(3 * max(rate.estimate for rate in rates), 100 * chance.high)
        axes.set(yscale="log", ylim=(chance.low / 3, min(top, 2.0)))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        drawn = (np.asarray(line.get_ydata(), dtype=float) for line in axes.lines)
        lowest = [1.7 * np.nanmin(y) for y in drawn if np.isfinite(y).any()]
        top = min(max(1.3 * max(rate.high for rate in rates), 0.01, *lowest), 1.04)
        axes.set(yscale="linear", ylim=(-0.02 * top, top))
