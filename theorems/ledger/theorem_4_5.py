"""Theorem 4.5: FGSM under U(λ), with two classes."""

from sympy import Eq, Rational, Symbol, exp, log, sqrt

from theorems import Case, Clause, Coq, Identity, Inequality, RateBound, Uses, Written
from theorems.functions import T, g
from theorems.ledger.inequalities import N, t
from theorems.ledger.lemmas_4 import a
from theorems.ledger.small_scenarios import counting_votes
from theorems.symbols import C, G, epsilon, lam, m, mu, n, rate, theta

# The size of one entry of the rival's gradient minus the label's.
u = Symbol("u", nonnegative=True)

PRINTED = RateBound(
    id="theorem-4.5",
    title="Under U(λ), with two classes, FGSM is within a factor exp(nμ/λ) of chance",
    gist="""With two classes and a mask from U(λ), FGSM beats chance by at most a factor that tends
    to 1 as λ grows.""",
    source="Yu and Gao, Theorem 4.5 and Appendix D",
    statement="""With two classes and a mask from $U(λ)$, FGSM (14) succeeds at most $e^{nμ/λ}$
    times as often as chance.""",
    law="U",
    attack="fgsm",
    hypotheses={"gradient below μ/2": G < mu / 2, "two classes": Eq(m, 2)},
    bound=exp(n * mu / lam) * C,
    clauses=[
        Clause(
            name="within a factor 1 + ε",
            hypotheses={"λ above nμ/ln(1 + ε)": lam > n * mu / log(1 + epsilon)},
            bound=(1 + epsilon) * C,
        )
    ],
    formal=Coq("theorem_4_5"),
    proof=[
        Uses("FGSM follows the rival's row minus the label's", "equation-15"),
        Uses("a sign is kept with probability T(λ, u)", "lemma-4.3", {a: u}, given=u <= 2 * lam),
        Inequality(
            "neither sign is likelier than T(λ, μ)",
            (T(lam, u) <= T(lam, mu)) & (1 - T(lam, u) <= T(lam, mu)),
            given=u <= 2 * G,
        ),
        Written(
            "no corner is likelier than T(λ, μ)ⁿ",
            """The $n$ signs are independent. Summing over the corners that change the label, of
            which there are $2^n C$ on average, bounds the rate.""",
            given=Eq(m, 2),
            gives=rate <= (2 * T(lam, mu)) ** n * C,
        ),
        Inequality("2T is 1 + θ", Eq(2 * T(lam, mu), 1 + theta), by=[]),
        Inequality("θ is at most μ/λ", theta <= mu / lam, by=[]),
        Uses("the power is below its exponential", "compound-growth", {N: n, t: theta}, by=[]),
        Inequality("the factor", (2 * T(lam, mu)) ** n <= exp(n * mu / lam)),
    ],
    notes=[
        """Appendix D uses the closed form of $T(λ, μ)$, which holds for $μ ≤ 2λ$. Here $T$ is 1
        beyond that, which closes the gap."""
    ],
    cases=[
        Case(name="one winning corner", scenario=counting_votes(3, 3)),
        Case(name="votes", scenario=counting_votes(5, 4)),
        Case(name="one winning corner", scenario=counting_votes(30, 30)),
    ],
)

half = Rational(1, 2)
bias = 2 * T(lam, u) - 1
flip = (1 - bias / theta) / 2

SHARP = RateBound(
    id="theorem-4.5-sharp",
    title="In Theorem 4.5, λ of order √n·μ is enough",
    source="A sharper Theorem 4.5",
    statement="""With two classes and a mask from $U(λ)$, FGSM succeeds with probability at most
    $g(C, n, θ)$: the broken line through the points
    $(P[\\mathrm{Bin}(n, 1/2) ≥ j], P[\\mathrm{Bin}(n, (1 + θ)/2) ≥ j])$, at $C$.""",
    law="U",
    attack="fgsm",
    hypotheses=PRINTED.hypotheses,
    bound=g(C, n, theta),
    clauses=[
        Clause(name="as a factor", hypotheses={}, bound=(1 + theta) ** n * C),
        Clause(
            name="in square-root form",
            hypotheses={},
            bound=C + sqrt(C * (1 - C) * ((1 + theta**2) ** n - 1)),
        ),
    ],
    formal=Coq("theorem_4_5_sharp"),
    proof=[
        Uses("FGSM follows the rival's row minus the label's", "equation-15"),
        Uses("a sign is kept with probability T(λ, u)", "lemma-4.3", {a: u}, given=u <= 2 * lam),
        Inequality(
            "each sign has a bias of at most θ", (bias >= 0) & (bias <= theta), given=u <= 2 * G
        ),
        Inequality(
            "a smaller bias is the bias θ, flipped at random",
            Eq((1 + theta) / 2 * (1 - flip) + (1 - theta) / 2 * flip, T(lam, u)),
            by=[],
        ),
        Written(
            "the best set is a majority vote",
            """Random flips keep the uniform law, so the worst case has bias $θ$ in every
            coordinate. The likelihood ratio then grows with the number of signs that agree with
            the gradient, and the Neyman–Pearson lemma gives $g$ at each point. It is concave, so
            Jensen's inequality averages it.""",
            given=Eq(m, 2),
            gives=rate <= g(C, n, theta),
        ),
        Identity(
            "the second moment of one sign's likelihood ratio",
            half * (1 + theta) ** 2 + half * (1 - theta) ** 2,
            1 + theta**2,
        ),
        Written(
            "two simpler forms",
            """The likelihood ratio is at most $(1 + θ)^n$. Its variance is $(1 + θ^2)^n - 1$, and
            Cauchy–Schwarz bounds its covariance with the winning set.""",
            gives=(g(C, n, theta) <= (1 + theta) ** n * C)
            & (g(C, n, theta) <= C + sqrt(C * (1 - C) * ((1 + theta**2) ** n - 1))),
        ),
    ],
    notes=[
        """On the networks that count votes, the exact rate comes as near to it as $G$ is to $μ/2$.
        That is computed for each such network, and not proved for all. At a fixed $C$, $λ$ of order
        $\\sqrt{n} μ$ is enough; the bound needs the paper's order $nμ$ only when $C$ is
        exponentially small."""
    ],
    refines="theorem-4.5",
)

CLAIMS = [PRINTED, SHARP]
