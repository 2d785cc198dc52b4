"""A step as its author typed it, read into the fact that it gives and the rule that checks it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy

from theorems.claims import ANY_LAW, Claim, RateBound
from theorems.errors import InputError, unknown_name
from theorems.evaluation import exact_expression
from theorems.formal.setting import existential
from theorems.proving import rules
from theorems.proving.definedness import UnknownFunction
from theorems.proving.densities import with_bounded_density
from theorems.proving.examples import find_example
from theorems.proving.formulas import Unchecked, compare, substituted, variables_of_calculus
from theorems.proving.premises import Premises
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
from theorems.symbols import QUANTITIES, C, beta, d, epsilon, k, m, mu, rate

Find = Callable[[Any], Claim]

_RATE_DOMAIN: tuple[sympy.Basic, ...] = (m >= 2, C <= 1, rate <= 1)


@dataclass(frozen=True)
class Obligation:
    """A step gives `fact` once `rule` passes. If the rule vouches for less, that is `shown`."""

    fact: sympy.Basic
    rule: Callable[[Premises], None]
    shown: sympy.Basic | None = None
    trusted: bool = False
    remark: str = ""


def domain_of(claim: Claim) -> list[sympy.Basic]:
    """What holds of the symbols by their meaning."""
    if not isinstance(claim, RateBound):
        return []
    return [*_RATE_DOMAIN, *([sympy.Eq(k, 1)] if claim.attack in ("direct", "fgsm") else [])]


def ranges_in(claim: Claim) -> list[sympy.Basic]:
    """What its symbols would obey in a bound on a rate. A plain claim does not assume that."""
    used = sympy.Tuple(*statement_of(claim)).free_symbols
    return [relation for relation in _RATE_DOMAIN if relation.free_symbols <= used]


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
    if step.clause is not None:
        if not isinstance(used, RateBound):
            raise InputError(f"{used.id} is not a bound on a rate, so it has no clauses")
        used = used.of_clause(step.clause)
    where = {_symbol_of(used, key): _as_number(value) for key, value in step.where.items()}
    needs, conclusion, remark = list(used.hypotheses.values()), used.conclusion, ""
    general = isinstance(used, RateBound) and used.law == ANY_LAW
    if isinstance(used, RateBound):
        if set(where) - {mu, beta, epsilon, *used.parameters, *([d] if general else [])}:
            raise InputError(
                "only mu, beta and epsilon of a rate's bound, its parameters, and d for any law, "
                "can be replaced"
            )
        if (
            isinstance(claim, RateBound)
            and used.law in (claim.law, ANY_LAW)
            and used.covers(claim.attack)
        ):
            needs += _RATE_DOMAIN
        else:  # its `rate` is another quantity, so only a written step can draw on it
            conclusion = None
            remark = f"{used.id} is about {used.attack} under {used.masks}, so it gives no fact"
    if not _means_the_same(used, claim, where):
        needs, conclusion = [], None  # its formulas speak of other objects
        # Where Coq proves the claim, its steps only explain, and may draw on any result.
        is_told = not (claim.formal or isinstance(claim, RateBound))
        if is_told and not used.quantities.items() <= claim.quantities.items():
            names = ", ".join(map(str, used.quantities))
            remark = (
                f"{used.id} gives no fact unless {names} mean the same here; add "
                "its quantities to this claim, with quantities="
            )
    stated = sympy.true if conclusion is None else conclusion
    # A variable of calculus would capture a symbol of the same name.
    inner = variables_of_calculus(sympy.Tuple(stated, *needs))
    for symbol in inner & sympy.Tuple(*where.values()).free_symbols:
        raise InputError(f"{symbol} is a variable of calculus in {used.id}; rename yours")
    rule: Callable[[Premises], None]
    rule = partial(rules.instance, hypotheses=needs, conclusion=stated, where=where)
    if general and isinstance(claim, RateBound):
        rule = with_bounded_density(rule, claim.law, where)
    met = sympy.And(*(substituted(need, where) for need in needs))
    return Obligation(substituted(stated, where), rule, met, conclusion is None, remark)


def _means_the_same(used: Claim, claim: Claim, where: Mapping[Any, Any]) -> bool:
    """A quantity may depend on any symbol of its claim, so replacing one makes it another.

    Of one that merely exists, nothing follows for the value that another claim has in mind.
    """
    if not used.quantities:
        return True
    kept = all(symbol == value for symbol, value in where.items())
    return (
        kept
        and not existential(used.quantities)
        and used.quantities.items() <= claim.quantities.items()
    )


def _symbol_of(claim: Claim, key: Any) -> sympy.Symbol:
    stated = {s.name: s for s in sympy.Tuple(*statement_of(claim)).free_symbols}
    if str(key) not in stated:
        raise unknown_name(f"symbol of {claim.id}:", str(key), sorted(stated))
    return stated[str(key)]
