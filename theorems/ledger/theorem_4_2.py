"""Theorem 4.2: FGSM under M(λ), with two classes."""

from sympy import Eq

from theorems import Case, Coq, RateBound, Uses, Written
from theorems.ledger.small_scenarios import counting_votes
from theorems.symbols import C, G, lam, m, rate

PRINTED = RateBound(
    id="theorem-4.2",
    title="Under M(λ), with two classes, FGSM's direction is uniform",
    gist="""With two classes and a large enough mask from M(λ), FGSM succeeds exactly as often as
    chance.""",
    source="Yu and Gao, Theorem 4.2",
    statement="""With two classes and a mask from $M(λ)$, the sign vector of FGSM (14) on the masked
    network is uniform on $\\{-1, 1\\}^n$, so the attack succeeds at the chance rate.""",
    law="M",
    attack="fgsm",
    hypotheses={"gradient below λ/2": G < lam / 2, "two classes": Eq(m, 2)},
    bound=C,
    uniform=True,
    formal=Coq("theorem_4_2"),
    proof=[
        Uses("the gradient of the loss", "equation-15"),
        Uses("the direct attack is uniform", "theorem-4.1-binary"),
        Written(
            "FGSM is the direct attack",
            """With one rival, the gradient of the loss is a positive multiple of the direct
            attack's vector, so the two have the same signs.""",
            given=Eq(m, 2),
            gives=Eq(rate, C),
        ),
    ],
    notes=[
        """This protects against FGSM alone. An attacker who looks at the size of the gradient's
        entries, and not only their signs, undoes the mask: see one-query-leak."""
    ],
    cases=[Case(name="votes", scenario=counting_votes(5, 4))],
)

CLAIMS = [PRINTED]
