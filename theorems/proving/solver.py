"""z3, asked whether some relations can hold together."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import sympy
import z3

from theorems.proving.facts import Facts
from theorems.proving.translation import Translation
from theorems.symbols import theta

Assignment = dict[sympy.Symbol, Fraction]

# In z3's own unit of work, so that an answer never depends on the machine's speed.
WORK = (30_000, 600_000)
# Only against a hang in arithmetic that z3 does not count. It can lose a proof, never make one.
_RUNAWAY_MILLISECONDS = 30_000


def contradictory(relations: Sequence[sympy.Basic]) -> bool:
    return solve(relations)[0] == z3.unsat


def solve(
    relations: Sequence[sympy.Basic], pins: Callable[[Translation], list[Any]] | None = None
) -> tuple[Any, Assignment | None]:
    """z3's answer, and its model. `pins` gives values for the atoms, in place of facts on them."""
    translation = Translation()
    formulas = [translation.formula(relation) for relation in relations]
    formulas += pins(translation) if pins else Facts(translation).usual()
    answer, model = check(formulas, translation.context, WORK[:1] if pins else WORK)
    return answer, None if model is None else assignment(translation, model)


def check(formulas: Sequence[Any], context: Any, limits: Sequence[int]) -> tuple[Any, Any]:
    """z3's answer within these limits on its work, and its model if it has one."""
    # The two engines give up on different problems, so both get a short try before a long one.
    for work, engine in product(limits, ("smt", "qfnra-nlsat")):
        solver = z3.Tactic(engine, context).solver()
        solver.set("rlimit", work)
        solver.set("ctrl_c", False)  # z3 would take Ctrl-C for its own, and answer "unknown"
        solver.set("timeout", _RUNAWAY_MILLISECONDS)
        if engine == "smt":  # its nonlinear part can grow numbers without end, uncounted
            solver.set("arith.nl", False)
        solver.add(formulas)
        if (answer := solver.check()) != z3.unknown:
            break
    return answer, solver.model() if answer == z3.sat else None


def assignment(translation: Translation, model: Any) -> Assignment:
    variables = translation.variables.items()
    return {s: value_in(model, variable) for s, variable in variables if s != theta}


def value_in(model: Any, term: Any) -> Fraction:
    value = model.eval(term, model_completion=True)
    return (value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction()
