"""The kinds of evidence that need no sampling of rates. Each has the numbers behind its summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar, TypeVar


class Status(StrEnum):
    """How one measurement stands against its bound."""

    HOLDS = "holds"
    VIOLATED = "violated"
    CONSISTENT = "consistent"
    UNDECIDED = "undecided"
    VACUOUS = "vacuous"
    INAPPLICABLE = "inapplicable"


class Finding(StrEnum):
    """What one piece of evidence says about its claim."""

    PROVES = "proves"  # a proof, machine-checked throughout
    SUPPORTS = "supports"  # a check that could have refuted the claim, and did not
    REFUTES = "refutes"  # a confirmed counterexample
    FAILS = "fails"  # a proof, construction or replay did not do what the claim relies on
    SILENT = "silent"  # nothing either way


@dataclass(frozen=True)
class Evidence:
    kind: ClassVar[str]
    finding: Finding
    summary: str

    @property
    def checkers(self) -> Sequence[str]:
        """What checked it, if it is a proof or a refutation."""
        return ()

    @property
    def sampled_statements(self) -> int:
        """How many intervals and tests it rests on, each wrong with probability ERROR_EACH."""
        return 0


Kind = TypeVar("Kind", bound=Evidence)


def of_kind(kind: type[Kind], evidence: Sequence[Evidence]) -> list[Kind]:
    return [item for item in evidence if isinstance(item, kind)]


@dataclass(frozen=True)
class CheckedStep:
    name: str
    kind: str
    outcome: str
    reason: str
    fact: str
    tex: str
    argument: str
    uses: str | None
    counterexample: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class CheckedSteps(Evidence):
    steps: Sequence[CheckedStep]
    checked_by: Sequence[str]


class Proof(CheckedSteps):
    kind = "proof"

    @property
    def checkers(self) -> Sequence[str]:
        return self.checked_by


class PrintedSteps(CheckedSteps):
    """Those of the source's proof that ours does not go through."""

    kind = "printed steps"


@dataclass(frozen=True, kw_only=True)
class Attempt(Evidence):
    """The solver's one try at a claim with no steps."""

    kind = "attempt"
    follows_from: str | None = None


class KernelStatus(StrEnum):
    ACCEPTED = "accepted"
    REFUSED = "refused"
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True, kw_only=True)
class CoqCheck(Evidence):
    kind = "formal"
    status: KernelStatus
    reason: str
    checked_by: Sequence[str]

    @property
    def checkers(self) -> Sequence[str]:
        return self.checked_by


@dataclass(frozen=True, kw_only=True)
class OnModel(Evidence):
    kind = "model"
    status: Status


@dataclass(frozen=True, kw_only=True)
class Reported(Evidence):
    """`reported` holds further numbers that are only shown, and that no code reads."""

    reported: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Check(Reported):
    """`cases` counts those of each status, and `values` are those of one that is violated."""

    kind = "check"
    cases: Mapping[Status, int] = field(default_factory=dict)
    intervals: int = 0
    values: Mapping[str, str] | None = None
    exact: bool = False

    @property
    def checkers(self) -> Sequence[str]:
        return ["exact"] if self.exact else []

    @property
    def sampled_statements(self) -> int:
        return self.intervals


@dataclass(frozen=True, kw_only=True)
class Replay(Reported):
    """Of a witness, against the claim itself."""

    kind = "witness"
    exact: bool
    values: Mapping[str, object] | None = None

    @property
    def checkers(self) -> Sequence[str]:
        return ["exact"] if self.exact else []

    @property
    def sampled_statements(self) -> int:
        return 1


@dataclass(frozen=True, kw_only=True)
class StepReplay(Reported):
    """Of a witness against a printed step. The claim may well survive it."""

    kind = "broken step"
    step: str
    broken: bool


@dataclass(frozen=True, kw_only=True)
class Erratum(Reported):
    """A finding on how the source uses a claim. It says nothing of the claim's truth."""

    kind = "erratum"
    topic: str


class Conflict(Evidence):
    """A claim is violated, though no step of its proof fails."""

    kind = "conflict"


@dataclass(frozen=True, kw_only=True)
class EmptyBound(Evidence):
    """With m classes and at this λ, the bound is 1 or more for every network."""

    kind = "empty"
    m: int
    lam: int
    least_bound: float


@dataclass(frozen=True)
class NeededScales:
    data: str
    n: int
    theirs: float
    ours: float
    ratio: float


@dataclass(frozen=True, kw_only=True)
class Saving(Evidence):
    """The λ at which a sharper bound promises `rate`, `beside` the bound that it refines."""

    kind = "saving"
    m: int
    mu: int
    beta: int
    C: float
    rate: float
    beside: str
    sizes: Sequence[NeededScales]


def checked(passed: bool, summary: str, **reported: object) -> Check:
    """When a check does not pass, the claim cannot stay supported."""
    return Check(Finding.SUPPORTS if passed else Finding.FAILS, summary, reported=reported)


def disagreement(what: str, computed: float, sampled: float) -> Check:
    """Two ways to measure one quantity differ by more than chance allows, so neither counts."""
    return checked(False, f"Sampling finds {sampled:.4g} where {what} is {computed:.4g}.")


def finding_of_replay(breaks_claim: bool) -> Finding:
    return Finding.REFUTES if breaks_claim else Finding.FAILS


def replayed_step(name: str, breaks_step: bool, summary: str, **reported: object) -> StepReplay:
    finding = Finding.SILENT if breaks_step else Finding.FAILS
    return StepReplay(finding, summary, step=name, broken=bool(breaks_step), reported=reported)
