"""What the symbols of a claim stand for, in words and in the terms of Spec.v."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sympy import Symbol


@dataclass(frozen=True)
class Setting:
    """The objects that a statement ranges over, and how they give its quantities their values.

    `parameters` are the symbols that the texts mention. Each of `when_used` is assumed only if the
    claim mentions its symbol. Beside its formula, the statement concludes that there are objects
    `exists` and values `found` of which `such_that` holds.
    """

    quantities: Mapping[Symbol, str]
    objects: str = ""
    parameters: Sequence[Symbol] = ()
    definitions: Mapping[Symbol, str] = field(default_factory=dict)
    assumptions: Sequence[str] = ()
    when_used: Mapping[Symbol, str] = field(default_factory=dict)
    exists: str = ""
    found: Sequence[Symbol] = ()
    such_that: Sequence[str] = ()

    def text(self) -> str:
        """All of its Coq."""
        given = (*self.definitions.values(), *self.assumptions, *self.when_used.values())
        return " ".join([self.objects, *given, self.exists, *self.such_that])
