"""A sweep as a table: of text, of LaTeX, or of numbers for a CSV file."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from tabulate import tabulate

from montecarlo.intervals import Rate
from montecarlo.sweeps.sweep import Bound, Row, Sweep
from relubias.text.latex import escaped
from relubias.text.wording import bound_name, rate_text, rounded_up
from theorems.comparison import Status


def table(sweep: Sweep, form: str) -> str:
    """`form` is one of tabulate's."""
    headings = ["law", "λ", f"rate [{_level(sweep)}% interval]", *_headings(sweep.rows).values()]
    lines = []
    for row in sweep.rows:
        bounds = _by_column(row, sweep.rows).values()
        cells = (_cell(bound, "", "≥ 1", "{:.4g}".format) for bound in bounds)
        lines.append([row.law, f"{row.lam:g}", rate_text(row.rate), *cells])
    return str(tabulate(lines, headings, form, disable_numparse=True))


def numbers(sweep: Sweep) -> Iterator[dict[str, object]]:
    for row in sweep.rows:
        cells: dict[str, object] = {"law": row.law, "lam": row.lam}
        for name, rate in {"rate": row.rate, "chance": sweep.chance}.items():
            cells |= {name: rate.estimate, f"{name}_low": rate.low, f"{name}_high": rate.high}
        for name, bound in _by_column(row, sweep.rows).items():
            cells[name] = bound and bound.value
            cells[f"{name}_high"] = bound and bound.high
            cells[f"{name}_status"] = bound and bound.status
        yield cells


def latex(sweep: Sweep) -> str:
    """Each law has a block with its own headings, since it has its own bounds."""
    by_law = (list(rows) for _, rows in groupby(sweep.rows, lambda row: row.law))
    blocks = [list(_tex_cells(rows, _level(sweep))) for rows in by_law]
    blocks.append([["Chance", "", _tex_rate(sweep.chance)]])
    width = max(len(block[0]) for block in blocks)
    lines = [rf"\begin{{tabular}}{{lrl{'r' * (width - 3)}}}"]
    for block in blocks:
        head, *body = (" & ".join(cells) + r" \\" for cells in block)
        lines += [r"\toprule" if block is blocks[0] else r"\midrule", head]
        if body:
            lines += [r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"]) + "\n"


def advice(sweep: Sweep) -> list[str]:
    telling = {
        (row.law, bound.claim)
        for row in sweep.rows
        for bound in row.bounds
        if bound.status is not Status.VACUOUS
    }
    lines, by_reason = [], defaultdict(list)
    for least in sweep.least_lambda:
        if least.reason:
            by_reason[least.reason].append(least.claim)
        elif least.lam and (least.law, least.claim) not in telling:
            limit = "" if least.limit is None else f", and tends to {least.limit:.3g}"
            scale = float(rounded_up(least.lam))
            lines.append(f"{least.claim} is below 1 from λ = {scale:g}{limit}.")
    lines += [f"{', '.join(dict.fromkeys(names))}: {why}." for why, names in by_reason.items()]
    covered = {least.law for least in sweep.least_lambda}
    uncovered = (
        law for law in sweep.laws if law not in covered and not sweep.title
    )  # as in `verify`
    return lines + [f"No claim gives a bound for this attack under {law}(λ)." for law in uncovered]


def _level(sweep: Sweep) -> str:
    return f"{100 * sweep.confidence:.8g}"


def _headings(rows: Sequence[Row]) -> dict[str, str]:
    """For each claim that applies in one of these rows."""
    bounds = (bound for row in rows for bound in row.bounds)
    return {b.claim: bound_name(b.claim, b.refuted, b.points_left_out) for b in bounds}


def _by_column(row: Row, rows: Sequence[Row]) -> dict[str, Bound | None]:
    return dict.fromkeys(_headings(rows)) | {bound.claim: bound for bound in row.bounds}


def _cell(bound: Bound | None, absent: str, vacuous: str, number: Callable[[float], str]) -> str:
    if bound is None or bound.value is None:
        return absent
    if bound.status is Status.VACUOUS:
        return vacuous
    return number(bound.value) + (" (violated)" if bound.status is Status.VIOLATED else "")


def _tex_cells(rows: Sequence[Row], level: str) -> Iterator[list[str]]:
    # A remark goes under its claim's name, to keep the table narrow.
    names = (escaped(name).replace(" (", r"\\(", 1) for name in _headings(rows).values())
    stacked = (rf"\shortstack[r]{{{name}}}" if r"\\(" in name else name for name in names)
    yield ["Law", r"$\lambda$", rf"Attack rate [{level}\% interval]", *stacked]
    for row in rows:
        found = _by_column(row, rows).values()
        bounds = (_cell(b, "--", r"$\geq 1$", lambda value: f"${_tex(value)}$") for b in found)
        yield [escaped(row.law), f"${_tex(row.lam, 'g')}$", _tex_rate(row.rate), *bounds]


def _tex_rate(rate: Rate) -> str:
    interval = f"$[{_tex(rate.low)}, {_tex(rate.high)}]$" if rate.exact is None else "(exact)"
    return f"${_tex(rate.estimate)}$ {interval}"


def _tex(number: float, form: str = "#.3g") -> str:
    digits, _, power = format(number, form).partition("e")
    if not power:
        return digits.rstrip(".")
    factor = "" if digits == "1" else f"{digits} \\times "
    return f"{factor}10^{{{int(power)}}}"
