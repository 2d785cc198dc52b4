"""The one branch that a function such as max, |·| or Piecewise takes throughout some range."""

from collections.abc import Callable

import sympy

from theorems.proving.definedness import BRANCHING
from theorems.proving.formulas import Unchecked, negation

Shows = Callable[[sympy.Basic], bool]


def branch_of(node: sympy.Expr, shows: Shows) -> sympy.Expr:
    """What `node` equals, by the relations that `shows` vouches for."""
    if isinstance(node, sympy.Piecewise):
        for piece, guard in node.args:
            if guard == sympy.true or shows(guard):
                return piece
            if not shows(negation(guard)):
                break
    elif isinstance(node, sympy.Min | sympy.Max):
        sign = "<=" if isinstance(node, sympy.Min) else ">="
        for first in node.args:
            rivals = (other for other in node.args if other != first)
            if all(shows(sympy.Rel(first, other, sign, evaluate=False)) for other in rivals):
                return first
    else:
        inner = node.args[0]
        values = {
            sympy.Abs: {">=": inner, "<=": -inner},
            sympy.sign: {">": 1, "<": -1, "==": 0},
            sympy.Heaviside: {">": 1, "<": 0, "==": node.args[-1]},
        }
        for sign, value in values[node.func].items():
            if shows(sympy.Rel(inner, 0, sign, evaluate=False)):
                return sympy.sympify(value)
    raise Unchecked(f"{node} is not shown to keep to one branch")


def without_branches(function: sympy.Expr, variable: sympy.Symbol, shows: Shows) -> sympy.Expr:
    """`function`, with the branch that it takes wherever that may depend on `variable`."""
    if not function.has(variable) or not function.has(*BRANCHING):
        return function
    if isinstance(function, BRANCHING):
        return without_branches(branch_of(function, shows), variable, shows)
    return function.func(*(without_branches(part, variable, shows) for part in function.args))
