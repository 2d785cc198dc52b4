"""What the paper's own bounds say in the setting of its Table 8."""

from collections.abc import Iterator

from theorems.claims import Claim, RateBound
from theorems.comparison import admits
from theorems.evidence import Erratum, Evidence, Finding
from theorems.expected import is_known_false
from theorems.ledger import built_in
from theorems.sizing import IMAGE_SIZES, PAPER_CLASSES, PAPER_SCALE, least_bound
from theorems.symbols import m

_LAW, _ATTACK = "U", "pgd+clip"


def bounds_in_table_8(claim: Claim, seed: int) -> Iterator[Evidence]:
    printed = built_in().printed_bounds()
    reasons = {bound.id: _why_silent(bound) for bound in printed}
    covering = [bound.id for bound in printed if bound.covers(_ATTACK) and not reasons[bound.id]]
    told = "; ".join(f"{name} {reason or 'applies'}" for name, reason in reasons.items())
    summary = (
        f"Table 8 runs PGD and JSMA on {PAPER_CLASSES} classes under U({PAPER_SCALE}). "
        f"{', '.join(covering) or 'None of the theorems'} covers it. Even for its own attack, "
        f"{told}. The bounds of any-attacker-U do apply there to one query, as in FGSM."
    )
    yield Erratum(Finding.SILENT, summary, topic="Table 8", reported={"reasons": reasons})


def _why_silent(bound: RateBound) -> str:
    if bound.law != _LAW:
        return f"is about {bound.law}"
    if not admits(bound, {m: PAPER_CLASSES}):
        return "needs two classes"
    if is_known_false(bound.id):
        return f"is false with {PAPER_CLASSES} classes"
    least = min(least_bound(bound, size) for size in IMAGE_SIZES.values())
    return f"is at least {least:.3g} for every network" if least >= 1 else ""
