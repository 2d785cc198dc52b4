"""Theorems 4.4 and 4.5 for any law whose entries are independent, alike and of bounded density."""

from sympy import Eq, Min, exp, pi, sqrt

from theorems import Case, Clause, Coq, RateBound, Uses, Written
from theorems.functions import any_of, g
from theorems.ledger.inequalities import N, t
from theorems.ledger.small_scenarios import counting_votes, far_corner, traps
from theorems.symbols import C, G, d, lam, m, mu, n, rate

# Two entries of the mask are within μ of each other with at most this probability.
leak = Min(1, 2 * d * mu)
VOTES = [
    Case(name="one coordinate", scenario=counting_votes(1, 1)),
    Case(name="votes", scenario=counting_votes(5, 4)),
]

FGSM = RateBound(
    id="theorem-4.5-any-law",
    title="Under any law of density at most d, with two classes, FGSM is near chance",
    source="Theorem 4.5 for other laws",
    statement="""Let the mask's entries be independent and alike, with a density of at most $d$, and
    put $θ = \\min(1, 2dμ)$. With two classes, FGSM succeeds with probability at most $g(C, n, θ)$,
    which is at most $(1 + θ)^n C$.""",
    law="any",
    attack="fgsm",
    hypotheses={"gradient below μ/2": G < mu / 2, "two classes": Eq(m, 2)},
    bound=g(C, n, leak),
    clauses=[
        Clause(name="as a factor", hypotheses={}, bound=(1 + leak) ** n * C),
        Clause(name="as an exponential", hypotheses={}, bound=exp(2 * d * n * mu) * C),
    ],
    formal=Coq("theorem_4_5_any_law"),
    proof=[
        Written(
            "each sign has a bias of at most θ",
            """A difference of two entries is symmetric, and has a density of at most $d$. So it is
            within $μ$ of 0 with probability at most $θ$, and otherwise its sign is a fair coin. The
            proof of theorem-4.5-sharp needs no more than that.""",
            gives=(rate <= g(C, n, leak))
            & (rate <= (1 + leak) ** n * C)
            & (rate <= exp(2 * d * n * mu) * C),
        )
    ],
    notes=[
        """The law $U(λ)$ and Laplace noise of scale $λ$ both have $d = 1/(2λ)$, which gives the
        paper's bound $e^{nμ/λ} C$ for both."""
    ],
    cases=VOTES,
)

MULTISTEP = RateBound(
    id="theorem-4.4-any-law",
    title="Under any law of density at most d, the k-step attack gets about one try per rival",
    source="The repair of Theorem 4.4, for other laws",
    statement="""Let the mask's entries be independent and alike, with a density of at most $d$. The
    direct attack in $k$ steps does no better than $m - 1$ independent random corners, up to a term
    below $2ndμ$.""",
    law="any",
    attack="multistep",
    hypotheses={"gradient below μ/2": G < mu / 2},
    bound=any_of(m - 1, C) + any_of(n, leak),
    clauses=[Clause(name="in linear form", hypotheses={}, bound=(m - 1) * C + n * leak)],
    formal=Coq("theorem_4_4_any_law"),
    proof=[
        Written(
            "all gaps are likely to exceed μ",
            """Given the other rows, each entry of the label's row is within $μ$ of the target's
            with probability at most $2dμ$. If none is, the mask alone decides every step, and the
            proof of theorem-4.4-repaired goes through.""",
            gives=rate <= any_of(m - 1, C) + any_of(n, leak),
        ),
        Uses("linear in C", "bernoulli-inequality", {N: m - 1, t: C}, by=[]),
        Uses("linear in d", "bernoulli-inequality", {N: n, t: leak}, by=[]),
    ],
    cases=[
        Case(name="traps", scenario=traps(3), steps=3),
        Case(name="far corner", scenario=far_corner(3, 3)),
    ],
)

ONE_STEP = RateBound(
    id="theorem-4.4-any-law-one-step",
    title="Under any law of density at most d, one direct step stays proportional to chance",
    source="The repair of Theorem 4.4 for k = 1, for other laws",
    statement="""Let the mask's entries be independent and alike, with a density of at most $d$, and
    let $θ = \\min(1, 2dμ)$. The direct attack in one step succeeds with probability at most
    $(m - 1)\\,g(C, n, θ)$.""",
    law="any",
    attack="direct",
    hypotheses=MULTISTEP.hypotheses,
    bound=(m - 1) * g(C, n, leak),
    formal=Coq("theorem_4_4_any_law_one_step"),
    proof=[
        Written(
            "a union over the targets",
            """For a fixed rival, the sign of its row minus the label's has the law that it has with
            two classes.""",
            gives=rate <= (m - 1) * g(C, n, leak),
        )
    ],
    cases=VOTES[1:],
    refines="theorem-4.4-any-law",
)

PEAK = 1 / (lam * sqrt(2 * pi))

GAUSSIAN = RateBound(
    id="theorem-4.5-gaussian-by-density",
    title="Under a Gaussian mask, with two classes, its highest density alone bounds FGSM",
    source="Theorem 4.5 for the Gaussian law",
    statement="""With two classes and independent $N(0, λ^2)$ entries, FGSM succeeds with
    probability at most $g(C, n, θ)$, where $θ = \\min(1, \\sqrt{2/π}\\,μ/λ)$.""",
    law="gaussian",
    attack="fgsm",
    hypotheses=FGSM.hypotheses,
    bound=FGSM.bound.subs(d, PEAK),
    proof=[Uses("the normal density is highest at 0", FGSM, {d: PEAK})],
    notes=["It needs no citation. The bound of theorem-4.5-gaussian does."],
    cases=VOTES,
)

CLAIMS = [FGSM, MULTISTEP, ONE_STEP, GAUSSIAN]
