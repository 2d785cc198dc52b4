"""What must hold for a formula to mean anything: z3 and SymPy would both carry on regardless."""

from collections.abc import Iterator
from itertools import combinations

import sympy
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from theorems.errors import InputError
from theorems.evaluation import CONNECTIVES
from theorems.functions import Phi, Phi_inv, g, shifted
from theorems.probability.variables import Cases, Statistic, SumOf, Variable, is_whole
from theorems.proving.declarations import require_real
from theorems.proving.formulas import NOT_REAL, Unchecked, compare, is_calculus, negation
from theorems.symbols import theta

Guards = tuple[sympy.Basic, ...]

# Defined and differentiable on the whole line.
SMOOTH = (sympy.exp, sympy.sin, sympy.cos, sympy.atan, sympy.erf, Phi)
JUMPS = (sympy.Piecewise, sympy.Heaviside, sympy.sign)
BRANCHING = (*JUMPS, sympy.Abs, sympy.Min, sympy.Max)
_TOTAL = (sympy.Add, sympy.Mul, *SMOOTH, *BRANCHING)
_ENCLOSED = (Phi, Phi_inv, g, shifted)


class UnknownFunction(InputError):
    """A formula has a function whose domain the checker does not know."""


def conditions(formula: sympy.Basic, guards: Guards = ()) -> Iterator[tuple[Guards, sympy.Basic]]:
    """What makes every part of `formula` a finite real number, from the inside out.

    Each is a relation that must hold, or a piece of calculus or of chance that must have a value,
    wherever its guards hold.
    """
    if isinstance(formula, sympy.Implies):
        guard, consequence = formula.args
        yield from conditions(guard, guards)
        yield from conditions(consequence, (*guards, guard))
    elif isinstance(formula, sympy.Piecewise | Cases):
        passed = guards
        for piece, guard in formula.args:
            yield from conditions(guard, passed)
            yield from conditions(piece, passed if guard == sympy.true else (*passed, guard))
            passed = (*passed, negation(guard))
        if formula.args[-1][1] != sympy.true:
            yield guards, sympy.Or(*(guard for _, guard in formula.args))
    elif is_calculus(formula) or isinstance(formula, Statistic | SumOf | Variable):
        yield guards, formula
    else:
        for argument in formula.args[: 1 if isinstance(formula, sympy.Derivative) else None]:
            yield from conditions(argument, guards)
        yield from ((guards, c) for c in _of_operation(formula) if c != sympy.true)


def _of_operation(formula: sympy.Basic) -> Iterator[sympy.Basic]:
    if formula in NOT_REAL:
        yield sympy.false
    elif formula.is_Symbol or isinstance(formula, AppliedUndef):
        require_real(formula)
    elif formula.func is sympy.log and len(formula.args) == 1:
        yield compare(formula.args[0], ">", 0)
    elif formula.func is sympy.Pow:
        base, exponent = formula.args
        if not (exponent.is_integer or (exponent.has(Variable) and is_whole(exponent))):
            at_zero = compare(base, "==", 0) & compare(exponent, ">", 0)
            yield compare(base, ">", 0) | at_zero
        elif not (exponent.is_Integer and exponent >= 0):
            yield compare(base, "!=", 0) | compare(exponent, ">=", 0)
    elif formula.func is sympy.binomial:
        whole = all(map(is_whole, formula.args))
        yield compare(formula.args[0], ">=", 0) if whole else sympy.false
    elif formula.func in _ENCLOSED:
        yield from formula.domain()
    elif formula.is_Relational:
        if not all(isinstance(side, sympy.Expr) for side in formula.args):
            raise Unchecked(f"{formula} does not compare two numbers")
    elif not _is_total(formula):
        raise UnknownFunction(f"the checker does not know where {formula.func.__name__} is defined")


def _is_total(node: sympy.Basic) -> bool:
    constant = isinstance(node, sympy.Rational | sympy.NumberSymbol | BooleanAtom)
    known = node.func in (*_TOTAL, *CONNECTIVES, sympy.Derivative, type(theta))
    return constant or known or _is_users_own(node)


def _is_users_own(node: sympy.Basic) -> bool:
    return hasattr(node, "enclosure") and node.func not in _ENCLOSED


def users_functions(formula: sympy.Basic) -> set[str]:
    """The names of functions whose values come from a user's code, which nothing here checks."""
    return {f.func.__name__ for f in formula.atoms(sympy.Function) if _is_users_own(f)}


def switches(function: sympy.Expr, *variables: sympy.Symbol) -> list[sympy.Expr]:
    """Expressions that are 0 wherever `function` changes from one branch to another."""
    pairs = [(a.args[0], 0) for a in function.atoms(sympy.Abs, sympy.Heaviside, sympy.sign)]
    pairs += [relation.args for relation in function.atoms(Relational)]
    for extreme in function.atoms(sympy.Min, sympy.Max):
        pairs += combinations(extreme.args, 2)
    moving = {left - right for left, right in pairs if sympy.Tuple(left, right).has(*variables)}
    return sorted(moving, key=sympy.default_sort_key)


def off_the_kinks(function: sympy.Expr, *variables: sympy.Symbol) -> list[sympy.Basic]:
    """Where these hold and `function` is defined, it is smooth nearby."""
    for part in function.atoms(sympy.Function):
        if hasattr(part, "enclosure") and part.func not in SMOOTH and part.has(*variables):
            raise Unchecked(f"the checker does not know where {part.func.__name__} is smooth")
    roots = {
        p.base for p in function.atoms(sympy.Pow) if not p.exp.is_integer and p.has(*variables)
    }
    kinks = [*switches(function, *variables), *sorted(roots, key=sympy.default_sort_key)]
    return [compare(kink, "!=", 0) for kink in kinks]
