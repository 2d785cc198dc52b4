"""Lemmas 4.1 to 4.3, on densities and gaps, and the gap lemma behind the sharper bounds."""

from sympy import (
    Abs,
    Eq,
    Expr,
    Implies,
    Integral,
    Max,
    Min,
    Ne,
    Product,
    Rational,
    Symbol,
    exp,
    log,
    oo,
    symbols,
)

from theorems import BrokenStep, Claim, Coq, Inequality, Integration, Witness, Written
from theorems.formal.setting import Setting
from theorems.functions import T
from theorems.law_formulas import DISTRIBUTIONS
from theorems.symbols import lam, n

a = Symbol("a", nonnegative=True)
s, x_2 = symbols("s x_2", real=True)
c, d, h, psi, r, x_1 = symbols("c d h psi r x_1", positive=True)

DENSITY = Claim(
    id="lemma-4.1",
    title="A weighted sum of bounded variables has a density below 1/(2λa)",
    source="Yu and Gao, Lemma 4.1",
    statement="""If $u_1, …, u_n$ are independent and alike, with values in $[-λ, λ]$, and some
    weight has $|x_i| > a$, then $\\sum_i x_i u_i$ has a density below $1/(2λa)$. The formula is the
    case of one variable, uniform on $[-h, h]$.""",
    hypotheses={"values in [−λ, λ]": h <= lam, "a weight above a": (x_1 > a) & (a > 0)},
    conclusion=1 / (2 * h * x_1) < 1 / (2 * lam * a),
    witnesses=[
        Witness(
            """A variable uniform on $[-1/4, 1/4]$ has density 2. With $λ = 1$, $x_1 = 1$ and
            $a = 1/2$ the lemma promises less than 1.""",
            {"h": "1/4", "lam": 1, "x_1": 1, "a": "1/2"},
        )
    ],
    false_if="the variables may have any law on $[-λ, λ]$, as the lemma says.",
    true_if="they are uniform on $[-λ, λ]$, as its proof assumes.",
    repair="lemma-4.1-repaired",
)

K, j = Symbol("K", integer=True, positive=True), Symbol("j", integer=True, nonnegative=True)
t = Symbol("t", nonnegative=True)
x_j, p_inside, p_apart, p_close, w_rest = symbols("x_j p_inside p_apart p_close w_rest", real=True)
WEIGHTED_SUM_SETTING = Setting(
    quantities={
        p_inside: "the probability that a weighted sum of independent variables falls in a given "
        "interval of length t, where one of them has a density of at most d",
        x_j: "the weight of that one",
    },
    objects="(Q : law) (x : vec) (start : R)",
    parameters=(K, j, d, t, p_inside),
    definitions={x_j: "x j"},
    assumptions=(
        "is_law Q",
        "(j < K)%nat",
        "density_at_most (Q j) d",
        "is_probability K 1 Q (sum_between K x start (start + t)) p_inside",
    ),
)

DENSITY_REPAIRED = Claim(
    id="lemma-4.1-repaired",
    title="Adding independent terms does not raise a density",
    source="A repair of Lemma 4.1",
    statement="""If $u_1, …, u_K$ are independent and $u_j$ has a density of at most $d$, then
    $\\sum_i x_i u_i$ has a density of at most $d/|x_j|$.""",
    quantities=WEIGHTED_SUM_SETTING,
    hypotheses={"a weight that is not 0": Ne(x_j, 0)},
    conclusion=p_inside <= d * t / Abs(x_j),
    formal=Coq("lemma_4_1_repaired"),
    checks=["montecarlo.checks.sums_and_gaps:exact_weighted_sums"],
    proof=[
        Inequality(
            "the lemma's constant",
            d / x_1 < 1 / (2 * lam * a),
            given=Eq(d, 1 / (2 * lam)) & (x_1 > a) & (a > 0),
        ),
        Written(
            "convolution",
            """Given the other terms, the sum is a shift of $x_j u_j$. Its density is an average of
            shifted copies of that one's, and an average is at most the supremum.""",
            gives=p_inside * Abs(x_j) <= d * t,
        ),
    ],
    notes=[
        """Under both of the paper's laws, $d = 1/(2λ)$.""",
    ],
)

i = Symbol("i", integer=True, nonnegative=True)
before, after, product, factor = symbols("P_k P_k1 Pi q", real=True)

GAPS = Claim(
    id="lemma-4.2",
    title="Independent variables are likely to be far apart",
    source="Yu and Gao, Lemma 4.2",
    statement="""If $n$ variables are independent and alike, with a density below $a$, then all
    differ by more than $ψ$ with probability above $\\prod_{i<n} (1 - 2iψa)$. The formula is the
    case of variables uniform on $[0, 1]$, where that probability is $(1 - (n-1)ψ)^n$.""",
    hypotheses={"density below a": a > 1},
    conclusion=Max(0, 1 - (n - 1) * psi) ** n > Product(1 - 2 * i * psi * a, (i, 0, n - 1)),
    witnesses=[
        Witness(
            """With $n = 3$, $a = 2$ and $ψ = 2/5$ the probability is $1/125$. Two negative factors
            make the lemma's lower bound $33/25$.""",
            {"n": 3, "a": 2, "psi": "2/5"},
        )
    ],
    broken_steps=[
        BrokenStep(
            name="the recursion can be chained",
            place="Appendix B, the last display of Lemma 4.2's proof",
            printed="A lower bound on one probability may be multiplied by the next factor.",
            relation=Implies(before > product, before * factor > product * factor),
            witness=Witness(
                "It may not when the factor is negative: $9/25 > -3/5$, and $q = -11/5$.",
                {"P_k": "9/25", "Pi": "-3/5", "q": "-11/5"},
            ),
            repair="Take the positive part of each factor.",
        )
    ],
    false_if="$ψ$ and $a$ are arbitrary, so that factors can be negative.",
    true_if="every factor is positive and $n ≥ 2$.",
    repair="lemma-4.2-repaired",
)

ALL_APART = p_apart >= Product(Max(0, 1 - 2 * i * psi * d), (i, 0, K - 1))

_BOUNDED = "(forall i, (i < K)%nat -> density_at_most (Q i) d)"
SPACING_SETTING = Setting(
    quantities={
        p_apart: "the probability that K independent variables, each with a density of at most d, "
        "all differ by more than ψ"
    },
    objects="(Q : law)",
    parameters=(K, d, psi, p_apart),
    assumptions=("is_law Q", _BOUNDED, "is_probability K 1 Q (all_apart K psi) p_apart"),
)

GAPS_REPAIRED = Claim(
    id="lemma-4.2-repaired",
    title="Lemma 4.2, with the positive part of each factor",
    source="A repair of Lemma 4.2",
    statement="""If $K$ independent variables have densities of at most $d$, then all differ by more
    than $ψ$ with probability at least $\\prod_{i<K} \\max(0, 1 - 2iψd)$.""",
    quantities=SPACING_SETTING,
    conclusion=ALL_APART,
    formal=Coq("lemma_4_2_repaired"),
    checks=["montecarlo.checks.sums_and_gaps:gaps_between_uniform_variables"],
    proof=[
        Written(
            "one more variable",
            """Given the first $i$ variables, the next must avoid $i$ intervals of length $2ψ$,
            which have probability at most $2iψd$.""",
            gives=(after >= before * (1 - 2 * i * psi * d)) & (after >= 0),
        ),
        Inequality(
            "the step of the induction",
            after >= product * Max(0, 1 - 2 * i * psi * d),
            given=(before >= product) & (product >= 0),
        ),
        Written("all K variables", "With no variable the probability is 1.", gives=ALL_APART),
    ],
)

z = Symbol("z", real=True)


def density(at: Symbol) -> Expr:
    """Of an entry under U(λ), from the formula that the law itself is sampled by."""
    law = DISTRIBUTIONS["U"]
    return law.formula.subs(law.variable, at / lam) / lam


# For each x₂, the density is integrated over the x₁ with x₁ − x₂ < a, or with x₁ − x₂ > −a.
BELOW = Integral(density(x_2) * Integral(density(z), (z, -oo, x_2 + a)), (x_2, -lam, lam))
ABOVE = Integral(density(x_2) * Integral(density(z), (z, x_2 - a, oo)), (x_2, -lam, lam))
MASS = Integral(density(z), (z, -lam, lam))
CLOSED_FORM = 1 - (2 * lam - a) ** 2 / (8 * lam**2)

DIFFERENCE = Claim(
    id="lemma-4.3",
    title="The law of a difference of two uniform variables",
    source="Yu and Gao, Lemma 4.3",
    statement="""For independent $x_1, x_2$ uniform on $[-λ, λ]$, both $P(x_1 - x_2 < a)$ and
    $P(x_1 - x_2 > -a)$ equal $T(λ, a) = 1 - (2λ - a)^2/(8λ^2)$, which lies in $[1/2, 1]$. The
    integrals are those two probabilities, since the density has all its mass in $[-λ, λ]$.""",
    hypotheses={"a is at most 2λ": a <= 2 * lam},
    conclusion=Eq(BELOW, T(lam, a), evaluate=False)
    & Eq(ABOVE, T(lam, a), evaluate=False)
    & Eq(MASS, 1, evaluate=False)
    & (T(lam, a) >= Rational(1, 2))
    & (T(lam, a) <= 1),
    checks=["montecarlo.checks.sums_and_gaps:difference_of_uniforms"],
    proof=[
        Integration("all the mass", MASS, [(lam, 1 / (2 * lam))], 1),
        Integration(
            "below a",
            BELOW,
            [(lam - a, (x_2 + a + lam) / (4 * lam**2)), (lam, 1 / (2 * lam))],
            CLOSED_FORM,
        ),
        Integration(
            "above −a",
            ABOVE,
            [(a - lam, 1 / (2 * lam)), (lam, (lam + a - x_2) / (4 * lam**2))],
            CLOSED_FORM,
        ),
    ],
    notes=[
        """The proof's range $0 ≤ z ≤ -2λ$ should read $-2λ ≤ z ≤ 0$. The closed form increases only
        up to $a = 2λ$; beyond that the probability is 1."""
    ],
)

TRAILING = Integral(Min(1, r * exp(-s)), (s, 0, oo))

RACE_SETTING = Setting(
    quantities={
        p_close: "the probability that the top two of K independent variables, each with a density "
        "of at most d, are within t",
        w_rest: "the mean of min(1, r(1 − w)), where w is the largest of their softmax weights",
    },
    objects="(Q : law)",
    parameters=(K, d, t, r, p_close, w_rest),
    assumptions=(
        "is_law Q",
        _BOUNDED,
        "is_probability K 1 Q (top_two_within K t) p_close",
        "is_mean K 1 Q (fun W => Rmin 1 (r * (1 - top_weight K W))) w_rest",
    ),
)

LEADER = Claim(
    id="gap-lemma",
    title="The largest of several independent variables usually stands clear",
    source="Used by the sharper Theorems 4.3 and 4.6",
    statement="""Let $K$ independent variables have densities of at most $d$, and let $w$ be the
    largest of their softmax weights. Then the top two are within $t$ with probability at most
    $Kdt$, and $E \\min(1, r(1 - w)) ≤ Kd(1 + \\ln r)$ for $r ≥ 1$.""",
    quantities=RACE_SETTING,
    hypotheses={"r is at least 1": r >= 1},
    conclusion=(p_close <= K * d * t) & (w_rest <= K * d * (1 + log(r))),
    formal=Coq("gap_lemma"),
    checks=["montecarlo.checks.sums_and_gaps:races_of_uniform_variables"],
    proof=[
        Written(
            "the runner-up",
            """Each variable is independent of the largest of the others. If the top two are within
            $t$, some variable lies in an interval of length $t$ below that largest one.""",
            gives=p_close <= K * d * t,
        ),
        Written(
            "the weight of the rest",
            """$1 - w$ is at most the sum of $e^{-s_i}$ over the variables that trail, by $s_i > 0$,
            and each $s_i$ has a density of at most $d$. So the mean is at most $Kd$ times the
            integral below.""",
            gives=w_rest <= K * d * TRAILING,
        ),
        Integration(
            "the integral",
            TRAILING,
            [(log(r), 1), (oo, r * exp(-s))],
            1 + log(r),
        ),
    ],
)

CLAIMS = [DENSITY, DENSITY_REPAIRED, GAPS, GAPS_REPAIRED, DIFFERENCE, LEADER]
