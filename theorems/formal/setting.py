"""What the symbols of a claim stand for, in words and in the terms of Spec.v.

Like Spec.v, a setting is trusted: it says in Coq what each quantity's words mean.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sympy import Symbol


@dataclass(frozen=True, eq=False)
class Setting(Mapping[Symbol, str]):
    """A claim's `quantities`, with the objects that it ranges over and that give them their values.

    `parameters` are the symbols that the texts mention. Each of `when_used` is assumed only if the
    claim mentions its symbol. Beside its formula, the statement concludes that there are objects
    `exists` and values `found` of which `such_that` holds. `trusted` are the files beyond
    Spec.v that define its words.
    """

    quantities: Mapping[Symbol, str] = field(default_factory=dict)
    objects: str = ""
    parameters: Sequence[Symbol] = ()
    definitions: Mapping[Symbol, str] = field(default_factory=dict)
    assumptions: Sequence[str] = ()
    when_used: Mapping[Symbol, str] = field(default_factory=dict)
    exists: str = ""
    found: Sequence[Symbol] = ()
    such_that: Sequence[str] = ()
    trusted: Sequence[str] = ()

    def __getitem__(self, symbol: Symbol) -> str:
        return self.quantities[symbol]

    def __iter__(self) -> Iterator[Symbol]:
        return iter(self.quantities)

    def __len__(self) -> int:
        return len(self.quantities)

    def text(self) -> str:
        """All of its Coq."""
        given = (*self.definitions.values(), *self.assumptions, *self.when_used.values())
        return " ".join([self.objects, *given, self.exists, *self.such_that])


def existential(quantities: Mapping[Symbol, object]) -> list[Symbol]:
    """Those of which a claim says only that some values will do."""
    return sorted(quantities.found, key=str) if isinstance(quantities, Setting) else []
