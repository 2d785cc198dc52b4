"""Every outcome of some independent finite variables, with its probability."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import sympy
from sympy.ntheory.multinomial import multinomial_coefficients

from theorems.probability.variables import (
    MOST_OUTCOMES,
    Copies,
    SumOf,
    Variable,
    names_in,
    variables_in,
)
from theorems.proving.formulas import Unchecked, substituted

MOST_COPIES = 64

Outcome = dict[sympy.Expr, sympy.Basic]
# Two of its values may be equal, where they are formulas that only look different.
Law = dict[sympy.Basic, sympy.Expr]


def require_independent(variables: Sequence[sympy.Expr]) -> None:
    """Variables of different names are independent. Nothing says how those of one name relate."""
    seen: set[str] = set()
    for variable in variables:
        if isinstance(variable, Variable) and variable.fault:
            raise Unchecked(variable.fault)
        if isinstance(variable, SumOf):
            require_independent(variables_in(variable.args[0]))
        for name in sorted(names_in(variable) & seen):
            raise Unchecked(
                f"{name} stands in one formula for two different variables, or both inside a sum "
                "of copies and outside it; give one of them another name"
            )
        seen |= names_in(variable)


def can_list(variable: sympy.Expr) -> bool:
    return _size(variable) is not None


def _size(variable: sympy.Expr) -> int | None:
    """The number of terms that listing it takes, if that is fixed and within the limit."""
    if isinstance(variable, Variable):
        return len(variable.pairs) or None
    body, count = variable.args
    if not (
        count.is_Integer and 0 <= count <= MOST_COPIES and all(map(can_list, variables_in(body)))
    ):
        return None
    values, count = len(law_of(body)), int(count)
    size = values**count if isinstance(variable, Copies) else math.comb(count + values - 1, count)
    return size if size <= MOST_OUTCOMES else None


def outcomes_of(variables: Sequence[sympy.Expr]) -> Iterator[tuple[Outcome, sympy.Expr]]:
    laws = [pairs_of(variable) for variable in variables]
    if (count := math.prod(map(len, laws))) > MOST_OUTCOMES:
        raise Unchecked(
            f"its variables have {count:,} outcomes together, and at most {MOST_OUTCOMES:,} are "
            "listed; write a sum of like variables with sum_of"
        )
    for chosen in product(*laws):
        values = {variable: value for variable, (value, _) in zip(variables, chosen, strict=True)}
        yield values, sympy.Mul(*(weight for _, weight in chosen))


def law_of(formula: sympy.Expr) -> Law:
    found = outcomes_of(variables_in(formula))
    return _gathered((substituted(formula, outcome), weight) for outcome, weight in found)


def pairs_of(variable: sympy.Expr) -> list[tuple[sympy.Basic, sympy.Expr]]:
    if isinstance(variable, Variable):
        return list(map(tuple, variable.pairs))
    body, count = variable.args
    pairs = list(law_of(body).items())
    if isinstance(variable, Copies):
        runs = product(pairs, repeat=int(count))
        return [(sympy.Tuple(*(v for v, _ in r)), sympy.Mul(*(p for _, p in r))) for r in runs]
    terms = (
        (
            sympy.Add(*(value * times for (value, _), times in zip(pairs, tally, strict=True))),
            ways * sympy.Mul(*(p**times for (_, p), times in zip(pairs, tally, strict=True))),
        )
        for tally, ways in multinomial_coefficients(len(pairs), int(count)).items()
    )
    return list(_gathered(terms).items())


def _gathered(pairs: Iterable[tuple[sympy.Basic, sympy.Expr]]) -> Law:
    weights: dict[sympy.Basic, list[sympy.Expr]] = {}
    for value, weight in pairs:
        weights.setdefault(value, []).append(weight)
    return {value: sympy.Add(*terms) for value, terms in weights.items()}
