"""SymPy formulas as Coq terms over the reals. Anything without an exact counterpart is refused."""

from collections.abc import Iterable
from functools import reduce

import sympy
from sympy.core.function import AppliedUndef

from theorems.errors import InputError
from theorems.functions import g
from theorems.notation import formula as shown
from theorems.probability.variables import (
    Chance,
    Excess,
    Mean,
    Spread,
    Statistic,
    SumOf,
    Variable,
    outermost_of,
    variables_in,
)
from theorems.proving.formulas import substituted
from theorems.symbols import theta

# A symbol of one of these names would hide something that a formula needs.
RESERVED = {"R", "nat", "INR", "True", "False", "exp", "ln", "sqrt", "Rabs", "Rmin", "Rmax"}
RESERVED |= {"g", "product"}
# How tightly a term binds. It is bracketed wherever a tighter one is needed.
_LOGIC, _RELATION, _SUM, _PRODUCT, _POWER, _CALL, _ATOM = range(7)
_FUNCTIONS = {sympy.exp: "exp", sympy.log: "ln", sympy.Abs: "Rabs"}
_EXTREMES = {sympy.Min: "Rmin", sympy.Max: "Rmax"}
_CONNECTIVES = {sympy.And: " /\\ ", sympy.Or: " \\/ "}
_STATISTICS = {Chance: "probability", Mean: "expectation", Spread: "variance"}
_SIGNS = {"==": "=", "!=": "<>"}


def proposition(relation: sympy.Basic) -> str:
    """Bracketed unless it is a single comparison."""
    return _at(_RELATION, relation)


def term(expression: sympy.Basic) -> str:
    return _at(_SUM, expression)


def is_natural(symbol: sympy.Basic) -> bool:
    """Whether Coq has it as a `nat`."""
    return bool(symbol.is_Symbol and symbol.is_integer and symbol.is_nonnegative)


def in_order(parts: Iterable[str]) -> list[str]:
    """Shortest first. SymPy's own order may change, and a proof must not be lost if it does."""
    return sorted(parts, key=lambda text: (len(text), text))


def _at(needed: int, formula: sympy.Basic) -> str:
    text, level = _printed(formula)
    return text if level >= needed else f"({text})"


def _printed(formula: sympy.Basic) -> tuple[str, int]:
    if formula in (sympy.true, sympy.false):
        return str(formula), _ATOM
    if formula.func in _CONNECTIVES:
        return _CONNECTIVES[formula.func].join(in_order(map(proposition, formula.args))), _LOGIC
    if isinstance(formula, sympy.Implies):
        return " -> ".join(map(proposition, formula.args)), _LOGIC
    if isinstance(formula, sympy.Equivalent) and len(formula.args) == 2:
        return " <-> ".join(in_order(map(proposition, formula.args))), _LOGIC
    if formula.is_Relational and isinstance(formula.lhs, Excess) and formula == (formula.lhs <= 0):
        first, second, epsilon = formula.lhs.args
        return f"private {_law(first)} {_law(second)} {_at(_ATOM, epsilon)}", _RELATION
    if formula.is_Relational:
        sign = _SIGNS.get(formula.rel_op, formula.rel_op)
        return f"{term(formula.lhs)} {sign} {term(formula.rhs)}", _RELATION
    if formula.is_Symbol or formula == theta:
        return (f"INR {formula.name}", _CALL) if is_natural(formula) else (formula.name, _ATOM)
    if formula.is_Integer and formula >= 0:
        return str(formula), _ATOM
    if formula.is_Add or _is_negated(formula):
        return _sum(formula), _SUM
    if formula.is_Mul or formula.is_Rational or _is_inverse(formula):
        return _quotient(formula), _PRODUCT
    if formula.is_Pow and formula.exp != sympy.S.Half:
        return f"{_at(_CALL, formula.base)} ^ {_natural(formula.exp)}", _POWER
    return _call(formula), _CALL


def _is_negated(formula: sympy.Basic) -> bool:
    return bool(formula.is_Mul or formula.is_Rational) and formula.as_coeff_Mul()[0] < 0


def _is_inverse(formula: sympy.Basic) -> bool:
    return bool(formula.is_Pow) and _is_negated(formula.exp)


def _sum(formula: sympy.Expr) -> str:
    terms = sympy.Add.make_args(formula)
    added = in_order(_at(_PRODUCT, t) for t in terms if not _is_negated(t))
    taken = in_order(_product(_without_sign(t)) for t in terms if _is_negated(t))
    return " - ".join([" + ".join(added) or "0", *taken])


def _without_sign(negated: sympy.Expr) -> list[sympy.Expr]:
    coefficient, factors = negated.as_coeff_mul()
    return [-coefficient, *factors]


def _quotient(formula: sympy.Expr) -> str:
    return _product(list(sympy.Mul.make_args(formula)))


def _product(factors: list[sympy.Expr]) -> str:
    above, below = [], []
    for factor in factors:
        if factor.is_Rational:
            above += [str(factor.p)] if factor.p != 1 else []
            below += [str(factor.q)] if factor.q != 1 else []
        elif _is_inverse(factor):
            flipped = sympy.Pow(factor.base, -factor.exp, evaluate=False)
            below.append(_at(_POWER, factor.base if factor.exp == -1 else flipped))
        else:
            above.append(_at(_POWER, factor))
    top, bottom = (" * ".join(in_order(side)) for side in (above, below))
    divisor = f" / ({bottom})" if len(below) > 1 else f" / {bottom}" if below else ""
    return (top or "1") + divisor


def _call(formula: sympy.Basic) -> str:
    if formula == sympy.E:
        return "exp 1"
    if formula.is_Pow:
        return f"sqrt {_at(_ATOM, formula.base)}"
    if formula.func in _FUNCTIONS and len(formula.args) == 1:
        return f"{_FUNCTIONS[formula.func]} {_at(_ATOM, formula.args[0])}"
    if formula.func in _EXTREMES:
        first, second, *others = in_order(_at(_ATOM, part) for part in formula.args)
        name = _EXTREMES[formula.func]
        return reduce(lambda a, b: f"{name} ({a}) {b}", others, f"{name} {first} {second}")
    if formula.func is g:
        chance, size, bias = formula.args
        return f"g {_at(_ATOM, chance)} {_natural(size)} {_at(_ATOM, bias)}"
    if isinstance(formula, sympy.Product) and len(formula.limits) == 1:
        index, first, last = formula.limits[0]
        if first == 0 and is_natural(index) and not index.is_positive:
            return f"product {_natural(last + 1)} (fun {index.name} => {term(formula.function)})"
    if isinstance(formula, sympy.Sum) and len(formula.limits) == 1:
        index, first, last = formula.limits[0]
        if first == 0 and is_natural(index) and not index.is_positive and not last.has(index):
            return f"total (seq 0 {_natural(last + 1)}) (fun {index.name} => {_summand(formula)})"
    if formula.func is sympy.binomial:
        return f"choose {' '.join(map(_natural, formula.args))}"
    if isinstance(formula, AppliedUndef):
        return " ".join([formula.name, *(_at(_ATOM, argument) for argument in formula.args)])
    if type(formula) in _STATISTICS and formula.args[1] == sympy.true:
        body, variables = formula.args[0], variables_in(formula.args[0])
        if len(variables) == 1:
            inner = _at(_LOGIC, _at_their_values(body))
            taken = f"(fun {_value_name(variables[0])} => {inner})"
            return f"{_STATISTICS[type(formula)]} {_law(variables[0])} {taken}"
    raise InputError(f"Coq has no form for {shown(formula)}")


def _summand(total: sympy.Sum) -> str:
    """Within the sum, the distance of the index from its end is a natural number too."""
    index, _, last = total.limits[0]
    rest = sympy.Symbol(f"({_natural(last)} - {index.name})", integer=True, nonnegative=True)
    powers = (p for p in total.function.atoms(sympy.Pow) if p.exp == last - index)
    is_nested = total.function.has(sympy.Sum, sympy.Product)
    return term(total.function.xreplace({} if is_nested else {p: p.base**rest for p in powers}))


def _law(formula: sympy.Expr) -> str:
    """Of a formula in independent variables, as an atom."""
    if isinstance(formula, Variable):
        if not formula.is_any:
            raise InputError(f"Coq has no form for {formula.name}; it needs none, or any_variable")
        return formula.name
    if isinstance(formula, SumOf):
        name = "sum_of" if type(formula) is SumOf else "copies"
        return f"({name} {_law(formula.args[0])} {_natural(formula.args[1])})"
    text = f"(certainly {_at(_ATOM, _at_their_values(formula))})"
    for variable in reversed(variables_in(formula)):
        text = f"(after {_law(variable)} (fun {_value_name(variable)} => {text[1:-1]}))"
    return text


def _value_name(variable: sympy.Expr) -> str:
    return f"{variable.name if isinstance(variable, Variable) else 'sum'}'"


def _at_their_values(formula: sympy.Basic) -> sympy.Basic:
    values = {v: sympy.Symbol(_value_name(v)) for v in variables_in(formula)}
    if len(set(values.values())) < len(values):
        raise InputError(f"Coq has no form for two sums in {shown(formula)}")
    return substituted(formula, values | {s: s for s in outermost_of(formula, Statistic)})


def _natural(count: sympy.Expr) -> str:
    """An exponent or a length. Coq's subtraction stops at 0, so it must never get there."""
    constant, terms = count.as_coeff_add()
    least = constant + sum(bool(t.is_positive) for t in terms)
    if not (constant.is_Integer and all(map(is_natural, terms)) and least >= 0):
        raise InputError(f"Coq has no form for {count} as a power or a count")
    text = (
        " + ".join(sorted(t.name for t in terms) + ([str(constant)] if constant > 0 else [])) or "0"
    )
    text += f" - {-constant}" if constant < 0 else ""
    return text if count.is_Atom else f"({text})"
