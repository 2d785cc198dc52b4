"""Proofs and numerical witnesses, turned into evidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import sympy

from theorems.claims import Claim, RateBound, Witness
from theorems.errors import InputError
from theorems.evidence import (
    Attempt,
    CheckedStep,
    CheckedSteps,
    Evidence,
    Finding,
    PrintedSteps,
    Proof,
    Replay,
    finding_of_replay,
    replayed_step,
)
from theorems.notation import formula, tex
from theorems.probability.counterexamples import counterexample, listed_instance
from theorems.probability.variables import is_random, read
from theorems.proving import solver
from theorems.proving.checker import Outcome, StepResult, check_proof, check_steps
from theorems.proving.declarations import require_plain_reading
from theorems.proving.domains import domain_of
from theorems.proving.examples import confirmed, find_example
from theorems.proving.formulas import Unchecked
from theorems.proving.obligations import Find, quantities_of, ranges_in, statement_of
from theorems.steps import Uses, Written
from theorems.symbols import blind, rate


def example_of(claim: Claim) -> dict[sympy.Symbol, Fraction]:
    """Values that meet the hypotheses, if any are found. Contradictory ones are bad input."""
    domain, named = domain_of(claim), dict(claim.hypotheses)
    if any(map(is_random, named.values())):  # the checker reports on these
        return {}
    if not solver.contradictory([*domain, *named.values()]):
        return find_example([*domain, *named.values()]) or {}
    for name in list(named):
        if solver.contradictory([*domain, *(h for other, h in named.items() if other != name)]):
            del named[name]
    listed = " and ".join(f"{name!r} ({formula(h)})" for name, h in named.items())
    raise InputError(f"{claim.id}: the hypotheses are contradictory: nothing meets {listed}")


def symbolic_evidence(claim: Claim, find: Find) -> Iterator[Evidence]:
    """All the evidence on a claim that needs no network."""
    results = check_proof(claim, find) if claim.proof else []
    if results:
        yield _proof_evidence(Proof, results)
    if not results or not all(result.sound for result in results):
        refuting = list(_counterexample_to(claim, find))
        yield from refuting if refuting or results else _one_try(claim, find)
    if claim.printed_steps:
        yield _proof_evidence(PrintedSteps, check_steps(claim, claim.printed_steps, find))
    for witness in claim.witnesses:
        if _is_for_all_values(claim, find):
            met = list(claim.hypotheses.values())
            breaks = _breaks(witness, met, claim.conclusion)
            yield Replay(
                finding_of_replay(breaks), witness.story, exact=True, values=_shown(witness)
            )
    for step in claim.broken_steps:
        if step.relation is not None:
            breaks = _breaks(step.witness, [], step.relation)
            yield replayed_step(step.name, breaks, step.witness.story, values=_shown(step.witness))


def _one_try(claim: Claim, find: Find) -> Iterator[Evidence]:
    """For a claim with no steps. If the try fails, that counts for nothing against the claim.

    With no fact about a rate, the solver could prove only a bound that says nothing.
    """
    if claim.conclusion is None or claim.witnesses or claim.formal or isinstance(claim, RateBound):
        return
    try:
        results = check_proof(claim, find)
    except InputError as cause:  # such as a function that only a check of the claim can evaluate
        reason = str(cause)
    else:
        if (failed := next((result for result in results if not result.sound), None)) is None:
            yield _proof_evidence(Proof, results)
            return
        reason = _reason(failed) + (f". Note that {failed.remark}" if failed.remark else "")
    summary = f"It has no steps, and one try by the solver did not prove it: {reason}."
    if unassumed := [formula(r) for r in ranges_in(claim) if r not in claim.hypotheses.values()]:
        summary += f" Only a RateBound assumes {' and '.join(unassumed)}; add what you need."
    if not claim.quantities and claim.conclusion.has(rate):
        summary += " Only in a RateBound is `rate` the rate of an attack, which can be measured."
    yield Attempt(Finding.SILENT, summary)


def derivation(claim: RateBound, known: Iterable[RateBound], find: Find) -> Iterator[Evidence]:
    """The one try for a bound with no steps: whether it follows from one of the `known` bounds."""
    for other in known:
        if other.law == claim.law and other.covers(claim.attack):
            step = Uses(f"by {other.id}", other.id)
            if not all(result.sound for result in check_steps(claim, [step], find)):
                continue
            if all(result.sound for result in check_proof(replace(claim, proof=[step]), find)):
                summary = (
                    f"The solver derives it from {other.id}. To make that its proof, add "
                    f'proof=[Uses("{step.name}", "{other.id}")].'
                )
                yield Attempt(Finding.SILENT, summary, follows_from=other.id)
                return
    summary = "It has no steps, and the solver does not derive it from one built-in bound alone."
    yield Attempt(Finding.SILENT, summary)


def _is_for_all_values(claim: Claim, find: Find) -> bool:
    """Values of a rate or of another quantity refute nothing, as no network may have them.

    That goes for the quantities of all the claims that it rests on, declared here or not.
    """
    if claim.conclusion is None or claim.quantities:
        return False
    meaningful, seen, pending = {rate, blind}, {claim}, [claim]
    while pending:
        used = {find(step.claim) for step in pending.pop().proof if isinstance(step, Uses)} - seen
        meaningful.update(*(other.quantities for other in used))
        seen |= used
        pending += used
    return not sympy.Tuple(*statement_of(claim)).free_symbols & meaningful


def _counterexample_to(claim: Claim, find: Find) -> Iterator[Evidence]:
    """For a claim that is only a formula. A written step may give its symbols further meaning."""
    in_words = any(isinstance(step, Written) for step in claim.proof)
    if in_words or claim.witnesses or not _is_for_all_values(claim, find):
        return
    try:
        require_plain_reading(statement_of(claim), quantities_of(claim))
    except Unchecked:
        return
    met = [*claim.hypotheses.values(), *ranges_in(claim)]  # no one means C = 2
    # A conclusion that is plain `false` was settled by SymPy, which confirms nothing.
    if claim.conclusion != sympy.false and (found := counterexample(met, claim.conclusion)):
        instance, values = found
        summary = instance.failure(values)
        yield Replay(Finding.REFUTES, summary, exact=True, values=instance.named(values))


def _breaks(witness: Witness, hypotheses: list[sympy.Basic], conclusion: sympy.Basic) -> bool:
    symbols = sympy.Tuple(*map(read, (conclusion, *hypotheses))).free_symbols
    values = {s: Fraction(witness.values[s.name]) for s in symbols if s.name in witness.values}
    counts = {
        symbol: sympy.Rational(value) for symbol, value in values.items() if symbol.is_integer
    }
    instance = listed_instance(hypotheses, conclusion, counts)
    return (
        instance is not None and confirmed(instance.met, values) and instance.holds(values) is False
    )


def _shown(witness: Witness) -> dict[str, str]:
    return {name: str(value) for name, value in witness.values.items()}


def _proof_evidence(kind: type[CheckedSteps], results: Sequence[StepResult]) -> Evidence:
    evidence = partial(
        kind,
        steps=[_checked_step(result) for result in results],
        checked_by=sorted(set().union(*(result.checked_by for result in results))),
    )
    for result in results:
        if not result.sound:
            summary = f"Step {result.name!r} fails: {_reason(result)}."
            remarks = dict.fromkeys(r.remark for r in results)
            summary += "".join(f" Note that {remark}." for remark in remarks if remark)
            return evidence(Finding.FAILS, summary)
    own = [result for result in results if result.kind != "example"]
    trusted = sum(result.answer.outcome is Outcome.TRUSTED for result in own)
    if trusted:
        summary = f"{len(own) - trusted} of {len(own)} steps are machine-checked; "
        summary += f"{trusted} {'is' if trusted == 1 else 'are'} only written down or cited."
        summary += "".join(f" {r.argument}" for r in own if r.added_on_trust)
        return evidence(Finding.SILENT, summary)
    finding = Finding.PROVES if kind is Proof else Finding.SILENT
    count = f"All {len(own)} steps are" if len(own) > 1 else "Its one step is"
    return evidence(finding, f"{count} machine-checked.")


def _reason(failed: StepResult) -> str:
    at = ", ".join(f"{k} = {v}" for k, v in _by_name(failed.answer.counterexample or {}).items())
    return failed.answer.reason + (f", at {at}" if at else "")


def _by_name(values: solver.Assignment) -> dict[str, str]:
    return {symbol.name: str(values[symbol]) for symbol in sorted(values, key=str)}


def _checked_step(result: StepResult) -> CheckedStep:
    return CheckedStep(
        name=result.name,
        kind=result.kind,
        outcome=result.answer.outcome.value,
        reason=result.answer.reason,
        fact=formula(result.fact) if result.stated else "",
        tex=tex(result.fact) if result.stated else "",
        argument=" ".join(result.argument.split()),
        uses=result.uses,
        counterexample=_by_name(result.answer.counterexample or {}),
    )
