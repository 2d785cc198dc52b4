"""SymPy formulas as z3's polynomial arithmetic over the reals.

Whatever is not polynomial (exp, log, a symbolic power, an integral) becomes an atom: a fresh
variable, of which z3 is told true facts. So what z3 proves is true, while a model may be spurious.
"""

import operator
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
import z3

from theorems.evaluation import COMPARISONS, as_piecewise
from theorems.proving.declarations import declared_signs
from theorems.proving.formulas import CALCULUS
from theorems.symbols import THETA_FORMULA, theta

_CONNECTIVES = {sympy.And: z3.And, sympy.Or: z3.Or, sympy.Not: z3.Not, sympy.Implies: z3.Implies}
_INDEX = sympy.Dummy("index", integer=True)


def _shape(atom: sympy.Expr) -> object:
    """Two sums are the same whatever their indices are called."""
    if not isinstance(atom, sympy.Sum) or len(atom.limits) > 1 or not atom.variables[0].is_integer:
        return atom
    index, *ends = atom.limits[0]
    return (
        atom if atom.function.has(*CALCULUS) else (atom.function.xreplace({index: _INDEX}), *ends)
    )


class Translation:
    def __init__(self) -> None:
        # A context of its own keeps the answer independent of what was asked before.
        self.context = z3.Context()
        self.variables: dict[sympy.Symbol, Any] = {}
        self.atoms: dict[sympy.Basic, Any] = {}
        self._by_shape: dict[object, Any] = {}
        self.inverses: dict[sympy.Expr, Any] = {}
        self.names: dict[int, Any] = {}
        # What defines the variables and the inverses, and what defines the roots among the atoms.
        self.plain_facts: list[Any] = []
        self.roots: dict[sympy.Expr, Any] = {}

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
        if expression.is_Symbol or expression == theta:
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
            fresh = z3.FreshReal(ctx=self.context)
            self.atoms[expression] = self._by_shape.setdefault(_shape(expression), fresh)
        return self.atoms[expression]

    def named(self, term: Any) -> Any:
        """A fresh variable that equals `term`."""
        name = z3.FreshReal(ctx=self.context)
        self.names[name.get_id()] = term
        self.plain_facts.append(name == term)
        return name

    def _variable(self, symbol: sympy.Symbol) -> Any:
        if symbol not in self.variables:
            value = self.variables[symbol] = z3.FreshReal(symbol.name, self.context)
            self.plain_facts += [COMPARISONS[sign](value, 0) for sign in declared_signs(symbol)]
            if symbol.is_integer:  # enough of integrality for case splits such as m = 2, 3, ≥ 4
                self.plain_facts.append(
                    z3.Or(value <= -1, *(value == i for i in range(5)), value >= 5)
                )
            if symbol == theta:
                self.plain_facts.append(value == self.term(THETA_FORMULA))
        return self.variables[symbol]

    def _inverse(self, expression: sympy.Expr, value: Any) -> Any:
        if expression not in self.inverses:
            inverse = self.inverses[expression] = z3.FreshReal(ctx=self.context)
            self.plain_facts.append(z3.Implies(value != 0, inverse * value == 1))
        return self.inverses[expression]

    def _root(self, root: sympy.Expr, base: sympy.Expr, degree: int) -> Any:
        if root not in self.atoms:
            value = self.atoms[root] = z3.FreshReal(ctx=self.context)
            inner, raised = self.term(base), reduce(operator.mul, [value] * degree)
            self.roots[root] = z3.Implies(inner >= 0, z3.And(value >= 0, raised == inner))
        return self.atoms[root]
