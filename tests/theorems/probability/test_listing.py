"""Claims about finite variables, against enumeration in fractions that uses no SymPy."""

import operator
from fractions import Fraction as F
from itertools import product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import And, Derivative, Eq, Implies, Max, Piecewise, Rational, Symbol, log, sqrt
from sympy.stats import (
    Bernoulli,
    Binomial,
    Coin,
    Die,
    DiscreteUniform,
    Expectation,
    FiniteRV,
    Hypergeometric,
    Normal,
    Poisson,
    Probability,
    Rademacher,
    Variance,
)

from theorems import Claim, Identity, Inequality, built_in, cases, copies, private, sum_of
from theorems.proving.proof_evidence import symbolic_evidence

p, a = Symbol("p", real=True), Symbol("a", real=True)
X, Y, D = Bernoulli("X", p), Bernoulli("Y", p), Die("D", 6)
CLOSED, OPEN = {"range": (p >= 0) & (p <= 1)}, {"range": (p > 0) & (p < 1)}
TINY = Rational(1, 10**30)
SPUN = Piecewise((5, Eq(X, 1)), (0, True))


def found(conclusion, hypotheses=CLOSED, proof=()):
    claim = Claim(id="mine", hypotheses=hypotheses, conclusion=conclusion, proof=list(proof))
    return list(symbolic_evidence(claim, built_in().find))


def findings(*arguments):
    return {item.finding for item in found(*arguments)}


# Each variable, with its law at a value of p.
VARIABLES = [
    (X, lambda p: {1: p, 0: 1 - p}),
    (Die("D", 3), lambda p: dict.fromkeys((1, 2, 3), F(1, 3))),
    (Binomial("B", 2, p), lambda p: {0: (1 - p) ** 2, 1: 2 * p * (1 - p), 2: p**2}),
    (
        FiniteRV("V", {-1: p / 2, Rational(1, 2): p / 2, 2: 1 - p}),
        lambda p: {-1: p / 2, F(1, 2): p / 2, 2: 1 - p},
    ),
]
OPERATIONS = [(operator.add,) * 2, (operator.sub,) * 2, (operator.mul,) * 2, (Max, max)]
ORDERS = [(operator.lt,) * 2, (operator.ge,) * 2, (Eq, operator.eq)]


def joined(operation, left, right):
    """A term is a formula, and the same as a function of the outcome."""
    return operation[0](left[0], right[0]), lambda w: operation[1](left[1](w), right[1](w))


variables = st.sampled_from([(v, operator.itemgetter(i)) for i, (v, _) in enumerate(VARIABLES)])
numbers = st.integers(-1, 3).map(lambda c: (Rational(c), lambda w: c))
terms = st.recursive(
    variables,
    lambda inner: st.builds(joined, st.sampled_from(OPERATIONS), inner, inner | numbers),
    max_leaves=3,
)
events = st.builds(joined, st.sampled_from(ORDERS), terms, numbers)
conditions = st.none() | events
chances = st.sampled_from([F(0), F(1, 3), F(4, 5), F(1)])


def outcomes(at):
    for chosen in product(*(law(at).items() for _, law in VARIABLES)):
        yield [value for value, _ in chosen], prod(weight for _, weight in chosen)


def exact(kind, term, condition, at):
    kept = [(term[1](w), weight) for w, weight in outcomes(at) if not condition or condition[1](w)]
    if not (mass := sum(weight for _, weight in kept)):
        return None
    mean = sum(value * weight for value, weight in kept) / mass
    return sum((v - mean) ** 2 * weight for v, weight in kept) / mass if kind is Variance else mean


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.tuples(st.just(Probability), events)
    | st.tuples(st.sampled_from([Expectation, Variance]), terms),
    conditions,
    chances,
)
def test_the_true_value_is_proved_and_no_other(statistic, condition, at):
    kind, term = statistic
    stated = kind(term[0], condition[0]) if condition else kind(term[0])
    value, fixed = exact(kind, term, condition, at), {"p": Eq(p, Rational(at))}
    if value is None:
        assert findings(stated >= -1000, fixed) <= {"silent"}
    elif stated.has(kind):
        assert findings(Eq(stated, Rational(value)), fixed) == {"proves"}
        assert findings(stated <= Rational(value) - TINY, fixed) == {"refutes"}
        assert "proves" not in findings(stated >= Rational(value) + TINY, CLOSED)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(terms, terms, chances)
def test_the_true_epsilon_is_proved_and_no_smaller(first, second, at):
    laws = [{}, {}]
    for (w, weight), (law, term) in product(outcomes(at), zip(laws, (first, second), strict=True)):
        law[term[1](w)] = law.get(term[1](w), 0) + weight
    pairs = [sorted(law.get(value, 0) for law in laws) for value in laws[0] | laws[1]]
    fixed = {"p": Eq(p, Rational(at))}
    if any(low == 0 < high for low, high in pairs):
        assert findings(private(first[0], second[0], 50), fixed) == {"refutes"}
    else:
        ratio = Rational(max(high / low for low, high in pairs if low))
        assert findings(private(first[0], second[0], log(ratio)), fixed) == {"proves"}
        assert "proves" not in findings(private(first[0], second[0], log(ratio - TINY)), fixed)


@pytest.mark.parametrize(
    ("statistic", "value"),
    [
        (Variance(D), Rational(35, 12)),
        (Probability(Eq(D + Die("E", 6), 7)), Rational(1, 6)),
        (Probability(Eq(sum_of(D, 3), 10)), Rational(27, 216)),
        (Variance(Binomial("B", 5, p)), 5 * p * (1 - p)),
        (Expectation(Binomial("B", 3, p, succ=2, fail=-1)), 9 * p - 3),
        (Expectation(Hypergeometric("H", 10, 4, 3)), Rational(6, 5)),
        (Variance(Rademacher("R")), 1),
        (Expectation(DiscreteUniform("U", [0, 1, 5])), 2),
        (Expectation(Bernoulli("F", 0.3)), Rational(3, 10)),
        (Expectation((X - Expectation(X)) ** 2), p * (1 - p)),
        (Expectation((-1) ** X), 1 - 2 * p),
        (Expectation(1 / (D - 1), D > 4), Rational(9, 40)),
        (
            Probability(Eq(FiniteRV("V", {a: p, 0: 1 - p}), 0)),
            Piecewise((1, Eq(a, 0)), (1 - p, True)),
        ),
        (Expectation(Piecewise((1, sum_of(SPUN, 3) >= 10), (0, True))), 3 * p**2 - 2 * p**3),
        (
            Expectation(
                Piecewise((1, cases((5, X > 0), (0, True)) > 4 * Expectation(X)), (0, True))
            ),
            p,
        ),
        (Expectation(sqrt(1 + X)), 1 - p + p * sqrt(2)),
    ],
    ids=str,
)
def test_textbook_values(statistic, value):
    assert findings(Eq(statistic, value)) == {"proves"}
    assert findings(statistic >= value + TINY) == {"refutes"}


def test_a_refutation_gives_the_parameters_and_both_sides():
    (replay,) = found(Eq(Expectation(X * X), Expectation(X * Y)), {"third": Eq(3 * p, 1)})
    assert (replay.values, replay.exact) == ({"p": "1/3"}, True)
    assert "has 1/3 on the left and 1/9 on the right" in replay.summary
    (replay,) = found(private(X, 1 - Y, log(2)), {"fifth": Eq(5 * p, 1)})
    assert "1/5 and 4/5" in replay.summary or "4/5 and 1/5" in replay.summary


@pytest.mark.parametrize(
    ("conclusion", "hypotheses", "reason"),
    [
        (Eq(Expectation(X), p), {}, "is not shown to be a probability"),
        (Eq(Expectation(X), Expectation(Y)), {}, "is not shown to be a probability"),
        (Eq(Probability(Eq(Y, 1), Eq(X, 1)), p), CLOSED, "probability above 0"),
        (Eq(Expectation(X) / Expectation(Y), 1), CLOSED, "may be undefined"),
        (Expectation(1 / X) >= 1, OPEN, "may be undefined"),
        (Expectation(FiniteRV("V", {0: p, 1: p})) <= 1, CLOSED, "add up to 1"),
        (Expectation(Normal("N", 0, 1)) <= 1, {}, "not a finite variable"),
        (Expectation(Poisson("N", 1)) <= 1, {}, "not a finite variable"),
        (Expectation(Die("N", Symbol("n", integer=True, positive=True))) >= 1, {}, "a fixed size"),
        (Expectation(Die("N", 10**9)) >= 1, {}, "more than 4,096 outcomes"),
        (Expectation(sum(Die(f"D{i}", 6) for i in range(5))) >= 1, {}, "7,776 outcomes"),
        (Expectation(Binomial("N", 1000, p)) >= 0, CLOSED, "at most 64 copies"),
        (Probability(Eq(Coin("C"), Symbol("H"))) <= Rational(1, 2), {}, "no real number"),
        (Expectation(Bernoulli("C", Bernoulli("B", Rational(1, 2)))) <= 1, {}, "is random"),
        (Expectation(D - Die("D", 4)) >= 0, {}, "two different variables"),
        (Variance(sum_of(D, 2) - D) >= 1, {}, "inside a sum"),
        (Expectation(copies(D, 2)) >= 0, {}, "both sides of private"),
        (Probability(D) <= 1, {}, "must be an event"),
        (Expectation(D, X) >= 1, CLOSED, "must be an event"),
        (Probability(Eq(X, Rational(1, 2))) <= 0, {}, "is not shown to be a probability"),
        (
            Expectation(Piecewise((1, SPUN > Expectation(SPUN + D)), (0, True))) <= 1,
            CLOSED,
            "theorems.cases",
        ),
        (D >= 1, {}, "take its Probability"),
        (Eq(Derivative(Expectation(X), p), 0, evaluate=False), OPEN, "calculus on chance"),
    ],
    ids=range(23),
)
def test_what_has_no_meaning_or_cannot_be_listed_is_open_with_the_reason(
    conclusion, hypotheses, reason
):
    (attempt,) = found(conclusion, hypotheses)
    assert (attempt.finding, reason in attempt.summary) == ("silent", True), attempt.summary


def test_an_epsilon_that_is_too_small_by_a_hair_is_refuted():
    assert findings(private(X, 1 - Y, log(3) - TINY), {"p": Eq(4 * p, 3)}) != {"proves"}
    yes, no = (Bernoulli("R", Rational(quarters, 4)) for quarters in (3, 1))
    assert findings(private(yes, no, log(3) - TINY), {}) == {"refutes"}


def test_a_condition_need_be_possible_only_where_it_is_used():
    assert findings(Implies(p > 0, Eq(Probability(Eq(Y, 1), Eq(X, 1)), p))) == {"proves"}


def test_steps_and_hypotheses_speak_of_chance_too():
    steps = [Identity("its mean", Expectation(X + Y), 2 * p), Inequality("so", p <= Rational(1, 4))]
    rare = {**CLOSED, "rare": Expectation(X + Y) <= Rational(1, 2)}
    assert findings(Probability(And(X > 0, Y > 0)) <= Rational(1, 16), rare, steps) == {"proves"}
    assert "refutes" in findings(Probability(And(X > 0, Y > 0)) < Rational(1, 16), rare, steps)
