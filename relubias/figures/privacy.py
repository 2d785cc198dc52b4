"""The privacy of the masked gradient's sign, exact and audited."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from montecarlo.checks.privacy import FAIR_COINS, sign_mechanism
from relubias.figures import style


def draw_sign_privacy(rows: Sequence[Mapping[str, Any]], stem: Path) -> None:
    ratios = np.linspace(0.001, 1.7, 80)
    with style.styled():
        figure = Figure(figsize=(7.2, 2.7), layout="constrained")
        truth, privacy = figure.subplots(1, 2, sharex=True)
        mechanisms = [sign_mechanism(float(ratio)) for ratio in ratios]
        audited = {key: [row[key] for row in rows] for key in rows[0]}
        for axes, exact, measured, name, level in (
            (truth, [float(m.truth) for m in mechanisms], "sampled_truth", "sampled", 0.5),
            (
                privacy,
                [m.epsilon for m in mechanisms],
                "audited_epsilon",
                "audit's lower bound",
                math.log(3),
            ),
        ):
            axes.plot(ratios, exact, color=style.BLUE, label="exact")
            axes.plot(audited["mu_over_lam"], audited[measured], "ko", markersize=3.5, label=name)
            corner = [0, FAIR_COINS, FAIR_COINS], [level, level, 0]
            axes.plot(*corner, ":", color=style.VERMILION, label="fair coins: μ/λ = 2 − √2")
            axes.set(xlabel="μ/λ", xlim=(0, ratios[-1]), ylim=(0, None))
            axes.legend(loc="lower right" if axes is truth else "upper left")
        truth.set_ylabel("chance θ that the sign tells the truth")
        privacy.set_ylabel("privacy loss ε of one coordinate")
        style.save_with_numbers(figure, rows, stem)
