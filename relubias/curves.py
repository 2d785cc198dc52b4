"""What `sweep` returns: rows of numbers, and the ways to put them in a paper."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from html import escape
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from montecarlo.bounds.rate_table import RateTable
from montecarlo.intervals import Rate
from relubias.describing import advice, bound_name
from relubias.latex import escaped
from theorems.errors import InputError
from theorems.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Bound:
    """A bound at one point: `value` at the estimate of C, and `low` and `high` over its interval.

    A `refuted` claim is no guarantee, even where it holds. With `points_left_out`, the bound and
    its `status` are those on the other points.
    """

    claim: str
    value: float
    low: float
    high: float
    status: str
    refuted: bool
    points_left_out: int


@dataclass(frozen=True)
class Row:
    """`bounds` are those whose hypotheses hold. The rate is exact where that can be had."""

    law: str
    lam: float
    rate: Rate
    bounds: list[Bound]


class Curves:
    """`rows` has a row for each law and scale, and `chance` is C.

    For each true bound that says nothing at these scales, `advice` says what would help.
    """

    def __init__(self, table: RateTable) -> None:
        self._table, document = table, table.document
        self.chance = _rate(document["random_rate"])
        self.rows = [
            Row(
                row["law"],
                row["lam"],
                _rate(row["exact_rate"] or row["attack_rate"]),
                [_bound(entry) for entry in row["bounds"] if entry["status"] != "inapplicable"],
            )
            for row in document["rows"]
        ]
        self.advice = advice(document)

    def as_json(self) -> dict[str, Any]:
        """The document that `relubias rate --json` prints."""
        return self._table.document

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws on `ax`, in its own colours and fonts, or on a new pyplot figure."""
        from relubias.figures.curves import draw_curves

        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        elif not hasattr(ax, "errorbar"):
            raise InputError(f"plot takes one Axes, not {type(ax).__name__}")
        draw_curves(ax, self._table)
        return ax

    def to_figure(self, path: str | Path) -> None:
        """Saves the plot in the toolkit's own style, as PDF, PNG or SVG."""
        from relubias.figures.curves import save_curves

        save_curves(self._table, Path(path))

    def to_csv(self, path: str | Path) -> None:
        """A line for each row, with each bound's columns empty where it does not apply."""
        from relubias.figures.style import save_numbers

        save_numbers(map(self._numbers, self.rows), Path(path))

    def to_latex(self, path: str | Path | None = None) -> str:
        """A `tabular` that needs booktabs. With `path`, it is written there too.

        Each law has a block with its own headings, since it has its own bounds.
        """
        blocks = [list(rows) for _, rows in groupby(self.rows, lambda row: row.law)]
        table = [list(_tex_cells(rows)) for rows in blocks]
        table.append([["Chance", "", _tex_rate(self.chance)]])
        width = max(len(block[0]) for block in table)
        lines = [rf"\begin{{tabular}}{{lrl{'r' * (width - 3)}}}"]
        for block in table:
            lines.append(r"\toprule" if block is table[0] else r"\midrule")
            head, *body = (" & ".join(cells) + r" \\" for cells in block)
            lines += [head, *[r"\midrule"] * bool(body), *body]
        lines += [r"\bottomrule", r"\end{tabular}"]
        text = "\n".join(lines) + "\n"
        if path is not None:
            write_atomically(Path(path), text)
        return text

    def __repr__(self) -> str:
        table = list(self._text_cells())
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
        return "\n".join([*lines, *self._remarks()])

    def _repr_html_(self) -> str:
        head, *body = ([escape(cell) for cell in cells] for cells in self._text_cells())
        rows = "".join(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>" for cells in body)
        table = f"<thead><tr><th>{'</th><th>'.join(head)}</th></tr></thead><tbody>{rows}</tbody>"
        return f"<table>{table}</table>" + "".join(f"<p>{escape(r)}</p>" for r in self._remarks())

    def _remarks(self) -> list[str]:
        return [f"Chance rate C = {_text_rate(self.chance)}", *self.advice]

    def _numbers(self, row: Row) -> dict[str, Any]:
        cells = {"law": row.law, "lam": row.lam}
        for name, rate in {"rate": row.rate, "chance": self.chance}.items():
            cells |= {name: rate.estimate, f"{name}_low": rate.low, f"{name}_high": rate.high}
        for name, bound in _by_column(row, self.rows).items():
            cells[name] = bound and bound.value
            cells |= {f"{name}_{key}": getattr(bound, key, None) for key in ("high", "status")}
        return cells

    def _text_cells(self) -> Iterator[list[str]]:
        yield ["law", "λ", "rate [99% interval]", *_headings(self.rows).values()]
        for row in self.rows:
            bounds = (
                _cell(b, "", "≥ 1", "{:.4g}".format) for b in _by_column(row, self.rows).values()
            )
            yield [row.law, f"{row.lam:g}", _text_rate(row.rate), *bounds]


def _headings(rows: Sequence[Row]) -> dict[str, str]:
    """For each claim that applies in one of these rows."""
    bounds = (bound for row in rows for bound in row.bounds)
    return {b.claim: bound_name(b.claim, b.refuted, b.points_left_out) for b in bounds}


def _by_column(row: Row, rows: Sequence[Row]) -> dict[str, Bound | None]:
    return dict.fromkeys(_headings(rows)) | {bound.claim: bound for bound in row.bounds}


def _tex_cells(rows: Sequence[Row]) -> Iterator[list[str]]:
    # A remark goes under its claim's name, to keep the table narrow.
    names = (escaped(name).replace(" (", r"\\(", 1) for name in _headings(rows).values())
    stacked = (rf"\shortstack[r]{{{name}}}" if r"\\(" in name else name for name in names)
    yield ["Law", r"$\lambda$", r"Attack rate [99\% interval]", *stacked]
    for row in rows:
        found = _by_column(row, rows).values()
        bounds = (_cell(b, "--", r"$\geq 1$", lambda value: f"${_tex(value)}$") for b in found)
        yield [escaped(row.law), f"${_tex(row.lam, 'g')}$", _tex_rate(row.rate), *bounds]


def _rate(found: Mapping[str, Any]) -> Rate:
    return Rate(**{**found, "exact": found["exact"] and Fraction(found["exact"])})


def _bound(entry: Mapping[str, Any]) -> Bound:
    return Bound(**{name: entry[name] for name in Bound.__annotations__})


def _cell(bound: Bound | None, absent: str, vacuous: str, number: Callable[[float], str]) -> str:
    if bound is None or bound.status == "vacuous":
        return vacuous if bound else absent
    return number(bound.value) + " (violated)" * (bound.status == "violated")


def _text_rate(rate: Rate) -> str:
    interval = f"[{rate.low:.4g}, {rate.high:.4g}]" if rate.exact is None else "(exact)"
    return f"{rate.estimate:.4g} {interval}"


def _tex_rate(rate: Rate) -> str:
    interval = f"$[{_tex(rate.low)}, {_tex(rate.high)}]$" if rate.exact is None else "(exact)"
    return f"${_tex(rate.estimate)}$ {interval}"


def _tex(number: float, form: str = "#.3g") -> str:
    digits, _, power = format(number, form).partition("e")
    if not power:
        return digits.rstrip(".")
    return f"{digits} \\times " * (digits != "1") + f"10^{{{int(power)}}}"
