"""Every built-in claim. Each module holds one statement of a source, with its variants."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib import import_module

from theorems.claims import Claim, RateBound
from theorems.errors import InputError, unknown_name
from theorems.steps import Uses

OWN_TOPIC = "Your own claims"
_RATES = "Attack rates under the paper's masks"
# Each module, with the topic under which its claims are presented.
_MODULES = {
    "theorem_4_1": _RATES,
    "theorem_4_2": _RATES,
    "theorem_4_3": _RATES,
    "theorem_4_4": _RATES,
    "theorem_4_5": _RATES,
    "theorem_4_6": _RATES,
    "any_law": "Other laws of masks",
    "any_attacker": "Every attacker, against its blind rate",
    "attackers": "What any attacker can do",
    "lemmas_4": "Lemmas on random variables",
    "theorem_2_1": "Building a bias classifier",
    "saturated_head": "Building a bias classifier",
    "equations": "The paper's equations",
    "algorithms": "Training, and the correlation attack",
    "homework_1": "Problem 1: ReLU networks and hinge loss",
    "homework_2": "Problem 2: randomized response",
    "inequalities": "Standard inequalities",
    "finite_variables": "Any number of draws",
}


class Ledger(Mapping[str, Claim]):
    """Claims by id, in the order of the report."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self._claims: dict[str, Claim] = {}
        for claim in claims:
            if self._claims.setdefault(claim.id, claim) is not claim:
                raise InputError(f"two claims have the id {claim.id!r}; give yours another")

    def __getitem__(self, claim_id: str) -> Claim:
        return self._claims[claim_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._claims)

    def __len__(self) -> int:
        return len(self._claims)

    def find(self, claim: Claim | str) -> Claim:
        if isinstance(claim, Claim):
            return claim
        if claim not in self._claims:
            raise unknown_name("claim", claim, self, "`relubias list` shows them all")
        return self._claims[claim]

    def matching(self, names: Iterable[str]) -> list[Claim]:
        """The claims that ids or shell patterns name, each once, in the order asked for."""
        found = []
        for name in names:
            if not is_pattern(name):
                found.append(self.find(name))
            elif matches := [claim for claim in self.values() if fnmatchcase(claim.id, name)]:
                found += matches
            else:
                raise InputError(f"no claim matches {name!r}; `relubias list` shows them all")
        return list(dict.fromkeys(found))

    def with_claims(self, claims: Iterable[Claim]) -> "Ledger":
        return Ledger([*self.values(), *claims])

    def rests_on(self, claim: Claim) -> list[Claim]:
        """The claims that its proof uses."""
        used = [self.find(step.claim) for step in claim.proof if isinstance(step, Uses)]
        return list(dict.fromkeys(used))

    def with_premises(self, claims: Iterable[Claim], known: Container[Claim] = ()) -> list[Claim]:
        """The claims and all that they rest on, each after its premises, but for the `known`."""
        premises: dict[Claim, list[Claim]] = {}
        pending = [claim for claim in claims if claim not in known][::-1]
        while pending:
            if (claim := pending.pop()) not in premises:
                premises[claim] = [used for used in self.rests_on(claim) if used not in known]
                pending += premises[claim]
        try:
            return list(TopologicalSorter(premises).static_order())
        except CycleError as cause:
            circle = " → ".join(claim.id for claim in reversed(cause.args[1]))
            raise InputError(f"a proof is circular: {circle}") from None

    def rate_bounds(self) -> list[RateBound]:
        return [claim for claim in self.values() if isinstance(claim, RateBound)]

    def printed_bounds(self) -> list[RateBound]:
        """Theorems 4.1 to 4.6, as the paper has them."""
        return [claim for claim in self.rate_bounds() if re.fullmatch(r"theorem-4\.\d", claim.id)]

    def family(self, claim: RateBound) -> list[RateBound]:
        """The claims that share a figure with this one; the one that they refine comes first."""
        root = self.find(claim.refines) if claim.refines else claim
        if not isinstance(root, RateBound) or root.law != claim.law or root.refines:
            raise InputError(
                f"{claim.id} can refine only a bound under the same law that refines no other"
            )
        return [root, *(c for c in self.rate_bounds() if c.refines == root.id)]


def is_pattern(name: str) -> bool:
    return any(sign in name for sign in "*?[")


@cache
def built_in() -> Ledger:
    """The ledger that ships with the toolkit."""
    return Ledger(claim for name in _MODULES for claim in _claims_of(name))


def by_topic(claims: Iterable[Claim]) -> dict[str, list[Claim]]:
    """Grouped in the order in which they come. Those of no built-in topic are under OWN_TOPIC."""
    topics = {claim.id: topic for name, topic in _MODULES.items() for claim in _claims_of(name)}
    groups: dict[str, list[Claim]] = {}
    for claim in claims:
        groups.setdefault(topics.get(claim.id, OWN_TOPIC), []).append(claim)
    return groups


def _claims_of(module: str) -> list[Claim]:
    return import_module(f"{__name__}.{module}").CLAIMS
