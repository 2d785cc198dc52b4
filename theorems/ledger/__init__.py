"""Every built-in claim. Each module holds one statement of a source, with its variants."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module

from theorems.claims import Claim, RateBound
from theorems.errors import InputError, unknown_name
from theorems.steps import Uses

_MODULES = (
    "theorem_4_1",
    "theorem_4_2",
    "theorem_4_3",
    "theorem_4_4",
    "theorem_4_5",
    "theorem_4_6",
    "any_law",
    "attackers",
    "lemmas_4",
    "theorem_2_1",
    "equations",
    "algorithms",
    "homework_1",
    "homework_2",
    "inequalities",
)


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

    def with_claims(self, claims: Iterable[Claim]) -> "Ledger":
        return Ledger([*self.values(), *claims])

    def rests_on(self, claim: Claim) -> list[Claim]:
        """The claims that its proof uses."""
        used = [self.find(step.claim) for step in claim.proof if isinstance(step, Uses)]
        return list(dict.fromkeys(used))

    def with_premises(self, claims: Iterable[Claim]) -> list[Claim]:
        """The claims and all that they rest on, each after its premises."""
        ordered: dict[Claim, None] = {}

        def visit(claim: Claim, path: tuple[Claim, ...]) -> None:
            if claim in path:
                circle = " → ".join(c.id for c in (*path[path.index(claim) :], claim))
                raise InputError(f"a proof is circular: {circle}")
            if claim not in ordered:
                for premise in self.rests_on(claim):
                    visit(premise, (*path, claim))
                ordered[claim] = None

        for claim in claims:
            visit(claim, ())
        return list(ordered)

    def rate_bounds(self) -> list[RateBound]:
        return [claim for claim in self.values() if isinstance(claim, RateBound)]

    def family(self, claim: RateBound) -> list[RateBound]:
        """The claims that share a figure with this one; the one that they refine comes first."""
        root = self.find(claim.refines) if claim.refines else claim
        if not isinstance(root, RateBound) or root.law != claim.law or root.refines:
            raise InputError(
                f"{claim.id} can refine only a bound under the same law that refines no other"
            )
        return [root, *(c for c in self.rate_bounds() if c.refines == root.id)]


@cache
def built_in() -> Ledger:
    """The ledger that ships with the toolkit."""
    return Ledger(c for name in _MODULES for c in import_module(f"{__name__}.{name}").CLAIMS)
