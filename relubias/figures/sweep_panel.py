"""One sweep on one Axes: the measured rates under their bounds. Every figure of rates uses it."""

from collections.abc import Iterable, Sequence
from itertools import cycle, groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from montecarlo.intervals import Rate
from montecarlo.sweeps.sweep import Row, Standing, Sweep
from relubias.figures import style
from relubias.text.wording import bound_name, theorem_names

# What a legend shows for each label.
Key = dict[str, Any]

MEASURED, BEST, CHANCE, BLIND = "measured rate", "best proved bound", "chance", "blind rate"
MOST_ENTRIES = 5
# Colour tells the laws apart, and so do markers in grey. Dashes tell the bounds apart.
_MARKERS = "os^Dv<>"
_DASHES = [(0, (4, 2)), (0, (6, 1.5, 1, 1.5)), (0, (2, 1)), (0, (9, 2)), (0, (3, 1, 1, 1, 1, 1))]
_LOGARITHMIC_FROM = 20  # the largest height over the least


def draw_sweep(axes: Axes, sweep: Sweep, more: Iterable[str] = ()) -> Key:
    """With its featured bounds, and the `more` that are asked for by id.

    A bound is drawn where its hypotheses hold, and at 1 where it is above that. No setting of
    Matplotlib's is changed.
    """
    series = _series(sweep)
    printed = [each.claim for each in sweep.featured if each.is_printed]
    groups = [printed] if printed else []
    groups += [
        [name] for name in dict.fromkeys([*sweep.featured_ids, *more]) if name not in printed
    ]
    ink, first_line = axes.xaxis.label.get_color(), len(axes.lines)
    rates, bounds, blind = Key(), Key(), Key()
    for (label, rows), marker in zip(series.items(), cycle(_MARKERS)):
        x = [row.queries if len(sweep.budgets) > 1 else row.lam for row in rows]
        drawn = _draw_rates(axes, x, [row.rate for row in rows], marker=marker, zorder=5)
        rates[label if len(series) > 1 else MEASURED], colour = drawn, drawn[0].get_color()
        if len(series) > 1:  # each law's bounds have its colour, and its marker in small
            own: dict[str, Any] = {
                "color": colour,
                "marker": marker,
                "markersize": 2.5,
                "fillstyle": "none",
            }
            first, of_best, *others = [own] * (len(groups) + 2)
        else:
            first, of_best, *others = ({"color": c} for c in _next_colours(axes, len(groups) + 2))
        for ids, look, dashes in zip(groups, [first, *others], cycle(_DASHES), strict=False):
            bounds |= _draw_claims(axes, x, rows, ids, sweep, look | {"linestyle": dashes})
        best = [row.best.value if row.best else np.nan for row in rows]
        bounds |= _draw_line(axes, x, best, BEST, of_best | {"linestyle": "-", "zorder": 1.9})
        if any(_differ(row.blind, sweep.chance) for row in rows):
            crosses = {"marker": "x", "color": colour, "elinewidth": 0, "alpha": 0.7, "zorder": 4}
            blind[BLIND] = _draw_rates(axes, x, [row.blind for row in rows], **crosses)
    if len(series) > 1:
        bounds = {
            name: Line2D([], [], color=ink, ls=_dashes(name, groups, sweep)) for name in bounds
        }
    chance = {CHANCE: axes.axhline(sweep.chance.estimate, color=ink, ls=":", lw=1)}
    key = {style.literal(name): each for name, each in (rates | bounds | chance | blind).items()}
    for label, artist in key.items():
        artist.set_label(label)
    _set_scales(axes, axes.lines[first_line:], sweep, is_alone=first_line == 0)
    return key


def _series(sweep: Sweep) -> dict[str, list[Row]]:
    """A row for each scale; or with several budgets, a row for each of those."""
    if len(sweep.budgets) > 1:
        rows = sorted(sweep.rows, key=lambda row: (sweep.laws.index(row.law), row.lam))
        return {name: [*each] for name, each in groupby(rows, lambda r: f"{r.law}({r.lam:g})")}
    rows = sorted(sweep.rows, key=lambda row: row.lam)
    return {f"{law}(λ)": [row for row in rows if row.law == law] for law in sweep.laws}


def _next_colours(axes: Axes, count: int) -> list[Any]:
    """Of the Axes' own cycle. A bound keeps its colour whether or not another is drawn."""
    lines = [axes.plot([], [])[0] for _ in range(count)]
    for line in lines:
        line.remove()
    return [line.get_color() for line in lines]


def _differ(one: Rate, other: Rate) -> bool:
    return one.low > other.high or one.high < other.low


def _draw_rates(axes: Axes, x: Sequence[float], rates: Sequence[Rate], **look: Any) -> Any:
    estimate, low, high = np.array([(r.estimate, r.low, r.high) for r in rates]).T
    errors = np.maximum([estimate - low, high - estimate], 0)
    plain: dict[str, Any] = {"ls": "none", "ms": 3.5, "markeredgewidth": 0.8, "elinewidth": 1}
    return axes.errorbar(np.array(x, dtype=float), estimate, errors, **plain | look)


def _label(ids: Sequence[str], sweep: Sweep) -> str:
    bounds = [b for row in sweep.rows for b in row.bounds if b.claim in ids]
    name = theorem_names(dict.fromkeys(bound.claim for bound in bounds))
    left_out = max((bound.points_left_out for bound in bounds), default=0)
    return bound_name(name, any(bound.refuted for bound in bounds), left_out)


def _dashes(label: str, groups: Sequence[Sequence[str]], sweep: Sweep) -> Any:
    by_label = {_label(ids, sweep): dashes for ids, dashes in zip(groups, cycle(_DASHES))}
    return by_label.get(label, "-")


def _draw_claims(
    axes: Axes,
    x: Sequence[float],
    rows: Sequence[Row],
    ids: Sequence[str],
    sweep: Sweep,
    look: dict[str, Any],
) -> Key:
    """Of the `ids`, one is about this law. A thin line shows each setting of its parameters."""
    found = [next((b for b in row.bounds if b.claim in ids), None) for row in rows]
    key = _draw_line(axes, x, [_height(bound) for bound in found], _label(ids, sweep), look)
    settings = [bound.settings if bound else () for bound in found]
    for line in key.values():
        for index in range(count if (count := max(map(len, settings))) > 1 else 0):
            heights = [_height(each[index]) if each else np.nan for each in settings]
            axes.plot(x, np.minimum(heights, 1), color=line.get_color(), lw=0.5, alpha=0.7)
    return key


def _height(bound: Standing | None) -> float:
    return np.nan if not bound or bound.failed_hypothesis or bound.value is None else bound.value


def _draw_line(
    axes: Axes, x: Sequence[float], y: Sequence[float], label: str, look: dict[str, Any]
) -> Key:
    if not (drawn := np.isfinite(y).sum()):
        return {}
    lone: dict[str, Any] = {"marker": "_", "markersize": 14} if drawn == 1 else {}
    (line,) = axes.plot(x, np.minimum(y, 1), linewidth=1.3, **look | lone)
    return {label: line}


def _set_scales(axes: Axes, lines: Sequence[Line2D], sweep: Sweep, is_alone: bool) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(numticks=5))
    if len(sweep.budgets) > 1:
        marked = sorted(sweep.budgets)[:: -(-len(sweep.budgets) // 8)]
        axes.set_xticks(marked, [f"{budget:,}" for budget in marked])
    heights = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in lines])
    top = max(np.nanmax(heights), *(row.rate.high for row in sweep.rows))
    least = heights[heights > 0].min(initial=top)
    if sweep.chance.estimate > 0 and top >= _LOGARITHMIC_FROM * least:
        axes.set_yscale("log", nonpositive="clip")
        limits = least / max(1.8, (top / least) ** 0.07), top * (top / least) ** 0.04
    else:
        limits = -0.04 * (top or 1), 1.04 * (top or 1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())
    if is_alone:  # or the user's own data might be cut off
        axes.set_ylim(*limits)
