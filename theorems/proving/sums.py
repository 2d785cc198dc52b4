"""Sums and products. SymPy proposes a closed form, and induction checks it."""

import sympy
from sympy import oo

from theorems.proving.branches import without_branches
from theorems.proving.formulas import Unchecked, compare, substituted
from theorems.proving.integrals import ordered
from theorems.proving.limits import limit
from theorems.proving.premises import Premises

COMBINE = {sympy.Sum: sympy.Add, sympy.Product: sympy.Mul}


def index_range(
    premises: Premises, index: sympy.Dummy, start: sympy.Expr, end: sympy.Expr
) -> Premises:
    """With `index` from `start` to `end`. These must be whole and in order, or give no terms."""
    for whole in (start, *([] if end == oo else [end])):
        if not whole.is_integer:
            raise Unchecked(f"the limit {whole} is not shown to be a whole number")
    if not premises.show(ordered(start - 1, "<=", end)):
        raise Unchecked(f"the limits {start} and {end} are not shown to be in order")
    return premises.assuming(ordered(start, "<=", index), ordered(index, "<=", end))


def closed_form(
    premises: Premises,
    kind: type,
    term: sympy.Expr,
    index: sympy.Dummy,
    start: sympy.Expr,
    end: sympy.Expr,
) -> sympy.Expr:
    """The Sum or Product of a term that is defined throughout the range."""
    within, combine = index_range(premises, index, start, end), COMBINE[kind]
    last = sympy.Dummy(index.name, integer=True)
    partial = kind(substituted(term, {index: last}), (last, start, index)).doit()
    if partial.has(kind):
        raise Unchecked(f"SymPy proposes no closed form for the terms {term}")
    partial = without_branches(partial, index, within.show)
    within.require_defined(partial)
    if not premises.show_equal(premises.value_at(partial, index, start - 1), combine.identity):
        raise Unchecked(f"the closed form {partial} is not shown to hold for no terms")
    if not within.show_equal(partial, combine(substituted(partial, {index: index - 1}), term)):
        raise Unchecked(f"the closed form {partial} is not shown to hold for one more term")
    if end != oo:
        return substituted(partial, {index: end})
    return limit_of_sequence(premises, partial, index)


def limit_of_sequence(premises: Premises, term: sympy.Expr, index: sympy.Dummy) -> sympy.Expr:
    """As the whole `index` grows. A real variable's limit, if there is one, is the same."""
    if any(power.exp.has(index) for power in term.atoms(sympy.Pow)):
        terms = sympy.Add.make_args(sympy.expand_mul(term))
        term = sympy.Add(*(t for t in terms if not _dies_geometrically(premises, t, index)))
    x = sympy.Dummy(index.name, real=True)
    return limit(premises, substituted(term, {index: x}), x, oo, -1)


def _dies_geometrically(premises: Premises, term: sympy.Expr, index: sympy.Dummy) -> bool:
    """c·rⁿ with |r| < 1. A negative r has no powers between the whole numbers."""
    base, exponent = term.as_independent(index, as_Add=False)[1].as_base_exp()
    steady = not base.has(index) and not (exponent - index).has(index)
    return steady and premises.show(compare(sympy.Abs(base), "<", 1))
