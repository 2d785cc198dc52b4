"""What `sweep` returns: the numbers, and the ways to put them in a paper."""

from dataclasses import fields
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from montecarlo.sweeps.sweep import Sweep
from relubias.rates import sweep_tables
from relubias.rates.advice import advice, advice_on_each_bound
from relubias.rates.sweep_json import sweep_as_json
from relubias.text.wording import rate_text
from theorems.errors import InputError
from theorems.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Curves(Sweep):
    """The result of a sweep. It prints as a table, also in a notebook, and it pickles.

    `rows` has a row for each law, budget and scale, with its `law`, `queries`, `lam`, `rate`, its
    `blind` rate, and the `bounds` whose hypotheses hold. Each of those has a `claim`, a `value` and
    a `status`, and says if the claim is `refuted`. A row's `best` is the least of the ledger's
    proved ones, with its `claim`, `clause` and `value`. `chance` is the chance rate C.

    Tables and plots show the paper's theorem, your own claims and the best proved bound. With
    `all_bounds=True` they show every bound.
    """

    @classmethod
    def of(cls, sweep: Sweep) -> "Curves":
        return cls(**{entry.name: getattr(sweep, entry.name) for entry in fields(sweep)})

    @property
    def advice(self) -> list[str]:
        """A line or two on what would help most, where a bound says nothing at these scales."""
        return advice(self)

    def table(self, all_bounds: bool = False) -> str:
        """The table as text, with its remarks."""
        return "\n".join(
            [sweep_tables.table(self, "plain", all_bounds), *self._remarks(all_bounds)]
        )

    def plot(self, ax: "Axes | None" = None, *, all_bounds: bool = False) -> "Axes":
        """Draws on `ax`, in its own colours and fonts, or on a new pyplot figure.

        It keeps your labels, and changes no setting of Matplotlib's. A bound is drawn where its
        hypotheses hold, and at 1 where it is above that. To move or drop the legend, use
        `ax.get_legend()`.
        """
        from relubias.figures.sweep_figures import draw_panel

        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        elif not hasattr(ax, "errorbar"):
            raise InputError(f"plot takes one Axes, not {type(ax).__name__}")
        draw_panel(ax, self, self._further(all_bounds))
        return ax

    def to_figure(self, path: str | Path, *, all_bounds: bool = False) -> None:
        """Saves the plot at a column's width, as PDF, PNG or SVG."""
        from relubias.figures.sweep_figures import save_sweep

        save_sweep(self, Path(path), self._further(all_bounds))

    def to_csv(self, path: str | Path) -> None:
        """Writes a line for each row, with each bound's columns empty where it does not apply."""
        from relubias.figures.style import save_numbers

        save_numbers(sweep_tables.numbers(self), Path(path))

    def to_latex(self, path: str | Path | None = None, *, all_bounds: bool = False) -> str:
        """Returns a `tabular` for the booktabs package, and with `path` writes it there too."""
        text = sweep_tables.latex(self, all_bounds)
        if path is not None:
            write_atomically(Path(path), text)
        return text

    def as_json(self) -> dict[str, Any]:
        """The document that `relubias rate --json` prints."""
        return sweep_as_json(self)

    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in self._remarks())
        return sweep_tables.table(self, "html") + remarks

    def _remarks(self, all_bounds: bool = False) -> list[str]:
        helps = advice_on_each_bound(self) if all_bounds else self.advice
        return [f"Chance rate C = {rate_text(self.chance)}", *sweep_tables.violations(self), *helps]

    def _further(self, all_bounds: bool) -> list[str]:
        return [bound.claim for row in self.rows for bound in row.bounds] if all_bounds else []
