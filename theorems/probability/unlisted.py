"""Statistics of a variable whose outcomes cannot be listed. Each is a number of unknown value.

A cited claim may give it. Beyond that, only linearity and the order of events are known.
"""

from collections.abc import Hashable, Iterator
from itertools import combinations
from typing import TYPE_CHECKING

import sympy

from theorems.notation import formula
from theorems.probability.outcomes import can_list, law_of
from theorems.probability.variables import Chance, Mean, Spread, SumOf, variables_in
from theorems.proving.formulas import compare, negation, substituted

if TYPE_CHECKING:  # which loads z3
    from theorems.proving.premises import Premises

_MOST_EVENTS = 8


class Unlisted:
    """`variables` are those that it has met. Two of the same law share their statistics."""

    def __init__(self) -> None:
        self.variables: dict[sympy.Expr, None] = {}
        self.ranges: list[sympy.Basic] = []
        self._value = sympy.Dummy("value", real=True)
        self._numbers: dict[Hashable, sympy.Dummy] = {}
        self._events: dict[sympy.Dummy, tuple[Hashable, sympy.Basic]] = {}

    def stands_for_one(self, symbol: sympy.Symbol) -> bool:
        """Whether it is a statistic, of which a value that z3 picks means nothing."""
        return symbol in self._numbers.values()

    def chance(self, event: sympy.Basic, variable: sympy.Expr) -> sympy.Expr:
        about, law = substituted(event, {variable: self._value}), self._law(variable)
        number = self._number((Chance, law, about), Chance(event, True), nonnegative=True)
        if number not in self._events:
            self._events[number] = law, about
            self.ranges.append(number <= 1)
        return number

    def mean(self, body: sympy.Expr, variable: sympy.Expr) -> sympy.Expr:
        about, law = substituted(body, {variable: self._value}), self._law(variable)
        polynomial = about.as_poly(self._value) if about.is_polynomial(self._value) else None
        if polynomial is None or polynomial.degree() > 2:
            return self._number((Mean, law, about), Mean(body, True))
        mean = self._number((Mean, law), Mean(variable, True))
        variance = self._number((Spread, law), Spread(variable, True), nonnegative=True)
        moments = [1, mean, variance + mean**2]
        return sympy.Add(*(factor * moments[power] for (power,), factor in polynomial.terms()))

    def loss(self, first: sympy.Expr, second: sympy.Expr) -> sympy.Expr:
        """The least ε. If there is none, it is a number above all those that a proof speaks of."""
        self.variables |= {
            v: None for v in variables_in(sympy.Tuple(first, second)) if not can_list(v)
        }
        key = frozenset(map(sympy.expand_mul, (first, second)))
        name = sympy.Symbol(f"the least ε of {formula(first)} and {formula(second)}")
        return self._number(key, name, nonnegative=True)

    def orders(self, premises: "Premises") -> Iterator[sympy.Basic]:
        """An event is at most as likely as one that it implies, and so with their complements."""
        events = list(self._events.items())[-_MOST_EVENTS:]
        for number, (_, event) in events:
            for known, value in ((event, 1), (negation(event), 0)):
                if premises.show(known):
                    yield sympy.Eq(number, value)
        for (p, (law, one)), (q, (other_law, other)) in combinations(events, 2):
            for share, event in ((p, one), (1 - p, negation(one))) if law == other_law else ():
                for bound, implied in ((q, other), (1 - q, negation(other))):
                    if premises.assuming(event).show(implied):
                        yield compare(share, "<=", bound)

    def _law(self, variable: sympy.Expr) -> Hashable:
        self.variables[variable] = None
        if not (isinstance(variable, SumOf) and all(map(can_list, variables_in(variable.args[0])))):
            return variable
        body, count = variable.args
        return frozenset((value, p.expand()) for value, p in law_of(body).items()), count

    def _number(self, key: Hashable, named: sympy.Basic, **declared: bool) -> sympy.Dummy:
        if key not in self._numbers:
            self._numbers[key] = sympy.Dummy(formula(named), real=True, **declared)
        return self._numbers[key]
