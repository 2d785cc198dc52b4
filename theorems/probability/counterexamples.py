"""Values at which a statement about chance is false, found among instances that can be listed."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import sympy

from theorems.claims import Claim
from theorems.evaluation import decide, enclose, shown
from theorems.evidence import Check, Evidence, Finding
from theorems.notation import formula, law_in_words
from theorems.probability.instances import Where, instance_of, small_instances
from theorems.probability.listing import Listing
from theorems.probability.variables import Excess, Statistic, Variable, read
from theorems.proving.examples import confirmed, find_example, holds_at
from theorems.proving.formulas import Unchecked, negation, sympy_may_fail
from theorems.proving.solver import Assignment

_CASES_FOR_EACH, _TRIES = 6, 60
_SIMPLE = [
    Fraction(hundredths, 100) for hundredths in (0, 10, 25, 50, 60, 75, 90, 100, 200, 400, -50)
]


@dataclass(frozen=True)
class Instance:
    """`met` are its hypotheses and all that it needs to mean something, as plain algebra."""

    where: Where
    conclusion: sympy.Basic
    met: Sequence[sympy.Basic]
    listing: Listing

    @property
    def symbols(self) -> list[sympy.Symbol]:
        return sorted(sympy.Tuple(self.conclusion, *self.met).free_symbols, key=str)

    def cases(self) -> Iterator[Assignment]:
        """Simple values that meet it, each once. If none does, z3 is asked for some."""
        written = sympy.ordered(sympy.Tuple(*self.met).atoms(sympy.Rational))
        pool = dict.fromkeys([*_SIMPLE, *(Fraction(number.p, number.q) for number in written)])
        parts, choices = [part for each in self.met for part in sympy.And.make_args(each)], []
        for symbol in self.symbols:
            alone = [part for part in parts if part.free_symbols == {symbol}]
            choices.append([value for value in pool if confirmed(alone, {symbol: value})])
        rng, found = random.Random(0), False
        tried = (tuple(map(rng.choice, choices)) for _ in range(_TRIES if all(choices) else 0))
        for chosen in dict.fromkeys(tried):
            if confirmed(self.met, values := dict(zip(self.symbols, chosen, strict=True))):
                found = True
                yield values
        if not found and (example := self.example()) is not None:
            yield example

    def example(self, *further: sympy.Basic) -> Assignment | None:
        """With a value for each of its symbols, even one that has cancelled."""
        cancelled = set(self.symbols) - sympy.Tuple(*self.met, *further).free_symbols
        kept = [sympy.Eq(symbol, symbol, evaluate=False) for symbol in sympy.ordered(cancelled)]
        return find_example([*self.met, *further, *kept])

    def holds(self, values: Assignment) -> bool | None:
        return holds_at(self.listing.plain(self.conclusion), values)

    def named(self, values: Assignment) -> dict[str, str]:
        found = {symbol.name: str(values[symbol]) for symbol in sorted(values, key=str)}
        for key, value in self.where.items():
            if isinstance(value, Variable):
                found[value.name] = f"({law_in_words(value)})"
            elif isinstance(value, sympy.Lambda):
                found[formula(key(*value.variables))] = formula(value.expr)
        return found

    def failure(self, values: Assignment) -> str:
        """In a sentence or two, with the values of both sides."""
        at = ", ".join(f"{name} = {value}" for name, value in self.named(values).items())
        sides = "; ".join(islice(self._sides(self.conclusion, values, True), 2))
        told = f"The hypotheses hold and the conclusion fails{f' at {at}' if at else ''}."
        return f"{told} There {sides}." if sides else told

    def _sides(self, part: sympy.Basic, values: Assignment, whole: bool) -> Iterator[str]:
        if not part.has(Statistic):
            return
        if not part.is_Relational:
            is_and = whole and isinstance(part, sympy.And)
            for inner in part.args:
                if not is_and or holds_at(self.listing.plain(inner), values) is False:
                    yield from self._sides(inner, values, is_and)
        elif isinstance(part.lhs, Excess):
            yield self._worst_value(part.lhs, values)
        else:
            left, right = (self._number(side, values) for side in part.args)
            yield f"{formula(part)} has {left} on the left and {right} on the right"

    def _worst_value(self, excess: Excess, values: Assignment) -> str:
        ratio, plain = sympy.exp(excess.args[2]), self.listing.plain
        for value, *masses in self.listing.laws(excess):
            if any(decide(plain(p > ratio * q), values) for p, q in (masses, masses[::-1])):
                first, second = (self._number(mass, values) for mass in masses)
                return (
                    f"the value {formula(value)} has the probabilities {first} and {second}, and "
                    f"e^ε is {self._number(ratio, values)}"
                )
        return f"{formula(excess <= 0)} holds"

    def _number(self, expression: sympy.Expr, values: Assignment) -> str:
        return shown(enclose(self.listing.plain(expression), values))


def listed_instance(
    hypotheses: Sequence[sympy.Basic], conclusion: sympy.Basic, where: Where
) -> Instance | None:
    """None if its outcomes cannot be listed even so."""
    with suppress(Unchecked), sympy_may_fail():
        formulas = [instance_of(read(each), where) for each in (*hypotheses, conclusion)]
        listing = Listing()
        met = [sympy.Eq(s, v, evaluate=False) for s, v in where.items() if v.is_Rational]
        met += map(listing.plain, formulas[:-1])
        met += [need.relation for each in formulas for need in listing.needs(each)]
        if not listing.unlisted.variables and sympy.false not in met:
            return Instance(where, formulas[-1], met, listing)
    return None


def listed_instances(
    hypotheses: Sequence[sympy.Basic], conclusion: sympy.Basic
) -> Iterator[Instance]:
    tries = small_instances([read(each) for each in (*hypotheses, conclusion)])
    return filter(None, (listed_instance(hypotheses, conclusion, where) for where in tries))


def counterexample(
    hypotheses: Sequence[sympy.Basic], conclusion: sympy.Basic
) -> tuple[Instance, Assignment] | None:
    """A statement with nothing random in it is its own only instance."""
    for instance in listed_instances(hypotheses, conclusion):
        denied = negation(instance.listing.plain(instance.conclusion))
        if (values := instance.example(denied)) is not None:
            return instance, values
    return None


def small_cases(claim: Claim, seed: int) -> Iterator[Evidence]:
    """A check for a claim about any law or any count."""
    count = 0
    for instance in listed_instances(list(claim.hypotheses.values()), claim.conclusion):
        for values in islice(instance.cases(), _CASES_FOR_EACH):
            if (holds := instance.holds(values)) is False:
                named = instance.named(values)
                yield Check(Finding.REFUTES, instance.failure(values), values=named, exact=True)
                return
            count += holds is True
    finding = Finding.SUPPORTS if count else Finding.SILENT
    yield Check(
        finding, f"It holds in {count} small cases, in each of which all outcomes were listed."
    )
