"""A bound of one's own, with a proof that rests on the ledger."""

from sympy import Eq

from theorems import Inequality, RateBound, Uses
from theorems.symbols import C, G, m, mu, n, rate, theta

CLAIM = RateBound(
    id="my-claim",
    title="With two classes, the direct attack is within nθ(1 − C) of chance",
    law="U",
    attack="direct",
    hypotheses={"small gradient": G < mu / 2, "two classes": Eq(m, 2)},
    bound=C + n * theta * (1 - C),
    proof=[
        Uses("the exact worst case", "theorem-4.4-sharp"),
        Uses("expand its power", "bernoulli-inequality", {"N": n, "t": theta}),
        Inequality("the attack loses at least this often", 1 - rate >= (1 - n * theta) * (1 - C)),
    ],
)
