"""Laws of masks as formulas, which is all that a proof can know of them."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import sympy

from theorems.claims import ANY_LAW, RateBound
from theorems.errors import InputError
from theorems.evaluation import exact_expression
from theorems.symbols import d, lam

Kind = Literal["density", "quantile"]
x, u = sympy.symbols("x u", real=True)


@dataclass(frozen=True)
class Distribution:
    """Of each entry of a mask at scale 1: a density in `x`, or a quantile function of `u`.

    The entries are independent, and at scale λ each is multiplied by λ. With `own_sampler`, the
    masks come from a user's code, of which a proof knows nothing.
    """

    kind: Kind
    formula: sympy.Expr
    own_sampler: bool = field(default=False, compare=False)

    @property
    def variable(self) -> sympy.Symbol:
        return x if self.kind == "density" else u

    @classmethod
    def read(cls, kind: Kind, given: Any) -> "Distribution":
        """From a formula in one variable of any name."""
        formula = exact_expression(given, approximate=True)
        if not isinstance(formula, sympy.Expr) or len(formula.free_symbols) != 1:
            raise InputError(
                f"its {kind} must be a formula in one variable, not {given}; write it at scale 1, "
                "since λ then multiplies each entry"
            )
        (own,), unnamed = formula.free_symbols, cls(kind, formula)
        allowed = [{}, {"real": True}, {"positive": True} if kind == "quantile" else {}]
        if all(own != sympy.Symbol(own.name, **declared) for declared in allowed):
            # SymPy has already simplified the formula on that assumption.
            raise InputError(f"declare {own} with real=True alone; a Piecewise gives the range")
        return cls(kind, formula.xreplace({own: unnamed.variable}))


UNIFORM = sympy.Piecewise((sympy.S.Half, abs(x) <= 1), (0, True))
NORMAL = sympy.exp(-(x**2) / 2) / sympy.sqrt(2 * sympy.pi)
# A claim about any law is measured under these. Each is highest at 0.
_MEASURED = {"U": UNIFORM, "gaussian": NORMAL}

# By the law's name. A law that has only a sampler is not here, nor one whose rows differ, like M.
DISTRIBUTIONS = {name: Distribution("density", formula) for name, formula in _MEASURED.items()}


def instances(claim: RateBound) -> list[RateBound]:
    """The claim itself, or if it speaks of any law, what it says of each built-in one."""
    return [_under(claim, law) for law in _MEASURED] if claim.law == ANY_LAW else [claim]


@cache
def _under(claim: RateBound, law: str) -> RateBound:
    least = {d: _MEASURED[law].subs(x, 0) / lam}

    def changed(part: Any) -> dict[str, Any]:
        hypotheses = {name: h.xreplace(least) for name, h in part.hypotheses.items()}
        return {"hypotheses": hypotheses, "bound": part.bound.xreplace(least)}

    clauses = [replace(clause, **changed(clause)) for clause in claim.clauses]
    return replace(claim, law=law, clauses=clauses, proof=(), formal=None, **changed(claim))
