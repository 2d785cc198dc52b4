"""The curves of a training run."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from relubias.figures import style
from torch_impl.checkpoints.checkpoint import Epoch

_CLEAN = {
    "output": ("F", style.BLUE),
    "linear": ("$W_F$", style.GREEN),
    "bias": ("$B_F$", style.ORANGE),
}
_ATTACKED = {
    "output_attacked": ("F, PGD", style.BLUE),
    "bias_attacked": ("$B_F$, along F's gradient", style.ORANGE),
    "bias_smoothed": ("$B_F$, through smoothed gates", style.VERMILION),
    "certified": ("$B_F$ under a saturated head, by intervals", style.ORANGE),
}


def save_curves(history: list[Epoch], eps: float, path: Path) -> None:
    epochs = [measured["epoch"] for measured in history]
    with style.styled():
        figure = Figure(figsize=(8, 2.9), layout="constrained")
        loss, clean, attacked = figure.subplots(1, 3)
        loss.plot(
            epochs, [measured["loss"] for measured in history], ".-", color="black", clip_on=False
        )
        loss.set(title="Training loss", ylim=(0, None))
        for axes, curves in ((clean, _CLEAN), (attacked, _ATTACKED)):
            for key, (label, colour) in curves.items():
                shares = [measured.get(key) for measured in history]
                if percents := [100 * share for share in shares if isinstance(share, int | float)]:
                    axes.plot(epochs, percents, ".-", color=colour, label=label, clip_on=False)
            axes.set(ylim=(0, 100))
            axes.legend(
                loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3 if axes is clean else 1
            )
        clean.set(title="Held-out accuracy, %")
        how, side = ("Certified", "least") if "certified" in history[0] else ("Attacked", "most")
        attacked.set(title=f"{how} at ε = {eps:.3g}, at {side} %")
        for axes in (loss, clean, attacked):
            axes.set(xlabel="epoch")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        style.save(figure, path)
