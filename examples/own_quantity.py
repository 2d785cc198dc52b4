"""A claim about a quantity that the file harmonic.v defines."""

from sympy import Symbol

from theorems import Claim, Coq, Defined

n = Symbol("n", integer=True, positive=True)
H = Symbol("H", real=True)

CLAIM = Claim(
    id="harmonic-growth",
    quantities={H: Defined("the sum of 1/k for k from 1 to n", "harmonic", [n], file="harmonic.v")},
    conclusion=(H >= 1) & (H <= n),
    formal=Coq("harmonic_growth", file="harmonic_growth.v"),
)
