"""Two elementary inequalities that the appendices use without comment."""

from sympy import Symbol, exp

from theorems import Claim, Induction

N = Symbol("N", integer=True, nonnegative=True)
t = Symbol("t", real=True)

BERNOULLI = Claim(
    id="bernoulli-inequality",
    title="Bernoulli's inequality",
    source="Used in Appendices B, C and E",
    hypotheses={"t is at most 1": t <= 1},
    conclusion=(1 - t) ** N >= 1 - N * t,
    proof=[Induction("multiply by 1 − t", (1 - t) ** N >= 1 - N * t, over=N)],
)

COMPOUND_GROWTH = Claim(
    id="compound-growth",
    title="A power is below its exponential",
    source="Used in Appendix D",
    hypotheses={"t is not negative": t >= 0},
    conclusion=(1 + t) ** N <= exp(N * t),
    proof=[Induction("multiply by 1 + t", (1 + t) ** N <= exp(N * t), over=N)],
)

CLAIMS = [BERNOULLI, COMPOUND_GROWTH]
