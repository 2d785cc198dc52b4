"""Integrals, sums, limits and derivatives. The values are those of any table."""

import pytest
from sympy import (
    Abs,
    Derivative,
    E,
    Eq,
    Function,
    Heaviside,
    Integral,
    Limit,
    Max,
    Min,
    Ne,
    Piecewise,
    Product,
    Rational,
    Sum,
    Symbol,
    atan,
    cos,
    exp,
    log,
    oo,
    pi,
    sin,
    sqrt,
)

from tests.theorems.steps import K, a, i, j, outcome, p, verdict, x, y
from theorems import Claim, Identity, Inequality, Integration
from theorems.functions import shifted
from theorems.proving import integrals
from theorems.symbols import C, n

half, plain = Rational(1, 2), Symbol("z")
STEP = Piecewise((1, x > 0), (0, True))

TRUE = [
    (Integral(x**2, (x, 0, 1)), Rational(1, 3), True),
    (Integral(x**2, (x, y, 0)), -(y**3) / 3, True),
    (Integral(plain**2, (plain, 1, 0)), -Rational(1, 3), True),
    (Integral(x, (x, 0, x)), x**2 / 2, True),
    (Integral(1 / (x**2 + a), (x, 0, 1)), atan(1 / sqrt(a)) / sqrt(a), a > 0),
    (Integral(1 / x, (x, -2, -1)), -log(2), True),
    (Integral(sin(x), (x, 0, pi)), 2, True),
    (Integral(sin(x) ** 2, (x, 0, pi)), pi / 2, True),
    (Integral(x**n, (x, 0, 1)), 1 / (n + 1), True),
    (Integral(Abs(x), (x, -1, 2)), Rational(5, 2), True),
    (Integral(Min(x, p), (x, 0, 2 * p)), 3 * p**2 / 2, True),
    (Integral(STEP, (x, -1, 3)), 3, True),
    (Integral(1 / sqrt(p), (p, 0, 1)), 2, True),
    (Integral(log(x), (x, 0, 1)), -1, True),
    (Integral(x * exp(-a * x), (x, 0, oo)), 1 / a**2, a > 0),
    (Integral(1 / (1 + x**2), (x, -oo, oo)), pi, True),
    (Integral(exp(-(x**2)), (x, -oo, oo)), sqrt(pi), True),
    (Integral(x * y, (x, 0, y), (y, 0, 1)), Rational(1, 8), True),
    (Sum(i, (i, 1, K)), K * (K + 1) / 2, True),
    (Sum(i**2, (i, 1, 5)), 55, True),
    (Sum(1 / (2 * i - 3), (i, 1, 3)), Rational(1, 3), True),
    (Sum(x**i, (i, 0, K)), (1 - x ** (K + 1)) / (1 - x), Ne(x, 1)),
    (Sum(1 / (i * (i + 1)), (i, 1, oo)), 1, True),
    (Sum(half**i, (i, 0, oo)), 2, True),
    (Sum(x**i, (i, 0, oo)), 1 / (1 - x), Abs(x) < 1),
    (Sum(1, (j, 1, i), (i, 1, n)), n * (n + 1) / 2, True),
    (Product(1 + 1 / i, (i, 1, 4)), 5, True),
    (Product(p, (i, 1, K)), p**K, True),
    (Limit(STEP, x, 0, "+"), 1, True),
    (Limit(Abs(x) / x, x, 0, "-"), -1, True),
    (Limit(sin(x) / x, x, 0, "+-"), 1, True),
    (Limit((1 - cos(x)) / x**2, x, 0), half, True),
    (Limit(sin(x) / x, x, oo), 0, True),
    (Limit((x**2 - 1) / (x - 1), x, 1, "+-"), 2, True),
    (Limit((2 * x**2 - x) / (x**2 + p), x, oo), 2, True),
    (Limit(x**x, x, 0), 1, True),
    (Limit(x**2 * exp(-x), x, oo), 0, True),
    (Limit((1 + 1 / n) ** n, n, oo), E, True),
    (Limit(Sum(i, (i, 1, n)) / n**2, n, oo), half, True),
    # These two look settled at every float, and are not.
    (Limit(x / (x + exp(5000)), x, oo), 1, True),
    (Limit(Piecewise((1, log(log(x)) > 10), (0, True)), x, oo), 1, True),
    (Derivative(Abs(x), x), -1, x < 0),
    (Derivative(Max(0, x) ** 2, (x, 2)), 2, x > 0),
    (Derivative(Integral(y * x, (y, 0, x)), x), 3 * x**2 / 2, True),
    (Derivative(x + atan(10**30 * x) / 10**30, x), 2, Eq(x, 0)),
    (sin(x) ** 2 + cos(x) ** 2, 1, True),
    (log(x * y), log(x) + log(y), (x > 0) & (y > 0)),
]


@pytest.mark.parametrize(("left", "right", "given"), TRUE, ids=str)
def test_a_true_value_is_checked_and_the_next_number_is_not(left, right, given):
    answer = outcome(Identity("s", left, right, given=given))
    assert answer.outcome == "checked", answer.reason
    assert outcome(Identity("s", left, right + 1, given=given)).outcome in ("false", "unknown")


FALSE = [
    (Integral(1 / (x**2 + a), (x, 0, 1)), 0, a > 0),
    (Integral(Abs(sin(x)), (x, 0, 3 * pi)), 2, True),
    (Integral(1 / (2 + cos(x)), (x, 0, 2 * pi)), 0, True),
    (Integral(1 / x, (x, -1, 1)), 0, True),
    (Integral(x, (x, -oo, oo)), 0, True),
    (Integral(sin(x), (x, 0, oo)), 1, True),
    (Integral(exp(-a * x), (x, 0, oo)), 1 / a, Ne(a, 0)),
    (Integral(x**a, (x, 0, 1)), 1 / (a + 1), Ne(a, -1)),
    (Integral(Abs(p), (p, -1, 1)), 0, True),
    (Integral(cos(2 * pi * i), (i, 0, 1)), 1, True),
    (Integral(Abs(plain) ** 2 / plain**2 / y, (plain, 1, 2)), 1 / y, True),
    (Sum(i**2, (i, 5, 1)), -29, True),
    (Sum(i, (i, 1, j)), j * (j + 1) / 2, True),
    (Sum(i, (i, 1, p)), p * (p + 1) / 2, True),
    (Sum(i, (i, half, 2)), 2, True),
    (Sum(x**i, (i, 0, oo)), 1 / (1 - x), Ne(x, 1)),
    (Sum((-1) ** i, (i, 0, oo)), half, True),
    (Sum(1 / (i * (i + 1)), (i, -3, K)), -Rational(1, 3) - 1 / (K + 1), True),
    (Sum(sin(pi * x) / y, (x, 1, 3)), 0, True),
    (Product(i, (i, 5, 1)), Rational(1, 24), True),
    (Limit(STEP, x, 0, "+"), 0, True),
    (Limit(STEP, x, 0, "+-"), 1, True),
    (Limit(Heaviside(x), x, 0, "-"), half, True),
    (Limit(Abs(x) / x, x, 0, "+-"), 1, True),
    (Limit(sqrt(x), x, 0, "-"), 0, True),
    (Limit(sin(1 / x), x, 0), 0, True),
    (Limit(exp(-1 / x), x, 0, "+-"), 0, True),
    (Limit(exp(-a * x), x, oo), 0, a >= 0),
    (Limit(x**a, x, 0), 0, a >= 0),
    (Limit(a / (a + x), x, 0), 1, True),
    # Stolz's example: the quotient of the derivatives tends to 0, and this has no limit.
    (Limit((x + sin(x) * cos(x)) / (exp(sin(x)) * (x + sin(x) * cos(x)) + 1), x, oo), 0, True),
    (Derivative(Abs(x), x), 0, Eq(x, 0)),
    (Derivative(Max(x + a, x + y, x + p), x), 3 * half, Eq(a, p) & Eq(y, p)),
    (Derivative(Integral(Abs(y), (y, 0, x)), x, 2), 1, Eq(x, 0)),
    (Derivative((-1) ** i, i), 0, True),
    (Derivative(shifted(C, x), x), 0, True),
]


@pytest.mark.parametrize(("left", "right", "given"), FALSE, ids=str)
def test_a_false_value_is_never_proved(left, right, given):
    step = Identity("s", left, right)
    answer = outcome(Identity("s", left, right, given=given))
    assert answer.outcome in ("false", "unknown")
    assert answer.reason
    hypotheses = {} if given is True else {"given": given}
    conclusion = Eq(left, right, evaluate=False)
    assert verdict(Claim(id="t", hypotheses=hypotheses, conclusion=conclusion, proof=[step])) in (
        "open",
        "refuted",
    )


def test_integration_by_pieces_keeps_the_arctangent():
    whole, pieces = Integral(1 / (x**2 + a), (x, 0, 1)), [(1, 1 / (x**2 + a))]
    assert outcome(Integration("s", whole, pieces, 0), positive=a > 0).outcome == "false"
    right = atan(1 / sqrt(a)) / sqrt(a)
    assert outcome(Integration("s", whole, pieces, right), positive=a > 0).outcome == "checked"


def test_pieces_must_be_in_order():
    back_and_forth = [(2, x), (1, 0)]
    step = Integration("s", Integral(x, (x, 0, 1)), back_and_forth, 2)
    assert "out of order" in outcome(step).reason


@pytest.mark.parametrize(
    ("proposal", "value", "cause"),
    [
        (lambda t: t**3, 2, "derivative"),
        # Its derivative is right wherever it has one, and it jumps at 0.
        (lambda t: -atan(1 / t), -pi / 2, "smooth"),
    ],
)
def test_a_wrong_antiderivative_is_caught(monkeypatch, proposal, value, cause):
    monkeypatch.setattr(integrals.sympy, "integrate", lambda _, t: proposal(t))
    answer = outcome(Identity("s", Integral(1 / (1 + x**2), (x, -1, 1)), value))
    assert answer.outcome == "unknown"
    assert cause in answer.reason


@pytest.mark.parametrize(
    ("proposal", "cause"),
    [(lambda k: k * (k + 1) / 2 + 1, "no terms"), (lambda k: k**2, "one more term")],
)
def test_a_wrong_closed_form_is_caught(monkeypatch, proposal, cause):
    monkeypatch.setattr(Sum, "doit", lambda self: proposal(self.limits[0][2]))
    answer = outcome(Identity("s", Sum(i, (i, 1, K)), proposal(K)))
    assert answer.outcome == "unknown"
    assert cause in answer.reason


@pytest.mark.parametrize(
    ("part", "has_value"),
    [
        (Integral(exp(sin(x)), (x, 0, 1)), True),
        (Integral(Function("f", real=True)(x) * STEP, (x, -1, 1)), True),
        (Sum(1 / i, (i, 1, n)), True),
        (Integral(Piecewise((1 / x, x > 0), (0, True)), (x, 0, 1)), False),
        (Integral(1 / Piecewise((x, x > 0), (1, True)), (x, 0, 1)), False),
        (Sum(1 / i, (i, 1, oo)), False),
        (Limit(sin(x), x, oo), False),
    ],
    ids=str,
)
def test_even_a_square_is_positive_only_if_it_has_a_value(part, has_value):
    step = Inequality("s", Eq(Max(part**2, -1, evaluate=False), part**2, evaluate=False))
    assert (outcome(step).outcome == "checked") is has_value


@pytest.mark.parametrize(
    ("left", "right", "hypotheses"),
    [
        (Integral(Abs(sin(x)), (x, 0, 3 * pi)), 6, {}),
        (Limit(STEP, x, 0, "+"), 1, {}),
        (Limit(Piecewise((p, x > 0), (0, True)), x, 0, "+"), p, {}),
        (Integral(p * Abs(sin(x)), (x, 0, 3 * pi)), 6 * p, {}),
    ],
    ids=str,
)
def test_a_true_value_that_sympy_gets_wrong_is_not_refuted(left, right, hypotheses):
    claim = Claim(id="t", hypotheses=hypotheses, conclusion=Eq(left, right, evaluate=False))
    assert verdict(claim) in ("open", "proved")


def test_a_false_value_is_refuted_by_the_checked_one():
    assert verdict(Claim(id="t", conclusion=Eq(Limit(STEP, x, 0), 0, evaluate=False))) == "refuted"
    too_small = Integral(1 / (x**2 + a), (x, 0, 1)) < half
    assert verdict(Claim(id="t", hypotheses={"a": a > 0}, conclusion=too_small)) == "refuted"
