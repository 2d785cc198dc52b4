"""Runs a proof from its hypotheses to its conclusion, one step at a time."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import sympy

from theorems.claims import Claim, RateBound
from theorems.errors import InputError, unknown_name
from theorems.law_formulas import DISTRIBUTIONS
from theorems.probability.listing import Listing, Need
from theorems.probability.variables import is_random
from theorems.proving import rules, solver
from theorems.proving.citing import citation
from theorems.proving.declarations import require_plain_reading
from theorems.proving.definedness import users_functions
from theorems.proving.domains import domain_of
from theorems.proving.examples import find_example, simple_example
from theorems.proving.formulas import (
    Unchecked,
    compare,
    require_no_quantity_held,
    require_true_signs,
    sympy_may_fail,
    variables_of_calculus,
)
from theorems.proving.obligations import (
    Find,
    as_relation,
    obligation,
    quantities_of,
    statement_of,
)
from theorems.proving.premises import GAVE_UP, Premises
from theorems.proving.refinement import refine
from theorems.proving.second_opinion import require_agreement
from theorems.steps import Inequality, Step, Uses, Written
from theorems.symbols import MEANINGS, rate

_SETTLED_AS_TYPED = (
    "SymPy turned it into True as it was typed, perhaps on a numerical guess, so nothing is left "
    "to check; write it as in Le(a, b, evaluate=False)"
)


class Outcome(StrEnum):
    CHECKED = "checked"
    FALSE = "false"
    UNKNOWN = "unknown"
    TRUSTED = "trusted"


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    reason: str = ""
    counterexample: solver.Assignment | None = None


@dataclass(frozen=True)
class StepResult:
    name: str
    kind: str
    fact: sympy.Basic
    answer: Answer
    argument: str = ""
    uses: str = ""
    checked_by: frozenset[str] = frozenset()
    # The checker added it, so the author of the proof must be told why.
    added_on_trust: bool = False
    # What may explain why it, or a later step, fails.
    remark: str = ""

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
    if unreadable := proof.why_not_listed():
        return [StepResult("the outcomes can be listed", "example", sympy.true, unreadable)]
    results = [proof.hypotheses_can_be_met(), *map(proof.take, claim.proof)]
    if all(result.sound for result in results):
        results.append(proof.facts_agree())
    if claim.conclusion is None:
        closing = Written(
            "conclusion", "The statement is in words, so no machine ties it to these."
        )
        return [*results, proof.take(closing)]
    if claim.conclusion == sympy.true:
        unread = Answer(Outcome.UNKNOWN, _SETTLED_AS_TYPED)
        return [*results, StepResult("conclusion", Inequality.kind, sympy.true, unread)]
    results.append(proof.take(Inequality("conclusion", claim.conclusion)))
    if isinstance(claim, RateBound):
        for clause in claim.clauses:
            added = clause.condition
            bounded = Inequality(clause.name, compare(rate, "<=", clause.bound), given=added)
            if added != sympy.true:
                met = proof.hypotheses_can_be_met(added)
                results.append(replace(met, name=f"the hypotheses of “{clause.name}” can be met"))
            results.append(proof.take(bounded))
    if all(result.answer.outcome is Outcome.CHECKED for result in results):
        results += [replace(proof.take(s), added_on_trust=True) for s in proof.still_on_trust()]
    return results


def check_steps(claim: Claim, steps: Iterable[Step], find: Find) -> list[StepResult]:
    """Steps under the claim's hypotheses that are not meant to reach its conclusion."""
    proof = _Proof(replace(claim, proof=list(steps)), find)
    return list(map(proof.take, proof.claim.proof))


class _Proof:
    def __init__(self, claim: Claim, find: Find) -> None:
        self.claim, self.find = claim, find
        self.domain = domain_of(claim, (find(s.claim) for s in claim.proof if isinstance(s, Uses)))
        self.listing, self.known = Listing(), dict[str, sympy.Basic]()  # as plain algebra
        with suppress(Unchecked), sympy_may_fail():
            self.known = {name: self.listing.plain(h) for name, h in claim.hypotheses.items()}

    def why_not_listed(self) -> Answer | None:
        try:
            with sympy_may_fail():
                for stated in (*self.claim.hypotheses.values(), self.claim.conclusion):
                    self.listing.needs(sympy.true if stated is None else stated)
        except Unchecked as cause:
            return Answer(Outcome.UNKNOWN, str(cause))
        return None

    def hypotheses_can_be_met(self, *added: sympy.Basic) -> StepResult:
        assumed = [*self.claim.hypotheses.values(), *added]
        relations = [*self.domain, *map(self.listing.plain, assumed), *self.listing.unlisted.ranges]
        relations += [need.relation for each in assumed for need in self.listing.needs(each)]
        answer = Answer(Outcome.CHECKED)
        try:
            require_plain_reading(statement_of(self.claim), quantities_of(self.claim))
            if solver.contradictory(relations):
                answer = Answer(Outcome.FALSE, "the hypotheses contradict each other")
            elif find_example(relations) is None:
                raise Unchecked("no values were found that meet the hypotheses")
        except Unchecked as cause:
            answer = Answer(Outcome.UNKNOWN, str(cause))
        return StepResult("the hypotheses can be met", "example", sympy.true, answer)

    def facts_agree(self) -> StepResult:
        """From a contradiction among the facts, any conclusion would follow."""
        answer = Answer(Outcome.CHECKED)
        if solver.contradictory([*self.domain, *self.known.values()]):
            answer = Answer(Outcome.FALSE, "the steps contradict each other or the hypotheses")
        return StepResult(
            "no contradiction is found among the steps", "example", sympy.true, answer
        )

    def still_on_trust(self) -> Iterable[Written]:
        """What the claim says or relies on beyond its formulas."""
        claim = self.claim
        if names := ", ".join(sorted(users_functions(sympy.Tuple(*self.known.values())))):
            argument = f"The domain and the enclosure of {names} are taken on trust."
            yield Written("functions from outside the toolkit", argument)
        law = DISTRIBUTIONS.get(claim.law) if isinstance(claim, RateBound) else None
        if law is not None and law.own_sampler:
            argument = (
                f"The proof is about the law's {law.kind}, and only a statistical test ties the "
                "law's own sampler to that. Leave the sampler out, and it is derived."
            )
            yield Written("the masks follow the law's formula", argument)
        if isinstance(claim, RateBound) and claim.uniform:
            steps = [s for s in claim.proof if isinstance(s, Uses) and s.clause is None]
            used = [self.find(step.claim) for step in steps if step.given is True]
            if not any(isinstance(other, RateBound) and other.uniform for other in used):
                argument = "The steps give the rate, which does not make the direction uniform."
                yield Written("the direction is uniform", argument)

    def take(self, step: Step) -> StepResult:
        if step.name in self.known:
            raise InputError(f"{self.claim.id}: two steps or hypotheses are named {step.name!r}")
        fact = plain = sympy.true
        answer, tools, remark, listing = Answer(Outcome.CHECKED), set[str](), "", self.listing
        try:
            given = as_relation(step.given)
            facts = (*self.domain, *map(self._fact, self.known if step.by is None else step.by))
            with sympy_may_fail():
                if isinstance(step, Uses):
                    owed = citation(step, self.claim, self.find(step.claim), listing)
                else:
                    owed = obligation(step, listing.plain)
                fact = owed.fact if given == sympy.true else sympy.Implies(given, owed.fact)
                plain, remark = listing.plain(fact), owed.remark
                unrelated = self._of_another_claim(fact) if isinstance(step, Uses) else set()
                require_no_quantity_held(fact, quantities_of(self.claim), unrelated)
                require_true_signs(plain)
                premises = self._with_chance(Premises(facts, tools), listing.needs(given))
                premises = premises.assuming(listing.plain(given))
                premises = self._with_chance(premises, [*listing.needs(owed.fact), *owed.needs])
                tools.update(["exact"] if is_random(fact) else [])
                _apply(owed.rule, premises)
        except InputError as cause:
            raise InputError(f"{self.claim.id}, step {step.name!r}: {cause}") from None
        except Unchecked as cause:
            answer, tools, remark = _failure(cause), set(), remark or listing.why_unlisted()
            if any(map(listing.unlisted.stands_for_one, answer.counterexample or ())):
                answer = Answer(Outcome.UNKNOWN, f"{answer.reason} from what is known")
        else:
            shown = listing.plain(owed.fact) if owed.shown is None else owed.shown
            require_agreement(premises.facts, shown, f"{self.claim.id}, step {step.name!r}")
            if owed.trusted:
                answer, tools = Answer(Outcome.TRUSTED, owed.remark), set()
        # A failed step is still assumed from here on, so that one fault is reported once.
        self.known[step.name] = plain
        argument = step.argument if isinstance(step, Written) else ""
        uses = self.find(step.claim).id if isinstance(step, Uses) else ""
        return StepResult(
            step.name, step.kind, fact, answer, argument, uses, frozenset(tools), remark=remark
        )

    def _with_chance(self, premises: Premises, needs: Iterable[Need]) -> Premises:
        """With what the rules of probability add, once the `needs` are shown."""
        unlisted = self.listing.unlisted
        premises = premises.assuming(*unlisted.ranges, *unlisted.orders(premises))
        for need in needs:
            try:
                _apply(partial(rules.inequality, relation=need.relation), premises)
            except Unchecked as cause:
                raise Unchecked(need.reason or str(cause), cause.denial) from None
        return premises

    def _of_another_claim(self, fact: sympy.Basic) -> set[sympy.Symbol]:
        """The variables of its calculus that mean nothing here."""
        own = sympy.Tuple(*statement_of(self.claim), *MEANINGS).free_symbols
        return variables_of_calculus(fact) - own

    def _fact(self, name: str) -> sympy.Basic:
        if name not in self.known:
            raise unknown_name("hypothesis or earlier step", name, self.known)
        return self.known[name]


def _apply(rule: Callable[[Premises], None], premises: Premises) -> None:
    """Only a step that no simple values refute is worth the solver's thorough try."""
    try:
        rule(premises)
    except Unchecked as cause:
        if cause.denial and simple_example(cause.denial) is not None:
            raise
        rule(replace(premises, thorough=True))


def _failure(cause: Unchecked) -> Answer:
    if not cause.denial:
        return Answer(Outcome.UNKNOWN, str(cause))
    if (values := find_example(cause.denial)) is not None:
        return Answer(Outcome.FALSE, str(cause).replace(GAVE_UP, "it does not follow"), values)
    lacked = refine(cause.denial).lacked
    return Answer(Outcome.UNKNOWN, f"{cause}. {lacked}" if lacked else str(cause))
