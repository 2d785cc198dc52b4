"""The quantities that a bound on an attack rate may mention."""

from sympy import Max, Symbol


class _Defined(Symbol):
    """Stands for a formula. A symbol of the same name that a user makes is another one."""


n = Symbol("n", integer=True, positive=True)
m = Symbol("m", integer=True, positive=True)
k = Symbol("k", integer=True, positive=True)
q = Symbol("q", integer=True, positive=True)
lam = Symbol("lam", positive=True)
mu = Symbol("mu", positive=True)
beta = Symbol("beta", positive=True)
epsilon = Symbol("epsilon", positive=True)
theta = _Defined("theta", positive=True)
d = Symbol("d", positive=True)
C = Symbol("C", nonnegative=True)
rate = Symbol("rate", nonnegative=True)
G = Symbol("G", nonnegative=True)
B = Symbol("B", nonnegative=True)
x_norm = Symbol("x_norm", nonnegative=True)

MEANINGS = {
    rate: "the attack's success rate, equation (10): how often the label of the bias part changes",
    C: "the chance rate, equation (11): the same for a uniformly random corner x ± ρ",
    n: "the dimension of the input",
    m: "the number of classes, which is at least 2",
    k: "the number of steps of the attack",
    q: "the number of queries that the attack may make to the masked network",
    lam: "the scale of the mask",
    G: "the largest entry of the network's gradient, wherever the attack can ask for it",
    mu: "a bound on the gradient, tied to G by a hypothesis",
    B: "the largest entry of the bias part at the points",
    beta: "a bound on the bias part, tied to B by a hypothesis",
    x_norm: "the largest coordinate of a point, in size",
    theta: "μ/λ − μ²/(4λ²), or 1 once μ ≥ 2λ: the chance that a coordinate's sign leaks under U(λ)",
    epsilon: "any positive number",
}

# A claim about any law has this in place of λ and θ.
DENSITY = {d: "a bound on the density of the mask's entries, which are independent and alike"}

DEFINITIONS = {theta: 1 - Max(0, 1 - mu / (2 * lam)) ** 2}

__all__ = [
    "B",
    "C",
    "G",
    "beta",
    "d",
    "epsilon",
    "k",
    "lam",
    "m",
    "mu",
    "n",
    "q",
    "rate",
    "theta",
    "x_norm",
]
