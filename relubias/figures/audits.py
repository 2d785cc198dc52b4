"""An audit's figures: accuracy against the budget, and the adversarial images."""

from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from torch import Tensor

from relubias.figures import style
from torch_impl.auditing import Audit

_TITLES = {"output": "F", "bias": "$B_F$"}
_COLOURS = (style.SKY, style.BLUE, style.GREEN, style.ORANGE, style.PURPLE, style.VERMILION)
_STROKES = ((":", "v"), ("--", "s"), ("-", "o"), ("-.", "D"))


def _size(row: dict[str, Any]) -> float:
    return float(row["pixels"] if row["eps"] is None else row["eps"])


def save_accuracy_figure(document: dict[str, Any], path: Path) -> None:
    heads, column = document["heads"], "alone" if document["alone"] else "standing"
    looks = dict(zip(document["attacks"], cycle(product(_STROKES, _COLOURS)), strict=False))
    with style.styled():
        figure = Figure(figsize=(2.2 + 3 * len(heads), 3.6), layout="constrained")
        panels = figure.subplots(1, len(heads), sharey=True, squeeze=False)[0]
        handles = {}
        for axes, (head, found) in zip(panels, heads.items(), strict=True):
            rows = found["rows"]
            sizes = [0, *map(_size, rows)]
            for index, entry in enumerate(rows[0]["attacks"]):
                (stroke, marker), colour = looks[entry["attack"]]
                start = found["clean_alone" if column == "alone" else "clean"]
                shares = [start, *(row["attacks"][index][column] for row in rows)]
                (handles[entry["attack"]],) = axes.plot(
                    *(sizes, [100 * share["estimate"] for share in shares], stroke),
                    marker=marker,
                    markersize=3,
                    linewidth=1,
                    color=colour,
                    clip_on=False,
                )
            shares = [found["clean"], *(row["worst_case"] for row in rows)]
            low, worst, high = (
                [100 * s[key] for s in shares] for key in ("low", "estimate", "high")
            )
            axes.fill_between(sizes, low, high, color="black", alpha=0.15, linewidth=0)
            (handles["worst case"],) = axes.plot(sizes, worst, color="black", linewidth=2, zorder=1)
            unit = "pixels changed" if rows[0]["eps"] is None else "ε"
            axes.set(title=_TITLES[head], xlabel=unit, ylim=(0, 100), xlim=(0, None))
        panels[0].set(ylabel="accuracy, % (an upper bound)")
        names = [*document["attacks"], "worst case"]
        title = f"each alone, on {document['alone']}" if document["alone"] else "standing after"
        figure.legend(
            [handles[name] for name in names], names, loc="outside right upper", title=title
        )
        style.save(figure, path)


def save_image_grid(
    x: Tensor,
    y: Tensor,
    shown: Tensor,
    results: dict[str, list[Audit]],
    labels: dict[str, list[list[int]]],
    classes: Sequence[str],
    path: Path,
) -> None:
    """`labels` has each head's labels of the `shown` images: clean, then for each budget."""

    def name(label: int) -> str:
        return style.literal(classes[label][:11] if label < len(classes) else str(label))

    truth = y[shown].tolist()
    rows = [("clean", x[shown], truth)]
    for head, audits in results.items():
        for audit, found in zip(audits, labels[head][1:], strict=True):
            size = f"{audit.pixels} pixels" if audit.eps is None else f"ε = {audit.eps:.3g}"
            rows.append((f"{_TITLES[head]}\n{size}", audit.adversarial[shown], found))
    with style.styled():
        figure = Figure(
            figsize=(1 + 0.75 * max(len(shown), 5), 0.3 + 0.9 * len(rows)), layout="constrained"
        )
        grid = figure.subplots(len(rows), len(shown), squeeze=False)
        for panels, (title, images, found) in zip(grid, rows, strict=True):
            for axes, image, label, true in zip(
                panels, images.float().cpu(), found, truth, strict=True
            ):
                picture = image.permute(1, 2, 0) if len(image) == 3 else image.mean(0)
                shape = "equal" if min(picture.shape[:2]) > 1 else "auto"
                axes.imshow(
                    picture, cmap="gray", vmin=0, vmax=1, interpolation="nearest", aspect=shape
                )
                axes.set(xticks=[], yticks=[], frame_on=False)
                axes.set_title(
                    name(label), color="black" if label == true else style.VERMILION, pad=2
                )
            panels[0].set_ylabel(title, rotation=0, ha="right", va="center")
        figure.supxlabel(
            "Above each image, its label. An image that no attack broke is shown clean.", size=8
        )
        style.save(figure, path)
