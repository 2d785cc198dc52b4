"""Problem 2 of the problem set, randomized response, and what it shares with the paper."""

from sympy import Abs, Eq, Equivalent, Lambda, Rational, Symbol, exp, log, sqrt, symbols
from sympy.stats import Expectation, Probability, Variance

from theorems import BrokenStep, Claim, Coq, Enumeration, Inequality, Uses, Witness, Written
from theorems.formal.setting import Setting
from theorems.ledger.lemmas_4 import ABOVE, BELOW, a
from theorems.probability.protocols import SIMULATED, b, b_2, q, randomized_response
from theorems.probability.variables import any_variable, private, sum_of
from theorems.symbols import lam, mu, n, theta

SOURCE = "DS 102, Homework 6, Problem 2"
HALF, QUARTER = Rational(1, 2), Rational(1, 4)
size = Symbol("N", integer=True, positive=True)

# All four parts follow from these two fair coins.
SURVEY = randomized_response(truth=HALF)
truth = SURVEY.true_answer(q)
response = SURVEY.response(truth)
SHARE = {"q is a probability": q <= 1}

YES = Probability(Eq(SURVEY.response(b), 1))

RESPONSE = Claim(
    id="homework-2a",
    title="A response is yes with probability 1/4 + b/2",
    source=f"{SOURCE}(a)",
    statement="""A participant with true answer $b$ tosses a fair coin, and answers truthfully on
    tails and by a second toss on heads.""",
    hypotheses={"b is 0 or 1": SURVEY.is_an_answer(b)},
    conclusion=Eq(YES, QUARTER + b / 2) & Eq(Probability(Eq(SURVEY.response(b), 0)), 1 - YES),
    checks=[SIMULATED],
    proof=[Enumeration("the four tosses, for each answer", Eq(YES, QUARTER + b / 2), {b: (0, 1)})],
    notes=[
        """Tails contributes $b · 1/2$, and two heads contribute $1/2 · 1/2$. So the response is a
        Bernoulli variable with mean $1/4 + b/2$, which is $3/4$ or $1/4$."""
    ],
)

POSTERIOR = Probability(Eq(truth, 1), Eq(response, 1))

DENIABILITY = Claim(
    id="homework-2b",
    title="A yes is more likely false than true just when q < 1/4",
    source=f"{SOURCE}(b)",
    statement="""If a share $q$ of the population has the true answer yes, then a response of yes is
    true with probability $3q/(1 + 2q)$.""",
    hypotheses=SHARE,
    conclusion=Eq(POSTERIOR, 3 * q / (1 + 2 * q)) & Equivalent(POSTERIOR < HALF, q < QUARTER),
    checks=[SIMULATED],
    proof=[
        Inequality("all who say yes", Eq(Probability(Eq(response, 1)), QUARTER + q / 2)),
        Inequality("those who mean it", Eq(Probability(Eq(truth, 1) & Eq(response, 1)), 3 * q / 4)),
    ],
)

MEAN = sum_of(response, n) / n
estimate = 2 * MEAN - HALF

ESTIMATOR = Claim(
    id="homework-2c",
    title="The mean response A has expectation 1/4 + q/2, so 2A − 1/2 is unbiased",
    source=f"{SOURCE}(c)",
    statement="""Each of $n$ participants has the true answer yes with probability $q$. The
    expectation is over their answers and their coins. The estimate has the variance
    $(3/4 + q - q^2)/n$.""",
    hypotheses=SHARE,
    conclusion=Eq(Expectation(MEAN), QUARTER + q / 2)
    & Eq(Expectation(estimate), q)
    & Eq(Variance(estimate), (3 * QUARTER + q - q**2) / n),
    checks=[SIMULATED],
    proof=[
        Inequality("one response", Eq(Expectation(response), QUARTER + q / 2)),
        Uses("n responses", "moments-of-a-sum", {"X": response}),
    ],
    notes=["The estimate can fall outside $[0, 1]$."],
)

t = Symbol("t", positive=True)

SAMPLE_SIZE = Claim(
    id="homework-2c-sample-size",
    title="The estimate misses q by t or more with probability at most 2·exp(−n·t²/2)",
    source=f"A sequel to {SOURCE}(c)",
    statement="""So $n ≥ 2 \\ln(2/δ)/t^2$ participants are enough to be within $t$ with probability
    $1 - δ$.""",
    hypotheses=SHARE,
    conclusion=Probability(Abs(estimate - q) >= t) <= 2 * exp(-n * t**2 / 2),
    checks=["theorems.probability.counterexamples:small_cases"],
    proof=[Uses("the mean is within t/2", "hoeffding", {"X": response, "t": t / 2})],
)

ANSWERS = {"both are 0 or 1": SURVEY.is_an_answer(b, b_2)}
PRIVATE = private(SURVEY.response(b), SURVEY.response(b_2), log(3))
ONE, ZERO = SURVEY.response(1), SURVEY.response(0)

PRIVACY = Claim(
    id="homework-2d",
    title="One response is (ln 3)-differentially private, and no better",
    source=f"{SOURCE}(d)",
    statement="""For any true answers $b$ and $b_2$, each set of responses is at most $e^{\\ln 3}$
    times as likely under one as under the other. A yes attains that.""",
    hypotheses=ANSWERS,
    conclusion=PRIVATE & Eq(Probability(Eq(ONE, 1)), 3 * Probability(Eq(ZERO, 1))),
    checks=[SIMULATED],
    proof=[Enumeration("each pair of answers", PRIVATE, dict.fromkeys((b, b_2), (0, 1)))],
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

others, (own, rest) = any_variable("others"), symbols("own rest", real=True)
average = Lambda((own, rest), (own + rest) / n)
first, second = (average(SURVEY.response(answer), others) for answer in (b, b_2))
all_yes = [Probability(Eq(average(each, others), 1)) for each in (ONE, ZERO)]

ANY_SIZE = Claim(
    id="homework-2d-any-size",
    title="The mean of any number of responses is (ln 3)-differentially private, and no better",
    source=f"A sequel to {SOURCE}(d)",
    statement="""Let one of $n$ participants change their true answer from $b$ to $b_2$. The sum of
    the others' responses may have any law. The event that all say yes attains the bound.""",
    hypotheses={**ANSWERS, "the others are n − 1": Eq(Probability(others <= n - 1), 1)},
    conclusion=private(first, second, log(3)) & Eq(all_yes[0], 3 * all_yes[1]),
    checks=[SIMULATED],
    proof=[
        Uses("one response", "homework-2d"),
        Uses(
            "the mean is post-processing",
            "privacy-post-processing",
            {
                "A": SURVEY.response(b),
                "B": SURVEY.response(b_2),
                "Z": others,
                "f": average,
                "epsilon": log(3),
            },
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
    checks=["montecarlo.checks.masked_sign:the_attacks_own_sign"],
    figures="relubias.report.claim_figures:sign_privacy",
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

CLAIMS = [RESPONSE, DENIABILITY, ESTIMATOR, SAMPLE_SIZE, PRIVACY, ANY_SIZE, LINK]
