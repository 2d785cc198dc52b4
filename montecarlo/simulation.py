"""Draws of a formula in finite random variables, made by tossing each of its coins."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import product

import numpy as np
import sympy

from theorems.evaluation import decide, enclose
from theorems.probability.variables import Copies, Variable, variables_in
from theorems.proving.formulas import substituted

Values = Mapping[sympy.Symbol, Fraction]


def draws_of(
    formulas: list[sympy.Basic], values: Values, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """From the same tosses. An event is drawn as 0 or 1."""
    variables = variables_in(sympy.Tuple(*formulas))
    tossed = [_toss(variable, values, count, rng) for variable in variables]
    names = {variable: sympy.Dummy(real=True) for variable in variables}
    sizes = [len(taken) for taken, _ in tossed]
    place = (
        np.ravel_multi_index([each for _, each in tossed], sizes) if sizes else np.zeros(count, int)
    )
    outcomes = [
        {**values, **dict(zip(names.values(), taken, strict=True))}
        for taken in product(*(taken for taken, _ in tossed))
    ]
    plain = (substituted(formula, names) for formula in formulas)
    return [np.array([_value(each, outcome) for outcome in outcomes])[place] for each in plain]


def copies_of(copies: Copies, values: Values, count: int, rng: np.random.Generator) -> np.ndarray:
    body, size = copies.args
    return draws_of([body], values, count * int(size), rng)[0].reshape(count, int(size))


def _toss(
    variable: sympy.Expr, values: Values, count: int, rng: np.random.Generator
) -> tuple[list[sympy.Expr], np.ndarray]:
    """The values that it takes, and the place of each draw among them."""
    if isinstance(variable, Variable):
        taken, weights = zip(*variable.pairs, strict=True)
        chances = np.array([enclose(weight, values).middle for weight in weights])
        return list(taken), rng.choice(len(taken), count, p=chances / chances.sum())
    sums = copies_of(Copies(*variable.args), values, count, rng).sum(1)
    distinct, places = np.unique(sums.round(9), return_inverse=True)
    return [sympy.Rational(Fraction(value).limit_denominator(10**6)) for value in distinct], places


def _value(formula: sympy.Basic, outcome: Values) -> float:
    if isinstance(formula, sympy.Expr):
        return enclose(formula, outcome).middle
    return float(bool(decide(formula, outcome)))
