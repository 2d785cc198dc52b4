"""Problem 2 of the problem set, randomized response, and what it shares with the paper."""

from itertools import product

from sympy import Abs, And, Eq, Equivalent, Expr, Rational, Sum, Symbol, exp, log, sqrt, symbols

from theorems import (
    BrokenStep,
    Claim,
    Coq,
    Enumeration,
    Identity,
    Inequality,
    Uses,
    Witness,
    Written,
)
from theorems.formal.setting import Setting
from theorems.ledger.lemmas_4 import ABOVE, BELOW, a
from theorems.symbols import lam, mu, n, theta

SOURCE = "DS 102, Homework 6, Problem 2"
b, b_2, s_0, s_1, r_0, r_1 = symbols("b b_2 s_0 s_1 r_0 r_1", real=True)
q = Symbol("q", nonnegative=True)
i, size = symbols("i N", integer=True, positive=True)


def bits(*names: Symbol) -> And:
    return And(*(Eq(name, 0) | Eq(name, 1) for name in names))


def yes(answer: Expr | int) -> Expr:
    """The mean response over the two fair coins: on heads the second coin, on tails the truth."""
    responses = (second if heads else answer for heads, second in product((0, 1), repeat=2))
    return Rational(1, 4) * sum(responses)


RESPONSE = Claim(
    id="homework-2a",
    title="A response is yes with probability 1/4 + b/2",
    source=f"{SOURCE}(a)",
    statement="""A participant with true answer $b$ tosses a fair coin, and answers truthfully on
    tails and by a second toss on heads. The left side is the mean response over the four outcomes
    of the coins.""",
    hypotheses={"b is 0 or 1": bits(b)},
    conclusion=Eq(yes(b), Rational(1, 4) + b / 2, evaluate=False),
    checks=["montecarlo.checks.problem_2:share_of_yes"],
    proof=[
        Identity("for the answer 1", yes(1), Rational(3, 4)),
        Identity("for the answer 0", yes(0), Rational(1, 4)),
    ],
    notes=[
        """Tails contributes $b · 1/2$, and two heads contribute $1/2 · 1/2$. So the response is a
        Bernoulli variable with mean $1/4 + b/2$, which is $3/4$ or $1/4$."""
    ],
)

population = q * yes(1) + (1 - q) * yes(0)
posterior = q * yes(1) / population

DENIABILITY = Claim(
    id="homework-2b",
    title="A yes is more likely false than true just when q < 1/4",
    source=f"{SOURCE}(b)",
    statement="""If a share $q$ of the population has the true answer yes, then by Bayes' rule a
    response of yes is true with probability $3q/(1 + 2q)$.""",
    hypotheses={"q is a probability": q <= 1},
    conclusion=Eq(posterior, 3 * q / (1 + 2 * q), evaluate=False)
    & Equivalent(posterior < Rational(1, 2), q < Rational(1, 4)),
    checks=["montecarlo.checks.problem_2:share_of_true_answers"],
    proof=[
        Uses("the law of a response", "homework-2a", {b: 1}),
        Identity("Bayes' rule", posterior, 3 * q / (1 + 2 * q)),
    ],
)

mean = Sum(population, (i, 1, n)) / n

E_A, E_estimate, p_1, p_2, ratio_all = symbols("E_A E_estimate p_1 p_2 ratio_all", real=True)
SAMPLE_SETTING = Setting(
    quantities={
        E_A: "the expectation of the mean response A of n participants, whose true answers are "
        "independent and yes with probability q",
        E_estimate: "the expectation of 2A − 1/2",
    },
    parameters=(n, q),
    definitions={
        E_A: "expected n q (fun answers => survey n answers (fun A => A))",
        E_estimate: "expected n q (fun answers => survey n answers (fun A => 2 * A - 1 / 2))",
    },
)

ESTIMATOR = Claim(
    id="homework-2c",
    title="The mean response A has expectation 1/4 + q/2, so 2A − 1/2 is unbiased",
    source=f"{SOURCE}(c)",
    statement="""Each of $n$ participants has the true answer yes with probability $q$. The
    expectation is over their answers and their coins.""",
    quantities=SAMPLE_SETTING,
    hypotheses={"q is a probability": q <= 1},
    conclusion=Eq(E_A, Rational(1, 4) + q / 2) & Eq(E_estimate, q),
    formal=Coq("homework_2c"),
    checks=["montecarlo.checks.problem_2:estimate_of_the_share"],
    proof=[
        Uses("the law of a response", "homework-2a", {b: 1}),
        Written(
            "expectation is linear",
            "So the expectation of $A$ is the mean of the $n$ expected responses.",
            gives=Eq(E_A, mean) & Eq(E_estimate, 2 * E_A - Rational(1, 2)),
        ),
        Identity("add them up", mean, Rational(1, 4) + q / 2),
    ],
    notes=["The estimate can fall outside $[0, 1]$."],
)


def chance(answer: Expr | int, if_no: Expr | int, if_yes: Expr | int) -> Expr:
    """Of an event that has these probabilities after a response of no, and of yes."""
    return if_no * (1 - yes(answer)) + if_yes * yes(answer)


PRIVATE = chance(b, s_0, s_1) <= exp(log(3)) * chance(b_2, s_0, s_1)

PRIVACY = Claim(
    id="homework-2d",
    title="One response is (ln 3)-differentially private",
    source=f"{SOURCE}(d)",
    statement="""For any true answers $b$ and $b_2$ and any set of responses, with indicators $s_0$
    and $s_1$, the set is at most $e^{\\ln 3}$ times as likely under one as under the other.""",
    hypotheses={"all are 0 or 1": bits(b, b_2, s_0, s_1)},
    conclusion=PRIVATE,
    checks=["montecarlo.checks.problem_2:each_set_of_responses"],
    proof=[
        Uses("the law of a response", "homework-2a"),
        Enumeration("all 16 cases", PRIVATE, dict.fromkeys((b, b_2, s_0, s_1), (0, 1))),
        Identity("no smaller constant would do", chance(1, 0, 1), 3 * chance(0, 0, 1)),
    ],
    broken_steps=[
        BrokenStep(
            name="two outcomes have three subsets",
            place="The hint to Problem 2(d)",
            printed="The set of the two responses has three subsets.",
            relation=Eq(2**size, 3),
            witness=Witness("A set of $N = 2$ elements has $2^N = 4$.", {"N": 2}),
            repair="Three are not empty, and the empty one meets the inequality trivially.",
        )
    ],
)

_ALL_YES = "survey n {} (fun A => indicator (A = 1))"
NEIGHBOURS_SETTING = Setting(
    quantities={
        p_1: "the probability that the mean response of n participants falls in a given set",
        p_2: "that probability once any one participant's true answer is replaced",
        ratio_all: "how many times likelier it is that all respond yes if all answers are yes than "
        "if one is no",
    },
    objects="(answers : vec) (i : nat) (other : R) (event : R -> Prop)",
    parameters=(n,),
    definitions={
        p_1: "survey n answers (fun A => indicator (event A))",
        p_2: "survey n (set answers i other) (fun A => indicator (event A))",
        ratio_all: " / ".join(map(_ALL_YES.format, ("(fun _ => 1)", "(set (fun _ => 1) i 0)"))),
    },
    assumptions=("(forall j, In (answers j) [0; 1])", "(i < n)%nat", "In other [0; 1]"),
)

ANY_SIZE = Claim(
    id="homework-2d-any-size",
    title="The mean of any number of responses is (ln 3)-differentially private",
    source=f"A sequel to {SOURCE}(d)",
    statement="""For any number of participants, the mean response is $(\\ln 3)$-differentially
    private, and no better.""",
    quantities=NEIGHBOURS_SETTING,
    conclusion=(p_1 <= 3 * p_2) & Eq(ratio_all, 3),
    formal=Coq("homework_2d_any_size"),
    checks=["montecarlo.checks.problem_2:exact_laws_of_the_mean"],
    proof=[
        Written(
            "fix the one who differs",
            """The others' responses have the same law in both data sets. So an event has some
            probabilities $r_0$ and $r_1$ given that one's response, whatever the true answer.""",
            gives=bits(b, b_2)
            & (r_0 >= 0)
            & (r_1 >= 0)
            & Eq(p_1, chance(b, r_0, r_1))
            & Eq(p_2, chance(b_2, r_0, r_1)),
        ),
        Inequality("the ratio is at most 3", p_1 <= 3 * p_2),
        Written(
            "and is 3 when all say yes",
            "The others' factors cancel.",
            gives=Eq(ratio_all, yes(1) / yes(0)),
        ),
    ],
)

kept, small = ABOVE.subs(a, mu), BELOW.subs(a, mu) + ABOVE.subs(a, mu) - 1

u, p_true, p_false = symbols("u p_true p_false", real=True)
_GAP = "jacobian s x r j - jacobian s x y j"
_ROWS = ("(r < classes s)%nat", "(y < classes s)%nat", "r <> y", "(j < dimension s)%nat")
_FGSM = "is_probability 2 (dimension s) (U lam) (fun W => fgsm s W x y j = {}sign ({})) {}"
ONE_SIGN_SETTING = Setting(
    quantities={
        u: "the rival's entry of the gradient minus the label's, with two classes",
        p_true: "the probability under U(λ) that FGSM's step in that coordinate has u's sign",
        p_false: "the probability that it has the opposite sign",
    },
    objects="(s : scenario) (x : vec) (r y j : nat)",
    parameters=(lam, p_true, p_false),
    definitions={u: _GAP},
    assumptions=(
        "classes s = 2%nat",
        *_ROWS,
        _FGSM.format("", _GAP, p_true),
        _FGSM.format("- ", _GAP, p_false),
    ),
)

LINK = Claim(
    id="sign-is-randomized-response",
    title="The masked gradient's sign is randomized response with truth probability θ",
    source="A link between the two sources",
    statement="""With two classes under $U(λ)$, one coordinate of the direction is the sign of
    $u + Z$. Here $u = ±μ$ is the rival's entry of the gradient minus the label's, and $Z$ is a
    difference of two uniform variables. The sign is the true one with probability $θ$, and a fair
    coin otherwise. So the privacy loss between $+μ$ and $-μ$ is $\\ln((1 + θ)/(1 - θ))$, which is
    the fair coins' $\\ln 3$ just when $μ/λ = 2 - \\sqrt{2}$.""",
    quantities=ONE_SIGN_SETTING,
    hypotheses={"μ below 2λ": mu < 2 * lam, "u has size μ": Eq(Abs(u), mu)},
    conclusion=Eq(p_true, theta + (1 - theta) / 2)
    & Eq(p_false, (1 - theta) / 2)
    & Equivalent(Eq(p_true, 3 * p_false), Eq(mu, (2 - sqrt(2)) * lam)),
    formal=Coq("sign_is_randomized_response"),
    checks=["montecarlo.checks.problem_2:the_attacks_own_sign"],
    figures="relubias.report.illustrations:sign_privacy",
    proof=[
        Uses("FGSM follows the rival's row minus the label's", "equation-15"),
        Written(
            "the sign is the true one just when Z is above −μ",
            "The integral is that probability. $Z$ is symmetric, and almost never equals $-u$.",
            gives=Eq(p_true, kept) & Eq(p_false, 1 - p_true),
        ),
        Uses("the law of Z", "lemma-4.3", {a: mu}),
        Inequality("the noise is the smaller with probability θ", Eq(small, theta, evaluate=False)),
        Inequality(
            "θ is 1/2 at one ratio",
            Equivalent(Eq(theta, Rational(1, 2)), Eq(mu, (2 - sqrt(2)) * lam)),
            by=["μ below 2λ"],
        ),
    ],
    notes=[
        """This covers the sign alone. The attacker is given the whole masked gradient, which under
        $M(λ)$ or $U(λ)$ is not differentially private for any $ε$, since its support moves."""
    ],
)

CLAIMS = [RESPONSE, DENIABILITY, ESTIMATOR, PRIVACY, ANY_SIZE, LINK]
