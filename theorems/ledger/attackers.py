"""The paper's general claim of safety, and attackers beyond its three."""

from sympy import Abs, Eq, Ne, Rational, Symbol, sqrt, symbols

from theorems import (
    Case,
    Cited,
    Claim,
    Coq,
    Identity,
    Inequality,
    RateBound,
    Uses,
    Witness,
    Written,
)
from theorems.formal.settings import attackers as of
from theorems.functions import T, shifted
from theorems.ledger.lemmas_4 import a
from theorems.ledger.networks import counting_votes
from theorems.symbols import MEANINGS, C, G, lam, m, mu, n, rate

SLOPES = [1] * 6 + [-1] * 5
TWO_QUERIES = Witness(
    """In 11 dimensions, one corner changes the label. The attacker subtracts the masked gradient
    at a point near the origin, where every unit is off, from the one at $x$.""",
    {
        "scenario": {
            "layers": [
                {"weight": [SLOPES, SLOPES], "bias": ["-1/4", -3]},
                {"weight": [[0, 0], ["1/4", "-1/4"]], "bias": ["1/4", 0]},
            ],
            "points": [["1/2"] * 11],
            "labels": [0],
            "rho": "1/4",
        },
        "reference": ["1/100"] * 11,
        "laws": {"M": 1, "U": 10**6, "gaussian": 100},
        "rate": 1,
    },
)
ONE_QUERY = Witness(
    """With two classes and the gradient $(-2/5, 2/5)$, Theorem 4.2's hypotheses hold under $M(1)$.
    The attacker subtracts the centre of each row's band, and should win 49 times in 50.""",
    {
        "scenario": {
            "layers": [
                {"weight": [[1], [1]], "bias": [0, "-5/8"]},
                {"weight": [["-2/5", 0], ["2/5", "-2/5"]], "bias": ["1/8", 0]},
            ],
            "points": [["1/2"]],
            "labels": [0],
            "rho": "1/4",
        },
        "laws": {"M": 1},
        "rate": "49/50",
    },
)

SAFETY = Claim(
    id="gradient-safety",
    title="The masked bias classifier is safe against gradient-based attacks",
    source="Yu and Gao, Sections 1.1 and 6",
    statement="""An attack that uses only the values and gradients of the masked network does no
    better than a random corner.""",
    quantities={rate: "the success rate of such an attack, equation (10)", C: MEANINGS[C]},
    conclusion=rate <= C,
    witnesses=[TWO_QUERIES, ONE_QUERY],
    false_if="""a gradient-based attack is any that uses only values and gradients, as Section 3.1
    defines it.""",
    true_if="it means the attacks (12), (14) and (16) alone, as far as the repairs allow.",
    repair="gradient-safety-repaired",
)

w_x, w_ref, w_R, z, value = symbols("W_x W_0 W_R z F", real=True)
UNMASKED = (
    Eq(of.seen_z - of.seen_0, of.W_z - of.W_0)
    & Eq(of.oracle, of.F_z - of.linear_0)
    & Eq(of.B_oracle, of.B_z)
)

CANCELLING = Claim(
    id="two-queries",
    title="Two queries cancel the mask, under any law",
    source="Against Sections 1.1 and 6",
    statement="""The difference of two masked gradients is free of the mask. After one query at a
    reference point, the attacker has a noise-free oracle for $F(z) - W_0 z$, a network with the
    same bias classifier.""",
    quantities=of.TWO_QUERIES.quantities,
    conclusion=UNMASKED,
    formal=Coq("two_queries"),
    witnesses=[TWO_QUERIES],
    proof=[
        Uses("the masked gradient", "equation-9"),
        Identity("gradients", (w_x + w_R) - (w_ref + w_R), w_x - w_ref),
        Identity("values", (value + w_R * z) - (w_ref + w_R) * z, value - w_ref * z),
        Written("entry by entry", "The oracle is $F$ under the mask $-W_0$.", gives=UNMASKED),
    ],
    notes=["Drawing a new mask for each query only slows the attacker, who can then average."],
)

row = Symbol("i", integer=True, nonnegative=True)
IN_BAND = (w_R >= (2 * row + 1) * lam) & (w_R <= (2 * row + 2) * lam)

RECOVERED = (of.noise <= lam / 2) & Eq(of.p_sign, T(lam / 2, Abs(of.u)))

LEAK = Claim(
    id="one-query-leak",
    title="Under M(λ), one query reveals the gradient up to noise of size λ/2",
    source="Against Sections 1.1 and 6",
    statement="""If the gradient is below $λ/2$, a masked entry shows which band the mask's entry is
    in. Subtracting that band's centre recovers the sign of a difference $u$ of two rows with
    probability $T(λ/2, |u|)$, which tends to 1 as $|u|$ tends to $λ$.""",
    quantities=of.ONE_QUERY.quantities,
    hypotheses={"gradient below λ/2": G < lam / 2, "u has a sign": Ne(of.u, 0)},
    conclusion=RECOVERED,
    formal=Coq("one_query_leak"),
    witnesses=[ONE_QUERY],
    proof=[
        Inequality("the sign shows the band", w_R + w_x > 0, given=IN_BAND & (Abs(w_x) <= G)),
        Inequality(
            "what is left", Abs(w_R - (2 * row + Rational(3, 2)) * lam) <= lam / 2, given=IN_BAND
        ),
        Written(
            "is uniform",
            "The negative bands are alike, and the two rows are independent.",
            gives=RECOVERED,
        ),
        Uses(
            "the chance of the right sign",
            "lemma-4.3",
            {lam: lam / 2, a: Abs(of.u)},
            given=Abs(of.u) <= lam,
        ),
        Identity("in the witness", T(Rational(1, 2), Rational(4, 5)), Rational(49, 50)),
    ],
)

p_seeing, p_blind, norm = symbols("p_seeing p_blind W_F", nonnegative=True)
LIMITED = p_seeing <= shifted(p_blind, norm / lam)

GAUSSIAN = Claim(
    id="gradient-safety-repaired",
    title="A Gaussian mask limits every attacker who makes one query",
    source="A repair of Sections 1.1 and 6",
    statement="""Let the mask have independent $N(0, λ^2)$ entries. An attacker who sees the masked
    value and gradient at $x$ alone succeeds with probability at most
    $Φ(Φ^{-1}(p) + |W_x|_F/λ)$, where $p$ is the same attacker's success when shown the same bias
    part and the mask in place of the masked gradient.""",
    quantities={
        p_seeing: "the probability that such an attacker succeeds at x",
        p_blind: "that probability when it is shown the mask in place of the masked gradient",
        norm: "the Frobenius norm of the network's gradient at x",
    },
    hypotheses={"p is a probability": p_blind <= 1},
    conclusion=LIMITED,
    proof=[
        Uses("the value adds only the bias part to the gradient", "equation-9"),
        Identity(
            "the log-likelihood ratio is linear in what is seen",
            (z**2 - (z - w_x) ** 2) / (2 * lam**2),
            w_x * z / lam**2 - w_x**2 / (2 * lam**2),
        ),
        Cited(
            "a half-space gains the most",
            """By the Neyman–Pearson lemma, among sets of a given probability under the mask alone,
            a half-space normal to $W_x$ is likeliest once the mean is shifted by $W_x$.""",
            gives=LIMITED,
        ),
    ],
    missing="The Neyman–Pearson lemma for normal laws is cited, and not checked.",
)

GAUSSIAN_FGSM = RateBound(
    id="theorem-4.5-gaussian",
    title="Under a Gaussian mask, with two classes, λ of order √n·μ is enough",
    source="Theorem 4.5 for the Gaussian law",
    statement="""With two classes and independent $N(0, λ^2)$ entries, FGSM succeeds with
    probability at most $Φ(Φ^{-1}(C) + μ\\sqrt{n/2}/λ)$.""",
    law="gaussian",
    attack="fgsm",
    hypotheses={"gradient below μ/2": G < mu / 2, "two classes": Eq(m, 2)},
    bound=shifted(C, mu * sqrt(n / 2) / lam),
    proof=[
        Uses("the bound for any attacker", "gradient-safety-repaired"),
        Inequality(
            "the gradient's Frobenius norm", norm <= mu * sqrt(n / 2), given=norm**2 <= m * n * G**2
        ),
        Written(
            "shown the mask alone, FGSM is uniform",
            """With two classes it follows the sign of a difference of two rows. The bound rises
            with the norm and is concave in $p$, so Jensen's inequality averages it.""",
            given=Eq(m, 2),
            gives=rate <= shifted(C, mu * sqrt(n / 2) / lam),
        ),
    ],
    missing="""It averages gradient-safety-repaired over the points, and so rests on the
    Neyman–Pearson lemma for normal laws, which is cited.""",
    cases=[
        Case(name="one coordinate", scenario=counting_votes(1, 1)),
        Case(name="votes", scenario=counting_votes(5, 4)),
    ],
)

NO_LAW = Claim(
    id="no-uniform-law",
    title="With three or more classes, no law makes the direct attack uniform",
    source="Why Theorem 4.1 cannot be saved by another law",
    statement="""For any law of masks that does not depend on the input or its label, there are a
    constant network, an input in the cube and its label at which the direct attack lowers the first
    coordinate with a probability of at most $1/m$.""",
    quantities=of.ANY_LAW.quantities,
    hypotheses={"three or more classes": m >= 3},
    conclusion=(of.p_down <= 1 / m) & (of.p_down < Rational(1, 2)),
    formal=Coq("no_uniform_law"),
    proof=[
        Written(
            "m disjoint events",
            """Take $x = e_1$ and a constant network that favours the label $y$. The attack lowers
            the first coordinate just when row $y$ holds the strict maximum of the mask's first
            column. That cannot happen for two labels at once; let $p$ be the least of the $m$
            probabilities.""",
            gives=m * of.p_down <= 1,
        )
    ],
)

CLAIMS = [SAFETY, GAUSSIAN, GAUSSIAN_FGSM, CANCELLING, LEAK, NO_LAW]
