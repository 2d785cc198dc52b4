"""Pictures of constructed networks, in one or two dimensions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, Rectangle

from constructions.boundary import Polygon
from constructions.checks.existence import CertifiedNetwork
from constructions.existence.construction import Construction
from constructions.network import Network
from constructions.nine_points import Assessment
from relubias.figures import style
from relubias.text.wording import rounded_up
from theorems.ledger.homework_1 import LABELS, POINTS

_PIXELS = 320
_MOST_NAMED = 14
_TONES = [
    style.SKY,
    style.ORANGE,
    style.GREEN,
    style.YELLOW,
    style.PURPLE,
    style.BLUE,
    style.VERMILION,
]
_WRONG = "#B00020"
_MARKERS = "os^DvPX<>ph*"


def draw_construction(built: Construction, *paths: Path) -> None:
    flat = built.network.dimension == 1
    output, bias = _parts_on_grid(built.network)
    with style.styled():
        figure = Figure(figsize=(7.2, 1.7 if flat else 3.05), layout="constrained")
        planes, by_bias, by_output = figure.subplots(1, 3, sharey=True)
        lines = _hyperplanes(built.network)
        planes.add_collection(
            LineCollection(lines, colors="0.3", lw=min(0.7, 4 / (1 + len(lines)) ** 0.6))
        )
        planes.set_title(f"The first layer's {len(lines):,} hyperplanes")
        for axes, part, title in (
            (by_bias, bias, "bias part $B_F$"),
            (by_output, output, "output $F$"),
        ):
            _draw_labels(axes, part)
            axes.set_title(f"Labels of the {title}")
        for axes in (planes, by_bias, by_output):
            _draw_data(axes, built, filled=axes is planes)
            axes.set(
                xlim=(0, 1), ylim=(0, 1), yticks=[] if flat else [0, 0.5, 1], xticks=[0, 0.5, 1]
            )
            axes.set_box_aspect(0.3 if flat else 1)
        _draw_exceptions(by_bias, built)
        handles = _legend(built)
        figure.legend(handles=handles, loc="outside lower center", ncols=min(len(handles), 8))
        style.save(figure, *paths)


def draw_small_construction(built: Construction, path: Path) -> None:
    """Only the labels that the bias part gives, for a list of claims."""
    with style.styled():
        figure = Figure(figsize=style.SMALL)
        side = 0.92 * style.SMALL[1] / style.SMALL[0]
        axes = figure.add_axes((0.02, 0.04, side, 0.92))
        _draw_labels(axes, _parts_on_grid(built.network)[1])
        _draw_data(axes, built, filled=False)
        _draw_exceptions(axes, built)
        axes.set(xlim=(0, 1), ylim=(0, 1))
        axes.set_axis_off()
        handles = [
            *(
                Patch(color=_colour(i), label=f"$B_F$ says {i}")
                for i in range(built.network.classes)
            ),
            Patch(fc="none", ec="black", lw=0.6, label="a region"),
            Patch(color=_WRONG, label="exceptions"),
        ]
        axes.legend(handles=handles, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.2)
        style.save(figure, path)


def _draw_labels(axes: Axes, part: np.ndarray) -> None:
    palette = np.array([_colour(label) for label in range(part.shape[-1])])
    pixels = palette[part.argmax(-1)]
    axes.imshow(pixels, origin="lower", extent=(0, 1, 0, 1), aspect="auto", interpolation="nearest")


def _draw_exceptions(axes: Axes, built: Construction) -> None:
    boxes = [_corners(*cell) for cell in built.exceptions]
    axes.add_collection(PolyCollection(boxes, color=_WRONG, lw=0.8, zorder=4, rasterized=True))


def _colour(label: int, strength: float = 0.7) -> tuple[float, float, float]:
    """Paler on each pass through the palette."""
    strength /= 1 + label // len(_TONES) % 3
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(_TONES[label % len(_TONES)]))
    return red, green, blue


def _parts_on_grid(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """F and B_F at each pixel, in floats, which is enough to draw by."""
    # Off the simple fractions, where pixels would sit on kinks.
    across, up = ((np.arange(_PIXELS) + shift) / _PIXELS for shift in (0.47, 0.531))
    layers = [(layer.weight.floats(), layer.bias.floats()) for layer in network.layers]
    rows = []
    for y in up[: 1 if network.dimension == 1 else None]:
        values = np.stack([across, np.full(_PIXELS, y)], axis=1)[:, : network.dimension]
        streams = np.stack([values, 0 * values])
        for index, (weight, bias) in enumerate(layers):
            streams = (streams * (streams[0] > 0) if index else streams) @ weight.T + bias
        rows.append(streams.astype(np.float32))
    output, bias = np.stack(rows, axis=1)
    return output, bias


def _hyperplanes(network: Network) -> list[Any]:
    first, lines = network.layers[0], []
    for weight, bias in zip(first.weight.floats(), first.bias.floats(), strict=True):
        normal = np.append(weight, 0)[:2]
        if normal.any():
            foot, along = -bias * normal / (normal @ normal), np.array([-normal[1], normal[0]])
            lines.append([foot + side * 2 * along / np.hypot(*along) for side in (-1, 1)])
    return lines


def _corners(low: Sequence[Any], high: Sequence[Any]) -> list[tuple[float, float]]:
    (left, bottom), (right, top) = (*map(float, low), 0.3)[:2], (*map(float, high), 0.7)[:2]
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def _draw_data(axes: Axes, built: Construction, filled: bool) -> None:
    for region in built.regions:
        look: dict[str, Any] = {
            "ec": "black",
            "fc": _colour(region.label) if filled else "none",
            "lw": 0.6,
        }
        (left, bottom), _, (right, top), _ = _corners(region.low, region.high)
        middle = (left + right) / 2, (bottom + top) / 2
        if region.radius and len(region.low) == 2:
            axes.add_patch(Circle(middle, float(region.radius), **look))
        else:
            axes.add_patch(Rectangle((left, bottom), right - left, top - bottom, **look))
        if len(built.regions) <= 30:
            axes.text(*middle, _name(built, region.label), ha="center", va="center", zorder=5)
    if built.points is not None:
        points = np.pad(built.points.floats(), ((0, 0), (0, 1)), constant_values=0.5)[:, :2]
        for label in sorted(set(built.labels)):
            own = points[np.array(built.labels) == label]
            size = min(5, 40 / len(points) ** 0.5)
            look = _marker(label)
            if size < 1:  # where outlines would hide every colour
                look |= {"mfc": _colour(label, 1), "mew": 0, "visible": filled}
            axes.plot(*own.T, **look, markersize=max(size, 1), clip_on=False, zorder=5)


def _marker(label: int) -> dict[str, Any]:
    shape = _MARKERS[label % len(_MARKERS)]
    return {"marker": shape, "mfc": _colour(label), "mec": "black", "mew": 0.6, "linestyle": "none"}


def _name(built: Construction, label: int) -> str:
    name = str(built.classes[label])
    return style.literal(name if len(name) <= 16 else f"{name[:15]}…")


def _legend(built: Construction) -> list[Any]:
    used = sorted({*built.labels, *(region.label for region in built.regions)})[:_MOST_NAMED]
    if built.wrong_volume is None:
        return [Line2D([], [], **_marker(label), label=_name(built, label)) for label in used]
    handles = [
        Patch(fc=_colour(label), ec="black", lw=0.6, label=_name(built, label)) for label in used
    ]
    exceptional = f"exceptional set D, of volume ≤ {rounded_up(float(built.wrong_volume))}"
    return [*handles, Patch(color=_WRONG, label=exceptional)]


def draw_units(rows: Sequence[CertifiedNetwork], stem: Path) -> None:
    """Hidden units, and the volume that is wrong, against the ε asked for."""
    with style.styled():
        figure = Figure(figsize=(7.2, 2.7), layout="constrained")
        units, volumes = figure.subplots(1, 2, sharex=True)
        for size, colour, marker in ((2, style.BLUE, "o"), (3, style.VERMILION, "s")):
            own = [row for row in rows if row.n == size]
            asked = [row.epsilon for row in own]
            look: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 4}
            units.semilogx(asked, [row.units for row in own], label=f"n = {size}", **look)
            volumes.loglog(
                asked, [row.certified for row in own], label=f"certified, n = {size}", **look
            )
            sampled = [row.sampled or np.nan for row in own]
            volumes.loglog(
                asked, sampled, ls="--", mfc="none", label=f"sampled, n = {size}", **look
            )
        volumes.loglog(asked, asked, "k:", label="ε")
        for axes, label in (
            (units, "hidden units"),
            (volumes, "volume where the bias part is wrong"),
        ):
            axes.set(xlabel="ε asked for", ylabel=label)
            axes.legend(fontsize=7)
        units.set_ylim(0)
        style.save_with_numbers(figure, map(vars, rows), stem)


def draw_nine_points(found: Assessment, *paths: Path) -> None:
    """The problem set's points, under the decision boundary of a network."""
    with style.styled():
        figure = Figure(figsize=(5.6, 3.1), layout="compressed")
        axes = figure.subplots()
        pale, boundary = _colour(0, 0.3), found.boundary
        axes.add_collection(
            PolyCollection(
                list(map(_floats, boundary.positive)), color=pale, lw=0.6, zorder=0, label="ŷ > 0"
            )
        )
        axes.add_collection(
            PolyCollection(
                list(map(_floats, boundary.zero)), edgecolor=style.VERMILION, lw=1.6,
                facecolor=_colour(_TONES.index(style.VERMILION)), joinstyle="round", zorder=2,
            )
        )  # fmt: skip
        units = f"{found.units:,} unit{('s' if found.units != 1 else '')}"
        axes.plot([], [], color=style.VERMILION, lw=1.6, label=f"ŷ = 0, the boundary of {units}")
        axes.plot([-1, 1.5, 1.5], [1.5, 1.5, -1], "k:", zorder=3, label="max(a, b) = 3/2")
        for label, marker, face in ((1, "P", "black"), (-1, "o", "white")):
            own = [point for point, y in zip(POINTS, LABELS, strict=True) if y == label]
            name = f"label {label:+d}".replace("-", "−")
            axes.plot(*np.array(own).T, marker, mfc=face, mec="black", zorder=4, label=name)
        if found.wrong:
            axes.plot(
                *np.array(found.wrong).T, "s", markersize=12, mfc="none", mec=_WRONG, mew=1.2,
                zorder=4, label="not given its label",
            )  # fmt: skip
        for a, b in POINTS:
            axes.add_patch(Circle((a, b), 0.5, fill=False, ec="0.55", lw=0.5, zorder=1))
        axes.plot([], [], color="0.55", lw=0.5, label="circles of radius 1/2")
        axes.set(aspect=1, xlabel="a", ylabel="b", xticks=range(3), yticks=range(3))
        axes.set(xlim=(-0.7, 2.7), ylim=(-0.7, 2.7))
        axes.legend(loc="center left", bbox_to_anchor=(1.03, 0.5), labelspacing=0.8)
        style.save(figure, *paths)


def _floats(polygon: Polygon) -> np.ndarray:
    return np.array(polygon, dtype=float)
