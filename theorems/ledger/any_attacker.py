"""Every attacker, against its own blind rate: its rate when it is shown the mask alone."""

from dataclasses import replace

from sympy import Eq, Max, Ne, exp, log, sqrt

from theorems import Case, Claim, Clause, Coq, RateBound, Uses, Witness, Written
from theorems.formal.setting import Setting
from theorems.functions import any_of
from theorems.law_formulas import CURVATURES, PEAKS, under
from theorems.ledger.attackers import ONE_QUERY, TWO_QUERIES
from theorems.ledger.small_scenarios import ONE_ENTRY, counting_votes, far_corner
from theorems.symbols import G1, G2, MEANINGS, C, G, L, blind, d, lam, m, mu, q, rate

CASES = [
    Case(name="one entry", scenario=ONE_ENTRY, attack="label-descent"),
    Case(name="votes", scenario=counting_votes(5, 4), attack="fgsm"),
    Case(name="three queries", scenario=counting_votes(1, 1), attack="multistep+fresh", steps=3),
]

# At least this much of the masks' mass stays in place when the gradient shifts them.
staying = exp(2 * q * G1 * log(1 - d * mu / 2) / mu)

UNIMODAL = RateBound(
    id="any-attacker",
    title="Under fresh unimodal masks, no attacker gains more than q·d·G1 over its blind rate",
    source="A repair of Sections 1.1 and 6, and of Theorems 4.1 and 4.4",
    statement="""Let the mask's entries be independent and alike, with a unimodal density of at most
    $d$. An attacker makes $q$ adaptive queries, each under a fresh mask, and may toss coins.
    Whatever its goal, it succeeds with probability at most $q\\,d\\,G_1$ above its blind rate.""",
    law="any",
    unimodal=True,
    attack="any+fresh",
    bound=blind + q * d * G1,
    clauses=[
        Clause(
            name="as a product",
            hypotheses={"gradient below μ/2": G < mu / 2, "mask wider than it": d * mu < 2},
            bound=blind + 1 - staying,
        )
    ],
    formal=Coq("any_attacker"),
    proof=[
        Written(
            "a shift moves little mass",
            """A query at $z$ is told $B_z$ and $W_z + W_R$, and the blind attacker $B_z$ and $W_R$.
            Shifting a unimodal density by $w$ moves a mass of at most $d|w|$. The masses that stay
            multiply, over the entries and over the queries. So the two games can be coupled to
            differ with probability at most $1 - \\prod \\max(0, 1 - d|w|)^q$, which is at most
            $q\\,d$ times the sum of the $|w|$. That is linear, so it passes to the mean over the
            points.""",
            gives=rate <= blind + q * d * G1,
        ),
        Written(
            "the product, in terms of the norms",
            """For $|w| ≤ μ/2$, concavity gives $1 - d|w| ≥ (1 - dμ/2)^{2|w|/μ}$. So the product is
            at least $(1 - dμ/2)^{2qG_1/μ}$, and Jensen's inequality averages that.""",
            given=(G < mu / 2) & (d * mu < 2),
            gives=rate <= blind + 1 - staying,
        ),
    ],
    notes=[
        "A network and an attacker attain it: see any-attacker-attained.",
        """A blind attacker is still told the bias part, and may know the network. So its rate need
        not be small, and it has to be measured, or bounded as in blind-direct.""",
        """Coq's rates are upper integrals. The blind one is the true probability if the attacker's
        success is a Jordan measurable event, as it is for every attack of the toolkit.""",
        """The theorem is about real numbers. If a float32 mask is added to a gradient in float64,
        the low bits of one answer give the gradient away, at any $λ$.""",
    ],
    cases=CASES,
)

ATTAINED = Claim(
    id="any-attacker-attained",
    title="Under U, some attacker on some network gains all that any-attacker allows",
    source="Beside any-attacker",
    statement="""The network's gradient has one entry, and the attacker reads that entry of its one
    answer. It gains exactly $G_1/(2λ)$ over its blind rate.""",
    quantities=Setting(
        quantities={symbol: MEANINGS[symbol] for symbol in (rate, blind, G1, lam)},
        exists="(s : scenario) (F : network) (goal : vec -> nat -> vec -> Prop) "
        "(A : vec -> nat -> attacker)",
        found=(rate, blind, G1, lam),
        such_that=(
            "runs s F",
            "well_formed s",
            "0 < lam",
            "mean_sum_at_most s 1 A G1",
            "rate = attack_rate s (U lam) goal A",
            "blind = blind_rate s (U lam) goal A",
        ),
        trusted=["LeakSpec"],
    ),
    conclusion=Eq(rate, blind + G1 / (2 * lam)) & Ne(rate, blind),
    formal=Coq("any_attacker_attained"),
    checks=["montecarlo.checks.attained:label_descent_on_one_entry"],
)

renyi = exp(-(Max(0, sqrt(log(1 / blind)) - G2 * sqrt(q * L / 2)) ** 2))

SMOOTH = RateBound(
    id="any-attacker-smooth",
    title="Fresh smooth masks far larger than G2·√q hold every attacker near its blind rate",
    source="Rényi differential privacy of the mask",
    statement="""Let the mask's entries be independent and alike, with a density $p$ for which
    $(-\\ln p)'' ≤ L$. An attacker makes $q$ adaptive queries, each under a fresh mask, and may toss
    coins. Whatever its goal, $\\sqrt{\\ln(1/P)}$ is at most $G_2 \\sqrt{qL/2}$ smaller for its rate
    $P$ than for its blind rate, if that is above 0.""",
    law="any",
    attack="any+fresh",
    hypotheses={"blind rate above 0": blind > 0},
    bound=renyi,
    formal=Coq("any_attacker_smooth"),
    proof=[
        Written(
            "the moments of the likelihood ratio multiply",
            """$-\\ln p$ lies below a parabola on each tangent. So for a shift by $w$, the moment of
            order $a$ of the likelihood ratio is at most $e^{a(a-1)Lw^2/2}$. These multiply, over
            the entries and over the queries. With $r = qLG_2^2/2$, Hölder's inequality bounds the
            rate by $e^{ar}$ times the blind rate, all to the power $(a-1)/a$. Take the best
            $a$.""",
            gives=rate <= renyi,
        )
    ],
    cases=CASES,
)


def instance(general: RateBound, law: str, name: str) -> RateBound:
    """The checker shows from the law's formula that the theorem covers it."""
    is_smooth = general is SMOOTH
    constant = {L: CURVATURES[law]} if is_smooth else {d: PEAKS[law]}
    particular = under(general, law)
    return replace(
        particular,
        id=f"{general.id}-{law}",
        title=f"Every attacker under fresh {name} masks, by {'G2' if is_smooth else 'G1'}",
        source="",
        statement=f"It is {general.id}, for the law {law}. One query needs only one mask.",
        notes=(),
        proof=[
            Uses("for any such law", general, constant),
            *(
                Uses(f"likewise {c.name}", general, constant, clause=c.name, given=c.condition)
                for c in particular.clauses
            ),
        ],
        refines=f"{UNIMODAL.id}-{law}" if is_smooth else "",
    )


NAMES = {"U": "uniform", "gaussian": "Gaussian", "laplace": "Laplace", "logistic": "logistic"}
INSTANCES = [
    *(instance(UNIMODAL, law, name) for law, name in NAMES.items()),
    *(instance(SMOOTH, law, NAMES[law]) for law in CURVATURES),
]

BLIND_DIRECT = RateBound(
    id="blind-direct",
    title="Shown the mask alone, the direct attack gets one try for each rival",
    source="The repair of Theorem 4.4, with no gradient",
    statement="""Let the mask's entries be independent and alike, with a bounded density. The blind
    rate of the direct attack is at most that of $m - 1$ independent random corners.""",
    law="any",
    attack="direct+blind",
    bound=any_of(m - 1, C),
    formal=Coq("blind_direct"),
    proof=[
        Written(
            "let μ fall to 0",
            """The blind rate is the rate on a network with the same bias part and no gradient, to
            which theorem-4.4-any-law applies with every $μ$.""",
            gives=rate <= any_of(m - 1, C),
        )
    ],
    cases=[Case(name="far corner", scenario=far_corner(3, 3))],
)

BLIND_FGSM = RateBound(
    id="blind-fgsm",
    title="Shown the mask alone, and with two classes, FGSM does no better than chance",
    source="Theorem 4.5, with no gradient",
    statement="""Let the mask's entries be independent and alike, with a bounded density. With two
    classes, the blind rate of FGSM is at most the chance rate.""",
    law="any",
    attack="fgsm+blind",
    hypotheses={"two classes": Eq(m, 2)},
    bound=C,
    formal=Coq("blind_fgsm"),
    proof=[Written("FGSM is then the direct attack", "See blind-direct.", gives=rate <= C)],
    cases=[Case(name="votes", scenario=counting_votes(5, 4))],
)

ONE_MASK = RateBound(
    id="any-attacker-one-mask",
    title="The bound on every attacker also holds for two queries under one mask",
    source="A natural guess, beside any-attacker",
    statement="""Under one fixed mask from $U(λ)$, an attacker with $q$ queries gains at most
    $qG_1/(2λ)$ over its blind rate.""",
    law="U",
    attack="two-query",
    bound=blind + q * G1 / (2 * lam),
    witnesses=[
        Witness(TWO_QUERIES.story, {"scenario": TWO_QUERIES.values["scenario"], "lam": 100})
    ],
    false_if="the queries share a mask, which then cancels in the difference of two answers.",
    true_if="each query has a fresh mask.",
    repair="any-attacker-U",
    cases=[Case(name="one winning corner", scenario=TWO_QUERIES.values["scenario"])],
)

UNDER_M = Claim(
    id="any-attacker-under-M",
    title="The bound on every attacker also holds under M, whose density is at most 1/(2λ)",
    source="A natural guess, beside any-attacker",
    statement="""Under $M(λ)$, an attacker with one query gains at most $G_1/(2λ)$ over its blind
    rate.""",
    quantities={
        rate: "the success rate of such an attacker",
        blind: MEANINGS[blind],
        G1: MEANINGS[G1],
    },
    conclusion=rate <= blind + G1 / (2 * lam),
    witnesses=[ONE_QUERY],
    false_if="the law has two bands, as M has: a shift then moves mass at the edge of each.",
    true_if="the law is unimodal.",
    repair="any-attacker",
    checks=["montecarlo.checks.other_attackers:attackers_against_their_blind_rate"],
)

CLAIMS = [UNIMODAL, ATTAINED, SMOOTH, *INSTANCES, BLIND_DIRECT, BLIND_FGSM, ONE_MASK, UNDER_M]
