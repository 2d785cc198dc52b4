"""Whether a relation follows from others: yes, no with a confirmed counterexample, or unknown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any

import sympy
import z3

from theorems.errors import InputError
from theorems.evaluation import Undefined, decide, enclose
from theorems.proving.definedness import CALCULUS, conditions, sign_of, unfolded
from theorems.proving.translation import Translation
from theorems.symbols import DEFINITIONS

Assignment = dict[sympy.Symbol, Fraction]

# In z3's own unit of work, so that an answer never depends on the machine's speed.
_WORK = (30_000, 600_000)
# Only against a hang in arithmetic that z3 does not count. It can lose a proof, never make one.
_RUNAWAY_MILLISECONDS = 30_000
_PINNED_TRIES = 120
_REALS = [Fraction(v, 100) for v in (100, 50, 200, 10, 1000, 25, 10**4, 1, 10**6, 0, -100, -50)]
_WHOLE = [Fraction(v) for v in (1, 2, 3, 10, 4, 0, 100, -1)]


class Outcome(StrEnum):
    CHECKED = "checked"
    FALSE = "false"
    UNKNOWN = "unknown"
    TRUSTED = "trusted"


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    reason: str = ""
    counterexample: Assignment | None = None


CHECKED = Answer(Outcome.CHECKED)


def follows(premises: Sequence[sympy.Basic], goal: sympy.Basic) -> Answer:
    """Whether `goal` is defined and true wherever the premises are."""
    answer = is_defined(premises, goal)
    return _follows(premises, goal) if answer is CHECKED else answer


def is_defined(premises: Sequence[sympy.Basic], formula: sympy.Basic) -> Answer:
    for condition in dict.fromkeys(conditions(formula)):
        answer = _follows(premises, condition)
        if answer is not CHECKED:
            reason = f"it may be undefined: {condition} is not shown"
            return Answer(answer.outcome, reason, answer.counterexample)
    return CHECKED


def contradictory(relations: Sequence[sympy.Basic]) -> bool:
    return _solve(relations)[0] == z3.unsat


def find_example(relations: Sequence[sympy.Basic]) -> Assignment | None:
    """Values that meet every relation, confirmed in exact or interval arithmetic."""
    answer, values = _solve(relations)
    if answer == z3.unsat:
        return None
    if values is not None and confirmed(relations, values):
        return values
    # The model leaned on the slack in an atom. Fix the atoms' symbols, and so the atoms.
    translation = Translation()
    for relation in relations:
        translation.formula(relation)
    inner = set().union(*(unfolded(atom).free_symbols for atom in translation.atoms))
    symbols = sorted(inner or set(translation.variables) - set(DEFINITIONS), key=str)
    for attempt, pinned in enumerate(_spread(symbols)):
        if all(decide(r, pinned) for r in relations if r.free_symbols <= set(pinned) and _plain(r)):
            values = _solve(relations, pinned, upper=attempt % 2 == 0)[1]
            if values is not None and confirmed(relations, values):
                return values
    return None


def _follows(premises: Sequence[sympy.Basic], goal: sympy.Basic) -> Answer:
    if goal == sympy.true:
        return CHECKED
    denial = sympy.Not(goal, evaluate=False) if not goal.is_Relational else goal.negated
    symbols = goal.free_symbols | unfolded(goal).free_symbols
    near = [premise for premise in premises if premise.free_symbols <= symbols]
    for chosen in dict.fromkeys((tuple(near), tuple(premises))):
        if contradictory([*chosen, denial]):
            return CHECKED
    counterexample = find_example([*premises, denial])
    if counterexample is None:
        return Answer(Outcome.UNKNOWN, "the solver gave up, which proves nothing")
    return Answer(Outcome.FALSE, "it does not follow", counterexample)


def _solve(
    relations: Sequence[sympy.Basic], pinned: Assignment | None = None, upper: bool = False
) -> tuple[Any, Assignment | None]:
    translation = Translation()
    formulas = [translation.formula(relation) for relation in relations]
    if pinned is None:
        formulas += translation.facts()
    else:
        try:
            formulas += _pins(translation, pinned, upper)
        except (Undefined, OverflowError, InputError):
            return z3.unknown, None
    # The two engines give up on different problems, so both get a short try before a long one.
    for work, engine in product(_WORK if pinned is None else _WORK[:1], ("smt", "qfnra-nlsat")):
        solver = z3.Tactic(engine, translation.context).solver()
        solver.set("rlimit", work)
        solver.set("ctrl_c", False)  # z3 would take Ctrl-C for its own, and answer "unknown"
        solver.set("timeout", _RUNAWAY_MILLISECONDS)
        if engine == "smt":  # its nonlinear part can grow numbers without end, uncounted
            solver.set("arith.nl", False)
        solver.add(formulas)
        answer = solver.check()
        if answer == z3.sat:
            model = solver.model()
            return answer, {
                symbol: _rational(model.eval(variable, model_completion=True))
                for symbol, variable in translation.variables.items()
                if symbol not in DEFINITIONS
            } | (pinned or {})
        if answer == z3.unsat:
            break
    return answer, None


def _pins(translation: Translation, pinned: Assignment, upper: bool) -> list[Any]:
    pins = [translation.term(s) == translation.number(value) for s, value in pinned.items()]
    for atom, variable in translation.atoms.items():
        span = enclose(atom, _with_calculus(atom, pinned))
        pins.append(variable == translation.number(span.high if upper else span.low))
    return [*pins, *translation.plain_facts]


def _rational(value: Any) -> Fraction:
    return (value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction()


def _plain(relation: sympy.Basic) -> bool:
    return not relation.has(*CALCULUS)


def confirmed(relations: Sequence[sympy.Basic], values: Assignment) -> bool:
    if not all(_admits(symbol, value) for symbol, value in values.items()):
        return False
    return all(holds_at(relation, values) for relation in relations)


def holds_at(relation: sympy.Basic, values: Assignment) -> bool | None:
    """As `decide`, for relations that may have sums, integrals and derivatives."""
    try:
        return decide(relation, _with_calculus(relation, values))
    except (InputError, Undefined):
        return None


def _with_calculus(formula: sympy.Basic, values: Assignment) -> dict[Any, Any]:
    """`values`, and the value of each sum, integral, derivative and limit in `formula`."""
    exact = frozenset((symbol, sympy.Rational(value)) for symbol, value in values.items())
    found = {}
    for part in formula.atoms(*CALCULUS):
        own = frozenset(pair for pair in exact if pair[0] in unfolded(part).free_symbols)
        found[part] = enclose(_worked_out(part, own), values)
    return {**values, **found}


@lru_cache(maxsize=1024)
def _worked_out(part: sympy.Expr, values: frozenset[tuple[Any, Any]]) -> sympy.Expr:
    if isinstance(part, sympy.Derivative):
        return unfolded(part).doit()
    return unfolded(part).subs(values).doit()


def _admits(symbol: sympy.Symbol, value: Fraction) -> bool:
    whole = value.denominator == 1 or not symbol.is_integer
    return whole and bool(sign_of(symbol, sympy.Rational(value)))


def _spread(symbols: Sequence[sympy.Symbol]) -> Iterator[Assignment]:
    """Simple values for the symbols, spread evenly by an additive recurrence."""
    choices = [[v for v in (_WHOLE if s.is_integer else _REALS) if _admits(s, v)] for s in symbols]
    strides = [sympy.prime(i + 1) ** 0.5 for i in range(len(symbols))]
    for attempt in range(_PINNED_TRIES if symbols else 1):
        yield {
            symbol: values[int(attempt * stride % 1 * len(values))]
            for symbol, values, stride in zip(symbols, choices, strides, strict=True)
        }
