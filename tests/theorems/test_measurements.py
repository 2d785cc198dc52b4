from fractions import Fraction as F
from functools import partial

import pytest
from sympy import Eq, Implies, Integral, Product, Rational, Symbol, log, sqrt, symbols

from montecarlo import binomial_interval
from theorems import Claim
from theorems.evaluation import Undefined, enclose
from theorems.measurements import Measurements, Sampled, rounded

p, x = symbols("p x", real=True)
a = Symbol("a", positive=True)
HALF = Rational(1, 2)


def sampled(successes, trials):
    return Sampled(partial(binomial_interval, successes, trials))


def measured(conclusion, cases, constructed=()):
    claim = Claim(id="c", hypotheses={"small": a < 2}, conclusion=conclusion)
    return Measurements(claim, [{"a": 1, **case} for case in cases], constructed)


# At p = 1/2 a million draws have a deviation of 500. The two confidences are 4.9 and 6.1 of those.
@pytest.mark.parametrize(
    ("conclusion", "case", "finding"),
    [
        (p <= a / 2, {"p": F(1, 2)}, "supports"),
        (p <= a / 2, {"p": F(1, 2) + F(1, 10**40)}, "refutes"),
        (p < a / 2, {"p": F(1, 2)}, "refutes"),
        (p <= a / 2, {"p": 9, "a": 2}, "silent"),
        (p <= a / 2, {"p": 9, "a": -1}, "silent"),
        (Implies(x > 0, p <= a), {"p": 9, "x": 0}, "silent"),
        (p <= log(x), {"p": 9, "x": 0}, "silent"),
        (p <= sqrt(2) * a, {"p": sqrt(2)}, "supports"),
        (p <= a / 2, {"p": sampled(502_000, 10**6)}, "supports"),
        (p <= a / 2, {"p": sampled(502_750, 10**6)}, "fails"),
        (p <= a / 2, {"p": sampled(503_500, 10**6)}, "refutes"),
        (p <= a / 2, {"p": sampled(1, 100)}, "supports"),
        (Eq(p, HALF), {"p": sampled(499_000, 10**6)}, "supports"),
        (Eq(p, HALF), {"p": sampled(50, 100)}, "silent"),
        (Eq(p, HALF), {"p": sampled(496_500, 10**6)}, "refutes"),
        (Eq(p, a / 10), {"p": rounded(0.3 - 0.2)}, "supports"),
        (Eq(p, a / 10), {"p": rounded(0.1 + 1e-8)}, "refutes"),
    ],
)
def test_what_one_case_says(conclusion, case, finding):
    assert measured(conclusion, [case]).evidence("").finding == finding


def test_a_violation_is_shown_and_is_not_outweighed():
    cases = [{"p": 0}] * 50 + [{"p": F(3, 4)}, {"p": 9, "a": 5}]
    found = measured(p <= a / 2, cases).evidence("Measured.")
    assert found.summary.endswith("the conclusion fails at a = 1, p = 3/4.")
    assert found.cases == {"holds": 50, "violated": 1, "inapplicable": 1}
    assert found.exact


def test_many_intervals_share_the_chance_of_a_false_refutation():
    cases = [{"p": sampled(503_150, 10**6)}, *[{"p": sampled(0, 100)}] * 100]
    assert measured(p <= a / 2, cases[:1]).evidence("").finding == "refutes"
    assert measured(p <= a / 2, cases).evidence("").finding == "fails"


def test_a_construction_that_misses_refutes_only_what_does_not_depend_on_it():
    both = (p < a) & (x < a)
    assert measured(both, [{"p": 1, "x": 0}], ["p"]).evidence("").finding == "fails"
    assert measured(both, [{"p": 1, "x": 1}], ["p"]).evidence("").finding == "refutes"


def test_a_left_side_that_was_measured_is_not_worked_out():
    area = Integral(x, (x, 0, a))
    assert measured(Eq(area, a**2 / 2), [{area: F(1, 2)}]).evidence("").finding == "supports"
    alike = Eq(a / 2, a / 2, evaluate=False)
    assert measured(alike, [{a / 2: F(1, 3)}]).evidence("").finding == "refutes"


def test_every_case_of_a_witness_must_refute():
    assert measured(p <= a, [{"p": 2}, {"p": 3}]).replay("", {}).finding == "refutes"
    assert measured(p <= a, [{"p": 2}, {"p": 3, "a": 2}]).replay("", {}).finding == "fails"
    assert measured(p <= a, []).replay("", {}).finding == "fails"


def test_ratios_and_errors_come_from_the_cases_inside_the_hypotheses():
    cases = [{"p": F(1, 4), "x": rounded(1 + 2**-40)}, {"p": 9, "x": 9, "a": 5}]
    found = measured((a / 2 >= p) & Eq(x, a), cases)
    assert list(found.largest_ratios().values()) == [0.5]
    assert found.largest_error() == pytest.approx(2**-40, rel=1e-3)


def test_a_product_is_evaluated_only_between_whole_limits_in_order():
    i = Symbol("i", integer=True)
    assert enclose(Product(i + p, (i, 1, x)), {p: 1, x: 4}).exact == 2 * 3 * 4 * 5
    for last in (-3, F(5, 2), 10**9):
        with pytest.raises(Undefined):
            enclose(Product(i, (i, 1, x)), {x: last})
