"""Laws of masks as formulas, which is all that a proof can know of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import sympy

from theorems.claims import ANY_LAW, RateBound
from theorems.errors import InputError
from theorems.evaluation import exact_expression
from theorems.symbols import L, d, lam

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
_SHIPPED = {
    "U": Distribution("density", UNIFORM),
    "gaussian": Distribution("density", NORMAL),
    "laplace": Distribution("density", sympy.exp(-abs(x)) / 2),
    "logistic": Distribution("quantile", sympy.log(u / (1 - u))),
}
# The least d and L of each, which the ledger's instances of any-attacker prove.
PEAKS = {
    "U": 1 / (2 * lam),
    "gaussian": NORMAL.subs(x, 0) / lam,
    "laplace": 1 / (2 * lam),
    "logistic": 1 / (4 * lam),
}
CURVATURES = {"gaussian": 1 / lam**2, "logistic": 1 / (2 * lam**2)}
# A claim about any law is measured under these.
_MEASURED = ("U", "gaussian")

# By the law's name. A law that has only a sampler is not here, nor one whose rows differ, like M.
DISTRIBUTIONS = dict(_SHIPPED)


def is_replaced(law: str) -> bool:
    """Whether a user's law has the name of a built-in one, and another formula or sampler."""
    now = DISTRIBUTIONS.get(law)
    return law in _SHIPPED and (now is None or now != _SHIPPED[law] or now.own_sampler)


def instances(claim: RateBound) -> list[RateBound]:
    """The claim itself, or if it speaks of any law, what it says of some built-in ones."""
    if claim.law != ANY_LAW:
        return [claim]
    return [under(claim, law) for law in _MEASURED if law in CURVATURES or not claim.smooth]


def bounds_by_law(bounds: Sequence[RateBound]) -> list[RateBound]:
    """Each under a law of its own. An instance is left out where another bound says the same."""
    particular = [c for c in bounds if c.law != ANY_LAW and not is_replaced(c.law)]
    stated = [(claim.law, claim.bound) for claim in particular]
    derived = [i for claim in bounds if claim.law == ANY_LAW for i in instances(claim)]
    # Under U, the ledger has sharper forms of them all.
    return [*particular, *(i for i in derived if i.law != "U" and (i.law, i.bound) not in stated)]


@cache
def under(claim: RateBound, law: str) -> RateBound:
    """What a claim about any law says of a built-in one."""
    least = {d: PEAKS[law], L: CURVATURES.get(law, L)}

    def changed(part: Any) -> dict[str, Any]:
        hypotheses = {name: h.xreplace(least) for name, h in part.hypotheses.items()}
        return {"hypotheses": hypotheses, "bound": part.bound.xreplace(least)}

    clauses = [replace(clause, **changed(clause)) for clause in claim.clauses]
    unproved = replace(claim, proof=(), formal=None)
    return replace(
        unproved, law=law, unimodal=False, smooth=False, clauses=clauses, **changed(claim)
    )
