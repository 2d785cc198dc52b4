"""What holds of any number of draws, which no listing of outcomes can reach."""

from sympy import Abs, Eq, Function, Sum, Symbol, binomial, exp, symbols
from sympy.stats import Expectation, Probability, Variance

from theorems import Claim, Coq, Written
from theorems.probability.variables import any_variable, copies, private, sum_of
from theorems.symbols import n

SMALL_CASES = "theorems.probability.counterexamples:small_cases"
X, Z, A, B, A_2, B_2 = map(any_variable, ("X", "Z", "A", "B", "A_2", "B_2"))
f = Function("f", real=True)
x, y = symbols("x y", real=True)
t, epsilon, epsilon_2 = symbols("t epsilon epsilon_2", nonnegative=True)
N, k = (Symbol(name, integer=True, nonnegative=True) for name in "Nk")


def proved_in_coq(theorem: str, argument: str, **stated: object) -> Claim:
    """With one written step, which explains the proof."""
    return Claim(
        id=theorem.replace("_", "-"),
        source="A standard result",
        formal=Coq(theorem),
        checks=[SMALL_CASES],
        proof=[Written("why it holds", argument, gives=stated["conclusion"])],
        **stated,  # type: ignore[arg-type]
    )


BINOMIAL = proved_in_coq(
    "binomial_theorem",
    "Of the $2^N$ products, so many take $x$ from $k$ of the factors.",
    title="The binomial theorem",
    conclusion=Eq(
        Sum(binomial(N, k) * x**k * y ** (N - k), (k, 0, N)), (x + y) ** N, evaluate=False
    ),
)

MOMENTS = proved_in_coq(
    "moments_of_a_sum",
    "Expectation is linear, and the product of two independent centred terms has mean 0.",
    title="The mean and the variance of a sum of independent, like variables",
    statement="Both are $n$ times those of one term.",
    conclusion=Eq(Expectation(sum_of(X, n)), n * Expectation(X))
    & Eq(Variance(sum_of(X, n)), n * Variance(X)),
)

gap = Symbol("t", positive=True)

MARKOV = proved_in_coq(
    "markov",
    "$|X|/t$ is at least 1 where the event holds, and never negative.",
    title="Markov's inequality",
    conclusion=Probability(Abs(X) >= gap) <= Expectation(Abs(X)) / gap,
)

CHEBYSHEV = proved_in_coq(
    "chebyshev",
    "It is Markov's inequality for the squared distance from the mean.",
    title="Chebyshev's inequality",
    conclusion=Probability(Abs(X - Expectation(X)) >= gap) <= Variance(X) / gap**2,
)

error, tail = sum_of(X, n) / n - Expectation(X), exp(-2 * n * t**2)

HOEFFDING = proved_in_coq(
    "hoeffding",
    """By convexity the mean of $e^{sX}$ is at most that for a coin with the same mean $p$, and the
    logarithm of that has a second derivative of at most $1/4$ in $s$. So it is at most $e^{ps +
    s^2/8}$. These multiply, and Markov's inequality with $s = ±4t$ bounds each tail.""",
    title="Hoeffding's inequality, for coins and any other variables in [0, 1]",
    statement="""The mean of $n$ independent copies of $X$ is $t$ or more above its expectation with
    probability at most $e^{-2nt^2}$, and likewise below.""",
    hypotheses={"X is in [0, 1]": Eq(Probability((X >= 0) & (X <= 1)), 1)},
    conclusion=(Probability(error >= t) <= tail)
    & (Probability(error <= -t) <= tail)
    & (Probability(Abs(error) >= t) <= 2 * tail),
)

ONE_PRIVATE = {"A and B are ε-close": private(A, B, epsilon)}

POST_PROCESSING = proved_in_coq(
    "privacy_post_processing",
    "For each value of $Z$, an event of the result is an event of $A$ or $B$.",
    title="Differential privacy survives post-processing",
    statement="""Let $A$ and $B$ be a mechanism's outputs on two inputs. No function $f$ of the
    output, and of other coins $Z$ that are independent of it, tells them apart any better.""",
    hypotheses=ONE_PRIVATE,
    conclusion=private(f(A, Z), f(B, Z), epsilon),
)

COMPOSITION = proved_in_coq(
    "privacy_composition",
    "Exchange one output at a time. Each exchange is post-processed by the other output.",
    title="Differential privacy composes: the ε of two mechanisms add",
    statement="""Let two mechanisms have independent coins. Any function $f$ of both outputs is
    private with the sum of their $ε$.""",
    hypotheses={**ONE_PRIVATE, "A_2 and B_2 are close": private(A_2, B_2, epsilon_2)},
    conclusion=private(f(A, A_2), f(B, B_2), epsilon + epsilon_2),
)

REPETITION = proved_in_coq(
    "privacy_repetition",
    "Compose one more run at a time. The sum is post-processing.",
    title="Asked n times, a mechanism is private with n times its ε",
    hypotheses=ONE_PRIVATE,
    conclusion=private(copies(A, n), copies(B, n), n * epsilon)
    & private(sum_of(A, n), sum_of(B, n), n * epsilon),
)

CLAIMS = [BINOMIAL, MOMENTS, MARKOV, CHEBYSHEV, HOEFFDING, POST_PROCESSING, COMPOSITION, REPETITION]
