"""Claims about sums of any size, which cite the ledger."""

import pytest
from sympy import Abs, Eq, Function, Lambda, Rational, Sum, Symbol, binomial, exp, log, symbols
from sympy.stats import Bernoulli, Binomial, Die, Expectation, Probability, Variance

from theorems import Claim, InputError, Uses, any_variable, built_in, copies, private, sum_of
from theorems.proving.proof_evidence import symbolic_evidence

p, t = Symbol("p", nonnegative=True), Symbol("t", positive=True)
n, j = Symbol("n", integer=True, positive=True), Symbol("j", integer=True)
u, v = symbols("u v", real=True)
X, D, Z = Bernoulli("X", p), Die("D", 6), any_variable("Z")
YES, NO = Bernoulli("yes", Rational(3, 4)), Bernoulli("no", Rational(1, 4))
S = sum_of(X, n)
MOMENTS = Uses("moments", "moments-of-a-sum", {"X": X})
TAIL = Uses("tail", "hoeffding", {"X": X, "t": t})


def found(conclusion, *steps):
    claim = Claim(id="mine", hypotheses={"p": p <= 1}, conclusion=conclusion, proof=list(steps))
    return list(symbolic_evidence(claim, built_in().find))


def processed(f, first=YES, second=NO, other=Z, epsilon=None):
    where = {"A": first, "B": second, "Z": other, "f": f, "epsilon": epsilon or log(3)}
    return Uses("processing", "privacy-post-processing", where)


REPEATED = Uses("again", "privacy-repetition", {"A": YES, "B": NO, "epsilon": log(3)})
DICE = Uses("moments", "moments-of-a-sum", {"X": D, "n": 1000})
EXPANDED = Uses("expand", "binomial-theorem", {"N": n, "x": 2, "y": 1})


@pytest.mark.parametrize(
    ("true", "false", "step"),
    [
        (Eq(Variance(S / n), p * (1 - p) / n), Eq(Variance(S / n), p * (1 - p) / n**2), MOMENTS),
        (
            Eq(Expectation(S * (S - 1)), n * (n - 1) * p**2),
            Eq(Expectation(S**2), (n * p) ** 2),
            MOMENTS,
        ),
        (
            Eq(Expectation(Binomial("B", n, p)), n * p),
            Eq(Expectation(Binomial("B", n, 1 - p)), n * p),
            MOMENTS,
        ),
        (Eq(Expectation(S * D), 7 * n * p / 2), Eq(Expectation(sum_of(X, n + 1)), n * p), MOMENTS),
        (
            Probability(S > n * (p + t)) <= exp(-2 * n * t**2),
            Probability(S > n * p + t) <= exp(-2 * n * t**2),
            TAIL,
        ),
        (
            Probability(Abs(S / n - p) < t) >= 1 - 2 * exp(-2 * n * t**2),
            Probability(Abs(S / n - p) < t) >= 1 - exp(-2 * n * t**2),
            TAIL,
        ),
        (
            private(copies(YES, n), copies(NO, n), 2 * n),
            private(copies(YES, n), copies(NO, n), 2),
            REPEATED,
        ),
        (
            private(NO * Z, YES * Z, log(3)),
            private(YES * Z, NO + Z, log(3)),
            processed(Lambda((u, v), u * v)),
        ),
        (
            Eq(Sum(binomial(n, j) * 2**j, (j, 0, n)), 3**n),
            Eq(Sum(binomial(n, j) * 2**j, (j, 1, n)), 3**n),
            EXPANDED,
        ),
    ],
    ids=range(9),
)
def test_a_cited_claim_proves_what_follows_and_a_small_case_refutes_what_does_not(
    true, false, step
):
    assert [item.finding for item in found(true, step)] == ["proves"]
    assert [item.finding for item in found(false, step)] == ["fails", "refutes"]


def test_a_sum_that_is_too_long_to_list_is_reached_by_citing():
    assert found(Eq(Variance(sum_of(D, 1000)), Rational(35000, 12)), DICE)[0].finding == "proves"
    assert [item.finding for item in found(Eq(Expectation(sum_of(D, 999)), 3500), DICE)] == [
        "fails"
    ]


def test_independent_sums_add_their_means_and_variances():
    both, dice = S + sum_of(D, n), Uses("dice", "moments-of-a-sum", {"X": D})
    stated = Eq(Variance(both), n * (p * (1 - p) + Rational(35, 12)))
    assert found(stated, MOMENTS, dice)[0].finding == "proves"


def test_chebyshev_bounds_the_error_of_a_mean():
    spread = Uses("spread", "chebyshev", {"X": S / n, "t": t})
    stated = Probability(Abs(S / n - p) >= t) <= 1 / (4 * n * t**2)
    assert found(stated, MOMENTS, spread)[0].finding == "proves"


def test_a_function_with_a_declared_sign_is_never_replaced():
    stated = Expectation(Function("f", positive=True)(D - 4)) > 0
    assert "refutes" not in {item.finding for item in found(stated)}
    step = Uses("it", Claim(id="positive", conclusion=stated), {"f": Lambda(u, -t)})
    with pytest.raises(InputError, match="declared more than real"):
        found(v > 0, step)


def test_the_unknown_value_of_a_statistic_refutes_nothing():
    (attempt,) = found(Eq(Expectation(S), n * p))
    assert (attempt.finding, "must cite what it needs" in attempt.summary) == ("silent", True)


@pytest.mark.parametrize(
    ("conclusion", "step", "reason"),
    [
        (
            Probability(sum_of(D, n) / n - Rational(7, 2) >= t) <= exp(-2 * n * t**2),
            Uses("tail", "hoeffding", {"X": D, "t": t}),
            "its hypothesis “X is in [0, 1]”, which here is P[",
        ),
        (
            private(2 * YES, YES + NO, log(3)),
            processed(Lambda((u, v), u + v), other=YES),
            "to be independent, and both would depend on yes",
        ),
        (
            private(YES + Z, NO + Z, 1),
            processed(Lambda((u, v), u + v), epsilon=1),
            "would give private(",
        ),
        (private(YES / Z, NO / Z, 2), processed(Lambda((u, v), u / v)), "may be undefined"),
        (Eq(Expectation(S), n * p), Uses("moments", "moments-of-a-sum"), 'give the step {"X": …}'),
        (
            Eq(Expectation(S), n * p),
            Uses("moments", "moments-of-a-sum", {"X": Bernoulli("W", 2 * p)}),
            "is not shown to be a probability",
        ),
        (
            (1 - t) ** n >= 1 - n * t,
            Uses("it", "bernoulli-inequality", {"N": n}),
            'give the step {"t": …}',
        ),
    ],
    ids=range(7),
)
def test_a_citation_that_does_not_apply_says_why(conclusion, step, reason):
    proof = found(conclusion, step)[0]
    assert (proof.finding, reason in proof.summary) == ("fails", True), proof.summary


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (processed(u + v), "give a sympy.Lambda of 2 symbols"),
        (processed(Lambda((u, v), u + D)), "nothing random"),
        (processed(Lambda((u, t), Abs(t) * u)), "real and no more"),
        (Uses("tail", "hoeffding", {"X": X, "t": D}), "t is a number in hoeffding"),
    ],
    ids=range(4),
)
def test_a_value_of_the_wrong_kind_is_bad_input(step, cause):
    with pytest.raises(InputError, match=cause):
        found(Eq(Expectation(S), n * p), step)
