"""The table that ends a run of the claims' tests."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from relubias.describing import plain, rate_text

HEADINGS = ("Claim", "Verdict", "Checked by", "Closest measurement, or witness")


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
        return f"A rate of {rate_text(rate)} against a bound of {bound:.4g}, at λ = {lam:g}."
    return next((plain(item.summary) for item in evidence if item.kind == "check"), "")


def print_claims(reporter):
    """From the tests' reports, which also come back from other workers."""
    reports = [*reporter.stats.get("passed", ()), *reporter.stats.get("failed", ())]
    rows = [row for r in reports for name, row in r.user_properties if name == "claim"]
    if rows:
        table = Table(*HEADINGS, box=None, pad_edge=False)
        table.columns[0].no_wrap = True
        for row in rows:
            table.add_row(*map(Text, row))
        console = Console()
        with console.capture() as printed:
            console.print(table)
        reporter.section("claims")
        reporter.write(printed.get())
