"""Where a sweep's bounds say nothing: why, and what would help."""

import math
from collections import defaultdict
from collections.abc import Iterator

from montecarlo.sweeps.sweep import Bound, ClaimScale, Row, Sweep
from relubias.text.wording import rounded_up, theorem_names
from theorems.evidence import Status

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SILENT = (Status.VACUOUS, Status.INAPPLICABLE)


def notes(sweep: Sweep) -> list[str]:
    """For a panel, in a few words: on each featured bound that is silent at some scale."""
    found = [note for featured in sweep.featured for note in _note(sweep, featured)]
    if not any(row.best and row.best.value < 1 for row in sweep.rows) and not sweep.title:
        found.append("No proved bound is below 1 here.")
    return list(dict.fromkeys(found))


def _note(sweep: Sweep, featured: ClaimScale) -> Iterator[str]:
    rows = [row for row in sweep.rows if row.law == featured.law]
    silent = [row for row in rows if row.against(featured.claim).status in _SILENT]
    if not silent:
        return
    last = max(silent, key=lambda row: (row.lam, -row.queries))
    # A panel with a title has just one such bound, and the title or the legend names it.
    name = "The bound" if sweep.title else theorem_names([featured.claim])
    why = _why_silent(last.against(featured.claim))
    if len(silent) < len(rows):
        fails = ", which fails" if why.startswith("needs") else ""
        yield f"{name} {why}{fails} {_where(sweep, rows, silent)}."
    elif featured.lam:
        yield f"{name} {why}. It says something from λ = {_scale(featured.lam)}."
    elif featured.limit is None:
        yield f"{name} {why}."
    else:
        yield f"{name} {why}: {featured.reason}."


def _why_silent(bound: Bound) -> str:
    return f"needs “{bound.failed_hypothesis}”" if bound.failed_hypothesis else "is 1 or more"


def _where(sweep: Sweep, rows: list[Row], silent: list[Row]) -> str:
    """They are nearly always the least scales, or the largest budgets."""
    if len(sweep.budgets) > 1:
        return f"at q = {min(row.queries for row in silent)}"
    last = max(row.lam for row in silent)
    is_start = sum(row.lam <= last for row in rows) == len(silent)
    return f"{'up to' if is_start else 'at'} λ = {_scale(last)}"


def advice(sweep: Sweep) -> list[str]:
    """A line on a featured bound that is silent throughout, and one on what would help most."""
    lines = [
        note
        for featured in sweep.featured
        if (featured.law, featured.claim) not in _telling(sweep)
        for note in _note(sweep, featured)
    ][:1]
    for law in sweep.laws:
        if not any(row.law == law and row.best and row.best.value < 1 for row in sweep.rows):
            return [*lines, *_most_helpful(sweep, law)]
    return lines


def _most_helpful(sweep: Sweep, law: str) -> Iterator[str]:
    known = [least for least in sweep.least_lambda if least.law == law]
    if reachable := [least for least in known if least.lam]:
        # Limits within a tenth of each other are as good, and then the least λ wins.
        floor = 1.1 * min(least.limit or math.inf for least in reachable)
        near = [least for least in reachable if (least.limit or 0) <= floor]
        yield _line(min(near, key=lambda least: least.lam or 0))
    elif known:
        general = [least for least in known if least.claim.startswith("any-attacker")]
        yield f"{(general or known)[0].claim}: {(general or known)[0].reason}."
    elif not sweep.title:  # as in `verify`, which asks for no least scales
        yield f"No claim is about {law}(λ). One Uses step of any-attacker states a bound for it."


def advice_on_each_bound(sweep: Sweep) -> list[str]:
    lines, by_reason, telling = [], defaultdict(list), _telling(sweep)
    for least in sweep.least_lambda:
        if least.reason:
            by_reason[least.reason].append(least.claim)
        elif least.lam and (least.law, least.claim) not in telling:
            lines.append(_line(least))
    lines += [f"{', '.join(dict.fromkeys(names))}: {why}." for why, names in by_reason.items()]
    covered = {least.law for least in sweep.least_lambda}
    return lines + [
        line for law in sweep.laws if law not in covered for line in _most_helpful(sweep, law)
    ]


def _telling(sweep: Sweep) -> set[tuple[str, str]]:
    pairs = ((row.law, bound) for row in sweep.rows for bound in row.comparisons)
    return {(law, bound.claim) for law, bound in pairs if bound.status not in _SILENT}


def _line(least: ClaimScale) -> str:
    limit = "" if least.limit is None else f", and tends to {least.limit:.3g}"
    return f"{least.claim} is below 1 from λ = {_scale(least.lam or 0)}{limit}."


def _scale(lam: float) -> str:
    """Rounded up, as 2,500 or 1.19×10⁸."""
    digits, _, power = f"{float(rounded_up(lam)):g}".partition("e")
    if not power:
        return f"{float(digits):,g}"
    return ("" if digits == "1" else f"{digits}×") + f"10{str(int(power)).translate(_RAISED)}"
