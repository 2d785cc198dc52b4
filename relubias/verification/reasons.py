"""Why a claim is `open`, in a sentence that says what to do next."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence

from theorems.claims import Claim, RateBound
from theorems.evidence import Attempt, CoqCheck, Evidence, Finding, Proof, Status, of_kind
from theorems.expected import is_known_false
from theorems.ledger import built_in
from theorems.ledger.closest import closest_claims
from theorems.verdicts import Verdict


def why_open(claim: Claim, evidence: Sequence[Evidence], premises: Mapping[str, Verdict]) -> str:
    """`premises` has the verdict on each claim that its proof uses, by id."""
    if failures := [item.summary for item in evidence if item.finding is Finding.FAILS]:
        return failures[0]
    for name, verdict in premises.items():
        if not verdict.at_least(Verdict.SUPPORTED):
            return f"Its proof uses {name}, which is {verdict}."
    if isinstance(claim, RateBound):
        return _why_no_point_decides(evidence)
    for kind in (CoqCheck, Attempt, Proof):
        for item in of_kind(kind, evidence):
            return f"{item.summary} No check could have refuted it."
    if claim.conclusion is None:
        return "It is stated only in words: give it a conclusion, as a formula."
    return "It has no proof, and no check could have refuted it."


def what_is_closest(claim: Claim, cited: Container[str]) -> str:
    """A further sentence, on true claims of the ledger that its proof does not use yet."""
    true = (c for c in built_in().values() if not is_known_false(c.id) and c.id not in cited)
    names = ", ".join(other.id for other in closest_claims(claim, true))
    return f" The ledger's closest claims, which `Uses` can cite: {names}." if names else ""


def _why_no_point_decides(evidence: Sequence[Evidence]) -> str:
    from montecarlo.sweeps.rate_evidence import SweepEvidence  # which loads torch

    points = [bound for item in of_kind(SweepEvidence, evidence) for _, bound in item.points]
    statuses = {point.status for point in points}
    if statuses & {Status.UNDECIDED, Status.VIOLATED}:
        return "The measured rates are too uncertain to set against the bound: take more trials."
    if Status.VACUOUS in statuses:
        return "The bound never fell below 1 where its hypotheses held, so it said nothing."
    if points:
        ((failed, _),) = Counter(point.failed_hypothesis for point in points).most_common(1)
        return f"Its hypotheses held at no measured point; “{failed}” failed most often."
    return "No network of the sweep meets its hypotheses: add a Case that does."
