"""What Coq says of a claim, turned into evidence."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import sympy

from theorems.claims import Claim, Coq
from theorems.errors import InputError
from theorems.evidence import CoqCheck, Finding, KernelStatus
from theorems.files import read_text, reading
from theorems.formal.building import Progress, module_of, quiet, sources_for
from theorems.formal.kernel import Goal, KernelAnswer, Word, check, module_with
from theorems.formal.own_setting import definitions_of, type_of
from theorems.formal.statements import formal_statement, trusted_files
from theorems.steps import Written
from theorems.symbols import rate


@dataclass(frozen=True)
class CoqStatement:
    """The type that `theorem` must have. If there is none, `unstated` says why.

    `definitions` holds the text of those `trusted` files that are the user's.
    """

    theorem: str
    file: str
    refutes: bool
    trusted: Sequence[str]
    statement: str = ""
    unstated: str = ""
    definitions: Mapping[str, str] = field(default_factory=dict)


def coq_statement(claim: Claim) -> CoqStatement | None:
    """What Coq would check, with nothing run."""
    if claim.formal is None:
        return None
    theorem, file = claim.formal.theorem, _file(claim.formal)
    with reading(claim.id):
        place = str(file) if file else f"theorems/coq/{module_with(theorem, None).split('.')[1]}.v"
    trusted = [f"theorems/coq/{name}.v" for name in trusted_files(claim)]
    texts = {}
    for word in _words(claim):
        with reading(word.file):
            if sources_for(file).get(module_of(word.file)) != word.file:
                raise InputError(
                    f"it must lie beside the file of {theorem}, under a name that Coq can take"
                )
            texts[str(word.file)] = read_text(word.file).strip()
    named = CoqStatement(
        theorem, place, claim.formal.refutes, [*trusted, *texts], definitions=texts
    )
    try:
        return replace(named, statement=formal_statement(claim))
    except InputError as cause:
        return replace(named, unstated=str(cause))


def formal_evidence(
    claims: Iterable[Claim], progress: Progress = quiet, meanwhile: Callable[[], object] = tuple
) -> dict[Claim, CoqCheck]:
    """For each claim that names a theorem. One that Coq does not accept just loses that proof."""
    goals, answers = {}, {}
    for claim in claims:
        if claim.formal and (stated := coq_statement(claim)):
            if fault := stated.unstated or _meaningless(claim):
                answers[claim] = KernelAnswer(KernelStatus.REFUSED, fault)
            else:
                goals[claim] = Goal(
                    stated.statement, claim.formal.theorem, _file(claim.formal), _words(claim)
                )
    found = check(goals.values(), progress, meanwhile)
    answers |= {claim: found[goal] for claim, goal in goals.items()}
    return {c: _evidence(c, c.formal, answer) for c, answer in answers.items() if c.formal}


def _words(claim: Claim) -> tuple[Word, ...]:
    defined = definitions_of(claim).values()
    return tuple(dict.fromkeys(Word(each.name, type_of(each), Path(each.file)) for each in defined))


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
        sympy.Implies(clause.condition, rate <= clause.bound)
        for clause in getattr(claim, "clauses", ())
    ]
    assumed = Written("the theorem", "", gives=sympy.And(claim.conclusion, *clauses))
    results = check_proof(replace(claim, proof=[assumed]), find=lambda used: used)
    return next((result.answer.reason for result in results if not result.sound), "")


def _evidence(claim: Claim, formal: Coq, answer: KernelAnswer) -> CoqCheck:
    accepted = answer.status is KernelStatus.ACCEPTED
    shows = "the claim is false" if formal.refutes else "the formal statement holds"
    reason = answer.reason.rstrip(".")
    own = ", ".join(f"{word.name} in {word.file.name}" for word in _words(claim))
    trusting = f" That {own} means what the claim says is taken on trust." if own else ""
    summary = {
        KernelStatus.ACCEPTED: f"Coq checked that {shows}, by {formal.theorem}, "
        f"from the four axioms of the real numbers alone.{trusting}",
        KernelStatus.REFUSED: f"The Coq theorem {formal.theorem} is refused: {reason}.",
        KernelStatus.UNAVAILABLE: f"The Coq theorem {formal.theorem} was not checked: {reason}.",
    }[answer.status]
    finding = Finding.PROVES if accepted else Finding.SILENT
    if accepted and formal.refutes:  # only a witness refutes, but without one the claim is open
        finding = Finding.SILENT if claim.witnesses and not claim.quantities else Finding.FAILS
    checked_by = ["coq"] if accepted else []
    return CoqCheck(
        finding, summary, status=answer.status, reason=answer.reason, checked_by=checked_by
    )
