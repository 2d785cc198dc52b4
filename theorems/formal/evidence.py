"""What Coq says of a claim, turned into evidence."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import sympy

from theorems.claims import Claim, Coq
from theorems.errors import InputError
from theorems.files import reading
from theorems.formal.building import Progress, quiet
from theorems.formal.kernel import Goal, Ruling, Status, check, module_with
from theorems.formal.statements import formal_statement
from theorems.steps import Written
from theorems.symbols import rate
from theorems.verdicts import Evidence, Finding


def formal_data(claim: Claim) -> dict[str, Any] | None:
    """Its theorem, and the statement that Coq would check, with nothing run."""
    if claim.formal is None:
        return None
    theorem, file = claim.formal.theorem, _file(claim.formal)
    with reading(claim.id):
        place = str(file) if file else f"theorems/coq/{module_with(theorem, None).split('.')[1]}.v"
    data = {"theorem": theorem, "file": place, "refutes": claim.formal.refutes}
    try:
        return {**data, "statement": formal_statement(claim), "unstated": ""}
    except InputError as cause:
        return {**data, "statement": "", "unstated": str(cause)}


def formal_evidence(
    claims: Iterable[Claim], progress: Progress = quiet, meanwhile: Callable[[], object] = tuple
) -> dict[Claim, Evidence]:
    """For each claim that names a theorem. One that Coq does not accept just loses that proof."""
    goals, rulings = {}, {}
    for claim in claims:
        if claim.formal and (data := formal_data(claim)):
            if fault := data["unstated"] or _meaningless(claim):
                rulings[claim] = Ruling(Status.REFUSED, fault)
            else:
                goals[claim] = Goal(data["statement"], claim.formal.theorem, _file(claim.formal))
    found = check(goals.values(), progress, meanwhile)
    rulings |= {claim: found[goal] for claim, goal in goals.items()}
    return {c: _evidence(c, c.formal, ruling) for c, ruling in rulings.items() if c.formal}


def _file(formal: Coq) -> Path | None:
    return None if formal.file is None else Path(formal.file)


@cache
def _meaningless(claim: Claim) -> str:
    """Coq would prove anything from hypotheses that nothing meets, and takes x/0 to be 0.

    The checker guards against both, with no help from steps that are only written down.
    """
    if claim.formal and claim.formal.refutes:
        return ""
    from theorems.proving.checker import check_proof  # z3 is imported only when a proof runs

    clauses = [
        sympy.Implies(sympy.And(*clause.hypotheses.values()), rate <= clause.bound)
        for clause in getattr(claim, "clauses", ())
    ]
    assumed = Written("the theorem", "", gives=sympy.And(claim.conclusion, *clauses))
    results = check_proof(replace(claim, proof=[assumed]), find=lambda used: used)
    return next((result.answer.reason for result in results if not result.sound), "")


def _evidence(claim: Claim, formal: Coq, ruling: Ruling) -> Evidence:
    accepted = ruling.status is Status.ACCEPTED
    shows = "the claim is false" if formal.refutes else "the formal statement holds"
    reason = ruling.reason.rstrip(".")
    summary = {
        Status.ACCEPTED: f"Coq checked that {shows}, by {formal.theorem}, "
        "from the four axioms of the real numbers alone.",
        Status.REFUSED: f"The Coq theorem {formal.theorem} is refused: {reason}.",
        Status.UNAVAILABLE: f"The Coq theorem {formal.theorem} was not checked: {reason}.",
    }[ruling.status]
    finding = Finding.PROVES if accepted else Finding.SILENT
    if accepted and formal.refutes:  # only a witness refutes, but without one the claim is open
        finding = Finding.SILENT if claim.witnesses and not claim.quantities else Finding.FAILS
    data = {"status": ruling.status, "reason": ruling.reason, "checked_by": ["coq"] * accepted}
    return Evidence("formal", finding, summary, data)
