"""With a rule broken on purpose, mpmath must object to what the checker then accepts."""

import pytest
from sympy import (
    Abs,
    Derivative,
    Eq,
    Integral,
    Limit,
    Ne,
    Piecewise,
    Product,
    Rational,
    Sum,
    exp,
    log,
    oo,
    pi,
    sin,
)

from tests.theorems.steps import K, a, i, outcome, p, x, y
from theorems import Enumeration, Identity, Induction, Inequality, Integration, InternalError, Uses
from theorems.proving import rules


@pytest.fixture(autouse=True)
def _every_rule_accepts(monkeypatch):
    for rule in ("inequality", "identity", "integration", "induction", "enumeration", "instance"):
        monkeypatch.setattr(rules, rule, lambda *_, **__: None)


@pytest.mark.parametrize(
    "step",
    [
        Inequality("s", exp(x) >= 1 + 2 * x, given=(x > 0) & (x <= 1)),
        # These three fail only on the edge of what is given.
        Inequality("s", x > Rational(17, 13), given=x >= Rational(17, 13)),
        Inequality("s", x < 11 * y + 3, given=x <= 11 * y + 3),
        Inequality("s", log(x - 17) < x, given=x >= 17),
        Identity("s", Integral(1 / (x**2 + a), (x, 0, 1)), 0, given=a > 0),
        Identity("s", Integral(Abs(sin(x)), (x, 0, 3 * pi)), 2),
        Identity("s", Integral(exp(-x), (x, 0, oo)), Rational(1, 2)),
        Identity("s", Limit(Piecewise((1, x > 0), (0, True)), x, 0), 0),
        Identity("s", Limit(sin(x) / x, x, 0, "+-"), 2),
        Identity("s", Sum(i, (i, 1, K + 1)), K * (K + 1) / 2),
        Identity("s", Sum(1 / i**2, (i, 1, oo)), 1),
        Identity("s", Product(i, (i, 1, 4)), 25),
        Identity("s", Derivative(exp(2 * x), x), exp(2 * x)),
        Integration("s", Integral(x, (x, 0, p)), [(p, x)], p**2),
        Induction("s", 2**K >= 3 * K, over=K),
        Enumeration("s", Ne(x, 19), {x: [18, 19]}),
        Uses("s", "bernoulli-inequality", {"t": 1 + p}),
    ],
    ids=lambda step: step.kind,
)
def test_a_false_step_that_is_accepted_is_an_internal_error(step):
    with pytest.raises(InternalError, match="step 's' was accepted"):
        outcome(step)


@pytest.mark.parametrize(
    "step",
    [
        Inequality("s", x >= Rational(17, 13), given=x >= Rational(17, 13)),
        Inequality("s", x > 0, given=(x > y) & (y > a**2)),
        Inequality("s", Eq((1 + x / 10**60) ** 2, 1 + 2 * x / 10**60 + x**2 / 10**120)),
        # Quadrature misses a peak this far out, and a pole at an end.
        Identity("s", Integral(exp(-((x - 1000) ** 2)), (x, -oo, oo)) ** 2, pi),
        Identity("s", Integral(p ** -Rational(99, 100), (p, 0, 1)), 100),
        Identity("s", Integral(sin(x) / x, (x, 1, oo)) + Integral(sin(x) / x, (x, 0, 1)), pi / 2),
        Identity("s", Sum(1 / i**2, (i, 1, oo)), pi**2 / 6),
        Identity("s", Limit(1 / log(log(log(x))), x, oo), 0),
        Identity("s", Limit(x ** Rational(1, 10**12), x, 0), 0),
        Identity("s", Derivative(Abs(x - exp(-100)), x), -1, given=x <= 0),
    ],
    ids=lambda step: step.kind,
)
def test_a_true_step_raises_no_alarm(step):
    assert outcome(step).outcome == "checked"
