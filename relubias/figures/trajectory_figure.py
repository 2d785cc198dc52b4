"""The paper's Figures 1 to 3: one image's logits along an attack."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import softmax

from relubias.experiments.result_types import FigureResult
from relubias.figures import style


def save_trajectory(result: FigureResult, path: Path) -> None:
    example = result.example
    assert example
    label, rival = example.label, example.rival
    output, bias = np.array(example.output), np.array(example.bias)
    parts = {
        "F": (output, style.BLUE),
        "$B_F$": (bias, style.ORANGE),
        "$W_F$": (output - bias, style.GREEN),
    }
    with style.styled():
        figure = Figure(figsize=(6.4 if rival is None else 4, 2.6), layout="constrained")
        panels = figure.subplots(1, 2 if rival is None else 1, squeeze=False)[0]
        for name, (logits, colour) in parts.items():
            if rival is None:
                panels[0].plot(softmax(logits, axis=1)[:, label], ".-", color=colour, label=name)
                panels[1].plot(logits[:, label], ".-", color=colour)
            elif name != "F":
                panels[0].plot(logits[:, label] - logits[:, rival], ".-", color=colour, label=name)
        titles = [f"softmax at the label {label}", f"logit of the label {label}"]
        for axes, title in zip(panels, titles, strict=False):
            axes.set(
                xlabel="step", ylabel=title if rival is None else f"logit {label} − logit {rival}"
            )
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.suptitle(result.title, size=9)
        figure.legend(loc="outside right center")
        style.save(figure, path)
