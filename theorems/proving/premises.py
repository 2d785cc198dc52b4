"""What is known at one place in a proof, and what can be shown from it without calculus."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import sympy

from theorems.errors import InputError
from theorems.evaluation import decide
from theorems.functions import Phi
from theorems.proving import solver
from theorems.proving.declarations import sign_of, unmet_declaration
from theorems.proving.definedness import conditions
from theorems.proving.formulas import (
    CALCULUS,
    Unchecked,
    compare,
    is_calculus,
    negation,
    substituted,
)
from theorems.proving.refinement import refine

GAVE_UP = "the solver gave up, which proves nothing"


@dataclass(frozen=True)
class Premises:
    """`tools` collects what did the showing: "exact" arithmetic, "sympy" or "z3".

    If `thorough`, z3 is given far more facts about what is required, which takes far longer.
    """

    facts: tuple[sympy.Basic, ...] = ()
    tools: set[str] = field(default_factory=set)
    thorough: bool = False
    _answers: dict[object, bool] = field(default_factory=dict)

    def assuming(self, *relations: sympy.Basic) -> "Premises":
        added = [part for r in relations for part in sympy.And.make_args(r) if part != sympy.true]
        return replace(self, facts=(*self.facts, *added))

    def silent_on(self, *symbols: sympy.Symbol) -> "Premises":
        """The facts that stay true as these symbols take other values."""
        kept = (f for f in self.facts if not f.free_symbols & set(symbols))
        return replace(self, facts=tuple(kept))

    def show(self, goal: sympy.Basic) -> bool:
        """Whether `goal` follows, given that it is defined."""
        if goal == sympy.true:
            return True
        if (self.facts, goal) not in self._answers:
            self._answers[self.facts, goal] = self._by_arithmetic(goal) or self._by_z3(goal)
        return self._answers[self.facts, goal]

    def require(self, goal: sympy.Basic, reason: str = "") -> None:
        if self.show(goal):
            return
        for chosen in self._selections(goal) if self.thorough else ():
            if refine([*chosen, negation(goal)]).contradictory:
                self._answers[self.facts, goal] = True
                self.tools.add("z3")
                return
        raise Unchecked(reason or GAVE_UP, (*self.facts, negation(goal)))

    def require_defined(self, formula: sympy.Basic) -> None:
        """For a formula with no calculus left in it."""
        for guards, condition in conditions(formula):
            if is_calculus(condition):
                raise Unchecked(f"{condition} is not worked out")
            self.assuming(*guards).require_condition(condition)

    def require_condition(self, condition: sympy.Basic) -> None:
        self.require(condition, f"it may be undefined: {condition} is not shown")

    def value_at(
        self, function: sympy.Expr, variable: sympy.Dummy, point: sympy.Expr
    ) -> sympy.Expr:
        """`function` at `point`, once it is shown to be defined there."""
        for guards, condition in conditions(function):
            if is_calculus(condition):
                raise Unchecked(f"{condition} is not worked out")
            *there, needed = (substituted(r, {variable: point}) for r in (*guards, condition))
            self.assuming(*there).require_condition(needed)
        return substituted(function, {variable: point})

    def renamed(self, body: sympy.Expr, variable: sympy.Symbol, fresh: sympy.Dummy) -> sympy.Expr:
        """In a symbol that no fact about `variable` reaches. Nothing undefined may cancel."""
        self.require_declared(variable, fresh)
        result = substituted(body, {variable: fresh})
        if substituted(result, {fresh: variable}) != body:
            return self.value_at(body, variable, fresh)
        return result

    def require_declared(self, symbol: sympy.Symbol, value: sympy.Expr) -> None:
        """That the real `value` is all that `symbol` is declared to be."""
        if unmet := unmet_declaration(symbol, value):
            raise Unchecked(f"{symbol} is declared {unmet}, which is not shown of {value}")
        sign = sign_of(symbol, value)
        self.require(sign, f"{symbol} is declared to have a sign, and {sign} is not shown")

    def show_equal(self, left: sympy.Expr, right: sympy.Expr) -> bool:
        """Whether two expressions are equal, given that both are defined."""
        if left.is_Rational and right.is_Rational and left == right:
            self.tools.add("exact")
            return True
        gap = left - right
        if not _cancels(gap):
            if self.show(sympy.Eq(left, right, evaluate=False)):
                return True
            signs = self.known_signs(gap)
            if not signs or not _cancels(substituted(gap, signs)):
                return False
        self.tools.add("sympy")
        return True

    def known_signs(self, expression: sympy.Expr) -> dict[sympy.Symbol, sympy.Dummy]:
        """For each symbol that is shown to be positive, one that SymPy knows to be so."""
        return {
            symbol: sympy.Dummy(symbol.name, positive=True, integer=symbol.is_integer)
            for symbol in sorted(expression.free_symbols, key=str)
            if not symbol.is_positive and self.show(compare(symbol, ">", 0))
        }

    def _by_arithmetic(self, goal: sympy.Basic) -> bool:
        """Where the facts fix the value of every symbol in `goal`."""
        fixed = {
            fact.lhs: Fraction(fact.rhs.p, fact.rhs.q)
            for fact in self.facts
            if isinstance(fact, sympy.Eq) and fact.lhs.is_Symbol and fact.rhs.is_Rational
        }
        if not goal.free_symbols <= set(fixed) or goal.has(*CALCULUS):
            return False
        try:
            holds = decide(goal, fixed) is True
        except InputError:
            return False
        self.tools.update(["exact"] if holds else [])
        return holds

    def _by_z3(self, goal: sympy.Basic) -> bool:
        for chosen in self._selections(goal):
            if solver.contradictory([*chosen, negation(goal)]):
                self.tools.add("z3")
                return True
        return False

    def _selections(self, goal: sympy.Basic) -> list[tuple[sympy.Basic, ...]]:
        """The facts in the goal's own symbols, which are quicker, and then all of them."""
        near = tuple(fact for fact in self.facts if fact.free_symbols <= goal.free_symbols)
        return list(dict.fromkeys((near, self.facts)))


def _cancels(gap: sympy.Expr) -> bool:
    """Whether it is 0 by the laws of a field and of exponents alone, with no `simplify`."""
    if gap.has(*CALCULUS):  # they are quantities like any other here, and are not looked into
        gap = gap.xreplace({part: sympy.Dummy(real=True) for part in gap.atoms(*CALCULUS)})
    gap = gap.rewrite([Phi], sympy.erf) if gap.has(Phi) else gap
    if gap.has(sympy.sin, sympy.cos):
        gap = gap.rewrite([sympy.sin, sympy.cos], sympy.exp)
    if sympy.expand(gap) == 0:
        return True
    branching = gap.has(sympy.Piecewise, sympy.Max, sympy.Min)  # z3 is far quicker at those
    return not branching and sympy.expand(sympy.together(gap).as_numer_denom()[0]) == 0
