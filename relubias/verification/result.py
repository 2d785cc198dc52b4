"""What a run found of one claim, and of all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from relubias.text.description import Description, FaultyStep, describe
from relubias.text.json_output import as_json
from relubias.verification.reasons import what_is_closest, why_open
from theorems.claims import Claim
from theorems.evidence import CoqCheck, Evidence, KernelStatus, OnModel, Status, StepReplay, of_kind
from theorems.expected import EXPECTED
from theorems.verdicts import Verdict, checkers

if TYPE_CHECKING:
    from relubias.rates.curves import Curves


@dataclass(eq=False)
class Result:
    """A claim's `verdict`, with its `evidence` and the results that it `rests_on`.

    `checked_by` names what checked its proof or refutation: "coq", "exact", "sympy" or "z3".
    `coq_missing` says why a Coq proof of it, or of a claim that it rests on, was not checked here.
    """

    claim: Claim
    verdict: Verdict
    evidence: Sequence[Evidence]
    rests_on: Sequence["Result"]
    checked_by: list[str] = field(init=False)
    coq_missing: str = field(init=False)

    def __post_init__(self) -> None:
        found = checkers(self.verdict, self.evidence)
        if self.verdict is Verdict.PROVED:
            found.update(*(premise.checked_by for premise in self.rests_on))
        self.checked_by = sorted(found)
        own = self._coq_reason(KernelStatus.UNAVAILABLE)
        self.coq_missing = next(filter(None, [own, *(r.coq_missing for r in self.rests_on)]), "")

    @property
    def reason(self) -> str | None:
        """Why it is `open`, if it is."""
        if self.verdict is not Verdict.OPEN:
            return None
        premises = {result.claim.id: result.verdict for result in self.rests_on}
        return why_open(self.claim, self.evidence, premises) + what_is_closest(self.claim, premises)

    @property
    def on_model(self) -> Status | None:
        """How it stands on your network, if one was given, such as "holds" or "vacuous"."""
        return next((item.status for item in of_kind(OnModel, self.evidence)), None)

    @property
    def sweeps(self) -> list["Curves"]:
        """Its measurements, each as `relubias.sweep` returns one. Your network's come first."""
        from montecarlo.sweeps.rate_evidence import SweepEvidence
        from relubias.rates.curves import Curves

        found = sorted(of_kind(SweepEvidence, self.evidence), key=lambda item: not item.own)
        return [Curves.of(item.sweep) for item in found]

    @cached_property
    def description(self) -> Description:
        return describe(self.claim)

    @property
    def expected(self) -> Verdict | None:
        # None for a user's own claim. Without Coq, no proof that needs it is expected.
        expected = EXPECTED.get(self.claim.id)
        return Verdict.SUPPORTED if expected is Verdict.PROVED and self.coq_missing else expected

    @property
    def as_expected(self) -> bool:
        if self.on_model is Status.VIOLATED and self.expected is not Verdict.REFUTED:
            return False
        if self.expected is None:
            return self.verdict is not Verdict.REFUTED
        return self.verdict is self.expected and not self._coq_reason(KernelStatus.REFUSED)

    @property
    def broken_steps(self) -> list[FaultyStep]:
        """The faulty printed steps whose witnesses replayed."""
        replays = {e.step: e.summary for e in of_kind(StepReplay, self.evidence) if e.broken}
        stated = self.description.faulty_steps if replays else ()
        return [replace(s, witness=replays[s.name]) for s in stated if s.name in replays]

    def _coq_reason(self, status: KernelStatus) -> str:
        return next((e.reason for e in of_kind(CoqCheck, self.evidence) if e.status is status), "")

    def __repr__(self) -> str:
        lines = (f"\n  {item.finding}: {item.summary}" for item in self.evidence)
        reason = f". {self.reason}" if self.reason else ""
        return f"{self.claim.id} is {self.verdict}{reason}" + "".join(lines)


@as_json.register
def _result(result: Result) -> dict[str, Any]:
    found = {
        "verdict": result.verdict,
        "reason": result.reason,
        "checked_by": result.checked_by,
        "on_model": result.on_model,
        "expected": result.expected,
        "rests_on": [{"id": r.claim.id, "verdict": r.verdict} for r in result.rests_on],
        "broken_steps": result.broken_steps,
        "evidence": result.evidence,
    }
    return as_json(result.description) | as_json(found)


@dataclass(frozen=True)
class RunSettings:
    """All sampled intervals and tests of the run hold together at `confidence`."""

    seed: int
    trials: int
    precision: float | None
    confidence: float
    tolerance: float
    versions: Mapping[str, str]
