"""Formulas as plain text and as TeX, in the sources' notation."""

import re
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from theorems.probability.variables import Excess, Statistic, SumOf, Variable, is_random, read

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
_STATISTICS = {"Chance": "P", "Mean": "E", "Spread": "Var"}
_MOST_SHOWN_VALUES = 6


class _PlusFirst:
    def _as_ordered_terms(self, total: sympy.Add, order: str | None = None) -> list[sympy.Expr]:
        """1 − x, where SymPy would print −x + 1."""
        terms = total.as_ordered_terms()
        first = next((term for term in terms if not term.could_extract_minus_sign()), terms[0])
        return [first, *(term for term in terms if term is not first)]


class _TextPrinter(_PlusFirst, StrPrinter):
    def _print_Variable(self, variable: Variable) -> str:
        return variable.name

    def _print_SumOf(self, total: SumOf) -> str:
        name = "sum_of" if type(total) is SumOf else "copies"
        return f"{name}({', '.join(map(self._print, total.args))})"

    def _print_Statistic(self, statistic: Statistic) -> str:
        if isinstance(statistic, Excess):
            return f"private({', '.join(map(self._print, statistic.args))})"
        parts = (self._print(part) for part in statistic.args[: _shown_parts(statistic)])
        return f"{_STATISTICS[type(statistic).__name__]}[{' given '.join(parts)}]"

    def _print_Piecewise(self, cases: sympy.Piecewise) -> str:
        said = (
            f"{self._print(value)}{'' if case == sympy.true else f' if {self._print(case)}'}"
            for value, case in cases.args
        )
        return f"({', else '.join(said)})"

    _print_Cases = _print_Piecewise

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        return _TEXT.get(symbol.name, symbol.name)

    _print_Dummy = _print_Symbol

    def _print_Relational(self, relation: Any) -> str:
        if isinstance(relation.lhs, Excess):
            return ("" if relation.rel_op == "<=" else "not ") + self._print(relation.lhs)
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
    def _print_Variable(self, variable: Variable) -> str:
        return self._print(sympy.Symbol(variable.name))

    def _print_Cases(self, cases: sympy.Expr) -> str:
        said = (
            rf"{self._print(value)} & "
            + (
                r"\text{otherwise}"
                if case == sympy.true
                else rf"\text{{for}}\: {self._print(case)}"
            )
            for value, case in cases.args
        )
        return r"\begin{cases} " + r" \\ ".join(said) + r" \end{cases}"

    def _print_SumOf(self, total: SumOf) -> str:
        name, (body, count) = (
            "sum" if type(total) is SumOf else "copies",
            map(self._print, total.args),
        )
        return rf"\operatorname{{{name}}}_{{{count}}}\left({body}\right)"

    def _print_Statistic(self, statistic: Statistic) -> str:
        if isinstance(statistic, Excess):
            return r"{0} \approx_{{{2}}} {1}".format(*map(self._print, statistic.args))
        inside = r" \mid ".join(map(self._print, statistic.args[: _shown_parts(statistic)]))
        return rf"\operatorname{{{_STATISTICS[type(statistic).__name__]}}}\left[{inside}\right]"

    def _print_Relational(self, relation: Any) -> str:
        if not isinstance(relation.lhs, Excess):
            return super()._print_Relational(relation)
        said = self._print(relation.lhs)
        return said if relation.rel_op == "<=" else rf"\neg\left({said}\right)"

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        if symbol.name in _TEX:
            return _TEX[symbol.name]
        if re.fullmatch(r"[a-z]{3,}", symbol.name) and symbol.name not in _TEXT:
            printed = super()._print_Symbol(symbol, style)
            return printed if printed.startswith("\\") else rf"\mathit{{{symbol.name}}}"
        return super()._print_Symbol(symbol, style)

    def _print_Mul(self, product: sympy.Mul) -> str:
        """Words that are multiplied would run together."""
        bases = (factor.as_base_exp()[0] for factor in product.args)
        names = [self._print(base) for base in bases if isinstance(base, sympy.Symbol | Variable)]
        crowded = len(names) > 1 and any(name.startswith(r"\mathit") for name in names)
        outer = self._settings["mul_symbol_latex"]
        self._settings["mul_symbol_latex"] = r" \cdot " if crowded else " "
        printed = super()._print_Mul(product)
        self._settings["mul_symbol_latex"] = outer
        return printed

    def _print_And(self, conjunction: sympy.And) -> str:
        return r" \;\wedge\; ".join(
            self._print(p) if p.is_Relational else rf"\left({self._print(p)}\right)"
            for p in conjunction.args
        )

    def _print_Implies(self, implication: sympy.Implies) -> str:
        return r"{} \;\Longrightarrow\; {}".format(*map(self._print, implication.args))


def _shown_parts(statistic: Statistic) -> int:
    return 1 if statistic.args[1] == sympy.true else 2


def _as_read(expression: sympy.Basic) -> sympy.Basic:
    return (
        read(expression)
        if isinstance(expression, sympy.Basic) and is_random(expression)
        else expression
    )


def law_in_words(variable: Variable) -> str:
    if not variable.pairs:
        return "not finite, or not known" if variable.fault else "of any finite law"
    pairs = variable.pairs[:_MOST_SHOWN_VALUES]
    said = [f"{formula(value)} with probability {formula(weight)}" for value, weight in pairs]
    return ", ".join(said + ["and so on"] * (len(variable.pairs) > len(pairs)))


def formula(expression: sympy.Basic) -> str:
    """For a terminal."""
    text = _TextPrinter().doprint(_as_read(expression))
    return text.replace("**", "^").replace("*", "·").replace("Min(", "min(").replace("Max(", "max(")


def tex(expression: sympy.Basic) -> str:
    return _TexPrinter({"ln_notation": True}).doprint(_as_read(expression))
