"""A statement about chance, with other values in place of its variables, functions and symbols."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str

from theorems.notation import formula as shown
from theorems.probability.listing import Listing, Need
from theorems.probability.variables import (
    Excess,
    Mean,
    Statistic,
    SumOf,
    Variable,
    is_any_function,
    names_in,
    outermost_of,
    shielded,
    variables_in,
)
from theorems.proving.definedness import conditions
from theorems.proving.formulas import Unchecked, substituted

# A key is a symbol, a variable that stands for any, or a function with a Lambda for its value.
Where = Mapping[Any, sympy.Basic]

_COUNTS = (1, 2, 3, 6, 20)
_LAWS: list[dict[int | str, str]] = [
    {0: "1/4", 1: "3/4"},
    {0: "1/2", 1: "1/2"},
    {0: "3/4", 1: "1/4"},
    {0: "1/2", "1/2": "1/3", 1: "1/6"},
    {-1: "1/3", 2: "2/3"},
]
_TRIES = 30


def statistics_in(formulas: Sequence[sympy.Basic]) -> list[Statistic]:
    return list(dict.fromkeys(outermost_of(sympy.Tuple(*formulas), Statistic)))


def put_in(statistic: Statistic, where: Where) -> Statistic:
    """Variables that were independent must stay so."""
    values = {key: value for key, value in where.items() if isinstance(key, sympy.Basic)}
    for part in sympy.ordered(statistic.atoms(Statistic, SumOf)):
        together = part.args if isinstance(part, Excess) else [sympy.Tuple(*part.args)]
        for pair in (p for each in together for p in combinations(variables_in(each), 2)):
            one, other = (names_in(substituted(variable, values)) for variable in pair)
            for name in sorted(one & other):
                raise Unchecked(
                    f"it takes {shown(pair[0])} and {shown(pair[1])} to be independent, and both "
                    f"would depend on {name}"
                )
    return _applied(statistic, where)


def _applied(formula: sympy.Basic, where: Where) -> sympy.Basic:
    values = {key: value for key, value in where.items() if isinstance(key, sympy.Basic)}
    for call in formula.atoms(AppliedUndef):
        if isinstance(function := where.get(call.func), sympy.Lambda):
            arguments = [_applied(argument, where) for argument in call.args]
            given = dict(zip(function.variables, arguments, strict=True))
            values[call] = substituted(shielded(function.expr, every=True), given)
    return substituted(formula, values)


def needs_of_values(statistics: Sequence[Statistic], where: Where, listing: Listing) -> list[Need]:
    """That what is put in is defined, and leaves them defined, before anything can cancel."""
    symbols = {key: value for key, value in where.items() if isinstance(key, sympy.Symbol)}
    needs, bodies = [], [arg for s in statistics for arg in _formulas_within(s)]
    for key, value in where.items():
        if isinstance(key, Variable):
            needs += listing.needs(Mean(value, True))
        elif isinstance(value, sympy.Lambda):
            anywhere = {v: sympy.Dummy(v.name, real=True) for v in value.variables}
            needs += _defined(value.expr, anywhere)
    for body in bodies:
        if body.has(*symbols):
            parts = outermost_of(body, Variable, SumOf, Statistic)
            anywhere = {part: sympy.Dummy(shown(part), real=True) for part in parts}
            values = {symbol: listing.plain(value) for symbol, value in symbols.items()}
            needs += _defined(body, anywhere | values, only_with=list(symbols))
    return needs


def _formulas_within(statistic: Statistic) -> Iterator[sympy.Basic]:
    for part in sympy.ordered(statistic.atoms(Statistic, SumOf, Variable)):
        yield from sympy.flatten(part.pairs) if isinstance(part, Variable) else part.args


def _defined(
    body: sympy.Basic, values: Where, only_with: Sequence[sympy.Symbol] = ()
) -> list[Need]:
    return [
        Need(substituted(c, values), f"it may be undefined: {shown(c)} is not shown").given(
            *(substituted(guard, values) for guard in guards)
        )
        for guards, c in conditions(body)
        if not isinstance(c, Variable | SumOf | Statistic) and (not only_with or c.has(*only_with))
    ]


def small_instances(formulas: Sequence[sympy.Basic]) -> Iterator[Where]:
    """Ways to fix what keeps their outcomes from being listed. With nothing to fix, there is
    one."""
    whole = sympy.Tuple(*statistics_in(formulas))
    counts = sympy.Tuple(*(part.args[1] for part in whole.atoms(SumOf))).free_symbols
    choices: dict[Any, list[Any]] = {
        symbol: list(map(sympy.Integer, _COUNTS)) for symbol in sympy.ordered(counts)
    }
    for variable in sympy.ordered(v for v in whole.atoms(Variable) if v.is_any):
        laws = (sympy.Tuple(*(tuple(map(sympy.Rational, p)) for p in w.items())) for w in _LAWS)
        choices[variable] = [Variable(variable.args[0], law, Str("")) for law in laws]
    for call in sympy.ordered(c for c in whole.atoms(AppliedUndef) if is_any_function(c.func)):
        given = sympy.symbols(f"x:{len(call.args)}", real=True, cls=sympy.Dummy)
        in_digits = sum(7**place * argument for place, argument in enumerate(given))
        choices[call.func] = [sympy.Lambda(given, value) for value in (in_digits, sum(given))]
    # An additive recurrence spreads the tries over the combinations.
    strides = [sympy.prime(i + 1) ** 0.5 for i in range(len(choices))]
    picks = (
        tuple(int(t * s % 1 * len(c)) for s, c in zip(strides, choices.values(), strict=True))
        for t in range(_TRIES)
    )
    for pick in sorted(set(picks), key=lambda pick: (sum(pick), pick)):
        yield {key: options[i] for (key, options), i in zip(choices.items(), pick, strict=True)}


def instance_of(formula: sympy.Basic, where: Where) -> sympy.Basic:
    """Symbols are replaced only within its statistics, so that nothing cancels outside them."""
    statistics = {part: put_in(part, where) for part in statistics_in([formula])}
    functions = {key: value for key, value in where.items() if isinstance(value, sympy.Lambda)}
    return _applied(substituted(formula, statistics), functions)
