"""A claim that is proved in Coq, in the file within_e.v beside this one."""

from sympy import Eq

from theorems import Coq, RateBound
from theorems.symbols import C, G, lam, m, mu, n

CLAIM = RateBound(
    id="within-e",
    title="Once λ ≥ nμ, FGSM does at most three times as well as chance",
    law="U",
    attack="fgsm",
    hypotheses={"small gradient": G < mu / 2, "two classes": Eq(m, 2), "large mask": lam >= n * mu},
    bound=3 * C,
    formal=Coq("within_e", file="within_e.v"),
)
