"""A law of one's own: Laplace noise, the usual choice for differential privacy."""

from sympy import Eq, Symbol, exp

from montecarlo import Law
from theorems import RateBound, Uses
from theorems.symbols import C, G, d, lam, m, mu, n

x = Symbol("x", real=True)


class Laplace(Law):
    name = "laplace"
    density = exp(-abs(x)) / 2


CLAIM = RateBound(
    id="laplace-fgsm",
    title="Under Laplace noise, FGSM is within a factor exp(nμ/λ) of chance",
    law="laplace",
    attack="fgsm",
    hypotheses={"small gradient": G < mu / 2, "two classes": Eq(m, 2)},
    bound=exp(n * mu / lam) * C,
    proof=[
        Uses(
            "the density is at most 1/(2λ)",
            "theorem-4.5-any-law",
            {d: 1 / (2 * lam)},
            clause="as an exponential",
        )
    ],
)
