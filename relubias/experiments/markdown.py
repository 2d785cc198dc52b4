"""Results in words and as a Markdown page."""

import re
from collections.abc import Iterable

from tabulate import tabulate

from relubias.experiments.choices import CLAIM_RULE
from relubias.experiments.result_types import (
    AnyResult,
    CellResult,
    ClaimResult,
    FigureResult,
    FindingsResult,
    Reproduction,
    TableResult,
)
from relubias.text.wording import percent

LEGEND = (
    "Each cell has the paper's figure, then ours with its 95% interval, and ✓ if they agree or ✗ "
    "if not, or ? if there is nothing to judge. A mark in brackets is not like for like: the data "
    "or the architecture is a stand-in. The worst case is the audit's, on fewer images; the paper "
    "has no such column."
)
NAMES = (
    "F(1) to F(4) are trained with (5), with (6), with the first-order regulariser and with "
    "TRADES. F(5) and F(6) are F(2) with a mask from U(100). N1 and N2 are LeNet-5 or VGG-19, "
    "trained plainly and with (5). “B of” is the bias part. Column 1-i is l∞ at ε = 0.i, and "
    "column 2-i is l0 on i pixels."
)


def cell_lines(cell: CellResult) -> list[str]:
    if cell.quoted:
        return [f"{cell.paper:g}, quoted"]
    if cell.paper is None:
        return [percent(cell.ours)] if cell.ours else []
    mark = {True: "✓", False: "✗", None: "?"}[cell.agrees]
    return [
        f"{cell.paper:g} {mark if cell.like_for_like else f'({mark})'}",
        percent(cell.ours),
    ]


def heading(result: AnyResult) -> str:
    name = result.id.replace("-", " ").capitalize()
    return result.title if isinstance(result, FindingsResult) else f"{name}. {result.title}"


def caveat(result: AnyResult) -> str:
    return f"Unlike the paper: {'; '.join(result.differences)}." if result.differences else ""


def tally(result: TableResult) -> str:
    marks = [cell.agrees for row in result.rows for cell in row.cells]
    return f"Cells that agree: {marks.count(True)} of {len(marks) - marks.count(None)}."


def remark(result: FigureResult) -> str:
    verdict = {True: "agrees", False: "does not agree", None: "leaves it open"}[result.agrees]
    ours = result.ours
    if not ours:
        return f"The paper: {result.remark} Here there is no such image."
    return f"The paper: {result.remark} Our share, {percent(ours)}% of {ours.of:,}, {verdict}."


def claim_cells(claim: ClaimResult) -> list[str]:
    sides = "; ".join(f"{side.what}: {percent(side)}" for side in claim.accuracies)
    return [claim.claim, claim.data, claim.verdict, sides, f"{100 * claim.slack:g}"]


CLAIM_COLUMNS = ("Claim", "Data", "Verdict", "Accuracy, %", "Slack, points")


def _as_text(note: str) -> str:
    """A user's words, which must not be read as Markdown or HTML."""
    return re.sub(r"[\\`*_<>\[\]#|&~]", r"\\\g<0>", " ".join(note.split()))


def _table(columns: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    return str(tabulate(list(rows), list(columns), "github", disable_numparse=True))


def page(document: Reproduction) -> str:
    parts = [
        f"# The paper's experiments at the {document.scale} scale",
        document.method,
        _as_text(document.note),
        LEGEND,
        NAMES,
    ]
    for result in sorted(
        document.results, key=lambda result: not isinstance(result, FindingsResult)
    ):
        parts.append(f"## {heading(result)}")
        if isinstance(result, TableResult):
            rows = (
                [row.name, *("<br>".join(cell_lines(cell)) for cell in row.cells)]
                for row in result.rows
            )
            parts += [_table(["", *result.columns], rows), tally(result)]
        elif isinstance(result, FindingsResult):
            parts += [_table(CLAIM_COLUMNS, map(claim_cells, result.claims)), CLAIM_RULE]
        else:
            parts.append(f"![{result.title}]({result.id}.png)" if result.example else "")
            parts.append(remark(result))
        parts.append(caveat(result))
    parts += [
        "## What the paper leaves unsaid",
        _table(("", "Our choice"), document.choices.items()),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
