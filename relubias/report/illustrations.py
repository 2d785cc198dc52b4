"""The figures of a claim's page. A bound has its sweeps, and other claims name their own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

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
from relubias.text.wording import theorem_names
from relubias.verification.result import Result
from theorems.comparison import Status
from theorems.evidence import of_kind


@dataclass(frozen=True)
class Illustration:
    """`files` are by kind, and relative to the report. A thumbnail has only an "svg"."""

    caption: str
    files: Mapping[str, str]

    @classmethod
    def at(cls, stem: str, caption: str, *kinds: str) -> "Illustration":
        return cls(caption, {kind: f"{stem}.{kind}" for kind in kinds})

    @property
    def is_thumbnail(self) -> bool:
        return "svg" in self.files


def illustrate(result: Result, folder: Path, with_thumbnail: bool) -> Iterator[Illustration]:
    """Draws into the report's folder. A figure that several claims share is drawn once."""
    claim = result.claim
    if found := of_kind(SweepEvidence, result.evidence):
        stem, sweeps = f"figures/{claim.id}", [item.sweep for item in found]
        rate = result.description.rate
        title = f"{theorem_names([claim.id])}: {rate.masks}; {rate.attack_name}" if rate else ""
        lines = ({"network": sweep.title, **line} for sweep in sweeps for line in numbers(sweep))
        with one_law_style():
            save_with_numbers(grid_of_panels(sweeps, title), lines, folder / stem)
        caption = "The measured rate against the bound, over a sweep of λ."
        yield Illustration.at(stem, caption, "png", "pdf", "csv")
        if with_thumbnail:
            sweep, stem = min(found, key=_dullness).sweep, f"figures/small/{claim.id}"
            save_thumbnail(sweep, folder / f"{stem}.svg")
            yield Illustration.at(stem, f"Network: {sweep.title}.", "svg")
    elif claim.figures:
        yield from resolve_name(claim.figures)(result, folder)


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
