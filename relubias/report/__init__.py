"""The report: pages that need no network, their figures, and every number as JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from relubias.describing import ATTACK_NAMES, percent, rate_text
from relubias.experiments.markdown import CLAIM_RULE
from relubias.report.contents import THEOREMS, Section, contents
from relubias.report.graph import lay_out
from relubias.report.illustrations import illustrate, small_figure
from relubias.report.typesetting import math, prose
from relubias.verification import Result, Verification
from theorems.files import json_text, write_atomically
from theorems.notation import tex
from theorems.outputs import Outputs
from theorems.symbols import DENSITY, MEANINGS


def write_report(
    run: Verification,
    results: Sequence[Result],
    folder: Path,
    experiments: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Writes the report into `folder`, and returns what report.json holds.

    The pages of other claims stay as an earlier run left them.
    """
    outputs, ids = Outputs(folder), {result.claim.id for result in results}
    earlier = sorted(page.stem for page in folder.glob("claims/*.html") if page.stem not in ids)
    earlier = [name for name in earlier if outputs.is_ours(f"claims/{name}.html")]
    with outputs.writing() as stage:
        document = _write_files(run, results, stage, experiments, earlier)
        outdated = [n for name in ids if not (stage / (n := f"witnesses/{name}.json")).exists()]
    for name in outdated:
        outputs.remove(name)
    return document


def _write_files(
    run: Verification,
    results: Sequence[Result],
    folder: Path,
    experiments: dict[str, Any] | None,
    earlier: Sequence[str],
) -> dict[str, Any]:
    document = {**run.document(results), "experiments": experiments}
    drawn: set[str] = set()
    for result, claim in zip(results, document["claims"], strict=True):
        claim["figures"] = list(illustrate(run, result, folder, drawn))
        for item in result.evidence:
            if item.kind == "search" and "scenario" in item.data:
                path = folder / "witnesses" / f"{result.claim.id}.json"
                write_atomically(path, json_text(item.data["scenario"]) + "\n")
    write_atomically(folder / "report.json", json_text(document) + "\n")

    sections = contents([result.claim for result in results])
    featured = [claim for section in sections if section.featured for claim in section.claims]
    pages = _pages()
    pages.globals |= {
        "run": document,
        "claims": {claim["id"]: claim for claim in document["claims"]},
        "sections": sections,
        "earlier": earlier,
        "small_figures": {claim.id: small_figure(run, claim, folder) for claim in featured},
        "graph": lay_out(results),
    }
    _write_pages(pages, sections, folder)
    return document


def _pages() -> Environment:
    pages = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    pages.filters |= {"math": math, "prose": prose, "rate": rate_text, "json": json_text}
    pages.filters["percent"] = percent
    pages.globals |= {
        "theorems": THEOREMS,
        "claim_rule": CLAIM_RULE,
        "attack_names": ATTACK_NAMES,
        "symbols": [(tex(symbol), meaning) for symbol, meaning in (MEANINGS | DENSITY).items()],
    }
    return pages


def _write_pages(pages: Environment, sections: Sequence[Section], folder: Path) -> None:
    """Claims' pages have a folder of their own, so that no id can name another page."""
    for section in sections:
        for claim in section.claims:
            path = folder / "claims" / f"{claim.id}.html"
            page = pages.get_template("claim.html").render(root="../", id=claim.id, section=section)
            write_atomically(path, page)
    for name in ("errata.html", "symbols.html", "index.html"):
        write_atomically(folder / name, pages.get_template(name).render(root=""))
