"""The privacy of the masked gradient's sign, exact and audited."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from montecarlo.checks.masked_sign import FAIR_COINS, SignAudit, sign_mechanism
from relubias.figures import style


def draw_sign_privacy(rows: Sequence[SignAudit], stem: Path) -> None:
    ratios = np.linspace(0.001, 1.7, 80)
    with style.styled():
        figure = Figure(figsize=(7.2, 2.7), layout="constrained")
        truth, privacy = figure.subplots(1, 2, sharex=True)
        mechanisms = [sign_mechanism(float(ratio)) for ratio in ratios]
        sampled, audited = zip(*((r.sampled_truth, r.audited_epsilon) for r in rows), strict=True)
        for axes, exact, measured, name, level in (
            (truth, [float(m.truth) for m in mechanisms], sampled, "sampled", 0.5),
            (
                privacy,
                [m.epsilon for m in mechanisms],
                audited,
                "audit's lower bound",
                math.log(3),
            ),
        ):
            axes.plot(ratios, exact, color=style.BLUE, label="exact")
            axes.plot([row.mu_over_lam for row in rows], measured, "ko", markersize=3.5, label=name)
            corner = [0, FAIR_COINS, FAIR_COINS], [level, level, 0]
            axes.plot(*corner, ":", color=style.VERMILION, label="fair coins: μ/λ = 2 − √2")
            axes.set(xlabel="μ/λ", xlim=(0, ratios[-1]), ylim=(0, None))
            axes.legend(loc="lower right" if axes is truth else "upper left")
        truth.set_ylabel("chance θ that the sign tells the truth")
        privacy.set_ylabel("privacy loss ε of one coordinate")
        style.save_with_numbers(figure, map(vars, rows), stem)
