"""Formulas of `sympy.stats`, read into terms of our own, which SymPy can never work out."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sympy
from sympy import stats
from sympy.core.symbol import Str
from sympy.stats import frv_types
from sympy.stats.rv import RandomSymbol

from theorems.errors import InputError
from theorems.evaluation import exact_expression
from theorems.proving.formulas import substituted

MOST_OUTCOMES = 4096
_KINDS = "Bernoulli, Binomial, Die, DiscreteUniform, FiniteRV, Hypergeometric or Rademacher"


class Variable(sympy.Expr):
    """Its arguments are its name, its pairs of a value and a probability, and why it has none.

    With neither pairs nor a fault, it stands for any finite variable.
    """

    is_commutative = True

    @property
    def name(self) -> str:
        return str(self.args[0])

    @property
    def pairs(self) -> sympy.Tuple:
        return self.args[1]

    @property
    def fault(self) -> str:
        return str(self.args[2])

    @property
    def is_any(self) -> bool:
        return not (self.pairs or self.fault)


class SumOf(sympy.Expr):
    """Of a number of independent copies of a formula. Its arguments are those two."""

    is_commutative = True


class Copies(SumOf):
    """The copies themselves, in order."""


class Cases(sympy.Expr):
    """A `Piecewise` with something random in it. It becomes one as soon as there is nothing.

    SymPy lifts a Piecewise out of whatever stands in the condition of another, even out of a sum
    of copies, which would then all share one coin.
    """

    is_commutative = True

    def __new__(cls, *pairs: Any, evaluate: bool = True) -> sympy.Expr:
        kept = []
        for value, case in pairs:
            kept += [sympy.Tuple(value, case)] if case != sympy.false else []
            if case == sympy.true:
                break
        if evaluate and kept and kept[0][1] == sympy.true:
            return kept[0][0]
        if evaluate and not is_random(sympy.Tuple(*kept)):
            return sympy.Piecewise(*map(tuple, kept)) if kept else sympy.nan
        return super().__new__(cls, *kept)


class Statistic(sympy.Expr):
    """A number that the law of its arguments decides. The last is a condition, or ε."""

    is_commutative = True

    def __new__(cls, *arguments: Any) -> "Statistic":
        return super().__new__(cls, *map(sympy.sympify, arguments))


class Chance(Statistic):
    pass


class Mean(Statistic):
    pass


class Spread(Statistic):
    """The variance."""


class Excess(Statistic):
    """Above 0 if some event is over e^ε times as likely under one of two laws as under the
    other."""


_STATISTICS = {stats.Probability: Chance, stats.Expectation: Mean, stats.Variance: Spread}
_TYPED = (RandomSymbol, *_STATISTICS)


def any_variable(name: str) -> sympy.Expr:
    """Any random variable with finitely many values, independent of all others."""
    return RandomSymbol(sympy.Symbol(name))


def sum_of(variable: Any, count: Any) -> sympy.Expr:
    """The sum of `count` independent copies of a formula in random variables."""
    variable, count = _number(variable), _number(count)
    return SumOf(variable, count) if is_random(variable) else count * variable


def copies(variable: Any, count: Any) -> sympy.Expr:
    """`count` independent runs of a formula, all of which are seen. It is a side of `private`."""
    return Copies(_number(variable), _number(count))


def private(first: Any, second: Any, epsilon: Any) -> sympy.Basic:
    """That no set of values is over e^ε times as likely for one formula as for the other."""
    return sympy.Le(Excess(*map(_number, (first, second, epsilon))), 0, evaluate=False)


def cases(*pairs: tuple[Any, Any]) -> sympy.Expr:
    """A `Piecewise` of random variables that may stand within the condition of another."""
    return Cases(*((_number(value), shielded(exact_expression(case))) for value, case in pairs))


def shielded(formula: sympy.Basic, every: bool = False) -> sympy.Basic:
    """With `Cases` for each Piecewise that has something random in it, or for `every` one."""
    found = (p for p in outermost_of(formula, sympy.Piecewise) if every or is_random(p))
    pairs = {p: ([shielded(part, every) for part in pair] for pair in p.args) for p in found}
    return substituted(formula, {p: Cases(*each, evaluate=False) for p, each in pairs.items()})


def is_whole(formula: sympy.Expr) -> bool:
    """Whether it is surely a whole number, at each outcome."""

    def takes_whole_values(part: sympy.Expr) -> bool:
        if isinstance(part, SumOf):
            return is_whole(part.args[0])
        pairs = part.args if isinstance(part, Cases) else getattr(part, "pairs", ())
        return bool(pairs) and all(is_whole(value) for value, _ in pairs)

    parts = outermost_of(formula, Variable, SumOf, Cases, Statistic)
    whole = {part: sympy.Dummy(integer=True) for part in parts if takes_whole_values(part)}
    return bool(formula.xreplace(whole).is_integer)


def _number(given: Any) -> sympy.Expr:
    if not isinstance(number := exact_expression(given), sympy.Expr):
        raise InputError(f"{given} must be a number or a formula for one, not a relation")
    return shielded(number)


def is_random(formula: sympy.Basic) -> bool:
    """Whether it speaks of chance in any way, as typed or as read."""
    return bool(formula.has(*_TYPED, Variable, SumOf, Statistic))


@lru_cache(maxsize=4096)
def read(formula: sympy.Basic) -> sympy.Basic:
    """With SymPy's random variables and statistics replaced by ours, one for one."""
    formula = shielded(formula)
    return substituted(formula, {part: _ours(part) for part in outermost_of(formula, *_TYPED)})


def outermost_of(formula: sympy.Basic, *kinds: type) -> Iterator[Any]:
    if isinstance(formula, kinds):
        yield formula
    else:
        for argument in formula.args:
            yield from outermost_of(argument, *kinds)


def is_any_function(function: Any) -> bool:
    """Whether it is declared no more than real, so that any function may take its place."""
    return function.default_assumptions in [
        sympy.Function("f", **declared).default_assumptions for declared in ({}, {"real": True})
    ]


def variables_in(formula: sympy.Basic) -> list[Any]:
    """The variables and sums that it depends on. A statistic within it is only a number."""
    parts = outermost_of(formula, Variable, SumOf, Statistic)
    return list(sympy.ordered({part for part in parts if not isinstance(part, Statistic)}))


def names_in(formula: sympy.Basic) -> set[str]:
    """Of the variables that it depends on, with those that its sums are copies of."""
    found = variables_in(formula)
    return {
        n for v in found for n in ([v.name] if isinstance(v, Variable) else names_in(v.args[0]))
    }


def _ours(part: sympy.Expr) -> sympy.Expr:
    if not isinstance(part, RandomSymbol):
        kind = next(ours for theirs, ours in _STATISTICS.items() if isinstance(part, theirs))
        body, condition, *_ = *map(read, part.args), sympy.true
        return kind(body, condition)
    name, law = Str(str(part.symbol)), getattr(part.pspace, "distribution", None)
    if type(part.pspace) is stats.rv.PSpace:
        return Variable(name, sympy.Tuple(), Str(""))
    pairs = _pairs(law) if isinstance(part.pspace, stats.frv.SingleFinitePSpace) else None
    if fault := _fault(part, pairs):
        return Variable(name, sympy.Tuple(), Str(f"{name} {fault}"))
    one = Variable(name, exact_expression(sympy.Tuple(*pairs or ())), Str(""))
    return SumOf(one, law.n) if isinstance(law, frv_types.BinomialDistribution) else one


def _pairs(law: Any) -> list[tuple[Any, Any]] | None:
    """From its parameters, and not from SymPy's table. Of a binomial, those of one trial."""
    match law:
        case frv_types.BernoulliDistribution() | frv_types.BinomialDistribution():
            return [(law.succ, law.p), (law.fail, 1 - law.p)]
        case frv_types.FiniteDistributionHandmade():
            return list(sympy.ordered(law.args[0].items()))
        case frv_types.DiscreteUniformDistribution():
            values = list(law.args)
        case frv_types.RademacherDistribution():
            values = [-1, 1]
        case frv_types.DieDistribution() if law.sides.is_Integer:
            values = list(range(1, min(law.sides, MOST_OUTCOMES + 1) + 1))
        case frv_types.HypergeometricDistribution() if all(a.is_Integer for a in law.args):
            size, good, drawn = map(int, law.args)
            ways = (
                (k, math.comb(good, k) * math.comb(size - good, drawn - k))
                for k in range(min(good, drawn, MOST_OUTCOMES) + 1)
            )
            return [(k, sympy.Rational(count, math.comb(size, drawn))) for k, count in ways]
        case _:
            return None
    return [(value, sympy.Rational(1, len(values))) for value in values]


def _fault(variable: RandomSymbol, pairs: list[tuple[Any, Any]] | None) -> str:
    if variable.pspace.has(RandomSymbol):
        return "has a parameter that is random; draw each case, and choose one with a Piecewise"
    if pairs is None:
        return f"is not a finite variable of a fixed size, of the kind {_KINDS}"
    if len(pairs) > MOST_OUTCOMES:
        return f"has more than {MOST_OUTCOMES:,} outcomes, which is the most that are listed"
    values = sympy.Tuple(*(value for value, _ in pairs))
    if labels := sorted(str(s) for s in values.free_symbols if not s.is_real):
        return f"takes the value {labels[0]}, which is no real number; number its outcomes"
    if variable.symbol not in (sympy.Symbol(variable.name), sympy.Symbol(variable.name, real=True)):
        return "is declared to have a sign or a kind, which only its law may say; name it in quotes"
    return ""
