"""Formulas as plain text and as TeX, in the sources' notation."""

import re
from collections.abc import Iterator
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

_TEXT = {
    "lam": "λ",
    "mu": "μ",
    "beta": "β",
    "epsilon": "ε",
    "theta": "θ",
    "gamma": "γ",
    "delta": "δ",
    "psi": "ψ",
    "rho": "ρ",
    "x_norm": "|x|∞",
}
_TEX = {"lam": r"\lambda", "rate": r"C_{\mathrm{att}}", "x_norm": r"|x|_\infty"}
_TEX["blind"] = r"C_{\mathrm{blind}}"
_SIGNS = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
# As in Pandoc, so that "$5 and $6" stays text.
_INLINE_TEX = re.compile(r"\$(?=\S)([^$]+?)(?<=\S)\$(?!\d)")


class _PlusFirst:
    def _as_ordered_terms(self, total: sympy.Add, order: str | None = None) -> list[sympy.Expr]:
        """1 − x, where SymPy would print −x + 1."""
        terms = total.as_ordered_terms()
        first = next((term for term in terms if not term.could_extract_minus_sign()), terms[0])
        return [first, *(term for term in terms if term is not first)]


class _TextPrinter(_PlusFirst, StrPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        return _TEXT.get(symbol.name, symbol.name)

    _print_Dummy = _print_Symbol

    def _print_Relational(self, relation: Any) -> str:
        sign = _SIGNS.get(relation.rel_op, relation.rel_op)
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"

    def _print_And(self, conjunction: sympy.And) -> str:
        return " and ".join(map(self._grouped, conjunction.args))

    def _print_Or(self, disjunction: sympy.Or) -> str:
        return " or ".join(map(self._grouped, disjunction.args))

    def _print_Implies(self, implication: sympy.Implies) -> str:
        return "if {}, then {}".format(*map(self._print, implication.args))

    def _print_Equivalent(self, equivalence: sympy.Equivalent) -> str:
        return " ⇔ ".join(map(self._grouped, equivalence.args))

    def _print_Abs(self, size: sympy.Abs) -> str:
        return f"|{self._print(size.args[0])}|"

    def _grouped(self, part: sympy.Basic) -> str:
        return self._print(part) if part.is_Relational else f"({self._print(part)})"


class _TexPrinter(_PlusFirst, LatexPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        if symbol.name in _TEX:
            return _TEX[symbol.name]
        if re.fullmatch(r"[a-z]{3,}", symbol.name) and symbol.name not in _TEXT:
            printed = super()._print_Symbol(symbol, style)
            return printed if printed.startswith("\\") else rf"\mathit{{{symbol.name}}}"
        return super()._print_Symbol(symbol, style)

    def _print_And(self, conjunction: sympy.And) -> str:
        return r" \;\wedge\; ".join(
            self._print(p) if p.is_Relational else rf"\left({self._print(p)}\right)"
            for p in conjunction.args
        )

    def _print_Implies(self, implication: sympy.Implies) -> str:
        return r"{} \;\Longrightarrow\; {}".format(*map(self._print, implication.args))


def formula(expression: sympy.Basic) -> str:
    """For a terminal."""
    text = _TextPrinter().doprint(expression)
    return text.replace("**", "^").replace("*", "·").replace("Min(", "min(").replace("Max(", "max(")


def tex(expression: sympy.Basic) -> str:
    return _TexPrinter({"ln_notation": True}).doprint(expression)


def split_tex(text: str) -> Iterator[tuple[bool, str]]:
    """The parts of a text, each with whether it stood between dollar signs."""
    for index, part in enumerate(_INLINE_TEX.split(text)):
        if part:
            yield index % 2 == 1, part
