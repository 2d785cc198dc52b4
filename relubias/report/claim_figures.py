"""The figures of claims' pages. A bound has its sweeps, and other claims name one of these."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from constructions.checks.existence import PICTURED, CertifiedNetworks, example
from constructions.nine_points import model_answer
from montecarlo.checks.masked_sign import SignAudits
from montecarlo.sweeps.rate_evidence import SweepEvidence
from relubias.figures.construction_figures import (
    draw_construction,
    draw_nine_points,
    draw_small_construction,
    draw_units,
)
from relubias.figures.privacy_figure import draw_sign_privacy
from relubias.figures.style import save_with_numbers
from relubias.figures.sweep_figures import grid_of_panels, one_law_style, save_thumbnail
from relubias.rates.sweep_tables import numbers
from relubias.report.illustrations import Illustration
from relubias.verification.result import Result
from theorems.evidence import Status, of_kind


def sweeps_of_bound(
    claim_id: str, found: Sequence[SweepEvidence], title: str, folder: Path, with_thumbnail: bool
) -> list[Illustration]:
    stem, sweeps = f"figures/{claim_id}", [item.sweep for item in found]
    lines = ({"network": sweep.title, **line} for sweep in sweeps for line in numbers(sweep))
    with one_law_style():
        save_with_numbers(grid_of_panels(sweeps, title), lines, folder / stem)
    caption = "The measured rate against the bound, over a sweep of λ."
    drawn = [Illustration.at(stem, caption, "png", "pdf", "csv")]
    if with_thumbnail:
        sweep, stem = min(found, key=_dullness).sweep, f"figures/small/{claim_id}"
        save_thumbnail(sweep, folder / f"{stem}.svg")
        drawn.append(Illustration.at(stem, f"Network: {sweep.title}.", "svg"))
    return drawn


def _dullness(item: SweepEvidence) -> tuple[bool, bool]:
    """Best is a sweep that violates the claim, and next one that puts it to a test."""
    bounds = [bound for _, bound in item.points]
    violated = any(bound.status is Status.VIOLATED for bound in bounds)
    return not violated, not (violated or any(bound.was_tested for bound in bounds))


def constructed_network(result: Result, folder: Path) -> Iterator[Illustration]:
    stem, small = f"figures/{result.claim.id}", f"figures/small/{result.claim.id}"
    caption = f"A network built for four regions, at ε = {PICTURED[1]}."
    draw_construction(example(*PICTURED), folder / f"{stem}.png", folder / f"{stem}.pdf")
    yield Illustration.at(stem, caption, "png", "pdf")
    built = [row for item in of_kind(CertifiedNetworks, result.evidence) for row in item.networks]
    draw_units(built, folder / f"{stem}-units")
    costs = "What a smaller ε costs, for the same regions."
    yield Illustration.at(f"{stem}-units", costs, "png", "pdf", "csv")
    draw_small_construction(example(*PICTURED), folder / f"{small}.svg")
    yield Illustration.at(small, caption, "svg")


def nine_points(result: Result, folder: Path) -> Iterator[Illustration]:
    stem = "figures/homework-1b"
    if not (folder / f"{stem}.png").exists():
        draw_nine_points(model_answer(), folder / f"{stem}.png", folder / f"{stem}.pdf")
    yield Illustration.at(stem, "The nine points, and two boundaries of margin 1/2.", "png", "pdf")


def sign_privacy(result: Result, folder: Path) -> Iterator[Illustration]:
    stem = f"figures/{result.claim.id}"
    audits = [row for item in of_kind(SignAudits, result.evidence) for row in item.audits]
    draw_sign_privacy(audits, folder / stem)
    caption = "One coordinate of the attack's direction, as randomized response."
    yield Illustration.at(stem, caption, "png", "pdf", "csv")
