"""Theorem 4.6: FGSM under U(λ), with any number of classes."""

from sympy import Abs, Eq, Max, Min, exp, log, sqrt, symbols

from theorems import BrokenStep, Case, Coq, Inequality, RateBound, Uses, Witness, Written
from theorems.functions import any_of, g
from theorems.ledger.inequalities import N, t
from theorems.ledger.small_scenarios import far_corner
from theorems.symbols import B, C, G, beta, lam, m, mu, n, rate, theta, x_norm

p_1, p_2, gap, linear_part, bias_part = symbols("p_1 p_2 gap d_W d_B", real=True)
z, z_other, u, u_other = symbols("z z_j u u_j", real=True)
SEPARATION = (m - 2) / sqrt(lam)
COLLISION = (m - 1) * mu / lam

PRINTED = RateBound(
    id="theorem-4.6",
    title="Under U(λ), FGSM is within a factor m − 1 of chance",
    gist="""Under a large enough mask from U(λ), FGSM succeeds at most m − 1 times as often as
    chance, plus terms that vanish as λ grows.""",
    source="Yu and Gao, Theorem 4.6 and Appendix E",
    statement="""With a mask from $U(λ)$ and $λ$ large enough, FGSM (14) succeeds at most $m - 1$
    times as often as chance, up to terms that fall as $1/λ$ and $1/\\sqrt{λ}$.""",
    law="U",
    attack="fgsm",
    hypotheses={
        "gradient below μ/4": G < mu / 4,
        "bias part below β": B < beta,
        "λ large enough": mu * exp(-2 * beta - n * mu / 2 + sqrt(lam)) > 2 * (2 * lam + mu) * m,
        "points of norm 1": Eq(x_norm, 1),
        "two or more classes": m >= 2,
    },
    bound=(m - 1) * C + (m - 1) * n * mu / lam + (m - 2) ** 2 / sqrt(lam),
    formal=Coq("theorem_4_6"),
    checks=["theorems.table_8:bounds_in_table_8"],
    proof=[
        Uses("each rival's product with x has a small density", "lemma-4.1-repaired"),
        Uses("so those products are far apart", "lemma-4.2-repaired"),
        Written(
            "condition C₁: one rival row leads by √λ",
            """Each of the $m - 1$ products has a density of at most $1/(2λ)$, and each of the
            $m - 2$ factors of the repaired Lemma 4.2 is at least the last.""",
            given=Eq(x_norm, 1),
            gives=p_1 >= Max(0, 1 - SEPARATION) ** (m - 2),
        ),
        Uses("expand that power", "bernoulli-inequality", {N: m - 2, t: Min(1, SEPARATION)}, by=[]),
        Inequality(
            "C₁ is likely",
            1 - p_1 <= (m - 2) ** 2 / sqrt(lam),
            by=["condition C₁: one rival row leads by √λ", "expand that power", "points of norm 1"],
        ),
        Written(
            "condition C₂: that row differs from the label's by more than μ throughout",
            """Given the other rows, each entry of the label's row must avoid $m - 1$ intervals of
            length $2μ$.""",
            gives=p_2 >= Max(0, 1 - COLLISION) ** n,
        ),
        Uses("expand this one", "bernoulli-inequality", {N: n, t: Min(1, COLLISION)}, by=[]),
        Inequality(
            "C₂ is likely",
            1 - p_2 <= n * COLLISION,
            by=[
                "condition C₂: that row differs from the label's by more than μ throughout",
                "expand this one",
            ],
        ),
        Inequality(
            "the gap between logits, on C₁",
            gap + linear_part + bias_part > sqrt(lam) - n * mu / 2 - 2 * beta,
            given=(gap > sqrt(lam)) & (Abs(linear_part) <= 2 * n * G) & (Abs(bias_part) <= 2 * B),
            by=["gradient below μ/4", "bias part below β"],
        ),
        Inequality(
            "the sizes of the terms, on C₂",
            (Abs(z + u) > mu / 2) & ((z + u) * z > 0) & (Abs(z_other + u_other) < 2 * lam + mu),
            given=(Abs(z) > mu) & (Abs(z_other) <= 2 * lam) & (Max(Abs(u), Abs(u_other)) <= 2 * G),
            by=["gradient below μ/4"],
        ),
        Inequality(
            "the leader outweighs the others",
            mu / 2 * exp(gap) > m * (2 * lam + mu),
            given=gap > sqrt(lam) - n * mu / 2 - 2 * beta,
            by=["λ large enough"],
        ),
        Uses("the gradient of the loss", "equation-15"),
        Written(
            "a union over the rivals",
            """On $C_1$ and $C_2$ the direction is the sign of the leading row minus the label's.
            For each fixed rival that vector is uniform, so no corner has a probability above
            $(m - 1)/2^n$.""",
            gives=rate <= (m - 1) * C + (1 - p_1) + (1 - p_2),
        ),
    ],
    broken_steps=[
        BrokenStep(
            name="the sign of a difference of rows is the sign of one row",
            replay="montecarlo.checks.signs:difference_is_not_one_row",
            place="Appendix E, the probability of a direction",
            printed="""The sign of the leading row minus the label's row may be replaced by the
            sign of the later of the two, as it may under $M(λ)$.""",
            witness=Witness(
                """With three classes, one coordinate, $x = 1$ and the first label, the difference
                is positive with probability $2/3$, and the leading row with probability $3/4$.""",
                {"classes": 3, "lam": 1},
            ),
            repair="Bound it by a union over the rivals, for each of which the sign is uniform.",
        )
    ],
    cases=[
        Case(name="far corner", scenario=far_corner(4, 3)),
        Case(name="far corner", scenario=far_corner(6, 10)),
        Case(name="far corner", scenario=far_corner(30, 3)),
    ],
)

# 1 − w is the softmax weight of all the rivals but the leader.
w, moved, p_a, p_b = symbols("w delta p_a p_b", real=True)
DENSITY = (m - 1) / (2 * lam)
FORM_A = any_of(m - 1, C) + n * mu / (2 * lam) + DENSITY * (1 + log(n))
FORM_B = (m - 1) * g(C, n, theta) + DENSITY * (1 + log(n * (1 + mu / (2 * lam))))

SHARP = RateBound(
    id="theorem-4.6-sharp",
    title="At every λ, FGSM comes close to the bounds on the direct attack",
    source="A sharper Theorem 4.6",
    statement="""With a mask from $U(λ)$, at every $λ$, FGSM's rate exceeds neither of two bounds on
    the direct attack by more than a term of order $m \\ln(n(1 + μ/λ))/λ$. The function $g$ is that
    of theorem-4.5-sharp, and $μ$ is half of the paper's.""",
    law="U",
    attack="fgsm",
    hypotheses={
        "gradient below μ/2": G < mu / 2,
        "points of norm 1": Eq(x_norm, 1),
        "two or more classes": m >= 2,
    },
    bound=Min(FORM_A, FORM_B),
    formal=Coq("theorem_4_6_sharp"),
    proof=[
        Uses("the gradient of the loss", "equation-15"),
        Written(
            "moving the average",
            """The direction is the sign of $a$ minus the label's row, where $a$ is the softmax
            average of the rivals' rows and does not depend on the label's. So moving each
            coordinate of $a$ by $δ$ changes the direction with probability at most $nδ/(2λ)$.""",
        ),
        Inequality(
            "to the leader's row of the mask",
            Min(1, n * moved / (2 * lam)) <= n * mu / (2 * lam) + Min(1, n * (1 - w)),
            given=(moved <= mu + 2 * lam * (1 - w)) & (w <= 1),
            by=[],
        ),
        Inequality(
            "or to the leader's whole row",
            n * moved / (2 * lam) <= n * (1 + mu / (2 * lam)) * (1 - w),
            given=moved <= (2 * lam + mu) * (1 - w),
            by=[],
        ),
        Uses("the leader takes nearly all the weight", "gap-lemma"),
        Written(
            "the chance that either move matters",
            """The $m - 1$ rival logits are independent, with densities of at most $1/(2λ)$. Take
            $r = n$ and $r = n(1 + μ/(2λ))$ in the gap lemma.""",
            given=Eq(x_norm, 1) & (G < mu / 2),
            gives=(p_a <= n * mu / (2 * lam) + DENSITY * (1 + log(n)))
            & (p_b <= DENSITY * (1 + log(n * (1 + mu / (2 * lam))))),
        ),
        Uses("after the first move, m − 1 tries", "theorem-4.4-repaired", given=lam >= mu),
        Uses("after the second, the direct attack", "theorem-4.4-one-step"),
        Written(
            "add them up",
            """The first move leaves the sign of the leading row minus the label's, whose rate the
            proof of theorem-4.4-repaired bounds at every $λ$.""",
            gives=(rate <= any_of(m - 1, C) + p_a) & (rate <= (m - 1) * g(C, n, theta) + p_b),
        ),
    ],
    notes=["The best additive term is not known."],
    refines="theorem-4.6",
)

CLAIMS = [PRINTED, SHARP]
