"""Theorem 4.3: FGSM under M(λ), with any number of classes."""

from fractions import Fraction

from sympy import Abs, Eq, Implies, Max, Min, exp, log, sqrt, symbols

from theorems import BrokenStep, Case, Coq, Inequality, RateBound, Uses, Witness, Written
from theorems.functions import any_of
from theorems.ledger.inequalities import N, t
from theorems.ledger.small_scenarios import far_corner
from theorems.symbols import B, C, G, beta, lam, m, mu, n, rate, x_norm

# The leading rival outweighs all the others once its logit is ahead by log(SPREAD).
LARGEST_ENTRY = (4 * m - 2) * lam + mu
SPREAD = (m - 2) * LARGEST_ENTRY / (lam - mu)

w_i, w_y, u, gap, p_close = symbols("w_i w_y u gap p_close", real=True)
ROWS_OF_M = (Abs(w_i) <= 2 * m * lam) & (Abs(w_y) <= (2 * m - 2) * lam)

SHARP = RateBound(
    id="theorem-4.3-sharp",
    title="Theorem 4.3 with an error of order m·ln(m)/λ, and no condition on β",
    source="A sharper Theorem 4.3",
    statement="""With a mask from $M(λ)$, FGSM does no better than $m - 1$ independent random
    corners, up to a term of order $m \\ln(m) / λ$.""",
    law="M",
    attack="fgsm",
    hypotheses={
        "gradient below μ/2": G < mu / 2,
        "λ above μ": lam > mu,
        "three or more classes": m >= 3,
        "points of norm 1": Eq(x_norm, 1),
    },
    bound=any_of(m - 1, C) + (m - 1) * log(SPREAD) / (2 * lam),
    formal=Coq("theorem_4_3_sharp"),
    proof=[
        Inequality(
            "the size of a rival's term",
            (Abs(w_i - w_y + u) > lam - mu) & (Abs(w_i - w_y + u) < LARGEST_ENTRY),
            given=ROWS_OF_M & (Abs(w_i - w_y) >= lam) & (Abs(u) <= 2 * G),
        ),
        Inequality(
            "a leader this far ahead outweighs the other m − 2",
            (lam - mu) * exp(gap) > (m - 2) * LARGEST_ENTRY,
            given=gap > log(SPREAD),
        ),
        Uses("close leaders are rare", "gap-lemma"),
        Written(
            "the chance of close leaders",
            """Each rival's logit has a density of at most $1/(2λ)$, since some coordinate of $x$
            has size 1, and the $m - 1$ logits are independent.""",
            given=Eq(x_norm, 1),
            gives=p_close <= (m - 1) * log(SPREAD) / (2 * lam),
        ),
        Uses("the direct attack's rate", "theorem-4.1-repaired"),
        Written(
            "otherwise FGSM is the direct attack",
            "By (15), the sign of each coordinate is then that of the leader's term.",
            gives=rate <= any_of(m - 1, C) + p_close,
        ),
    ],
    refines="theorem-4.3",
    notes=[
        """FGSM agrees with the direct attack unless the two leading rivals are close. The added
        term bounds how often they are.""",
    ],
)

LARGE_MASK = (lam - mu) * exp(-2 * beta - n * mu + sqrt(lam)) > (2 * m * lam + mu) * m
SEPARATION = Min(1, (m - 2) / sqrt(lam))
linear_part, bias_part, p_1 = symbols("d_W d_B p_1", real=True)

# Row i of the mask is λ(2i + 3/2, −(2i + 3/2), 2i + 1.999), with three entries moved a little.
SCALE = Fraction(256, 9)
MASK = [
    [2 * i + Fraction(3, 2), -2 * i - Fraction(3, 2), 2 * i + Fraction(1999, 1000)]
    for i in range(10)
]
MASK[8][2], MASK[9][2] = Fraction(-17999, 1000), Fraction(-19001, 1000)
MASK[9][0] += (Fraction(16, 3) + Fraction(1, 1000)) / SCALE

PRINTED = RateBound(
    id="theorem-4.3",
    title="Under M(λ), FGSM is within a factor m − 1 of chance",
    gist="""Under a large enough mask from M(λ), FGSM succeeds at most m − 1 times as often as
    chance, plus a term that vanishes as λ grows.""",
    source="Yu and Gao, Theorem 4.3 and Appendix B",
    statement="""With a mask from $M(λ)$ and $λ$ large enough, FGSM (14) succeeds at most $m - 1$
    times as often as chance, up to a term that falls as $1/\\sqrt{λ}$.""",
    law="M",
    attack="fgsm",
    hypotheses={
        "gradient below μ/2": G < mu / 2,
        "bias part below β": B < beta,
        "λ large enough": LARGE_MASK,
        "points of norm 1": Eq(x_norm, 1),
        "two or more classes": m >= 2,
    },
    bound=(m - 1) * C + (m - 2) ** 2 / sqrt(lam),
    formal=Coq("theorem_4_3"),
    proof=[
        Inequality("λ above μ", lam > mu, by=["λ large enough"]),
        Inequality(
            "drop β and nμ",
            (lam - mu) * exp(sqrt(lam)) > (2 * m * lam + mu) * m,
            by=["λ large enough", "λ above μ"],
        ),
        Inequality("so √λ is above ln 2", sqrt(lam) > log(2), by=["drop β and nμ", "λ above μ"]),
        Uses("two classes", "theorem-4.2", given=Eq(m, 2), by=["gradient below μ/2", "λ above μ"]),
        Uses(
            "three or more classes",
            "theorem-4.3-sharp",
            given=m >= 3,
            by=["gradient below μ/2", "λ above μ", "points of norm 1"],
        ),
        Inequality(
            "its logarithm, for m = 3",
            log(SPREAD) < sqrt(lam),
            given=Eq(m, 3),
            by=["drop β and nμ", "λ above μ"],
        ),
        Inequality(
            "its logarithm, for m ≥ 4",
            log(SPREAD / 2) < sqrt(lam),
            given=m >= 4,
            by=["drop β and nμ", "λ above μ"],
        ),
        Inequality(
            "its error term is the smaller",
            (m - 1) * log(SPREAD) / (2 * lam) <= (m - 2) ** 2 / sqrt(lam),
            given=m >= 3,
            by=[
                "λ above μ",
                "so √λ is above ln 2",
                "its logarithm, for m = 3",
                "its logarithm, for m ≥ 4",
            ],
        ),
        Uses(
            "m − 1 tries are at most m − 1 times chance",
            "bernoulli-inequality",
            {N: m - 1, t: C},
            by=[],
        ),
    ],
    printed_steps=[
        Uses("the last line of (18)", "bernoulli-inequality", {N: m - 2, t: SEPARATION}, by=[]),
        Inequality(
            "condition C₁ is likely",
            Implies(
                p_1 >= Max(0, 1 - (m - 2) / sqrt(lam)) ** (m - 2),
                1 - p_1 <= (m - 2) ** 2 / sqrt(lam),
            ),
            by=["the last line of (18)"],
        ),
        Inequality(
            "the gap between logits, on C₁",
            gap + linear_part + bias_part > sqrt(lam) - n * mu - 2 * beta,
            given=(gap > sqrt(lam)) & (Abs(linear_part) <= 2 * n * G) & (Abs(bias_part) <= 2 * B),
            by=["gradient below μ/2", "bias part below β"],
        ),
        Inequality(
            "the leader's weight",
            (lam - mu) * exp(gap) > (2 * m * lam + mu) * m,
            given=gap > sqrt(lam) - n * mu - 2 * beta,
            by=["λ large enough"],
        ),
    ],
    broken_steps=[
        BrokenStep(
            name="two rows of the mask differ by less than 2mλ",
            place="Appendix B, after (18)",
            printed="Each entry of the difference of two rows of the mask is below $2mλ$ in size.",
            relation=Implies(ROWS_OF_M, Abs(w_i - w_y) < 2 * m * lam),
            witness=Witness(
                "With $m = 2$ and $λ = 1$, the entries $7/2$ and $-3/2$ differ by $5$.",
                {"m": 2, "lam": 1, "w_i": "7/2", "w_y": "-3/2"},
            ),
            repair="Rows of opposite sign add up, so the right constant is $(4m - 2)λ$.",
        ),
        BrokenStep(
            name="on C₁ the leading rival decides every sign",
            replay="torch_impl.checks.gradients:leader_does_not_dominate",
            place="Appendix B, the domination step",
            printed="""When the leading row of the mask is ahead by $\\sqrt{λ}$, FGSM's direction is
            the sign of that row minus the label's row.""",
            witness=Witness(
                """With ten classes and $λ = 256/9$, a mask inside the bands of $M(λ)$ meets every
                hypothesis and $C_1$. The leader's third entry nearly cancels the label's, and
                the eight other rivals outweigh it.""",
                {
                    "lam": str(SCALE),
                    "mu": "1/1000",
                    "beta": "1/1000",
                    "point": [1, 1, 0],
                    "label": 8,
                    "output": [*[0] * 8, "1/2000", 0],
                    "mask": [[str(SCALE * entry) for entry in row] for row in MASK],
                },
            ),
            repair="Ask for the lead that theorem-4.3-sharp uses. That bound implies this one.",
        ),
    ],
    notes=[
        """The factor $m - 1$ does not go away as $λ$ grows: the far-corner networks come close to
        it. So a large $λ$ alone does not make the classifier safe in the paper's sense.""",
        """Equation (18) applies Lemmas 4.1 and 4.2 outside their hypotheses, but its conclusion
        follows from their repaired forms.""",
    ],
    cases=[
        Case(name="far corner", scenario=far_corner(4, 3)),
        Case(name="far corner", scenario=far_corner(6, 10)),
        Case(name="far corner", scenario=far_corner(30, 3)),
    ],
)

CLAIMS = [PRINTED, SHARP]
