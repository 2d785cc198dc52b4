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
from theorems.formal.setting import Setting
from theorems.functions import T, shifted
from theorems.ledger.lemmas_4 import a
from theorems.ledger.small_scenarios import counting_votes
from theorems.symbols import MEANINGS, C, G, lam, m, mu, n, rate

SLOPES = [1] * 6 + [-1] * 5
TWO_QUERIES = Witness(
    """In 11 dimensions, one corner changes the label. The attacker asks at a point where every unit
    is off, and subtracts that masked gradient from the one at $x$.""",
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
    checks=["montecarlo.checks.other_attackers:attackers_against_chance"],
)

w_x, w_ref, w_R, z, value = symbols("W_x W_0 W_R z F", real=True)
seen_z, seen_0, W_z, W_0 = symbols("seen_z seen_0 W_z W_0", real=True)
oracle, F_z, linear_0, B_oracle, B_z = symbols("oracle F_z linear_0 B_oracle B_z", real=True)
UNMASKED = Eq(seen_z - seen_0, W_z - W_0) & Eq(oracle, F_z - linear_0) & Eq(B_oracle, B_z)

_ORACLE = "masked_logit s W z i - dot (inputs F) (masked_gradient s W x i) z"
TWO_QUERIES_SETTING = Setting(
    quantities={
        seen_z: "one entry of the masked gradient at any point z, under any mask",
        seen_0: "that entry at a reference point",
        W_z: "that entry of the network's own gradient at z",
        W_0: "that entry of its own gradient at the reference point",
        oracle: "one masked output at z, minus z times its masked gradient at the reference point",
        F_z: "the network's own output at z",
        linear_0: "z times its own gradient at the reference point",
        B_oracle: "the oracle, minus z times the difference of the two masked gradients",
        B_z: "the network's bias part at z",
    },
    objects="(s : scenario) (F : network) (W : mat) (x z : vec) (i j : nat)",
    definitions={
        seen_z: "masked_gradient s W z i j",
        seen_0: "masked_gradient s W x i j",
        W_z: "W_at F z i j",
        W_0: "W_at F x i j",
        oracle: _ORACLE,
        F_z: "output F z i",
        linear_0: "dot (inputs F) (W_at F x i) z",
        B_oracle: f"{_ORACLE} - dot (inputs F) "
        "(fun c => masked_gradient s W z i c - masked_gradient s W x i c) z",
        B_z: "B_at F z i",
    },
    assumptions=("runs s F",),
)

CANCELLING = Claim(
    id="two-queries",
    title="Two queries cancel the mask, under any law",
    source="Against Sections 1.1 and 6",
    statement="""The difference of two masked gradients is free of the mask. After one query at a
    reference point, the attacker has a noise-free oracle for $F(z) - W_0 z$, a network with the
    same bias classifier.""",
    quantities=TWO_QUERIES_SETTING,
    conclusion=UNMASKED,
    formal=Coq("two_queries"),
    witnesses=[TWO_QUERIES],
    checks=[
        "torch_impl.checks.gradients:oracle_against_exact",
        "montecarlo.checks.other_attackers:attackers_against_their_stated_rate",
    ],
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

u, noise, p_sign, p_down = symbols("u noise p_sign p_down", real=True)
RECOVERED = (noise <= lam / 2) & Eq(p_sign, T(lam / 2, Abs(u)))

_GAP = "jacobian s x r j - jacobian s x y j"
_ROWS = ("(r < classes s)%nat", "(y < classes s)%nat", "r <> y", "(j < dimension s)%nat")
ONE_QUERY_SETTING = Setting(
    quantities={
        u: "one row's entry of the gradient minus another's, where both are at most G in size",
        noise: "how far a masked entry, less the centre of its band, can be from the gradient's",
        p_sign: "the probability under M(λ) that the difference of two such entries has u's sign",
    },
    objects="(s : scenario) (x : vec) (r y j : nat) (level : R)",
    parameters=(G, lam, p_sign),
    definitions={
        u: _GAP,
        noise: "Rabs (recentred lam r (jacobian s x r j + M lam r level) - jacobian s x r j)",
    },
    assumptions=(
        *_ROWS,
        "Rabs (jacobian s x r j) <= G",
        "Rabs (jacobian s x y j) <= G",
        "0 < level < 1",
        "is_probability (classes s) (dimension s) (M lam) (fun W => "
        "sign (recentred lam r (masked_gradient s W x r j) "
        f"- recentred lam y (masked_gradient s W x y j)) = sign ({_GAP})) p_sign",
    ),
)

LEAK = Claim(
    id="one-query-leak",
    title="Under M(λ), one query reveals the gradient up to noise of size λ/2",
    source="Against Sections 1.1 and 6",
    statement="""If the gradient is below $λ/2$, a masked entry shows which band the mask's entry is
    in. Subtracting that band's centre recovers the sign of a difference $u$ of two rows with
    probability $T(λ/2, |u|)$, which tends to 1 as $|u|$ tends to $λ$.""",
    quantities=ONE_QUERY_SETTING,
    hypotheses={"gradient below λ/2": G < lam / 2, "u has a sign": Ne(u, 0)},
    conclusion=RECOVERED,
    formal=Coq("one_query_leak"),
    witnesses=[ONE_QUERY],
    checks=[
        "montecarlo.checks.other_attackers:attackers_against_their_stated_rate",
        "montecarlo.checks.other_attackers:recentred_entries",
    ],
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
            {lam: lam / 2, a: Abs(u)},
            given=Abs(u) <= lam,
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
    checks=["montecarlo.checks.other_attackers:attackers_with_and_without_the_gradient"],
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
    missing="""The Neyman–Pearson lemma for normal laws is cited. It needs the exact law of the
    likelihood ratio, and so that a sum of independent normal variables is normal. The moments of
    that ratio give only the larger bound of any-attacker-smooth-gaussian, which is proved.""",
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
    Neyman–Pearson lemma for normal laws, which is cited. With blind-fgsm,
    any-attacker-smooth-gaussian proves a larger bound that needs $λ$ of the same order.""",
    cases=[
        Case(name="one coordinate", scenario=counting_votes(1, 1)),
        Case(name="votes", scenario=counting_votes(5, 4)),
    ],
)

ANY_LAW_SETTING = Setting(
    quantities={
        p_down: "the probability, under any one law of masks, that the direct attack lowers the "
        "first coordinate, for some constant network with m classes, at a point of the unit cube "
        "that it labels rightly"
    },
    objects="(P : (mat -> Prop) -> R)",
    parameters=(m, n),
    assumptions=("is_inner_probability P",),
    exists="(s : scenario) (F : network) (x : vec) (y : nat)",
    found=(p_down,),
    such_that=(
        "runs s F",
        "W_at F = (fun _ _ _ => 0)",
        "in_unit_cube n x",
        "classes s = m",
        "dimension s = n",
        "label s x = y",
        "p_down = P (fun W => direct s W x y O = -1)",
    ),
)

NO_LAW = Claim(
    id="no-uniform-law",
    title="With three or more classes, no law makes the direct attack uniform",
    source="Why Theorem 4.1 cannot be saved by another law",
    statement="""For any law of masks that does not depend on the input or its label, there are a
    constant network, an input in the cube and its label at which the direct attack lowers the first
    coordinate with a probability of at most $1/m$.""",
    quantities=ANY_LAW_SETTING,
    hypotheses={"three or more classes": m >= 3},
    conclusion=(p_down <= 1 / m) & (p_down < Rational(1, 2)),
    formal=Coq("no_uniform_law"),
    checks=["montecarlo.checks.other_attackers:least_chance_of_a_step_down"],
    proof=[
        Written(
            "m disjoint events",
            """Take $x = e_1$ and a constant network that favours the label $y$. The attack lowers
            the first coordinate just when row $y$ holds the strict maximum of the mask's first
            column. That cannot happen for two labels at once; let $p$ be the least of the $m$
            probabilities.""",
            gives=m * p_down <= 1,
        )
    ],
)

CLAIMS = [SAFETY, GAUSSIAN, GAUSSIAN_FGSM, CANCELLING, LEAK, NO_LAW]
