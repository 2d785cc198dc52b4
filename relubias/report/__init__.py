"""The report: pages that need no network, their figures, and every number as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from relubias.experiments.choices import CLAIM_RULE
from relubias.report.claim_graph import lay_out
from relubias.report.illustrations import Illustration, illustrate
from relubias.report.sections import Section, contents
from relubias.report.typesetting import math, prose
from relubias.text.json_output import as_json
from relubias.text.wording import percent, rate_text
from relubias.verification.result import Result, RunSettings
from relubias.verification.verifying import Verification
from theorems.claims import RateBound
from theorems.evidence import of_kind
from theorems.files import FORMAT, json_text, write_atomically
from theorems.notation import tex
from theorems.outputs import Outputs
from theorems.symbols import DENSITY, MEANINGS

if TYPE_CHECKING:
    from relubias.experiments.result_types import Findings


@dataclass(frozen=True)
class Report:
    """What report.json holds. `figures` are by claim."""

    settings: RunSettings
    results: Sequence[Result]
    figures: Mapping[str, Sequence[Illustration]]
    experiments: "Findings | None"


@as_json.register
def _report(report: Report) -> dict[str, Any]:
    claims = [as_json(r) | {"figures": as_json(report.figures[r.claim.id])} for r in report.results]
    experiments = as_json(report.experiments)
    return {
        "format": FORMAT,
        **as_json(report.settings),
        "claims": claims,
        "experiments": experiments,
    }


def write_report(
    run: Verification,
    results: Sequence[Result],
    folder: Path,
    experiments: "Findings | None" = None,
) -> Report:
    """Writes the report into `folder`, and returns what report.json holds.

    The pages of other claims stay as an earlier run left them.
    """
    outputs, ids = Outputs(folder), {result.claim.id for result in results}
    earlier = sorted(page.stem for page in folder.glob("claims/*.html") if page.stem not in ids)
    earlier = [name for name in earlier if outputs.is_ours(f"claims/{name}.html")]
    with outputs.writing() as stage:
        report = _write_files(run, results, stage, experiments, earlier)
        outdated = [n for name in ids if not (stage / (n := f"witnesses/{name}.json")).exists()]
    for name in outdated:
        outputs.remove(name)
    return report


def _write_files(
    run: Verification,
    results: Sequence[Result],
    folder: Path,
    experiments: "Findings | None",
    earlier: Sequence[str],
) -> Report:
    sections = contents([result.claim for result in results])
    featured = {claim for section in sections if section.featured for claim in section.claims}
    drawing = {r.claim.id: illustrate(r, folder, r.claim in featured, run.helpers) for r in results}
    finished = {name: drawing[name]() for name in reversed(drawing)}
    drawn = {name: finished[name] for name in drawing}
    figures = {name: [f for f in each if not f.is_thumbnail] for name, each in drawn.items()}
    report = Report(run.settings(), results, figures, experiments)
    for result in results:
        if isinstance(result.claim, RateBound):
            _write_witness(result, folder / "witnesses" / f"{result.claim.id}.json")
    write_atomically(folder / "report.json", json_text(as_json(report)) + "\n")
    pages = _pages()
    pages.globals |= {
        "report": report,
        "results": {result.claim.id: result for result in results},
        "sections": sections,
        "earlier": earlier,
        "thumbnails": {name: f for name, each in drawn.items() for f in each if f.is_thumbnail},
        "graph": lay_out(results),
    }
    _write_pages(pages, sections, folder)
    return report


def _write_witness(result: Result, path: Path) -> None:
    from montecarlo.search.evolution import FoundWitness  # which loads torch

    for found in of_kind(FoundWitness, result.evidence):
        write_atomically(path, json_text(found.scenario) + "\n")


def _pages() -> Environment:
    pages = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    pages.filters |= {"math": math, "prose": prose, "rate": rate_text, "percent": percent}
    pages.filters["json"] = lambda value: json_text(as_json(value))
    pages.globals |= {
        "claim_rule": CLAIM_RULE,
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
