"""The quantities that a bound on an attack rate may mention."""

from typing import Any

from sympy import Derivative, Expr, Max, Symbol

from theorems.errors import InputError


class _Theta(Expr):
    """θ(μ, λ), which is shown by its name. At any other arguments it is written out."""

    name = "theta"
    is_commutative = True
    is_positive = True

    def __new__(cls, gradient: Expr, scale: Expr) -> Expr:
        if (gradient, scale) == (mu, lam):
            return super().__new__(cls, gradient, scale)
        return _theta_formula(gradient, scale)

    def _eval_derivative(self, variable: Symbol) -> Expr:
        return THETA_FORMULA.diff(variable)

    def sort_key(self, order: Any = None) -> tuple[Any, ...]:
        return Symbol(self.name).sort_key(order)

    def _sympystr(self, printer: Any) -> str:
        return printer._print(Symbol(self.name))

    _latex = _pretty = _sympystr


class _Rate(Symbol):
    """SymPy would take it for a constant as a formula is typed, before any checker sees it."""

    @classmethod
    def class_key(cls) -> tuple[Any, ...]:
        return Symbol.class_key()

    def _eval_subs(self, old: Expr, new: Expr) -> None:
        if old in (lam, k, q, n, m) and not new.is_Dummy:
            raise InputError(f"{self} depends on {old}, and no formula names it at {old} = {new}")

    def diff(self, *variables: Any, **options: Any) -> Expr:
        slope = Derivative(self, *variables, evaluate=False)
        if slope != self and any(v != self and not v.is_Dummy for v in slope.variables):
            return slope
        return super().diff(*variables, **options)


def _theta_formula(gradient: Expr, scale: Expr) -> Expr:
    return 1 - Max(0, 1 - gradient / (2 * scale)) ** 2


n = Symbol("n", integer=True, positive=True)
m = Symbol("m", integer=True, positive=True)
k = Symbol("k", integer=True, positive=True)
q = Symbol("q", integer=True, positive=True)
lam = Symbol("lam", positive=True)
mu = Symbol("mu", positive=True)
beta = Symbol("beta", positive=True)
epsilon = Symbol("epsilon", positive=True)
theta = _Theta(mu, lam)
stride = Symbol("stride", positive=True)
d = Symbol("d", positive=True)
L = Symbol("L", positive=True)
C = Symbol("C", nonnegative=True)
rate = _Rate("rate", nonnegative=True)
blind = _Rate("blind", nonnegative=True)
G = Symbol("G", nonnegative=True)
G1 = Symbol("G1", nonnegative=True)
G2 = Symbol("G2", nonnegative=True)
B = Symbol("B", nonnegative=True)
x_norm = Symbol("x_norm", nonnegative=True)

MEANINGS = {
    rate: "the attack's success rate, equation (10): how often the label of the bias part changes",
    C: "the chance rate, equation (11): the same for a uniformly random corner x ± ρ",
    blind: "the blind rate: the same attack's rate when it is shown the bias part and the mask "
    "alone, as if the network's gradient were 0",
    n: "the dimension of the input",
    m: "the number of classes, which is at least 2",
    k: "the number of steps of the attack",
    stride: "the length of one of its steps, over ρ",
    q: "the number of queries that the attack may make to the masked network",
    lam: "the scale of the mask",
    G: "the largest entry of the network's gradient, wherever the attack can ask for it",
    G1: "a bound on the sum of the sizes of the gradient's entries, wherever the attack can ask "
    "for it: each point has its own, and this is their mean",
    G2: "a bound on the gradient's Frobenius norm, wherever the attack can ask for it",
    mu: "a bound on the gradient, tied to G by a hypothesis",
    B: "the largest entry of the bias part at the points",
    beta: "a bound on the bias part, tied to B by a hypothesis",
    x_norm: "the largest coordinate of a point, in size",
    theta: "μ/λ − μ²/(4λ²), or 1 once μ ≥ 2λ: the chance that a coordinate's sign leaks under U(λ)",
    epsilon: "any positive number",
}

# A claim about any law has these in place of λ and θ.
DENSITY = {
    d: "a bound on the density p of the mask's entries, which are independent and alike",
    L: "a bound on (−ln p)″, for a density p that is positive and smooth",
}

THETA_FORMULA = _theta_formula(mu, lam)

# Their values follow from the network, the law and the attack, in ways that no formula shows.
QUANTITIES = frozenset({rate, blind, C, G, G1, G2, B, x_norm})

__all__ = [
    "G1",
    "G2",
    "B",
    "C",
    "G",
    "L",
    "beta",
    "blind",
    "d",
    "epsilon",
    "k",
    "lam",
    "m",
    "mu",
    "n",
    "q",
    "rate",
    "stride",
    "theta",
    "x_norm",
]
