"""What `sweep` returns: the numbers, and the ways to put them in a paper."""

from dataclasses import fields
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from montecarlo.sweeps.sweep import Sweep
from relubias.rates import sweep_tables
from relubias.rates.sweep_json import sweep_as_json
from relubias.text.wording import rate_text
from theorems.errors import InputError
from theorems.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Curves(Sweep):
    """The result of a sweep. It prints as a table, also in a notebook, and it pickles.

    `rows` has a row for each law and scale, with its `law`, `lam`, `rate`, and the `bounds` whose
    hypotheses hold. Each of those has a `claim`, a `value` and a `status`, and says if the claim is
    `refuted`. `chance` is the chance rate C.
    """

    @classmethod
    def of(cls, sweep: Sweep) -> "Curves":
        return cls(**{entry.name: getattr(sweep, entry.name) for entry in fields(sweep)})

    @property
    def advice(self) -> list[str]:
        """For each true bound that says nothing at these scales, what would help."""
        return sweep_tables.advice(self)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws on `ax`, in its own colours and fonts, or on a new pyplot figure.

        It keeps your labels, and changes no setting of Matplotlib's. A bound is drawn where its
        hypotheses hold and it is at most 1. To move or drop the legend, use `ax.get_legend()`.
        """
        from relubias.figures.sweep_figures import draw_with_legend

        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        elif not hasattr(ax, "errorbar"):
            raise InputError(f"plot takes one Axes, not {type(ax).__name__}")
        draw_with_legend(ax, self)
        return ax

    def to_figure(self, path: str | Path) -> None:
        """Saves the plot in the toolkit's own style, as PDF, PNG or SVG."""
        from relubias.figures.sweep_figures import save_sweep

        save_sweep(self, Path(path))

    def to_csv(self, path: str | Path) -> None:
        """Writes a line for each row, with each bound's columns empty where it does not apply."""
        from relubias.figures.style import save_numbers

        save_numbers(sweep_tables.numbers(self), Path(path))

    def to_latex(self, path: str | Path | None = None) -> str:
        """Returns a `tabular` for the booktabs package, and with `path` writes it there too."""
        text = sweep_tables.latex(self)
        if path is not None:
            write_atomically(Path(path), text)
        return text

    def as_json(self) -> dict[str, Any]:
        """The document that `relubias rate --json` prints."""
        return sweep_as_json(self)

    def __repr__(self) -> str:
        return "\n".join([sweep_tables.table(self, "plain"), *self._remarks()])

    def _repr_html_(self) -> str:
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in self._remarks())
        return sweep_tables.table(self, "html") + remarks

    def _remarks(self) -> list[str]:
        return [f"Chance rate C = {rate_text(self.chance)}", *self.advice]
