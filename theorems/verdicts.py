"""The verdict that follows from evidence."""

from collections.abc import Iterable
from enum import StrEnum

from theorems.errors import InternalError, unknown_name
from theorems.evidence import CoqCheck, Evidence, Finding

# Each interval and test of a run errs with at most this probability, so that they hold together.
ERROR_EACH = 1e-6
# A sampled counterexample counts only if it stands at this confidence.
CONFIRMATION = 1 - 1e-9


class Verdict(StrEnum):
    """`proved`, `supported`, `refuted` or `open`. It compares equal to its word."""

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
    deciding = {Verdict.PROVED: Finding.PROVES, Verdict.REFUTED: Finding.REFUTES}.get(verdict)
    return {
        name
        for item in evidence
        if item.finding is deciding or (verdict is Verdict.REFUTED and isinstance(item, CoqCheck))
        for name in item.checkers
    }
