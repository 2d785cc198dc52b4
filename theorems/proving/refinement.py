"""z3, told more true facts each time that its model breaks some.

There are too many facts about exp, log and powers to give them all. So z3 starts from a few, and
each spurious model is ruled out by the simplest that it breaks, as in incremental linearization.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, tee
from typing import Any

import sympy
import z3

from theorems.errors import InputError
from theorems.evaluation import Undefined, as_float, decide, enclose
from theorems.notation import formula
from theorems.proving import solver
from theorems.proving.declarations import admits
from theorems.proving.facts import Facts
from theorems.proving.translation import Translation

_ROUNDS, _FACTS_A_ROUND = 60, 2
# With many variables z3's numbers grow long, and each unit of its work takes far longer.
_FEW_VARIABLES, _WORK_WITH_MANY = 12, 120_000
_OUT_OF_WORK = "It ran out of work: name the only facts to use with by=, or take a smaller step"


@dataclass(frozen=True)
class Attempt:
    """The relations are `contradictory`, or `values` meet them, or else z3 `lacked` something."""

    contradictory: bool = False
    values: solver.Assignment | None = None
    lacked: str = ""


def refine(relations: Iterable[sympy.Basic]) -> Attempt:
    return _refine(tuple(relations), solver.WORK)


@lru_cache(maxsize=64)  # a step that fails is asked about again, for its counterexample
def _refine(relations: tuple[sympy.Basic, ...], work: tuple[int, ...]) -> Attempt:
    translation = Translation()
    formulas = [translation.formula(relation) for relation in relations]
    typed, facts = dict(translation.atoms), Facts(translation)
    formulas += facts.basic()
    further, model = facts.further(), None
    if len(translation.variables) + len(typed) > _FEW_VARIABLES:
        work = tuple(min(limit, _WORK_WITH_MANY) for limit in work)
    for _ in range(_ROUNDS):
        answer, found = solver.check(formulas, translation.context, work)
        if answer == z3.unsat:
            return Attempt(contradictory=True)
        if answer == z3.unknown:
            misjudged = _misjudged(translation, typed, model) if model is not None else ""
            return Attempt(lacked=". ".join(filter(None, [_OUT_OF_WORK, misjudged])))
        model, values = found, solver.assignment(translation, found)
        if _meet(values, relations):
            return Attempt(values=values)
        further, again = tee(further)
        batches = chain(again, facts.around(partial(solver.value_in, model)))
        if not (broken := _first_broken(batches, model)):
            break
        formulas += broken
    return Attempt(lacked=_misjudged(translation, typed, model))


def _meet(values: solver.Assignment, relations: Iterable[sympy.Basic]) -> bool:
    try:
        declared = all(admits(symbol, value) for symbol, value in values.items())
        return declared and all(decide(relation, values) for relation in relations)
    except InputError:
        return False


def _first_broken(batches: Iterable[list[Any]], model: Any) -> list[Any]:
    for batch in batches:
        if broken := [fact for fact in batch if z3.is_false(model.eval(fact, True))]:
            return broken[:_FACTS_A_ROUND]
    return []


def _misjudged(translation: Translation, atoms: Mapping[sympy.Basic, Any], model: Any) -> str:
    """Where the last model is furthest from the truth, which is what a step should settle."""
    values, errors = solver.assignment(translation, model), []
    for symbol in values:
        if not admits(symbol, values[symbol]):
            return (
                f"It knows too little of what {symbol} is declared to be, and tried "
                f"{symbol} = {as_float(values[symbol]):.6g}: use Induction or Enumeration"
            )
    for atom, variable in atoms.items():
        try:
            true = enclose(atom, values).middle
        except Undefined:
            continue
        except InputError:
            return f"It knows only what the steps say of {formula(atom)}: add one that bounds it"
        taken = as_float(solver.value_in(model, variable))
        errors.append((abs(taken - true) / (1 + abs(true)), atom, taken, true))
    if not any(entry[0] for entry in errors):
        return "The step may be false at irrational values only, which cannot be confirmed"
    _, atom, taken, true = max(errors, key=lambda entry: entry[0])
    own = sorted((s for s in values if atom.has(s)), key=str)
    at = ", ".join(f"{formula(symbol)} = {as_float(values[symbol]):.6g}" for symbol in own)
    return (
        f"It lacked a bound on {formula(atom)} from {'above' if taken > true else 'below'}: "
        f"nothing that it knows rules out {taken:.6g}{f' at {at}' if at else ''}, where the value "
        f"is {true:.6g}"
    )
