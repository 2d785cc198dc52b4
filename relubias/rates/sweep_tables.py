"""A sweep as a table: of text, of LaTeX, or of numbers for a CSV file."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from tabulate import tabulate

from montecarlo.intervals import Rate
from montecarlo.sweeps.sweep import Bound, Row, Sweep
from relubias.text.latex import escaped
from relubias.text.wording import bound_name, theorem_names
from theorems.evidence import Status

_BEST = "best proved"
_WIDTH = 100
# A column's heading, and the claims that fill it. In any one row, only one of them speaks.
Columns = dict[str, list[str]]


def table(sweep: Sweep, form: str, all_bounds: bool = False) -> str:
    """`form` is one of tabulate's. It says which bound is best, if there is room."""
    columns = _columns(sweep, sweep.rows, all_bounds)
    lines = []
    for row in sweep.rows:
        line = {"law": row.law} if len(sweep.laws) > 1 else {}
        line |= {"q": str(row.queries)} if len(sweep.budgets) > 1 else {}
        line |= {"λ": f"{row.lam:g}", f"rate [{_level(sweep)}% interval]": _rate(row.rate)}
        line["blind rate"] = f"{row.blind.estimate:.3g}"
        for heading, ids in columns.items():
            line[heading] = _cell(_among(row, ids), "n/a", "≥ 1", "{:.3g}".format)
        line[_BEST] = _best(row, "n/a", "≥ 1", "{:.3g}".format)
        lines.append(line | {"from": row.best.claim if row.best and row.best.value < 1 else ""})
    text = str(tabulate(lines, "keys", form, disable_numparse=True))
    if form == "plain" and max(map(len, text.splitlines())) > _WIDTH and not all_bounds:
        lines = [{name: cell for name, cell in line.items() if name != "from"} for line in lines]
    return str(tabulate(lines, "keys", form, disable_numparse=True))


def violations(sweep: Sweep) -> Iterator[str]:
    """Of bounds and clauses that have no column of their own."""
    found: dict[str, Row] = {}
    for row in sweep.rows:
        for bound in row.bounds:
            if bound.status is Status.VIOLATED and bound.claim not in sweep.featured_ids:
                found.setdefault(bound_name(bound.claim, bound.refuted, 0), row)
            for clause in bound.clauses:
                if clause.status is Status.VIOLATED and bound.status is not Status.VIOLATED:
                    found.setdefault(f"The clause “{clause.clause}” of {bound.claim}", row)
    return (f"{name} is violated, as under {row.law}({row.lam:g})." for name, row in found.items())


def numbers(sweep: Sweep) -> Iterator[dict[str, object]]:
    """Every bound has its columns."""
    ids = dict.fromkeys(bound.claim for row in sweep.rows for bound in row.bounds)
    for row in sweep.rows:
        cells: dict[str, object] = {"law": row.law, "lam": row.lam}
        for name, rate in {"rate": row.rate, "chance": sweep.chance}.items():
            cells |= _rate_numbers(name, rate)
        for name in ids:
            bound = _among(row, [name])
            cells[name] = bound and bound.value
            cells[f"{name}_high"] = bound and bound.high
            cells[f"{name}_status"] = bound and bound.status
        cells |= {"queries": row.queries, **_rate_numbers("blind", row.blind)}
        best = row.best
        cells |= {"best": best and best.value, "best_high": best and best.high}
        yield cells | {"best_claim": best and best.claim, "best_clause": best and best.clause}


def _rate_numbers(name: str, rate: Rate) -> dict[str, object]:
    return {name: rate.estimate, f"{name}_low": rate.low, f"{name}_high": rate.high}


def latex(sweep: Sweep, all_bounds: bool = False) -> str:
    """Each law has a block with its own headings, since it has its own bounds."""
    by_law = (list(rows) for _, rows in groupby(sweep.rows, lambda row: row.law))
    blocks = [list(_tex_cells(sweep, rows, all_bounds)) for rows in by_law]
    blocks.append(
        [["Chance", *[""] * (2 if len(sweep.budgets) > 1 else 1), _tex_rate(sweep.chance)]]
    )
    width = max(len(block[0]) for block in blocks)
    lines = [rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}"]
    for block in blocks:
        head, *body = (" & ".join(cells) + r" \\" for cells in block)
        lines += [r"\toprule" if block is blocks[0] else r"\midrule", head]
        if body:
            lines += [r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"]) + "\n"


def _level(sweep: Sweep) -> str:
    return f"{100 * sweep.confidence:.8g}"


def _columns(sweep: Sweep, rows: Sequence[Row], all_bounds: bool) -> Columns:
    laws = {row.law for row in rows}
    featured = [each for each in sweep.featured if each.law in laws]
    groups = [[each.claim for each in featured if each.is_printed]]
    further = [bound.claim for row in rows for bound in row.bounds] if all_bounds else []
    others = dict.fromkeys([*(each.claim for each in featured), *further])
    groups += [[name] for name in others if name not in groups[0]]
    columns = {}
    for ids in filter(None, groups):
        bounds = [bound for row in rows for bound in row.comparisons if bound.claim in ids]
        name = theorem_names(ids) if ids is groups[0] else ids[0]
        left_out = max(bound.points_left_out for bound in bounds)
        columns[bound_name(name, any(bound.refuted for bound in bounds), left_out)] = ids
    return columns


def _among(row: Row, ids: Sequence[str]) -> Bound | None:
    return next((bound for bound in row.bounds if bound.claim in ids), None)


def _rate(rate: Rate) -> str:
    if rate.exact is not None:
        return f"{rate.estimate:.4g} (exact)"
    return f"{rate.estimate:.3g} [{rate.low:.3g}, {rate.high:.3g}]"


def _cell(bound: Bound | None, absent: str, vacuous: str, number: Callable[[float], str]) -> str:
    if bound is None or bound.value is None:
        return absent
    if bound.status is Status.VACUOUS or bound.value > 1:
        return vacuous
    return number(bound.value) + (" (violated)" if bound.status is Status.VIOLATED else "")


def _best(row: Row, absent: str, vacuous: str, number: Callable[[float], str]) -> str:
    if row.best is None:
        return absent
    return vacuous if row.best.value >= 1 else number(row.best.value)


def _tex_cells(sweep: Sweep, rows: Sequence[Row], all_bounds: bool) -> Iterator[list[str]]:
    columns, by_budget = _columns(sweep, rows, all_bounds), len(sweep.budgets) > 1
    # A remark goes under its claim's name, to keep the table narrow.
    names = (escaped(name).replace(" (", r"\\(", 1) for name in columns)
    stacked = [rf"\shortstack[r]{{{name}}}" if r"\\(" in name else name for name in names]
    settings = ["Law", *(["$q$"] if by_budget else []), r"$\lambda$"]
    yield [*settings, rf"Rate [{_level(sweep)}\% interval]", "Blind", *stacked, "Best proved"]
    marks = "--", r"$\geq 1$", lambda value: f"${_tex(value)}$"
    for row in rows:
        budget = [f"${row.queries}$"] if by_budget else []
        yield [
            escaped(row.law),
            *budget,
            f"${_tex(row.lam, 'g')}$",
            _tex_rate(row.rate),
            f"${_tex(row.blind.estimate)}$",
            *(_cell(_among(row, ids), *marks) for ids in columns.values()),
            _best(row, *marks),
        ]


def _tex_rate(rate: Rate) -> str:
    interval = f"$[{_tex(rate.low)}, {_tex(rate.high)}]$" if rate.exact is None else "(exact)"
    return f"${_tex(rate.estimate)}$ {interval}"


def _tex(number: float, form: str = "#.3g") -> str:
    digits, _, power = format(number, form).partition("e")
    if not power:
        return digits.rstrip(".")
    factor = "" if digits == "1" else f"{digits} \\times "
    return f"{factor}10^{{{int(power)}}}"
