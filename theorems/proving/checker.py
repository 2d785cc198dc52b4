"""Runs a proof from its hypotheses to its conclusion, one step at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import sympy

from theorems.claims import Claim, RateBound
from theorems.errors import InputError, unknown_name
from theorems.evaluation import exact_expression
from theorems.proving import solver
from theorems.proving.definedness import CALCULUS, sign_of, unfolded
from theorems.proving.solver import CHECKED, Answer, Outcome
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
from theorems.symbols import DEFINITIONS, C, beta, epsilon, k, m, mu, rate

Find = Callable[[Any], Claim]
Facts = list[sympy.Basic]

_RATE_DOMAIN = (m >= 2, C <= 1, rate <= 1)


@dataclass(frozen=True)
class StepResult:
    name: str
    kind: str
    fact: sympy.Basic
    answer: Answer
    argument: str = ""
    uses: str = ""

    @property
    def stated(self) -> bool:
        """Whether the step gives a formula, and not only words."""
        return bool(self.fact != sympy.true)

    @property
    def sound(self) -> bool:
        return self.answer.outcome in (Outcome.CHECKED, Outcome.TRUSTED)


def check_proof(claim: Claim, find: Find) -> list[StepResult]:
    """The claim's own steps, between a check of its hypotheses and one of its conclusions."""
    proof = _Proof(claim, find)
    results = [proof.hypotheses_can_be_met(), *map(proof.take, claim.proof)]
    if all(result.sound for result in results):
        results.append(proof.facts_agree())
    if claim.conclusion is None:
        closing = Written(
            "conclusion", "The statement is in words, so no machine ties it to these."
        )
        return [*results, proof.take(closing)]
    results.append(proof.take(Inequality("conclusion", claim.conclusion)))
    if isinstance(claim, RateBound):
        for clause in claim.clauses:
            added = sympy.And(*clause.hypotheses.values())
            results.append(proof.take(Inequality(clause.name, rate <= clause.bound, given=added)))
    return results


def check_steps(claim: Claim, steps: Iterable[Step], find: Find) -> list[StepResult]:
    """Steps under the claim's hypotheses that are not meant to reach its conclusion."""
    return list(map(_Proof(claim, find).take, steps))


def domain_of(claim: Claim) -> Facts:
    """What holds of the symbols by their meaning."""
    if not isinstance(claim, RateBound):
        return []
    return [*_RATE_DOMAIN, *([sympy.Eq(k, 1)] if claim.attack in ("direct", "fgsm") else [])]


class _Proof:
    def __init__(self, claim: Claim, find: Find) -> None:
        self.claim, self.find = claim, find
        self.domain = domain_of(claim)
        self.known: dict[str, sympy.Basic] = dict(claim.hypotheses)

    def hypotheses_can_be_met(self) -> StepResult:
        relations = [*self.domain, *self.claim.hypotheses.values()]
        if solver.contradictory(relations):
            answer = Answer(Outcome.FALSE, "the hypotheses contradict each other")
        elif solver.find_example(relations) is None:
            answer = Answer(Outcome.UNKNOWN, "no values were found that meet the hypotheses")
        else:
            answer = CHECKED
        return StepResult("the hypotheses can be met", "example", sympy.true, answer)

    def facts_agree(self) -> StepResult:
        """From a contradiction among the facts, any conclusion would follow."""
        answer = CHECKED
        if solver.contradictory([*self.domain, *self.known.values()]):
            answer = Answer(Outcome.FALSE, "the steps contradict each other or the hypotheses")
        return StepResult(
            "no contradiction is found among the steps", "example", sympy.true, answer
        )

    def take(self, step: Step) -> StepResult:
        if step.name in self.known:
            raise InputError(f"{self.claim.id}: two steps or hypotheses are named {step.name!r}")
        try:
            given = _relation(step.given)
            premises = [*self.domain, *map(self._fact, self.known if step.by is None else step.by)]
            fact, answer = self._check(step, premises, given)
        except InputError as cause:
            raise InputError(f"{self.claim.id}, step {step.name!r}: {cause}") from None
        if given != sympy.true and fact != sympy.true:
            fact = sympy.Implies(given, fact)
        # A failed step is still assumed from here on, so that one fault is reported once.
        self.known[step.name] = fact
        argument = step.argument if isinstance(step, Written) else ""
        uses = self.find(step.claim).id if isinstance(step, Uses) else ""
        return StepResult(step.name, step.kind, fact, answer, argument, uses)

    def _fact(self, name: str) -> sympy.Basic:
        if name not in self.known:
            raise unknown_name("hypothesis or earlier step", name, self.known)
        return self.known[name]

    def _check(self, step: Step, premises: Facts, given: sympy.Basic) -> tuple[sympy.Basic, Answer]:
        premises = [*premises, *sympy.And.make_args(given)]
        match step:
            case Written():
                return _relation(step.gives), Answer(Outcome.TRUSTED)
            case Inequality():
                relation = _relation(step.relation)
                return relation, solver.follows(premises, relation)
            case Identity():
                left, right = exact_expression(step.left), exact_expression(step.right)
                return sympy.Eq(left, right, evaluate=False), _identity(premises, left, right)
            case Integration():
                return _integration(premises, step)
            case Induction():
                return _induction(premises, step)
            case Enumeration():
                return _enumeration(premises, step)
            case Uses():
                return self._uses(premises, step)
        raise InputError(f"{type(step).__name__} is not a kind of step")

    def _uses(self, premises: Facts, step: Uses) -> tuple[sympy.Basic, Answer]:
        used = self.find(step.claim)
        where = {
            _symbol_of(used, key): exact_expression(value) for key, value in step.where.items()
        }
        if isinstance(used, RateBound):
            if set(where) - {mu, beta, epsilon}:
                raise InputError("only mu, beta and epsilon of a rate's bound can be replaced")
            claim = self.claim
            same = isinstance(claim, RateBound) and claim.law == used.law
            if not (same and isinstance(claim, RateBound) and used.covers(claim.attack)):
                # Its `rate` is another quantity, so only a written step can draw on it.
                needed = _replaced(used.hypotheses.values(), where)
                return sympy.true, _only_trusted(_all(premises, needed))
        needs = [*used.hypotheses.values(), *(d for d in domain_of(used) if not d.has(k))]
        conclusion = sympy.true if used.conclusion is None else used.conclusion
        # A variable of calculus would capture a symbol of the same name.
        parts = sympy.Tuple(conclusion, *needs).atoms(*CALCULUS)
        inner = {v for part in parts for v in getattr(part, "variables", part.args[1:2])}
        for symbol in inner & sympy.Tuple(*where.values()).free_symbols:
            raise InputError(f"{symbol} is a variable of calculus in {used.id}; rename yours")
        goals = _replaced(needs, where)
        for symbol, value in where.items():
            if symbol.is_integer and not value.is_integer:
                return sympy.true, Answer(Outcome.UNKNOWN, f"{value} may not be a whole number")
            goals.append(sign_of(symbol, value))
        fact = _replaced([conclusion], where)[0]
        answer = _first(
            [*(solver.is_defined(premises, v) for v in where.values()), _all(premises, goals)]
        )
        return fact, _only_trusted(answer) if used.conclusion is None else answer


def _only_trusted(answer: Answer) -> Answer:
    """For the use of a claim that gives no formula: only its hypotheses were checked."""
    return Answer(Outcome.TRUSTED) if answer.outcome is Outcome.CHECKED else answer


def _relation(given: Any) -> sympy.Basic:
    relation = exact_expression(given)
    if not isinstance(relation, sympy.logic.boolalg.Boolean) or relation.is_Symbol:
        raise InputError(f"{given} must be a relation, such as lam > mu or Eq(m, 2)")
    return relation


def _symbol_of(claim: Claim, key: Any) -> sympy.Symbol:
    formulas = [
        *claim.hypotheses.values(),
        *([] if claim.conclusion is None else [claim.conclusion]),
    ]
    stated = {s.name: s for f in formulas for s in unfolded(f).free_symbols}
    if str(key) not in stated:
        raise unknown_name(f"symbol of {claim.id}:", str(key), sorted(stated))
    return stated[str(key)]


def _replaced(relations: Iterable[sympy.Basic], where: dict[Any, Any]) -> Facts:
    changed = {s: d for s, d in DEFINITIONS.items() if d.free_symbols & set(where)}
    return [relation.subs(changed).subs(where, simultaneous=True) for relation in relations]


def _first(answers: Iterable[Answer]) -> Answer:
    return next((answer for answer in answers if answer is not CHECKED), CHECKED)


def _all(premises: Facts, goals: Sequence[sympy.Basic]) -> Answer:
    for goal in goals:
        answer = solver.follows(premises, goal)
        if answer is not CHECKED:
            return Answer(answer.outcome, f"{goal}: {answer.reason}", answer.counterexample)
    return CHECKED


def _identity(premises: Facts, left: sympy.Expr, right: sympy.Expr) -> Answer:
    worked = unfolded(left).doit(), unfolded(right).doit()
    defined = _first(solver.is_defined(premises, side) for side in (left, right, *worked))
    if defined is not CHECKED:
        return defined
    gap = worked[0] - worked[1]
    piecewise = gap.has(sympy.Piecewise, sympy.Max, sympy.Min)  # z3 is far quicker at those
    if sympy.expand(gap) == 0 or (not piecewise and sympy.simplify(gap) == 0):
        return CHECKED
    return solver.follows(premises, sympy.Eq(*worked, evaluate=False))


def _integration(premises: Facts, step: Integration) -> tuple[sympy.Basic, Answer]:
    integral, value = exact_expression(step.integral), exact_expression(step.value)
    fact, integral = sympy.Eq(integral, value, evaluate=False), unfolded(integral)
    if not isinstance(integral, sympy.Integral) or [len(lim) for lim in integral.limits] != [3]:
        raise InputError("Integration takes one definite Integral over one variable")
    variable, start, end = integral.limits[0]
    inside = sympy.Dummy(variable.name, real=True)
    # Outside the integral the same name would be another quantity.
    if any(variable in premise.free_symbols for premise in premises):
        raise InputError(f"{variable} is both a variable of integration and in a hypothesis")
    total, answers = sympy.S.Zero, []
    for upper, form in (map(unfolded, map(exact_expression, piece)) for piece in step.pieces):
        within = [*premises, inside > start, *([] if upper == sympy.oo else [inside < upper])]
        agrees = sympy.Eq(integral.function, form, evaluate=False).subs(variable, inside)
        answers.append(_all(within, [agrees, sign_of(variable, inside)]))
        answers.append(CHECKED if upper == sympy.oo else solver.follows(premises, start <= upper))
        total, start = total + sympy.Integral(form, (variable, start, upper)), upper
    if start != end:
        raise InputError(f"the pieces end at {start}, but the integral at {end}")
    return fact, _first([*answers, _identity(premises, total, value)])


def _induction(premises: Facts, step: Induction) -> tuple[sympy.Basic, Answer]:
    relation, over = _relation(step.relation), step.over
    if not getattr(over, "is_integer", False) or step.start < 0:
        raise InputError("induction runs over a symbol declared integer, from 0 or later")
    # A premise about this value of `over` says nothing about the smaller ones.
    general = [premise for premise in premises if not premise.has(over)]
    index = sympy.Dummy(over.name, integer=True, nonnegative=True)
    assumed = [*general, index >= step.start, relation.subs(over, index)]
    answer = _all(general, [relation.subs(over, step.start)])
    if answer is CHECKED:
        answer = _all(assumed, [relation.subs(over, index + 1)])
    return sympy.Implies(over >= step.start, relation), answer


def _enumeration(premises: Facts, step: Enumeration) -> tuple[sympy.Basic, Answer]:
    relation = _relation(step.relation)
    values = {symbol: list(map(exact_expression, listed)) for symbol, listed in step.over.items()}
    among = [sympy.Or(*(sympy.Eq(s, v) for v in listed)) for s, listed in values.items()]
    fact = sympy.Implies(sympy.And(*among), relation)
    for case in product(*values.values()):
        chosen = dict(zip(values, case, strict=True))
        if relation.subs(chosen) != sympy.true:
            answer = solver.follows([*premises, *map(sympy.Eq, chosen, case)], relation)
            if answer is not CHECKED:
                return fact, answer
    return fact, CHECKED
