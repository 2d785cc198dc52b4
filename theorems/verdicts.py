"""Evidence, and the verdict that follows from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from theorems.claims import Claim
from theorems.errors import InternalError, unknown_name

# Each interval and test of a run errs with at most this probability, so that they hold together.
ERROR_EACH = 1e-6
# A sampled counterexample counts only if it stands at this confidence.
CONFIRMATION = 1 - 1e-9


class Verdict(StrEnum):
    PROVED = "proved"
    SUPPORTED = "supported"
    REFUTED = "refuted"
    OPEN = "open"

    def at_least(self, least: "Verdict | str") -> bool:
        """`at_least("supported")` holds of a true claim with Coq and without it.

        >>> [verdict.value for verdict in Verdict if verdict.at_least("supported")]
        ['proved', 'supported']
        """
        ranks = [Verdict.REFUTED, Verdict.OPEN, Verdict.SUPPORTED, Verdict.PROVED]
        if least not in ranks:
            raise unknown_name("verdict", least, ranks)
        return ranks.index(self) >= ranks.index(Verdict(least))


class Finding(StrEnum):
    """What one piece of evidence says about its claim."""

    PROVES = "proves"  # a proof, machine-checked throughout
    SUPPORTS = "supports"  # a check that could have refuted the claim, and did not
    REFUTES = "refutes"  # a confirmed counterexample
    FAILS = "fails"  # a proof, construction or replay did not do what the claim relies on
    SILENT = "silent"  # nothing either way


@dataclass(frozen=True)
class Evidence:
    """`data` holds every number behind `summary`, ready for JSON."""

    kind: str
    finding: Finding
    summary: str
    data: Mapping[str, Any] = field(default_factory=dict)


def judge(claim_id: str, evidence: Iterable[Evidence], rests_on: Iterable[Verdict] = ()) -> Verdict:
    """The verdict on a claim, given its evidence and the verdicts on the claims its proof uses."""
    findings = {item.finding for item in evidence}
    premises = set(rests_on)
    proved = Finding.PROVES in findings and premises <= {Verdict.PROVED}
    if Finding.REFUTES in findings:
        if proved:
            raise InternalError(f"{claim_id} has both a passing proof and a confirmed violation")
        return Verdict.REFUTED
    if Finding.FAILS in findings or premises & {Verdict.REFUTED, Verdict.OPEN}:
        return Verdict.OPEN
    if proved:
        return Verdict.PROVED
    if Finding.SUPPORTS in findings:
        return Verdict.SUPPORTED
    return Verdict.OPEN


def checkers(verdict: Verdict, evidence: Iterable[Evidence]) -> set[str]:
    """What checked the proof or the refutation, apart from the claims that it rests on."""
    found = set()
    for item in evidence:
        proves = verdict is Verdict.PROVED and item.finding is Finding.PROVES
        if proves or (verdict is Verdict.REFUTED and item.kind == "formal"):
            found |= set(item.data.get("checked_by", ()))
        if item.finding is Finding.REFUTES and item.data.get("exact"):
            found.add("exact")
    return found


def untested_clauses(claim: Claim, evidence: Sequence[Evidence]) -> Iterator[Evidence]:
    """A clause that no proof covers needs a measured point at which it could have failed."""
    if any(item.finding in (Finding.PROVES, Finding.REFUTES) for item in evidence):
        return
    rows = [row for item in evidence if item.kind == "sweep" for row in item.data["rows"]]
    for index, clause in enumerate(getattr(claim, "clauses", ())):
        if not any(r["bound"]["clauses"][index]["status"] in ("holds", "consistent") for r in rows):
            yield checked(
                False,
                f"No measured point decides the clause “{clause.name}”: add a case that meets its "
                "hypotheses, with its bound below 1.",
            )


def checked(passed: bool, summary: str, **data: Any) -> Evidence:
    """Evidence from a check. When it does not pass, the claim cannot stay supported."""
    return Evidence("check", Finding.SUPPORTS if passed else Finding.FAILS, summary, data)


def disagreement(what: str, computed: float, sampled: float) -> Evidence:
    """Two ways to measure one quantity differ by more than chance allows, so neither counts."""
    return checked(False, f"Sampling finds {sampled:.4g} where {what} is {computed:.4g}.")


def replayed(breaks_claim: bool, summary: str, **data: Any) -> Evidence:
    """Evidence from replaying a witness against the claim itself."""
    return Evidence("witness", Finding.REFUTES if breaks_claim else Finding.FAILS, summary, data)


def replayed_step(name: str, breaks_step: bool, summary: str, **data: Any) -> Evidence:
    """Evidence from replaying a witness against a printed step. The claim may well survive it."""
    finding = Finding.SILENT if breaks_step else Finding.FAILS
    return Evidence("broken step", finding, summary, {"step": name, "broken": breaks_step, **data})


# A check takes the claim and a seed.
Check = Callable[[Claim, int], Iterable[Evidence]]


class Checks:
    """The checks that one module offers, by claim id."""

    def __init__(self) -> None:
        self._by_id: dict[str, list[Check]] = {}

    def of(self, *claim_ids: str) -> Callable[[Check], Check]:
        def register(check: Check) -> Check:
            for claim_id in claim_ids:
                self._by_id.setdefault(claim_id, []).append(check)
            return check

        return register

    def run(self, claim: Claim, seed: int) -> list[Evidence]:
        return [item for check in self._by_id.get(claim.id, ()) for item in check(claim, seed)]
