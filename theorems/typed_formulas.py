"""Formulas typed as text. They are parsed, never run, and anything unknown is refused."""

import ast
import operator
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NoReturn

import sympy

from theorems import functions, symbols
from theorems.claims import RateBound
from theorems.errors import InputError, require_count, unknown_name

MOST_CHARACTERS = 400
_LARGEST_NUMBER = 10**30
_LARGEST_EXPONENT = 1000
_COUNTS = f"a count such as n or k*n, with no power and no number above {_LARGEST_EXPONENT}"

_NAMES = ("C", "n", "m", "k", "q", "mu", "lam", "theta", "blind", "G1", "G2")
_SYMBOLS = {name: getattr(symbols, name) for name in _NAMES}
_SPELLINGS = {"^": "**", "λ": "lam", "μ": "mu", "θ": "theta", "·": "*", "×": "*", "−": "-"}
_SPELLINGS |= {"Φ": "Phi", "Ψ": "Psi", "⁻": "_", "¹": "inv", "π": "pi"}  # so Φ⁻¹ is Phi_inv
_SPELLINGS |= {"≤": "<=", "≥": ">=", "≠": "!=", "α": "alpha", "ŷ": "yhat"}
_FUNCTIONS = {"exp": sympy.exp, "log": sympy.log, "sqrt": sympy.sqrt, "min": sympy.Min}
_FUNCTIONS |= {"max": sympy.Max, "ln": sympy.log}
_FUNCTIONS |= {name: getattr(functions, name) for name in functions.__all__}
# Any other takes one, but for min and max.
_ARGUMENT_COUNTS = {"g": 3, "T": 2, "Psi": 2, "shifted": 2}
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_ARITHMETIC |= {ast.Div: operator.truediv, ast.Pow: operator.pow}
_COMPARISONS = {ast.Lt: sympy.Lt, ast.LtE: sympy.Le, ast.Gt: sympy.Gt, ast.GtE: sympy.Ge}
_COMPARISONS |= {ast.Eq: sympy.Eq, ast.NotEq: sympy.Ne}


def conjecture(
    law: str, attack: str, bound: str, assume: Sequence[str] = (), classes: int | None = None
) -> RateBound:
    """The claim that a command line states. The gradient is below mu/2."""
    hypotheses = {"gradient below μ/2": symbols.G < symbols.mu / 2}
    if classes is not None:
        count = require_count("classes", classes, 2, 100)
        hypotheses[f"{count} classes"] = sympy.Eq(symbols.m, count)
    for text in assume:
        hypotheses[str(text)] = Parser(text, "the assumption").relation()
    formula = Parser(bound, "the bound").expression()
    if classes is not None and _divides_by_zero(formula, classes):
        raise InputError(f"the bound {bound!r} divides by zero with {classes} classes")
    return RateBound(id="conjecture", law=law, attack=attack, bound=formula, hypotheses=hypotheses)


def _is_count(size: sympy.Expr) -> bool:
    """The work of g grows with its number of bits."""
    if not (size.is_integer and size.is_polynomial()):
        return False
    small = all(abs(number) <= _LARGEST_EXPONENT for number in size.atoms(sympy.Integer))
    return small and not size.has(sympy.Pow)


def _divides_by_zero(formula: sympy.Expr, classes: int) -> bool:
    """Only polynomials in m are worked out, since a tower of powers might never end."""
    divisors = (power.base for power in formula.atoms(sympy.Pow) if power.exp.is_negative)
    plain = (d for d in divisors if d.free_symbols == {symbols.m} and d.is_polynomial(symbols.m))
    return any(divisor.subs(symbols.m, classes) == 0 for divisor in plain)


class Parser:
    """`names` are the symbols that the text may use. With `cases`, it may branch on comparisons."""

    def __init__(
        self, text: str, what: str, names: Mapping[str, sympy.Expr] = _SYMBOLS, cases: bool = False
    ) -> None:
        self._names, self._cases = {**names, "pi": sympy.pi}, cases
        if not isinstance(text, str) or len(text) > MOST_CHARACTERS:
            raise InputError(f"{what} must be text of at most {MOST_CHARACTERS} characters")
        self._place = f"{what} {text!r}"
        # Python's spelling of each typed character, so that errors can point at the typed one.
        pieces = [" " if c.isspace() else _SPELLINGS.get(c, c) for c in text]
        for index, character in enumerate(text):
            around = text[max(index - 1, 0) : index] + text[index + 1 : index + 2]
            if character == "=" and not set(around) & set("<>=!"):
                pieces[index] = "=="
            if not pieces[index].isascii() or character in "#\0":
                self._refuse(index + 1, f"{character!r} is not allowed")
        source = "".join(pieces)
        columns = [index + 1 for index, piece in enumerate(pieces) for _ in piece] + [len(text) + 1]
        self._source, self._columns = source.lstrip(), columns[len(source) - len(source.lstrip()) :]
        try:
            self._tree = ast.parse(self._source, mode="eval").body
        except SyntaxError as cause:
            offset = min((cause.offset or len(self._columns)) - 1, len(self._columns) - 1)
            hint = "; write lam for λ" if "lambda" in text else "; products need a *"
            hint = "; it ends too soon" if text.rstrip().endswith(tuple("+-*/^<>=")) else hint
            known = "never closed" in cause.msg or "unmatched" in cause.msg
            self._refuse(self._columns[offset], cause.msg if known else f"it cannot be read{hint}")

    def expression(self) -> sympy.Expr:
        return self._value(self._tree)

    def relation(self, node: ast.expr | None = None) -> sympy.Basic:
        node = node or self._tree
        if isinstance(node, ast.BoolOp):
            join = sympy.And if isinstance(node.op, ast.And) else sympy.Or
            return join(*map(self.relation, node.values))
        if not isinstance(node, ast.Compare) or any(type(o) not in _COMPARISONS for o in node.ops):
            self._refuse_at(node, "a comparison such as lam > mu is needed")
        sides = [self._value(side) for side in (node.left, *node.comparators)]
        return sympy.And(
            *(_COMPARISONS[type(o)](*sides[i : i + 2]) for i, o in enumerate(node.ops))
        )

    def _value(self, node: ast.expr) -> sympy.Expr:
        value = self._built(node)
        if value.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo) or value.is_extended_real is False:
            self._refuse_at(node, "this divides by zero or is not a real number")
        if any(max(abs(r.p), r.q) > _LARGEST_NUMBER for r in value.atoms(sympy.Rational)):
            self._refuse_at(node, "this has a number of more than 30 digits")
        return value

    def _built(self, node: ast.expr) -> sympy.Expr:
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                if abs(number) > float(_LARGEST_NUMBER):
                    self._refuse_at(node, "this number is larger than 1e30")
                return sympy.Rational(Fraction(repr(number)))
            case ast.Name(id=name):
                return self._known(node, "symbol", name, self._names)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return self._value(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                left, right = self._value(node.left), self._value(node.right)
                if isinstance(node.op, ast.Pow):
                    self._limit_power(node, left, right)
                return _ARITHMETIC[type(node.op)](left, right)
            case ast.Compare() | ast.BoolOp() if self._cases:
                return sympy.Piecewise((1, self.relation(node)), (0, True))
            case ast.IfExp() if self._cases:
                chosen = self._value(node.body), self.relation(node.test)
                return sympy.Piecewise(chosen, (self._value(node.orelse), True))
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                function = self._known(node, "function", name, _FUNCTIONS)
                counted = len(node.args) == _ARGUMENT_COUNTS.get(name, 1)
                if not (counted or (node.args and name in ("min", "max"))):
                    self._refuse_at(node, f"{name} cannot take {len(node.args)} arguments")
                arguments = [self._value(argument) for argument in node.args]
                if name == "exp" and arguments[0].has(sympy.log):
                    self._limit_power(node, sympy.E, arguments[0])
                if name == "Psi":
                    self._limit_power(node, arguments[1], arguments[0])
                if name == "g" and not _is_count(arguments[1]):
                    self._refuse_at(node, f"the second argument of g must be {_COUNTS}")
                return function(*arguments)
        self._refuse_at(node, f"only arithmetic, powers and {', '.join(_FUNCTIONS)} are allowed")

    def _limit_power(self, node: ast.expr, base: sympy.Expr, exponent: sympy.Expr) -> None:
        """SymPy works out numerical powers as it builds them, however long that takes."""

        def largest(expressions: Any) -> Any:
            return max((abs(r) for e in expressions for r in e.atoms(sympy.Rational)), default=1)

        inner = [power.as_base_exp()[1] for power in base.atoms(sympy.Pow, sympy.exp)]
        if largest([exponent]) * max(largest(inner), 1) > _LARGEST_EXPONENT:
            self._refuse_at(node, f"this has an exponent above {_LARGEST_EXPONENT}")

    def _known(self, node: ast.expr, what: str, name: str, known: dict[str, Any]) -> Any:
        if name not in known:
            self._refuse_at(node, str(unknown_name(what, name, known)))
        return known[name]

    def _refuse_at(self, node: ast.expr, cause: str) -> NoReturn:
        self._refuse(self._columns[node.col_offset], cause)

    def _refuse(self, column: int, cause: str) -> NoReturn:
        raise InputError(f"{self._place}, column {column}: {cause}")
