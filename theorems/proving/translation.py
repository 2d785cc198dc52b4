"""SymPy formulas as z3's polynomial arithmetic over the reals.

Whatever is not polynomial (exp, log, a symbolic power, an integral) becomes a fresh variable with
true facts about it. So whatever z3 proves is true, while a model that it finds may be spurious.
"""

import operator
from collections import defaultdict
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement, permutations
from typing import Any

import sympy
import z3

from theorems.errors import InputError
from theorems.evaluation import COMPARISONS, Undefined, as_piecewise, enclose
from theorems.proving.declarations import declared_signs
from theorems.symbols import DEFINITIONS

_CONNECTIVES = {sympy.And: z3.And, sympy.Or: z3.Or, sympy.Not: z3.Not, sympy.Implies: z3.Implies}


class Translation:
    def __init__(self) -> None:
        # A context of its own keeps the answer independent of what was asked before.
        self.context = z3.Context()
        self.variables: dict[sympy.Symbol, Any] = {}
        self.atoms: dict[sympy.Basic, Any] = {}
        # What is true of the variables and of inverses, and what is true of the atoms.
        self.plain_facts: list[Any] = []
        self._facts: list[Any] = []
        self._exps: list[tuple[sympy.Expr, Any]] = []
        self._logs: list[tuple[sympy.Expr, Any]] = []
        self._powers: list[tuple[sympy.Expr, sympy.Expr, Any]] = []
        self._inverses: dict[sympy.Expr, Any] = {}
        self._opaque: dict[Any, list[tuple[list[Any], Any]]] = defaultdict(list)

    def number(self, value: Fraction | int | float) -> Any:
        return z3.RealVal(str(Fraction(value)), self.context)

    def formula(self, relation: sympy.Basic) -> Any:
        if relation in (sympy.true, sympy.false):
            return z3.BoolVal(bool(relation), self.context)
        if relation.func in _CONNECTIVES:
            return _CONNECTIVES[relation.func](*map(self.formula, relation.args))
        if isinstance(relation, sympy.Equivalent):
            first, *others = map(self.formula, relation.args)
            return z3.And([first == other for other in others])
        if isinstance(relation, sympy.ITE):
            return z3.If(*map(self.formula, relation.args))
        if not relation.is_Relational:  # nothing is known of it, so nothing follows from it
            return z3.FreshBool(ctx=self.context)
        return COMPARISONS[relation.rel_op](self.term(relation.lhs), self.term(relation.rhs))

    def term(self, expression: sympy.Expr) -> Any:
        if expression.is_Rational:
            return self.number(Fraction(int(expression.p), int(expression.q)))
        if expression.is_Symbol:
            return self._variable(expression)
        if expression.is_Add or expression.is_Mul:
            combine = operator.add if expression.is_Add else operator.mul
            return reduce(combine, map(self.term, expression.args))
        if isinstance(expression, sympy.Min | sympy.Max):
            keeps = operator.le if isinstance(expression, sympy.Min) else operator.ge
            return reduce(lambda a, b: z3.If(keeps(a, b), a, b), map(self.term, expression.args))
        if isinstance(expression, sympy.Abs):
            inner = self.term(expression.args[0])
            return z3.If(inner >= 0, inner, -inner)
        if isinstance(expression, sympy.Heaviside | sympy.sign):
            return self.term(as_piecewise(expression))
        if isinstance(expression, sympy.Piecewise):
            value = z3.FreshReal(ctx=self.context)
            for piece, condition in reversed(expression.args):
                value = z3.If(self.formula(condition), self.term(piece), value)
            return value
        if expression.is_Pow and expression.exp.is_Rational and expression.exp.q <= 4:
            base, exponent = expression.args
            if 0 < abs(exponent.p) <= 64:
                share = sympy.Rational(1, exponent.q)
                root = base if exponent.q == 1 else sympy.Pow(base, share, evaluate=False)
                factor = self.term(base) if exponent.q == 1 else self._root(root, base, exponent.q)
                if exponent < 0:
                    factor = self._inverse(root, factor)
                return reduce(operator.mul, [factor] * abs(exponent.p))
        if expression not in self.atoms:
            self.atoms[expression] = z3.FreshReal(ctx=self.context)
            self._describe(expression, self.atoms[expression])
        return self.atoms[expression]

    def facts(self) -> list[Any]:
        """What is true of the variables and atoms met so far."""
        pairs = [*self._exp_pairs(), *self._log_pairs(), *self._power_pairs()]
        for calls in self._opaque.values():
            for (first, value), (second, other) in permutations(calls, 2):
                same = [a == b for a, b in zip(first, second, strict=True)]
                pairs.append(z3.Implies(z3.And(same), value == other))
        return [*self.plain_facts, *self._facts, *pairs]

    def _variable(self, symbol: sympy.Symbol) -> Any:
        if symbol not in self.variables:
            value = self.variables[symbol] = z3.FreshReal(symbol.name, self.context)
            self.plain_facts += [COMPARISONS[sign](value, 0) for sign in declared_signs(symbol)]
            if symbol.is_integer:  # enough of integrality for case splits such as m = 2, 3, ≥ 4
                self.plain_facts.append(
                    z3.Or(value <= -1, *(value == i for i in range(5)), value >= 5)
                )
            if symbol in DEFINITIONS:
                self.plain_facts.append(value == self.term(DEFINITIONS[symbol]))
        return self.variables[symbol]

    def _inverse(self, expression: sympy.Expr, value: Any) -> Any:
        if expression not in self._inverses:
            inverse = self._inverses[expression] = z3.FreshReal(ctx=self.context)
            self.plain_facts.append(z3.Implies(value != 0, inverse * value == 1))
        return self._inverses[expression]

    def _root(self, root: sympy.Expr, base: sympy.Expr, degree: int) -> Any:
        if root not in self.atoms:
            value = self.atoms[root] = z3.FreshReal(ctx=self.context)
            inner, raised = self.term(base), reduce(operator.mul, [value] * degree)
            self._facts.append(z3.Implies(inner >= 0, z3.And(value >= 0, raised == inner)))
        return self.atoms[root]

    def _describe(self, atom: sympy.Expr, value: Any) -> None:
        if isinstance(atom, sympy.exp) or atom == sympy.E:
            power = atom.as_base_exp()[1]
            self._exps.append((power, value))
            a = self.term(power)
            self._facts += [value > 0, value >= 1 + a, (a > 0) == (value > 1)]
            self._facts.append((a == 0) == (value == 1))
        elif isinstance(atom, sympy.log) and len(atom.args) == 1:
            self._logs.append((atom.args[0], value))
            a = self.term(atom.args[0])
            known = z3.And(value <= a - 1, (a > 1) == (value > 0), (a == 1) == (value == 0))
            self._facts.append(z3.Implies(a > 0, known))
        elif atom.is_Pow:
            self._powers.append((atom.base, atom.exp, value))
            b, e = self.term(atom.base), self.term(atom.exp)
            self._facts += [
                z3.Implies(b > 0, value > 0),
                z3.Implies(z3.And(b == 0, e > 0), value == 0),
                z3.Implies(z3.And(b >= 0, b <= 1, e >= 0), value <= 1),
                z3.Implies(z3.And(b >= 1, e >= 0), value >= 1),
                z3.Implies(e == 0, value == 1),
                z3.Implies(e == 1, value == b),
            ]
        elif atom.is_Function:
            arguments = [self.term(a) for a in atom.args]
            self._opaque[atom.func, len(arguments)].append((arguments, value))
            if atom.func in (sympy.sin, sympy.cos, sympy.erf):
                self._facts += [value >= -1, value <= 1]
        if not atom.free_symbols:
            self._pin_constant(atom, value)

    def _pin_constant(self, atom: sympy.Expr, value: Any) -> None:
        try:
            span = enclose(atom, {})
            self._facts += [value >= self.number(span.low), value <= self.number(span.high)]
        except (Undefined, OverflowError, InputError):
            return

    def _exp_pairs(self) -> list[Any]:
        facts = []
        for (a, exp_a), (b, exp_b) in permutations(self._exps, 2):
            facts.append((self.term(a) < self.term(b)) == (exp_a < exp_b))
            facts.append(exp_b >= exp_a * (1 + self.term(b) - self.term(a)))  # the tangent at a
        for (a, exp_a), (b, exp_b) in combinations_with_replacement(self._exps, 2):
            for c, exp_c in self._exps:
                # SymPy only picks the triples: it takes x·(1/x) for 1, even at 0.
                if sympy.expand(a + b - c) == 0:
                    adds_up = self.term(a) + self.term(b) == self.term(c)
                    facts.append(z3.Implies(adds_up, exp_a * exp_b == exp_c))
        for power, exponential in self._exps:
            for argument, logarithm in self._logs:
                a, b = self.term(power), self.term(argument)
                order = z3.And(
                    (a < logarithm) == (exponential < b),
                    (a > logarithm) == (exponential > b),
                    (a < -logarithm) == (exponential * b < 1),
                    (a > -logarithm) == (exponential * b > 1),
                )
                facts.append(z3.Implies(b > 0, order))
        return facts

    def _log_pairs(self) -> list[Any]:
        facts = []
        for (a, log_a), (b, log_b) in permutations(self._logs, 2):
            x, y = self.term(a), self.term(b)
            facts.append(z3.Implies(z3.And(x > 0, y > 0), (x < y) == (log_a < log_b)))
        for (a, log_a), (b, log_b) in combinations_with_replacement(self._logs, 2):
            x, y = self.term(a), self.term(b)
            for c, log_c in self._logs:
                if sympy.cancel(a * b - c) == 0:
                    product = z3.And(x > 0, y > 0, self.term(c) == x * y)
                    facts.append(z3.Implies(product, log_a + log_b == log_c))
        return facts

    def _power_pairs(self) -> list[Any]:
        facts = []
        for (base, exponent, value), (base2, exponent2, value2) in permutations(self._powers, 2):
            b, e, b2, e2 = map(self.term, (base, exponent, base2, exponent2))
            facts.append(z3.Implies(z3.And(b >= 0, b <= b2, e == e2, e >= 0), value <= value2))
            if base == base2:
                facts.append(z3.Implies(z3.And(b >= 0, b <= 1, e >= 0, e <= e2), value2 <= value))
                if sympy.expand(exponent2 - exponent) == 1:
                    whole = z3.And(e >= 0, z3.Or(b >= 0, bool(exponent.is_integer)))
                    facts.append(z3.Implies(z3.And(whole, e2 == e + 1), value2 == b * value))
        return facts
