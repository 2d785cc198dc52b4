"""Theorem 4.1: the direct attack under M(λ)."""

from sympy import Eq, Rational, Symbol

from theorems import Case, Claim, Coq, Inequality, RateBound, Uses, Witness, Written
from theorems.formal.setting import Setting
from theorems.functions import any_of
from theorems.ledger.inequalities import N, t
from theorems.ledger.small_scenarios import ONE_UNIT, counting_votes, far_corner
from theorems.symbols import MEANINGS, C, G, lam, m, rate

SMALL_GRADIENT = {"gradient below λ/2": G < lam / 2}

PRINTED = RateBound(
    id="theorem-4.1",
    title="Under M(λ) the direct attack's direction is uniform",
    gist="""Under a large enough mask from M(λ), the direct attack succeeds exactly as often as
    chance.""",
    source="Yu and Gao, Theorem 4.1",
    statement="""With a mask from $M(λ)$, the sign vector of the direct attack (12) on the masked
    network is uniform on $\\{-1, 1\\}^n$, so the attack succeeds at the chance rate.""",
    law="M",
    attack="direct",
    hypotheses={**SMALL_GRADIENT, "two or more classes": m >= 2},
    bound=C,
    uniform=True,
    formal=Coq("theorem_4_1_refuted", refutes=True),
    witnesses=[
        Witness(
            """The attack steps right whenever either rival row of the mask is positive, because
            it aims at the larger one. That happens 3 times in 4, and chance gives 1 in 2.""",
            {"scenario": ONE_UNIT, "lam": 1},
        )
    ],
    false_if="""there are three or more classes and the target $n_x$ is the attacker's: the leading
    rival of the masked network, as substitution into (12) gives. The target then depends on the
    mask, while the proof treats it as fixed.""",
    true_if="""there are two classes, or the label is the last one, or the target is fixed before
    the mask is drawn (as it would be if it came from the secret, unmasked network).""",
    repair="theorem-4.1-repaired",
    cases=[
        Case(name="one unit", scenario=ONE_UNIT),
        Case(name="far corner", scenario=far_corner(3, 4)),
        Case(name="far corner", scenario=far_corner(30, 4)),
    ],
)

BINARY = RateBound(
    id="theorem-4.1-binary",
    title="Under M(λ), with two classes, the direct attack's direction is uniform",
    source="Theorem 4.1 for m = 2",
    statement="""With two classes and a mask from $M(λ)$, the sign vector of the direct attack is
    uniform on $\\{-1, 1\\}^n$.""",
    law="M",
    attack="direct",
    hypotheses={**SMALL_GRADIENT, "two classes": Eq(m, 2)},
    bound=C,
    uniform=True,
    formal=Coq("theorem_4_1_binary"),
    proof=[
        Uses("the later row decides each sign", "equation-13"),
        Written(
            "one rival",
            """The target is the other class, whatever the mask. So the direction is plus or minus
            the sign vector of the mask's second row, whose entries are independent and
            symmetric.""",
            given=Eq(m, 2),
            gives=Eq(rate, C),
        ),
        Uses("a uniform direction succeeds at the chance rate", "equation-11"),
    ],
    cases=[Case(name="votes", scenario=counting_votes(5, 4))],
)

K = Symbol("K", integer=True, positive=True)

REPAIRED = RateBound(
    id="theorem-4.1-repaired",
    title="Under M(λ) the direct attack gets at most one try per rival class",
    source="A repair of Theorem 4.1",
    statement="""With a mask from $M(λ)$, the direct attack, in any number of steps, does no better
    than $m - 1$ independent random corners.""",
    law="M",
    attack="multistep",
    hypotheses={**SMALL_GRADIENT, "two or more classes": m >= 2},
    bound=any_of(m - 1, C),
    formal=Coq("theorem_4_1_repaired"),
    proof=[
        Uses("the later row decides each sign", "equation-13"),
        Written(
            "K independent tries",
            """Every step has the sign vector of the target's row if the target comes after the
            label $y$, and minus that of row $y$ otherwise. So the direction is one of $K ≤ m - 1$
            independent uniform vectors, and the attack wins only if one of them does. That bounds
            the rate at each point; the bound is concave, so Jensen's inequality averages it.""",
            gives=(K <= m - 1) & (rate <= any_of(K, C)),
        ),
        Inequality("more tries do no worse", any_of(K, C) <= any_of(m - 1, C)),
        Uses("and at most m − 1 times chance", "bernoulli-inequality", {N: m - 1, t: C}),
    ],
    refines="theorem-4.1",
)

ATTAINED = Claim(
    id="theorem-4.1-repaired-attained",
    title="A network with three classes attains the bound of theorem-4.1-repaired",
    source="The witness against Theorem 4.1",
    statement="""On some ReLU network that meets its hypotheses, the direct attack under $M(λ)$ does
    as well as two independent random corners.""",
    quantities=Setting(
        quantities={symbol: MEANINGS[symbol] for symbol in (rate, C, G, lam)},
        exists="(s : scenario) (F : network)",
        found=(rate, C, G, lam),
        such_that=(
            "runs s F",
            "well_formed s",
            "classes s = 3%nat",
            "C = chance_rate s",
            "gradient_at_most s 1 G",
            "(forall p, is_rate s (M lam) (direct s) p <-> p = rate)",
        ),
    ),
    conclusion=Eq(rate, any_of(2, C)) & Eq(C, Rational(1, 2)) & (G < lam / 2),
    formal=Coq("theorem_4_1_repaired_attained"),
    checks=["montecarlo.checks.attained:direct_attack_on_one_unit"],
)

CLAIMS = [PRINTED, BINARY, REPAIRED, ATTAINED]
