"""The table that ends a run of the claims' tests."""

import re
import shutil
import textwrap

from relubias.describing import plain, rate_text
from theorems import built_in

HEADINGS = ("Claim", "Verdict", "Checked by", "Closest measurement, or witness")
_NARROWEST_COLUMN = 45


def row_of(result):
    return [result.claim.id, str(result.verdict), ", ".join(result.checked_by), _closest(result)]


def _closest(result):
    evidence = result.evidence
    if witnesses := [e for e in evidence if e.kind == "witness" and e.finding == "refutes"]:
        return plain(witnesses[0].summary)
    measured = [
        (row["exact_rate"] or row["attack_rate"], row["bound"]["value"], row["lam"])
        for item in evidence
        if item.kind == "sweep"
        for row in item.data["rows"]
        if row["bound"]["status"] in ("holds", "consistent") and row["bound"]["value"] > 0
    ]
    if measured:
        rate, bound, lam = max(measured, key=lambda point: point[0]["low"] / point[1])
        return f"A rate of {rate_text(rate)} against {bound:.4g}, at λ = {lam:g}."
    return next((_outcome(item.summary) for item in evidence if item.kind == "check"), "")


def _outcome(summary):
    """Its last sentence. Those before it tell the story, which the report has."""
    return re.split(r"(?<=\.) (?=[A-Z])", plain(summary))[-1]


def print_claims(reporter):
    """From the tests' reports, which also come back from other workers."""
    reports = [*reporter.stats.get("passed", ()), *reporter.stats.get("failed", ())]
    found = {row[0]: row for r in reports for name, row in r.user_properties if name == "claim"}
    if not found:
        return
    rows = [HEADINGS, *(found[name] for name in built_in() if name in found)]
    widths = [max(len(row[column]) for row in rows) + 2 for column in range(3)]
    columns = shutil.get_terminal_size().columns
    reporter.section("claims")
    for *cells, last in rows:
        start = "".join(map(str.ljust, cells, widths))
        if columns - len(start) < _NARROWEST_COLUMN or not last:
            reporter.line(start.rstrip())
            start = "    "
        indents = {"initial_indent": start, "subsequent_indent": " " * len(start)}
        for line in textwrap.wrap(last, columns, **indents):
            reporter.line(line)
