"""A formula about chance as plain algebra, and what must hold for the two to be the same.

The outcomes are listed here. SymPy's own `E` and `P` are never called.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import sympy
from sympy.logic.boolalg import Boolean
from sympy.stats import Covariance

from theorems.evaluation import decide
from theorems.notation import formula as shown
from theorems.probability.outcomes import (
    MOST_COPIES,
    Law,
    can_list,
    law_of,
    outcomes_of,
    require_independent,
)
from theorems.probability.unlisted import Unlisted
from theorems.probability.variables import (
    Cases,
    Chance,
    Copies,
    Excess,
    Spread,
    Statistic,
    SumOf,
    Variable,
    is_random,
    outermost_of,
    read,
    variables_in,
)
from theorems.proving.definedness import conditions
from theorems.proving.formulas import CALCULUS, Unchecked, compare, substituted

_ZERO, _ONE = sympy.S.Zero, sympy.S.One
_MOST_UNEQUAL_FORMULAS = 40


@dataclass(frozen=True)
class Need:
    """`reason` is what to say if `relation` is not shown."""

    relation: sympy.Basic
    reason: str

    def given(self, *guards: sympy.Basic) -> "Need":
        return Need(sympy.Implies(sympy.And(*guards), self.relation), self.reason)


class Listing:
    """For one proof, throughout which a statistic that cannot be listed keeps one symbol."""

    def __init__(self) -> None:
        self.unlisted = Unlisted()
        self._values: dict[Statistic, sympy.Expr] = {}
        self._needs: dict[Statistic, list[Need]] = {}

    def plain(self, formula: sympy.Basic) -> sympy.Basic:
        """It means what `formula` means only where its `needs` hold."""
        if not is_random(formula):
            return formula
        if any(map(is_random, formula.atoms(sympy.ITE))):
            raise Unchecked(
                "a Piecewise stands within the condition of another, and SymPy may have lifted it "
                "out of an Expectation; write the inner one with theorems.cases"
            )
        if formula.has(Covariance):
            raise Unchecked("Covariance is not known; write it with Expectation")
        plain = self.with_values(read(formula))
        for variable in variables_in(plain):
            raise Unchecked(f"{shown(variable)} is random; take its Probability or Expectation")
        return plain

    def needs(self, formula: sympy.Basic) -> list[Need]:
        """They are taken before any value is put in, since terms may then cancel."""
        if not is_random(formula):
            return []
        self.plain(formula)
        return _telling(self._definedness(read(formula)))

    def laws(self, excess: Excess) -> list[tuple[sympy.Basic, sympy.Expr, sympy.Expr]]:
        """Each value of either side, with its probability for the first and for the second."""
        first, second = (law_of(self.with_values(side)) for side in excess.args[:2])
        values = list(first | second)
        if sum(not _is_rational(value) for value in values) > _MOST_UNEQUAL_FORMULAS:
            raise Unchecked(f"over {_MOST_UNEQUAL_FORMULAS} of its values are formulas")
        return [(value, _mass(first, value), _mass(second, value)) for value in values]

    def why_unlisted(self) -> str:
        if not self.unlisted.variables:
            return ""
        names = " and ".join(map(shown, list(self.unlisted.variables)[:2]))
        return (
            f"the outcomes of {names} are not listed, as that takes a known law and a fixed number "
            f"of at most {MOST_COPIES} copies, so the proof must cite what it needs"
        )

    def with_values(self, formula: sympy.Basic) -> sympy.Basic:
        for part in formula.atoms(*CALCULUS):
            if is_random(part):
                raise Unchecked(f"{shown(part)} is calculus on chance; work the chance out first")
        statistics = outermost_of(formula, Statistic)
        return substituted(formula, {part: self._value(part) for part in statistics})

    def _value(self, statistic: Statistic) -> sympy.Expr:
        if statistic not in self._values:
            _require_well_formed(statistic)
            *bodies, last = map(self.with_values, statistic.args)
            if isinstance(statistic, Excess):
                value = self._excess(statistic, bodies, last)
            else:
                require_independent(variables_in(sympy.Tuple(*bodies, last)))
                (body,), share = bodies, self._mean(_ONE, last)
                if isinstance(statistic, Chance):
                    value = self._mean(_ONE, body & last) / share
                elif isinstance(statistic, Spread):
                    value = (
                        self._mean(body**2, last) / share - (self._mean(body, last) / share) ** 2
                    )
                else:
                    value = self._mean(body, last) / share
            self._values[statistic] = value
        return self._values[statistic]

    def _mean(self, body: sympy.Expr, event: sympy.Basic) -> sympy.Expr:
        """Of `body` where `event` holds, and of 0 elsewhere."""
        variables = variables_in(sympy.Tuple(body, event))
        others = [variable for variable in variables if not can_list(variable)]
        if len(others) > 1 and event == sympy.true and (parts := _apart(body, others[0])):
            return sympy.Add(
                *(self._mean(own, event) * self._mean(rest, event) for own, rest in parts)
            )
        if len(others) > 1:
            raise Unchecked(f"neither {shown(others[0])} nor {shown(others[1])} can be listed")
        weights: dict[tuple[sympy.Basic, sympy.Expr], list[sympy.Expr]] = {}
        for outcome, weight in outcomes_of([v for v in variables if v not in others]):
            if (here := substituted(event, outcome)) != sympy.false:
                weights.setdefault((here, substituted(body, outcome)), []).append(weight)
        terms = (self._term(*key, others) * sympy.Add(*each) for key, each in weights.items())
        return sympy.Add(*terms)

    def _term(self, event: sympy.Basic, body: sympy.Expr, others: list[sympy.Expr]) -> sympy.Expr:
        if others and body.has(*others):
            return self.unlisted.mean(_only_if(event, body), *others)
        if others and event.has(*others):
            return body * self.unlisted.chance(event, *others)
        return _only_if(event, body)

    def _excess(self, excess: Excess, sides: list[sympy.Expr], epsilon: sympy.Expr) -> sympy.Expr:
        for side in sides:
            require_independent(variables_in(side))
        if sides[0] == sides[1]:
            return -epsilon
        if not all(map(can_list, variables_in(sympy.Tuple(*sides)))):
            return self.unlisted.loss(*sides) - epsilon
        ratio, masses = sympy.exp(epsilon), [both for _, *both in self.laws(excess)]
        gaps = {p - ratio * q for one, other in masses for p, q in ((one, other), (other, one))}
        return sympy.Add(*map(_positive_part, gaps))

    def _definedness(self, formula: sympy.Basic) -> Iterator[Need]:
        """Its random variables stay in what is needed."""
        for guards, condition in conditions(formula):
            if isinstance(condition, Statistic):
                found = self._needs_of(condition)
            elif isinstance(condition, Variable | SumOf):
                continue
            elif isinstance(condition, CALCULUS):
                found = [Need(sympy.Eq(condition, condition, evaluate=False), "")]
            else:
                reason = f"it may be undefined: {shown(condition)} is not shown"
                found = [Need(self.with_values(condition), reason)]
            yield from (need.given(*map(self.with_values, guards)) for need in found)

    def _needs_of(self, statistic: Statistic) -> list[Need]:
        if statistic not in self._needs:
            *bodies, last = statistic.args
            if isinstance(statistic, Excess):
                found = [need for side in statistic.args for need in self._throughout(side)]
            else:
                found = list(self._throughout(bodies[0], last))
                possible = compare(self._mean(_ONE, self.with_values(last)), ">", 0)
                reason = f"the condition {shown(last)} is not shown to have a probability above 0"
                found.append(Need(possible, reason))
            self._needs[statistic] = _telling(found)
        return self._needs[statistic]

    def _throughout(self, body: sympy.Basic, event: sympy.Basic = sympy.true) -> Iterator[Need]:
        """That its variables have laws, and that it is defined at each outcome in `event`."""
        for variable in variables_in(sympy.Tuple(body, event)):
            yield from self._has_a_law(variable)
        inside = (need.given(self.with_values(event)) for need in self._definedness(body))
        for need in _telling([*self._definedness(event), *inside]):
            variables = variables_in(need.relation)
            anywhere = {v: sympy.Dummy(shown(v), real=True) for v in variables if not can_list(v)}
            for outcome, _ in outcomes_of([v for v in variables if v not in anywhere]):
                yield Need(substituted(need.relation, outcome | anywhere), need.reason)

    def _has_a_law(self, variable: sympy.Expr) -> Iterator[Need]:
        if isinstance(variable, SumOf):
            body, count = variable.args
            whole = compare(count, ">=", 0) if count.is_integer else sympy.false
            yield from self._definedness(count)
            yield Need(whole, f"the count {shown(count)} is not shown to be whole and at least 0")
            yield from self._throughout(body)
            return
        for value, weight in variable.pairs:
            yield from (*self._definedness(value), *self._definedness(weight))
            reason = f"{shown(weight)} is not shown to be a probability, as {variable.name} needs"
            yield Need(compare(weight, ">=", 0), reason)
        if variable.pairs:
            total = compare(sympy.Add(*(weight for _, weight in variable.pairs)), "==", 1)
            yield Need(total, f"the probabilities of {variable.name} are not shown to add up to 1")


def _require_well_formed(statistic: Statistic) -> None:
    *bodies, last = statistic.args
    is_excess = isinstance(statistic, Excess)
    kinds = [Boolean if isinstance(statistic, Chance) else sympy.Expr] * len(bodies)
    for part, kind in zip(
        statistic.args, [*kinds, sympy.Expr if is_excess else Boolean], strict=True
    ):
        if not isinstance(part, kind) or (kind is Boolean and isinstance(part, sympy.Expr)):
            wanted = "an event, such as Eq(X, 1)" if kind is Boolean else "a number"
            raise Unchecked(f"in {shown(statistic)}, {shown(part)} must be {wanted}")
    sides = bodies if is_excess else []
    vectors = [side for side in sides if isinstance(side, Copies)]
    within = sympy.Tuple(*(p.args if p in vectors else p for p in statistic.args))
    if within.has(Copies) or len({len(sides), len(vectors)} - {0}) > 1:
        raise Unchecked("copies can only be both sides of private; sum_of gives their sum")
    fixed = [part.args[1] for part in statistic.atoms(SumOf)] + ([last] if is_excess else [])
    for part in fixed:
        if variables_in(part):
            raise Unchecked(f"{shown(part)} must not be random, in {shown(statistic)}")


def _apart(body: sympy.Expr, variable: sympy.Expr) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """As a sum of products of a power of `variable` and something independent of it, if it is."""
    names = {each: sympy.Dummy() for each in variables_in(body)}
    own, back = names[variable], {name: each for each, name in names.items()}
    if body.has(Cases) or not (named := body.xreplace(names)).is_polynomial(own):
        return []
    terms = sympy.collect(
        sympy.expand_multinomial(named).expand(power_exp=False, log=False), own, evaluate=False
    )
    return [(power.xreplace(back), factor.xreplace(back)) for power, factor in terms.items()]


def _only_if(event: sympy.Basic, value: sympy.Expr) -> sympy.Expr:
    return Cases((value, event), (0, sympy.true))


def _positive_part(gap: sympy.Expr) -> sympy.Expr:
    """Only its sign matters, and Arb decides that of a constant."""
    above = decide(sympy.Gt(gap, 0, evaluate=False), {}) if gap.is_number else None
    return sympy.Max(0, gap, evaluate=False) if above is None else sympy.Integer(above)


def _mass(law: Law, value: sympy.Basic) -> sympy.Expr:
    is_plain = _is_rational(value)
    others = (v for v in law if v != value and not (is_plain and _is_rational(v)))
    return law.get(value, _ZERO) + sympy.Add(*(_only_if(_same(v, value), law[v]) for v in others))


def _is_rational(value: sympy.Basic) -> bool:
    return all(part.is_Rational for part in _entries(value))


def _entries(value: sympy.Basic) -> Sequence[sympy.Expr]:
    return value.args if isinstance(value, sympy.Tuple) else [value]


def _same(one: sympy.Basic, other: sympy.Basic) -> sympy.Basic:
    these, those = _entries(one), _entries(other)
    if len(these) != len(those):
        return sympy.false
    return sympy.And(*(compare(a, "==", b) for a, b in zip(these, those, strict=True)))


def _telling(needs: Iterable[Need]) -> list[Need]:
    return list(dict.fromkeys(need for need in needs if need.relation != sympy.true))
