"""Results in words and as a Markdown page."""

from collections.abc import Iterable
from typing import Any

from relubias.experiments.choices import CHOICES

LEGEND = (
    "Each cell has the paper's figure, then ours with its 95% interval, and ✓ if they agree or ✗ "
    "if not. A mark in brackets is not like for like: the data or the architecture is a stand-in. "
    "The worst case is the audit's, on fewer images; the paper has no such column."
)


def percent(share: dict[str, Any] | None) -> str:
    if share is None:
        return "no images"
    estimate, low, high = (100 * share[key] for key in ("estimate", "low", "high"))
    return f"{estimate:.1f} [{low:.1f}, {high:.1f}]"


def cell_lines(cell: dict[str, Any]) -> list[str]:
    if cell["quoted"]:
        return [f"{cell['paper']:g}, quoted"]
    if cell["paper"] is None:
        return [percent(cell["ours"])] if cell["ours"] else []
    mark = {True: "✓", False: "✗", None: "?"}[cell["agrees"]]
    return [
        f"{cell['paper']:g} {mark if cell['like_for_like'] else f'({mark})'}",
        percent(cell["ours"]),
    ]


def heading(result: dict[str, Any]) -> str:
    name = result["id"].replace("-", " ").capitalize()
    return result["title"] if "claims" in result else f"{name}. {result['title']}"


def caveat(result: dict[str, Any]) -> str:
    return f"Unlike the paper: {'; '.join(result['differences'])}." if result["differences"] else ""


def remark(result: dict[str, Any]) -> str:
    verdict = {True: "agrees", False: "does not agree", None: "leaves it open"}[result["agrees"]]
    return f"The paper: {result['remark']} Our share, {percent(result['ours'])}%, {verdict}."


def claim_cells(claim: dict[str, Any]) -> list[str]:
    sides = "; ".join(f"{side['what']}: {percent(side)}" for side in claim["accuracies"])
    return [claim["claim"], claim["data"], claim["verdict"], sides, f"{100 * claim['slack']:g}"]


CLAIM_COLUMNS = ("Claim", "Data", "Verdict", "Accuracy, %", "Slack, points")
CLAIM_RULE = (
    "A claim is reproduced if the first accuracy is above the second less the slack, over all of "
    "both intervals; not reproduced if it is below that; and else open."
)


def _table(columns: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(columns)
    lines = [names, ["---"] * len(names), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def page(document: dict[str, Any]) -> str:
    parts = [
        f"# The paper's experiments at the {document['scale']} scale",
        document["method"],
        LEGEND,
    ]
    for result in sorted(document["results"], key=lambda result: "claims" not in result):
        parts.append(f"## {heading(result)}")
        if "rows" in result:
            rows = (
                [row["name"], *("<br>".join(cell_lines(cell)) for cell in row["cells"])]
                for row in result["rows"]
            )
            parts.append(_table(["", *result["columns"]], rows))
        elif "claims" in result:
            parts += [_table(CLAIM_COLUMNS, map(claim_cells, result["claims"])), CLAIM_RULE]
        else:
            parts += [f"![{result['title']}]({result['id']}.png)"] * bool(result["example"])
            parts.append(remark(result))
        parts.append(caveat(result))
    parts += ["## What the paper leaves unsaid", _table(("", "Our choice"), CHOICES.items())]
    return "\n\n".join(filter(None, parts)) + "\n"
