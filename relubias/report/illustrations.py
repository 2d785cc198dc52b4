"""Which figures a claim's page has. What draws them is loaded only if it has any."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from relubias.text.wording import theorem_names
from relubias.verification.helpers import Helpers
from relubias.verification.result import Result
from theorems.claims import RateBound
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


def illustrate(
    result: Result, folder: Path, with_thumbnail: bool, helpers: Helpers
) -> Callable[[], list[Illustration]]:
    """Calling the result finishes the drawing, into the report's folder."""
    claim = result.claim
    if isinstance(claim, RateBound) and (rate := result.description.rate):
        from montecarlo.sweeps.rate_evidence import SweepEvidence
        from relubias.report.claim_figures import sweeps_of_bound

        if found := of_kind(SweepEvidence, result.evidence):
            title = f"{theorem_names([claim.id])}: {rate.masks}; {rate.attack_name}"
            return helpers.start(sweeps_of_bound, claim.id, found, title, folder, with_thumbnail)
    return lambda: [*resolve_name(claim.figures)(result, folder)] if claim.figures else []
