"""The report: pages that need no network, their figures, and every number as JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from relubias.describing import ATTACK_NAMES, percent, rate_text
from relubias.experiments.markdown import CLAIM_RULE
from relubias.report.graph import lay_out
from relubias.report.illustrations import illustrate
from relubias.report.typesetting import math, prose
from relubias.verification import Result, Verification
from theorems.files import json_text, write_atomically
from theorems.notation import tex
from theorems.symbols import DENSITY, MEANINGS


def write_report(
    run: Verification,
    results: Sequence[Result],
    folder: Path,
    experiments: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Writes the whole report into `folder`, and returns what report.json holds."""
    document = {**run.document(results), "experiments": experiments}
    drawn: set[str] = set()
    for result, claim in zip(results, document["claims"], strict=True):
        claim["figures"] = list(illustrate(run, result, folder, drawn))
        for item in result.evidence:
            if item.kind == "search" and "scenario" in item.data:
                path = folder / "witnesses" / f"{result.claim.id}.json"
                write_atomically(path, json_text(item.data["scenario"]) + "\n")
    write_atomically(folder / "report.json", json_text(document) + "\n")

    pages = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    pages.filters |= {"math": math, "prose": prose, "rate": rate_text, "json": json_text}
    pages.filters["percent"] = percent
    pages.globals |= {
        "run": document,
        "claims": {claim["id"]: claim for claim in document["claims"]},
        "claim_rule": CLAIM_RULE,
        "attack_names": ATTACK_NAMES,
        "symbols": [(tex(symbol), meaning) for symbol, meaning in (MEANINGS | DENSITY).items()],
        "graph": lay_out(results),
    }
    for page in ("errata.html", "index.html"):
        write_atomically(folder / page, pages.get_template(page).render())
    return document
