"""What each kind of step must show. A rule returns quietly, or raises `Unchecked`."""

from collections.abc import Mapping, Sequence
from itertools import product

import sympy

from theorems.proving.calculus import integral_by_pieces, require_defined, worked_out
from theorems.proving.formulas import (
    Unchecked,
    compare,
    has_calculus,
    substituted,
    unfolded,
)
from theorems.proving.premises import Premises


def inequality(premises: Premises, relation: sympy.Basic) -> None:
    require_defined(premises, relation)
    if relation == sympy.true:  # SymPy settled it as it was typed
        premises.tools.add("sympy")
    elif not premises.show(relation):
        premises.require(worked_out(premises, relation) if has_calculus(relation) else relation)


def identity(premises: Premises, left: sympy.Expr, right: sympy.Expr) -> None:
    try:
        sides = [worked_out(premises, side) for side in (left, right)]
    except Unchecked:
        # It may hold whatever the value is of what could not be worked out.
        for side in (left, right):
            require_defined(premises, side)
        if not premises.show_equal(left, right):
            raise
    else:
        _require_equal(premises, *sides)


def integration(
    premises: Premises,
    integral: sympy.Integral,
    pieces: Sequence[tuple[sympy.Expr, sympy.Expr]],
    value: sympy.Expr,
) -> None:
    total = integral_by_pieces(premises, integral, pieces)
    _require_equal(premises, total, worked_out(premises, value))


def _require_equal(premises: Premises, left: sympy.Expr, right: sympy.Expr) -> None:
    left, right = unfolded(left), unfolded(right)
    if not premises.show_equal(left, right):
        premises.require(sympy.Eq(left, right, evaluate=False))


def induction(
    premises: Premises, relation: sympy.Basic, over: sympy.Symbol, start: sympy.Expr
) -> None:
    if not start.is_integer or start.has(over):
        raise Unchecked(f"the start {start} is not a fixed whole number")
    # A premise about this value of `over` says nothing about the smaller ones.
    general = premises.silent_on(over)
    general.require_defined(start)
    # Declared to be no more than `over` is, or SymPy might cancel what is undefined.
    natural = (start.is_nonnegative and over.is_nonnegative) or None
    index = sympy.Dummy(over.name, integer=True, nonnegative=natural)
    later, current = (
        general.assuming(compare(index, ">=", start)),
        substituted(relation, {over: index}),
    )
    require_defined(later, current)
    _named("the base case", general, substituted(relation, {over: start}))
    _named("the step", later.assuming(current), substituted(relation, {over: index + 1}))


def enumeration(
    premises: Premises, relation: sympy.Basic, values: Mapping[sympy.Symbol, Sequence[sympy.Expr]]
) -> None:
    for listed in values.values():
        for value in listed:
            require_defined(premises, value)
    for case in product(*values.values()):
        chosen = dict(zip(values, case, strict=True))
        there = premises.assuming(*(sympy.Eq(s, v, evaluate=False) for s, v in chosen.items()))
        require_defined(there, relation)
        if relation.free_symbols <= set(chosen) and there.show(relation):
            continue
        try:
            inequality(there, substituted(relation, chosen))
        except Unchecked:
            there.require(relation)


def instance(
    premises: Premises,
    hypotheses: Mapping[str, sympy.Basic],
    conclusion: sympy.Basic,
    where: Mapping[sympy.Symbol, sympy.Expr],
) -> None:
    """That a claim applies with these values in place of its symbols."""
    for symbol, value in where.items():
        require_defined(premises, value)
        premises.require_declared(symbol, value)
    # Stand-ins keep the values apart, so that x/y is not cancelled when both become 0.
    stand_ins = {symbol: sympy.Dummy(symbol.name, **symbol.assumptions0) for symbol in where}
    there = premises.assuming(*(sympy.Eq(stand_ins[s], where[s], evaluate=False) for s in where))
    for name, hypothesis in hypotheses.items():
        try:
            if (goal := substituted(hypothesis, where)) != sympy.true:
                inequality(premises, goal)
        except Unchecked as cause:
            raise Unchecked(f"its hypothesis {name} is not shown: {cause}", cause.denial) from None
    for hypothesis in hypotheses.values():
        kept_apart = substituted(hypothesis, stand_ins)
        require_defined(there, kept_apart)
        there = there.assuming(kept_apart)
    # That its sums and integrals have values is part of what the claim says.
    for part in sympy.And.make_args(conclusion):
        if not has_calculus(part):
            there.require_defined(substituted(part, stand_ins))


def _named(name: str, premises: Premises, goal: sympy.Basic) -> None:
    try:
        if goal != sympy.true:
            inequality(premises, goal)
    except Unchecked as cause:
        raise Unchecked(f"{name} {goal}: {cause}", cause.denial) from None
