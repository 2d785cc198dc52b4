"""An audit's figures: accuracy against the budget, and the adversarial images."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from montecarlo.intervals import Proportion
from montecarlo.robust_accuracy import AuditRow
from relubias.audits.audit_report import AuditReport
from relubias.figures import style
from torch_impl.attacks.audits import Audit

_TITLES = {"output": "F", "bias": "$B_F$"}
_WORST = "worst case on all the images,\nwith its interval"
_CERTIFIED = "certified by intervals"
_LEGEND_LINE = 0.175  # inches
_COLOURS = (style.SKY, style.BLUE, style.GREEN, style.ORANGE, style.PURPLE, style.VERMILION)
_STROKES = ((":", "v"), ("--", "s"), ("-", "o"), ("-.", "D"), ((0, (1, 3)), "x"))


def _size(row: AuditRow) -> float:
    return float(row.eps or row.pixels or 0)


def _percents(shares: Sequence[Proportion | None]) -> np.ndarray:
    """Rows of their lower ends, their estimates and their upper ends."""
    return 100 * np.array([(s.low, s.estimate, s.high) if s else [np.nan] * 3 for s in shares]).T


def _in_norm(norm: str) -> str:
    return " in l2" if norm == "l2" else ""


def save_accuracy_figure(report: AuditReport, path: Path) -> None:
    heads = report.heads
    looks = dict(zip(report.attacks, zip(cycle(_STROKES), cycle(_COLOURS)), strict=False))
    with style.styled():
        height = max(4.3, _LEGEND_LINE * (len(looks) + 5))
        figure = Figure(figsize=(2.2 + 3 * len(heads), height), layout="constrained")
        panels = figure.subplots(1, len(heads), sharey=True, squeeze=False)[0]
        handles = {}
        for axes, (head, found) in zip(panels, heads.items(), strict=True):
            rows = found.rows
            sizes = [0, *map(_size, rows)]
            for index, entry in enumerate(rows[0].attacks):
                (stroke, marker), colour = looks[entry.attack]
                attacks = [row.attacks[index] for row in rows]
                if report.alone:
                    shares = [found.clean_alone, *(attack.alone for attack in attacks)]
                else:
                    shares = [found.clean, *(attack.standing for attack in attacks)]
                (handles[entry.attack],) = axes.plot(
                    sizes,
                    _percents(shares)[1],
                    linestyle=stroke,
                    marker=marker,
                    markersize=3,
                    linewidth=1,
                    color=colour,
                    clip_on=False,
                )
            low, worst, high = _percents([found.clean, *(row.worst_case for row in rows)])
            axes.fill_between(sizes, low, high, color="black", alpha=0.15, linewidth=0)
            (handles[_WORST],) = axes.plot(sizes, worst, color="black", linewidth=2, zorder=1)
            if rows[0].certified:
                proved = [found.clean, *(row.certified for row in rows)]
                (handles[_CERTIFIED],) = axes.plot(
                    sizes, _percents(proved)[1], "k*", clip_on=False, zorder=3
                )
            axes.locator_params(axis="x", nbins=5)
            unit = "pixels changed" if rows[0].eps is None else "ε" + _in_norm(rows[0].norm)
            axes.set(title=_TITLES[head], xlabel=unit, ylim=(0, 100), xlim=(0, None))
        panels[0].set(ylabel="accuracy, % (under attack, an upper bound)")
        names = [name for name in (*report.attacks, _WORST, _CERTIFIED) if name in handles]
        title = f"Each alone, on {report.alone} images" if report.alone else "Standing after"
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
    """`labels` has each head's labels of the `shown` images, for each budget."""

    def name(label: int) -> str:
        text = classes[label] if label < len(classes) else str(label)
        return style.literal(text if len(text) <= 11 else f"{text[:10]}…")

    truth = y[shown].tolist()
    black, white = min(float(x.min()), 0), max(float(x.max()), 1)
    rows = [("clean, with\nthe true label", x[shown], truth)]
    for head, audits in results.items():
        for audit, found in zip(audits, labels[head], strict=True):
            size = f"{audit.pixels} pixels" if audit.eps is None else f"ε = {audit.eps:.3g}"
            size += _in_norm(audit.norm)
            rows.append((f"{_TITLES[head]}\n{size}", audit.adversarial[shown], found))
    with style.styled():
        figure = Figure(
            figsize=(1 + 0.75 * max(len(shown), 7), 0.3 + 0.9 * len(rows)), layout="constrained"
        )
        grid = figure.subplots(len(rows), len(shown), squeeze=False)
        for panels, (title, images, found) in zip(grid, rows, strict=True):
            for axes, image, label, true in zip(
                panels,
                ((images.float().cpu() - black) / (white - black)).clamp(0, 1),
                found,
                truth,
                strict=True,
            ):
                picture = (image.permute(1, 2, 0) if len(image) == 3 else image.mean(0)).numpy()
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
            "Labels are the classifier's, in orange where wrong. An image that no attack broke is "
            "shown clean.",
            size=8,
        )
        style.save(figure, path)
