"""Three surveys, each stated as its coins. Try `relubias verify --claims examples/surveys.py`."""

from sympy import Abs, Eq, Piecewise, Rational, Symbol, log
from sympy.stats import Bernoulli, Die, Probability

from theorems import Claim, Protocol, Uses, sum_of

# Warner's design: with probability p a spinner asks the question, and otherwise its opposite.
p = Symbol("p", real=True)
spinner = Bernoulli("spinner", p)
warner = Protocol(
    lambda answer: Piecewise((answer, Eq(spinner, 1)), (1 - answer, True)),
    hypotheses={"a biased spinner": (p > Rational(1, 2)) & (p < 1)},
)

# Four answers: on heads tell the truth, and on tails roll a die.
coin, die = Bernoulli("coin", Rational(1, 2)), Die("die", 4)
four = Protocol(lambda answer: coin * answer + (1 - coin) * die, answers=[1, 2, 3, 4])

# How many people Warner's estimate of the share q needs, to be within t but for a chance δ.
n = Symbol("n", integer=True, positive=True)
q, t, delta = (
    Symbol("q", nonnegative=True),
    Symbol("t", positive=True),
    Symbol("delta", positive=True),
)
response = warner.response(warner.true_answer(q))
estimate = (sum_of(response, n) / n - (1 - p)) / (2 * p - 1)
enough = Claim(
    id="warner-sample-size",
    hypotheses={
        **warner.hypotheses,
        "a share": q <= 1,
        "enough people": 2 * n * (t * (2 * p - 1)) ** 2 >= log(2 / delta),
    },
    conclusion=Probability(Abs(estimate - q) >= t) <= delta,
    proof=[Uses("Hoeffding", "hoeffding", {"X": response, "t": t * (2 * p - 1)})],
)

CLAIMS = [*warner.claims("warner"), *four.claims("four"), enough]
