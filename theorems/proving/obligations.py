"""A step as its author typed it, read into the fact that it gives and the rule that checks it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy

from theorems.claims import Claim
from theorems.errors import InputError
from theorems.evaluation import exact_expression
from theorems.probability.listing import Need
from theorems.probability.variables import read
from theorems.proving import rules
from theorems.proving.definedness import UnknownFunction
from theorems.proving.domains import RATE_DOMAIN
from theorems.proving.examples import find_example
from theorems.proving.formulas import Unchecked, compare
from theorems.proving.premises import Premises
from theorems.steps import (
    Enumeration,
    Identity,
    Induction,
    Inequality,
    Integration,
    Step,
    Written,
)
from theorems.symbols import QUANTITIES

Find = Callable[[Any], Claim]
Plain = Callable[[sympy.Basic], sympy.Basic]


@dataclass(frozen=True)
class Obligation:
    """A step gives `fact` once `rule` passes. If the rule vouches for less, that is `shown`.

    `fact` may speak of chance, and the rule then checks it as plain algebra. `needs` come on top
    of the fact's own. `remark` may explain why a later step fails.
    """

    fact: sympy.Basic
    rule: Callable[[Premises], None]
    shown: sympy.Basic | None = None
    trusted: bool = False
    remark: str = ""
    needs: Sequence[Need] = ()


def ranges_in(claim: Claim) -> list[sympy.Basic]:
    """What its symbols would obey in a bound on a rate. A plain claim does not assume that."""
    used = sympy.Tuple(*statement_of(claim)).free_symbols
    return [relation for relation in RATE_DOMAIN if relation.free_symbols <= used]


def statement_of(claim: Claim) -> list[sympy.Basic]:
    stated = [*claim.hypotheses.values(), *([] if claim.conclusion is None else [claim.conclusion])]
    return list(map(read, stated))


def quantities_of(claim: Claim) -> frozenset[sympy.Symbol]:
    return QUANTITIES.union(claim.quantities)


def obligation(step: Step, plain: Plain) -> Obligation:
    """Of any step but `Uses`."""
    match step:
        case Written():
            gives = as_relation(step.gives)
            return Obligation(
                gives, partial(_not_undefined, plain(gives)), sympy.true, trusted=True
            )
        case Inequality():
            relation = as_relation(step.relation)
            return Obligation(relation, partial(rules.inequality, relation=plain(relation)))
        case Identity():
            left, right = as_number(step.left), as_number(step.right)
            fact = sympy.Eq(left, right, evaluate=False)
            return Obligation(fact, partial(rules.identity, left=plain(left), right=plain(right)))
        case Integration():
            return _integration(step)
        case Induction():
            return _induction(step, plain)
        case Enumeration():
            return _enumeration(step, plain)
    raise InputError(f"{type(step).__name__} is not a kind of step")


def as_relation(given: Any) -> sympy.Basic:
    relation = exact_expression(given)
    if not isinstance(relation, sympy.logic.boolalg.Boolean) or relation.is_Symbol:
        raise InputError(f"{given} must be a relation, such as lam > mu or Eq(m, 2)")
    return read(relation)


def as_number(given: Any) -> sympy.Expr:
    expression = exact_expression(given)
    if not isinstance(expression, sympy.Expr):
        raise InputError(f"{given} must be an expression, such as lam - mu")
    return read(expression)


def _not_undefined(gives: sympy.Basic, premises: Premises) -> None:
    """An argument may show that a formula is defined, but not against a counterexample."""
    parts = sympy.And.make_args(gives)
    for part in parts:
        with suppress(UnknownFunction):
            try:
                premises.assuming(*(p for p in parts if p != part)).require_defined(part)
            except Unchecked as cause:
                if cause.denial and find_example(cause.denial) is not None:
                    raise


def _integration(step: Integration) -> Obligation:
    integral, value = as_number(step.integral), as_number(step.value)
    if not isinstance(integral, sympy.Integral) or [len(lim) for lim in integral.limits] != [3]:
        raise InputError("Integration takes one definite Integral over one variable")
    pieces = [(as_number(end), as_number(form)) for end, form in step.pieces]
    _, start, end = integral.limits[0]
    if (last := pieces[-1][0] if pieces else start) != end or not pieces:
        raise InputError(f"the pieces end at {last}, but the integral at {end}")
    rule = partial(rules.integration, integral=integral, pieces=pieces, value=value)
    return Obligation(sympy.Eq(integral, value, evaluate=False), rule)


def _induction(step: Induction, plain: Plain) -> Obligation:
    relation, over, start = as_relation(step.relation), step.over, as_number(step.start)
    if not isinstance(over, sympy.Symbol) or not over.is_integer:
        raise InputError("induction runs over a symbol declared integer")
    rule = partial(rules.induction, relation=plain(relation), over=over, start=start)
    return Obligation(sympy.Implies(compare(over, ">=", start), relation), rule)


def _enumeration(step: Enumeration, plain: Plain) -> Obligation:
    relation = as_relation(step.relation)
    for key in step.over:
        if not isinstance(key, sympy.Symbol):
            raise InputError(f"Enumeration lists the values of symbols, and {key!r} is not one")
    values = {symbol: list(map(as_number, listed)) for symbol, listed in step.over.items()}
    among = [sympy.Or(*(compare(s, "==", v) for v in listed)) for s, listed in values.items()]
    rule = partial(rules.enumeration, relation=plain(relation), values=values)
    return Obligation(sympy.Implies(sympy.And(*among), relation), rule)
