"""The kinds of step that a proof is written in.

Each step establishes a fact, which later steps may use. The last thing checked is that the facts
imply the claim's own conclusion, so a proof cannot outlive a change to the bound.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar


@dataclass(frozen=True)
class Step:
    """`given` is a case assumption: the step then establishes "given implies fact".

    `by` names the hypotheses and earlier steps to use, where all of them are too many for z3.
    """

    kind: ClassVar[str]
    name: str
    _: KW_ONLY
    given: Any = True
    by: Sequence[str] | None = None


@dataclass(frozen=True)
class Identity(Step):
    """Two expressions are equal, once their sums, integrals and the like are worked out."""

    kind = "identity"
    left: Any
    right: Any


@dataclass(frozen=True)
class Integration(Step):
    """A definite integral, split where its integrand changes form.

    Each piece is (upper end, the integrand up to there). z3 checks the split, and each piece needs
    an antiderivative that is checked by differentiating.
    """

    kind = "integral"
    integral: Any
    pieces: Sequence[tuple[Any, Any]]
    value: Any


@dataclass(frozen=True)
class Inequality(Step):
    """A relation that follows from what is known, for all values of its symbols."""

    kind = "inequality"
    relation: Any


@dataclass(frozen=True)
class Induction(Step):
    """A relation for every whole `over` from `start` on: its base case and its step are checked."""

    kind = "induction"
    relation: Any
    over: Any
    start: int = 0


@dataclass(frozen=True)
class Enumeration(Step):
    """A relation, checked at every combination of the listed values of some symbols."""

    kind = "enumeration"
    relation: Any
    over: Mapping[Any, Sequence[Any]]


@dataclass(frozen=True)
class Uses(Step):
    """The conclusion of another claim (or its id), once its hypotheses are shown to hold.

    `where` replaces that claim's symbols, given as such or by name, with expressions in this one's.
    With `clause`, the fact is that clause of a bound, whose added hypotheses must hold too.
    """

    kind = "uses"
    claim: Any
    where: Mapping[Any, Any] = field(default_factory=dict)
    clause: str | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        """With the claim's id alone, or a lemma would be spelt out on each path that reaches it."""
        used = getattr(self.claim, "id", self.claim)
        return f"Uses({self.name!r}, {used!r}, {self.where!r}, clause={self.clause!r})"


@dataclass(frozen=True)
class Written(Step):
    """An argument that no machine checks. What it `gives` is taken on trust."""

    kind = "written"
    argument: str
    gives: Any = True


@dataclass(frozen=True)
class Cited(Written):
    """A result from the literature, taken on trust."""

    kind = "cited"
