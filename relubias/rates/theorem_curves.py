"""What `compare` returns: a sweep for each theorem of Section 4."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relubias.rates import sweep_tables
from relubias.rates.curves import Curves
from theorems.errors import InputError
from theorems.files import FORMAT, write_atomically

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True, repr=False)
class TheoremCurves(Mapping[str, Curves]):
    """The result of `compare`. It maps each theorem's id to its `Curves`, and it pickles.

    `classes` is the pair on which the theorems about two classes were measured.
    """

    sweeps: Mapping[str, Curves]
    classes: tuple[int, int]

    def __getitem__(self, theorem: str) -> Curves:
        return self.sweeps[theorem]

    def __iter__(self) -> Iterator[str]:
        return iter(self.sweeps)

    def __len__(self) -> int:
        return len(self.sweeps)

    def plot(self, axes: Any = None) -> "np.ndarray":
        """Draws on six Axes of yours, in any arrangement, or on a new pyplot figure."""
        import numpy as np

        from relubias.figures.style import literal

        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots(2, 3, figsize=(11, 7.5), layout="constrained")[1]
        given = np.array([*axes.values()] if isinstance(axes, Mapping) else axes, dtype=object)
        if given.size != len(self):
            raise InputError(f"plot takes {len(self)} Axes, one for each theorem, not {given.size}")
        for ax, curves in zip(given.flat, self.values(), strict=True):
            curves.plot(ax)
            ax.set_title(ax.get_title() or literal(curves.title), fontsize="medium")
        return given

    def to_figure(self, path: str | Path) -> None:
        """Saves the six panels at a page's width, as PDF, PNG or SVG."""
        from relubias.figures import style
        from relubias.figures.sweep_figures import grid_of_panels, one_law_style

        with one_law_style():
            figure = grid_of_panels([*self.values()], bound_label="bound as printed")
            style.save(figure, Path(path))

    def to_csv(self, path: str | Path) -> None:
        """Writes the lines of each sweep's `to_csv`, after the columns `theorem` and `panel`."""
        from relubias.figures.style import save_numbers

        lines = (
            {"theorem": name, "panel": " ".join(curves.title.split()), **line}
            for name, curves in self.items()
            for line in sweep_tables.numbers(curves)
        )
        save_numbers(lines, Path(path))

    def to_latex(self, path: str | Path | None = None) -> str:
        """Returns a `tabular` for each theorem, and with `path` writes them there too."""
        tables = (f"% {' '.join(c.title.split())}\n{c.to_latex()}" for c in self.values())
        text = "\n\\bigskip\n\n".join(tables)
        if path is not None:
            write_atomically(Path(path), text)
        return text

    def as_json(self) -> dict[str, Any]:
        """The document that `relubias compare --json` prints."""
        panels = [
            {"theorem": name, "title": curves.title, **curves.as_json()}
            for name, curves in self.items()
        ]
        return {"format": FORMAT, "classes": list(self.classes), "panels": panels}

    def __repr__(self) -> str:
        return "\n\n".join(f"{_heading(curves)}\n{curves!r}" for curves in self.values())

    def _repr_html_(self) -> str:
        return "".join(f"<h4>{escape(_heading(c))}</h4>{c._repr_html_()}" for c in self.values())


def _heading(curves: Curves) -> str:
    return curves.title.replace("\n", ": ")
