"""A step as its author typed it, read into the fact that it gives and the rule that checks it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy

from theorems.claims import Claim, RateBound
from theorems.errors import InputError, unknown_name
from theorems.evaluation import exact_expression
from theorems.proving import rules
from theorems.proving.definedness import UnknownFunction
from theorems.proving.domains import RATE_DOMAIN
from theorems.proving.examples import find_example
from theorems.proving.formulas import Unchecked, compare, substituted, variables_of_calculus
from theorems.proving.premises import Premises
from theorems.proving.using import use_of
from theorems.steps import (
    Enumeration,
    Identity,
    Induction,
    Inequality,
    Integration,
    Step,
    Uses,
    Written,
)
from theorems.symbols import QUANTITIES

Find = Callable[[Any], Claim]


@dataclass(frozen=True)
class Obligation:
    """A step gives `fact` once `rule` passes. If the rule vouches for less, that is `shown`."""

    fact: sympy.Basic
    rule: Callable[[Premises], None]
    shown: sympy.Basic | None = None
    trusted: bool = False
    remark: str = ""


def ranges_in(claim: Claim) -> list[sympy.Basic]:
    """What its symbols would obey in a bound on a rate. A plain claim does not assume that."""
    used = sympy.Tuple(*statement_of(claim)).free_symbols
    return [relation for relation in RATE_DOMAIN if relation.free_symbols <= used]


def statement_of(claim: Claim) -> list[sympy.Basic]:
    return [*claim.hypotheses.values(), *([] if claim.conclusion is None else [claim.conclusion])]


def quantities_of(claim: Claim) -> frozenset[sympy.Symbol]:
    return QUANTITIES.union(claim.quantities)


def obligation(step: Step, claim: Claim, find: Find) -> Obligation:
    match step:
        case Written():
            gives = as_relation(step.gives)
            return Obligation(gives, partial(_not_undefined, gives), sympy.true, trusted=True)
        case Inequality():
            relation = as_relation(step.relation)
            return Obligation(relation, partial(rules.inequality, relation=relation))
        case Identity():
            left, right = _as_number(step.left), _as_number(step.right)
            fact = sympy.Eq(left, right, evaluate=False)
            return Obligation(fact, partial(rules.identity, left=left, right=right))
        case Integration():
            return _integration(step)
        case Induction():
            return _induction(step)
        case Enumeration():
            return _enumeration(step)
        case Uses():
            return _use(step, claim, find(step.claim))
    raise InputError(f"{type(step).__name__} is not a kind of step")


def as_relation(given: Any) -> sympy.Basic:
    relation = exact_expression(given)
    if not isinstance(relation, sympy.logic.boolalg.Boolean) or relation.is_Symbol:
        raise InputError(f"{given} must be a relation, such as lam > mu or Eq(m, 2)")
    return relation


def _as_number(given: Any) -> sympy.Expr:
    expression = exact_expression(given)
    if not isinstance(expression, sympy.Expr):
        raise InputError(f"{given} must be an expression, such as lam - mu")
    return expression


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
    integral, value = _as_number(step.integral), _as_number(step.value)
    if not isinstance(integral, sympy.Integral) or [len(lim) for lim in integral.limits] != [3]:
        raise InputError("Integration takes one definite Integral over one variable")
    pieces = [(_as_number(end), _as_number(form)) for end, form in step.pieces]
    _, start, end = integral.limits[0]
    if (last := pieces[-1][0] if pieces else start) != end or not pieces:
        raise InputError(f"the pieces end at {last}, but the integral at {end}")
    rule = partial(rules.integration, integral=integral, pieces=pieces, value=value)
    return Obligation(sympy.Eq(integral, value, evaluate=False), rule)


def _induction(step: Induction) -> Obligation:
    relation, over, start = as_relation(step.relation), step.over, _as_number(step.start)
    if not isinstance(over, sympy.Symbol) or not over.is_integer:
        raise InputError("induction runs over a symbol declared integer")
    rule = partial(rules.induction, relation=relation, over=over, start=start)
    return Obligation(sympy.Implies(compare(over, ">=", start), relation), rule)


def _enumeration(step: Enumeration) -> Obligation:
    relation = as_relation(step.relation)
    for key in step.over:
        if not isinstance(key, sympy.Symbol):
            raise InputError(f"Enumeration lists the values of symbols, and {key!r} is not one")
    values = {symbol: list(map(_as_number, listed)) for symbol, listed in step.over.items()}
    among = [sympy.Or(*(compare(s, "==", v) for v in listed)) for s, listed in values.items()]
    rule = partial(rules.enumeration, relation=relation, values=values)
    return Obligation(sympy.Implies(sympy.And(*among), relation), rule)


def _use(step: Uses, claim: Claim, used: Claim) -> Obligation:
    where = {_symbol_of(used, key): _as_number(value) for key, value in step.where.items()}
    if step.clause is not None:
        if not isinstance(used, RateBound):
            raise InputError(f"{used.id} is not a bound on a rate, so it has no clauses")
        used = used.of_clause(step.clause)
    use = use_of(used, claim, where)
    needs, conclusion = use.needs, use.conclusion
    stated = sympy.true if conclusion is None else conclusion
    # A variable of calculus would capture a symbol of the same name.
    inner = variables_of_calculus(sympy.Tuple(stated, *needs))
    for symbol in inner & sympy.Tuple(*where.values()).free_symbols:
        raise InputError(f"{symbol} is a variable of calculus in {used.id}; rename yours")

    def rule(premises: Premises) -> None:
        if use.first:
            use.first(premises)
        rules.instance(premises, needs, stated, where)
        if use.last:  # by now its d and L are shown to be defined, and positive
            use.last(premises)

    met = sympy.And(*(substituted(need, where) for need in needs))
    return Obligation(substituted(stated, where), rule, met, conclusion is None, use.remark)


def _symbol_of(claim: Claim, key: Any) -> sympy.Symbol:
    formulas = claim.formulas if isinstance(claim, RateBound) else statement_of(claim)
    stated = {s.name: s for s in sympy.Tuple(*formulas).free_symbols}
    if str(key) not in stated:
        raise unknown_name(f"symbol of {claim.id}:", str(key), sorted(stated))
    return stated[str(key)]
