"""The search for a counterexample to one bound: `falsify`, in Python and as a command."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from montecarlo.search.evolution import SearchEvidence, searches
from relubias.rates.sweep_json import witness_as_json
from relubias.text.wording import tidy
from theorems.claims import RateBound
from theorems.errors import InputError, require_count
from theorems.ledger import built_in
from theorems.verdicts import Verdict, judge


@dataclass(frozen=True)
class Search:
    """`verdict` is `refuted` or `open`, since finding nothing proves nothing."""

    claim: RateBound
    evidence: list[SearchEvidence]

    @property
    def verdict(self) -> Verdict:
        return judge(self.claim.id, self.evidence)

    @property
    def summary(self) -> str:
        told = self.evidence[-1:] if self.witness else self.evidence
        return " ".join(tidy(item.summary) for item in told)

    @property
    def witness(self) -> dict[str, Any] | None:
        """Its `scenario`, `lam`, `mu` and `steps`, and what its replay measured."""
        return witness_as_json(self.evidence[-1])

    def __repr__(self) -> str:
        return f"{self.claim.id} is {self.verdict}. {self.summary}"


def falsify(claim: RateBound | str, *, seed: int = 0) -> Search:
    """Searches for a network that breaks a bound or one of its clauses, given itself or its id.

    It returns `.verdict`, `.summary`, and a `.witness` that has been replayed, or None.
    """
    return search(built_in().find(claim), require_count("seed", seed, 0))


def search(claim: Any, seed: int, report: Callable[[str], None] | None = None) -> Search:
    if not isinstance(claim, RateBound):
        raise InputError(
            f"{claim.id} is not a bound on a rate; verify looks for its counterexamples"
        )
    return Search(claim, list(searches(claim, seed, report)))
