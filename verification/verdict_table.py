"""The table that ends a run of the claims' tests."""

import re
import shutil

from tabulate import tabulate

from relubias.text.wording import plain, rate_text
from theorems import built_in
from theorems.evidence import of_kind

HEADINGS = ("Claim", "Verdict", "Checked by", "Closest measurement, or witness")
_FIRST_COLUMNS, _NARROWEST_COLUMN = 60, 20


def row_of(result):
    return [result.claim.id, str(result.verdict), ", ".join(result.checked_by), _closest(result)]


def _closest(result):
    from montecarlo.sweeps.rate_evidence import SweepEvidence  # which loads torch

    evidence = result.evidence
    if witnesses := [e for e in evidence if e.kind == "witness" and e.finding == "refutes"]:
        return plain(witnesses[0].summary)
    points = [point for item in of_kind(SweepEvidence, evidence) for point in item.points]
    if tested := [(row, bound.value) for row, bound in points if bound.was_tested and bound.value]:
        row, bound = max(tested, key=lambda point: point[0].rate.low / point[1])
        return f"A rate of {rate_text(row.rate)} against {bound:.4g}, at λ = {row.lam:g}."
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
    rows = [found[name] for name in built_in() if name in found]
    room = max(shutil.get_terminal_size().columns - _FIRST_COLUMNS, _NARROWEST_COLUMN)
    reporter.section("claims")
    reporter.line(tabulate(rows, HEADINGS, "plain", maxcolwidths=[None, None, None, room]))
