"""Which figures go with which claim."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from constructions.checks.existence import PICTURED, example
from constructions.nine_points import model_answer
from relubias.figures.bounds import draw_family, draw_small, telling_panel
from relubias.figures.constructions import (
    draw_construction,
    draw_nine_points,
    draw_small_construction,
    draw_units,
)
from relubias.figures.privacy import draw_sign_privacy
from relubias.verification import Result, Verification
from theorems.claims import Claim, RateBound


def illustrate(
    run: Verification, result: Result, folder: Path, drawn: set[str]
) -> Iterator[dict[str, Any]]:
    """Draws the claim's figures into the report's folder. A family's figure is drawn once."""
    claim = result.claim
    stem = f"figures/{claim.id}"

    def rows(key: str) -> list[Any]:
        return [row for item in result.evidence for row in item.data.get(key, ())]

    if isinstance(claim, RateBound) and run.panels(claim):
        family = run.ledger.family(claim)
        stem = f"figures/{family[0].id}"
        if stem not in drawn:
            draw_family(family, run.panels(claim), folder / stem)
            drawn.add(stem)
        yield _figure(stem, "The measured rate against the bound, over a sweep of λ.")
    elif claim.id == "theorem-2.1":
        draw_construction(example(*PICTURED), folder / f"{stem}.png", folder / f"{stem}.pdf")
        yield _figure(stem, f"A network built for four regions, at ε = {PICTURED[1]}.", False)
        draw_units(rows("networks"), folder / f"{stem}-units")
        yield _figure(f"{stem}-units", "What a smaller ε costs, for the same regions.")
    elif claim.id in ("homework-1a", "homework-1b"):
        stem = "figures/homework-1b"
        if stem not in drawn:
            draw_nine_points(model_answer(), folder / f"{stem}.png", folder / f"{stem}.pdf")
            drawn.add(stem)
        yield _figure(stem, "The nine points, and two boundaries of margin 1/2.", False)
    elif claim.id == "sign-is-randomized-response":
        draw_sign_privacy(rows("audits"), folder / stem)
        yield _figure(stem, "One coordinate of the attack's direction, as randomized response.")


def small_figure(run: Verification, claim: Claim, folder: Path) -> dict[str, str] | None:
    """Draws the figure that stands beside the claim on the front page, if it has one."""
    file = f"figures/small/{claim.id}.svg"
    if isinstance(claim, RateBound) and (panel := telling_panel(claim, run.panels(claim))):
        draw_small(claim, panel, folder / file)
        return {"file": file, "caption": f"Network: {panel.title}."}
    if claim.id == "theorem-2.1":
        draw_small_construction(example(*PICTURED), folder / file)
        return {"file": file, "caption": f"A network built for four regions, at ε = {PICTURED[1]}."}
    return None


def _figure(stem: str, caption: str, has_numbers: bool = True) -> dict[str, Any]:
    kinds = ("png", "pdf", "csv") if has_numbers else ("png", "pdf")
    return {"caption": caption, "files": {kind: f"{stem}.{kind}" for kind in kinds}}
