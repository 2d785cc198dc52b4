"""Formulas with sums, integrals, derivatives and limits: whether they have a value, and which."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sympy
from sympy import oo

from theorems.proving import integrals, limits, sums
from theorems.proving.definedness import UnknownFunction, conditions, off_the_kinks
from theorems.proving.formulas import (
    INFINITIES,
    Unchecked,
    has_calculus,
    is_calculus,
    outermost,
    substituted,
    sympy_may_fail,
    unfolded,
)
from theorems.proving.premises import Premises

_MOST_TERMS = 300
_SIDES = {"+": (1,), "-": (-1,), "+-": (1, -1)}


def worked_out(premises: Premises, formula: sympy.Basic) -> sympy.Basic:
    """`formula`, shown to be defined, with each piece of calculus replaced by its value."""
    values: dict[sympy.Basic, sympy.Basic] = {}
    for guards, condition in conditions(formula):
        there = premises.assuming(*(substituted(guard, values) for guard in guards))
        if is_calculus(condition):
            with _about(condition):
                value = _value(there, unfolded(condition))
            if values.setdefault(condition, value) != value:
                raise Unchecked(f"{condition} has different forms in different branches")
        else:
            there.require_condition(_with_values(condition, values))
    return _with_values(formula, values)


def require_defined(premises: Premises, formula: sympy.Basic) -> None:
    """As `worked_out`, but a piece of calculus need only be shown to have some value."""
    for guards, condition in dict.fromkeys(conditions(formula)):
        there = premises.assuming(*guards)
        if is_calculus(condition):
            if not _is_given_a_value(there, condition):
                with _about(condition):
                    _require_value(there, unfolded(condition))
        elif not there.show(condition):
            there.require_condition(worked_out(there, condition))


def integral_by_pieces(
    premises: Premises, whole: sympy.Integral, pieces: Sequence[tuple[sympy.Expr, sympy.Expr]]
) -> sympy.Expr:
    """Each piece is its upper end, and what the integrand equals up to there."""
    body, variable, start, _ = outermost(unfolded(whole))
    x, total = sympy.Dummy(variable.name, real=True), sympy.S.Zero
    for end, form in pieces:
        low, high = _ends(premises, start, end)
        order = integrals.ordered(low, "<=", high)
        premises.require(order, f"the pieces may be out of order: {order} is not shown")
        inside = integrals.between(premises, x, low, high)
        sides = [worked_out(inside, inside.renamed(unfolded(f), variable, x)) for f in (body, form)]
        agrees = sympy.Eq(*sides, evaluate=False)
        if not inside.show_equal(*sides):
            inside.require(agrees, f"the integrand is not shown to be {form} up to {end}")
        with _about(whole):
            total, start = total + integrals.integral(premises, sides[1], x, low, high), end
    return total


@contextmanager
def _about(part: sympy.Expr) -> Iterator[None]:
    """That a rule does not apply is no counterexample to what it would have shown."""
    try:
        with sympy_may_fail():
            yield
    except (Unchecked, UnknownFunction) as cause:
        raise Unchecked(f"{part} is not worked out: {cause}") from None


def _with_values(formula: sympy.Basic, values: dict[sympy.Basic, sympy.Basic]) -> sympy.Basic:
    return substituted(formula, values) if values else formula


def _is_given_a_value(premises: Premises, part: sympy.Expr) -> bool:
    for fact in premises.facts:
        case, said = fact.args if isinstance(fact, sympy.Implies) else (sympy.true, fact)
        equations = (e for e in sympy.And.make_args(said) if isinstance(e, sympy.Eq))
        if any(part in equation.args for equation in equations) and premises.show(case):
            return True
    return False


def _require_value(premises: Premises, part: sympy.Expr) -> None:
    if isinstance(part, sympy.Integral):
        body, x, start, end = _integrand(premises, part)
        if integrals.is_bounded(premises, body, x, start, end):
            return
    elif isinstance(part, sympy.Sum | sympy.Product) and part.limits[-1][-1] != oo:
        term, index, start, end = _term(premises, part)
        try:
            return require_defined(sums.index_range(premises, index, start, end), term)
        except Unchecked:
            pass  # z3 does not know that the index is whole; term by term, it need not
    _value(premises, part)


def _value(premises: Premises, part: sympy.Expr) -> sympy.Expr:
    if isinstance(part, sympy.Derivative):
        return _derivative(premises, part)
    if isinstance(part, sympy.Limit):
        return _limit(premises, part)
    if isinstance(part, sympy.Integral):
        body, x, start, end = _integrand(premises, part)
        body = worked_out(integrals.between(premises, x, start, end), body)
        return integrals.integral(premises, body, x, start, end)
    term, index, start, end = _term(premises, part)
    if (end - start).is_Integer and end - start < _MOST_TERMS:
        places = (start + i for i in range(end - start + 1))
        return sums.COMBINE[part.func](*(_term_at(premises, term, index, i) for i in places))
    term = worked_out(sums.index_range(premises, index, start, end), term)
    return sums.closed_form(premises, part.func, term, index, start, end)


def _ends(premises: Premises, *ends: sympy.Expr) -> list[sympy.Expr]:
    return [end if end in INFINITIES else worked_out(premises, end) for end in ends]


def _integrand(premises: Premises, part: sympy.Integral) -> tuple[sympy.Expr, ...]:
    body, variable, *ends = outermost(part)
    x, (start, end) = sympy.Dummy(variable.name, real=True), _ends(premises, *ends)
    if start in INFINITIES and start == end:
        raise Unchecked(f"both of its ends are {end}")
    return integrals.between(premises, x, start, end).renamed(body, variable, x), x, start, end


def _term(premises: Premises, part: sympy.Sum | sympy.Product) -> tuple[sympy.Expr, ...]:
    body, variable, *ends = outermost(part)
    index, (start, end) = sympy.Dummy(variable.name, integer=True), _ends(premises, *ends)
    within = sums.index_range(premises, index, start, end)
    return within.renamed(body, variable, index), index, start, end


def _term_at(
    premises: Premises, term: sympy.Expr, index: sympy.Dummy, place: sympy.Expr
) -> sympy.Expr:
    premises.tools.add("exact")
    if not has_calculus(term):
        return premises.value_at(term, index, place)
    require_defined(premises.assuming(sympy.Eq(index, place, evaluate=False)), term)
    return worked_out(premises, substituted(term, {index: place}))


def _derivative(premises: Premises, part: sympy.Derivative) -> sympy.Expr:
    if not all(v.is_Symbol and count.is_Integer for v, count in part.variable_count):
        raise Unchecked("a derivative must be in a symbol, and of a fixed order")
    # A symbol that is declared whole, or not negative, has neighbours that are not.
    free = {
        v: sympy.Dummy(v.name, real=True, positive=v.is_positive or None) for v in part.variables
    }
    back = {dummy: variable for variable, dummy in free.items()}
    function = substituted(part.expr, free)
    if substituted(function, back) != part.expr:
        raise Unchecked("its form depends on whether its variable is real; declare that it is")
    if has_calculus(function):  # its value is needed nearby too, where the facts may not hold
        function = worked_out(premises, function)
    for guards, condition in conditions(function):
        there = premises.assuming(*(substituted(guard, back) for guard in guards))
        there.require_condition(substituted(condition, back))
    for condition in off_the_kinks(function, *back):
        premises.require_condition(substituted(condition, back))
    function = function.replace(sympy.Abs, lambda u: sympy.Piecewise((u, u > 0), (-u, True)))
    slope = function.diff(*((free[v], count) for v, count in part.variable_count))
    slope = slope.replace(sympy.DiracDelta, lambda *_: sympy.S.Zero).xreplace(back)
    premises.require_defined(slope)
    premises.tools.add("sympy")
    return slope


def _limit(premises: Premises, part: sympy.Limit) -> sympy.Expr:
    body, variable, point, direction = part.args
    (point,), values = _ends(premises, point), []
    whole = bool(variable.is_integer) and point == oo
    for side in _SIDES[direction.name]:
        x = sympy.Dummy(variable.name, real=True, integer=whole or None)
        nearby = premises.assuming(limits.near(x, point, side))
        function = nearby.renamed(body, variable, x)
        if whole or has_calculus(function):
            function = worked_out(nearby, function)
        if whole:
            values.append(sums.limit_of_sequence(premises, function, x))
        else:
            values.append(limits.limit(premises, function, x, point, side))
    premises.tools.add("sympy")
    if not premises.show_equal(values[0], values[-1]):
        raise Unchecked(f"it is {values[0]} from above and {values[-1]} from below")
    return values[0]
