import math
from fractions import Fraction
from itertools import product

import mpmath
import pytest
from scipy.stats import binom
from sympy import (
    Eq,
    Float,
    Max,
    Min,
    Rational,
    atan,
    cos,
    erf,
    exp,
    lambdify,
    log,
    sin,
    sqrt,
    symbols,
)

from theorems import InputError, built_in
from theorems.enclosures import working_at
from theorems.evaluation import Span, Undefined, decide, enclose, exact_expression, value_of
from theorems.functions import T, g, shifted
from theorems.symbols import C, beta, lam, m, mu, n, theta


def test_rational_values_are_exact():
    values = {C: Fraction(1, 2), n: 1, mu: 1, lam: 20}
    assert enclose(C + n * mu / lam, values).exact == Fraction(11, 20)
    assert enclose(64 / sqrt(lam), {lam: 100}).exact == Fraction(32, 5)
    assert enclose(Min(C, exp(lam)), values).exact == Fraction(1, 2)


def test_irrational_values_are_enclosed_to_the_last_bit():
    span = enclose(exp(lam) * log(m), {lam: 1, m: 3})
    assert span.low < span.high == math.nextafter(span.low, math.inf)
    assert span.middle == pytest.approx(math.e * math.log(3), rel=1e-15)


def test_an_interval_of_inputs_gives_an_interval_of_values():
    span = enclose(Max(3 * C, Rational(1, 2)), {C: Span(0.125, 0.25)})
    assert (span.low, span.high) == (0.5, 0.75)


@pytest.mark.parametrize(
    ("claim_id", "threshold"), [("theorem-4.3", 6.55e5), ("theorem-4.6", 1.83e5)]
)
def test_exponential_hypotheses_are_decided_without_overflow(claim_id, threshold):
    # The thresholds were found separately, by solving the hypotheses in logarithms.
    hypothesis, sizes = built_in()[claim_id].hypotheses["λ large enough"], {n: 784, m: 10, mu: 1}
    answers = [
        decide(hypothesis, {**sizes, beta: 10, lam: scale})
        for scale in (100, threshold * 0.99, threshold * 1.01, 1e8, 1e30)
    ]
    assert answers == [False, False, True, True, True]


def test_tiny_and_huge_numbers_keep_their_order():
    assert decide(Rational(1, 2) ** n > exp(-lam), {n: 3072, lam: 2130}) is True
    assert decide(Rational(1, 2) ** n > exp(-lam), {n: 3072, lam: 2129}) is False
    assert enclose(exp(exp(exp(lam))), {lam: 100}).low > 1e308


@pytest.mark.parametrize("function", [exp, log, atan, sin, cos, erf])
def test_enclosures_hold_the_value_near_0_and_near_1(function):
    for bits, centre, side in product(range(1, 200, 3), (0, 1), (1, -1)):
        if (argument := centre + Fraction(side, 2**bits)) > 0 or function is not log:
            with working_at(160):
                found = value_of(function(mu), {mu: argument})
            with mpmath.workprec(2000):
                true = getattr(mpmath, function.__name__)(mpmath.mpmathify(argument))
                assert mpmath.mpf(found.low) <= true <= mpmath.mpf(found.high)


def test_precision_grows_until_a_comparison_is_decided_or_its_limit_is_met():
    above = [decide(exp(mu) > 1 + mu, {mu: Fraction(1, 2**bits)}) for bits in (90, 4000, 9000)]
    assert above == [True, True, None]
    assert decide(log(exp(mu) - 1 - mu) < 0, {mu: Fraction(1, 2**500)}) is True
    found = enclose((exp(mu) - 1 - mu) / mu**2, {mu: Fraction(1, 2**500)})
    assert found.low <= 0.5 < found.high < 0.5 + 1e-15


def test_each_operation_on_wide_enclosures_holds_all_its_values():
    ends = [-math.inf, -3, -0.5, 0, 0.25, 2, math.inf]
    spans = [(low, high) for low, high in product(ends, ends) if low < high]
    inside = [Fraction(v) for v in (-1e9, -3, -1, -0.5, -0.125, 0, 0.25, 1.5, 2, 1e9)]
    x, y = symbols("x y", real=True)
    for formula in (x + y, x - y, x * y, x**2 * abs(y), x**3, Max(x, y), sin(x) + cos(y), atan(x)):
        values = lambdify((x, y), formula, "math")
        for (a, b), (c, d) in product(spans, spans[::4]):
            found = enclose(formula, {x: Span(a, b), y: Span(c, d)})
            seen = [values(u, v) for u in inside if a <= u <= b for v in inside if c <= v <= d]
            assert found.low <= min(seen) + 1e-15
            assert max(seen) - 1e-15 <= found.high


def test_what_cannot_be_told_is_neither_true_nor_false():
    assert decide(C < Rational(1, 2), {C: Span(0.4, 0.6)}) is None
    assert decide(lam > 1 / C, {lam: 1, C: 0}) is None
    assert decide(Eq(m, 2) | (C < Rational(1, 2)), {m: 2, C: Span(0.4, 0.6)}) is True
    with pytest.raises(Undefined):
        enclose(log(lam - mu), {lam: 1, mu: 2})


def test_python_floats_become_the_fractions_that_were_meant():
    assert exact_expression(1 / 3 * C + 0.1) == C / 3 + Rational(1, 10)


def test_a_float_is_never_read_as_another_number():
    assert exact_expression(Float("1e-400") * C) == C / 10**400
    assert exact_expression(Float("1.00000000000000000001", 30)) == 1 + Rational(1, 10**20)
    with pytest.raises(InputError, match=r"write sympy.Rational\(3, 10\)"):
        exact_expression((0.1 + 0.2) * C)


def test_text_is_never_run_as_a_formula():
    with pytest.raises(InputError, match="not a formula"):
        exact_expression("__import__('os').getcwd()")


def test_t_and_theta_stay_at_one_past_twice_the_scale():
    assert [T(1, Rational(a)) for a in (0, 1, 2, 5)] == [Rational(1, 2), Rational(7, 8), 1, 1]
    assert [enclose(theta, {mu: u, lam: 2}).exact for u in (1, 4, 9)] == [Fraction(7, 16), 1, 1]


def test_g_is_the_weight_of_the_heaviest_corners():
    bias = Fraction(2, 5)
    weights = sorted(math.prod((1 + s * bias) / 2 for s in v) for v in product((1, -1), repeat=4))
    for count in range(17):
        found = enclose(g(C, n, theta), {C: Fraction(count, 16), n: 4, theta: bias})
        assert found.exact == sum(weights[16 - count :])


@pytest.mark.parametrize(("size", "level"), [(784, 425), (784, 300), (3072, 1700)])
def test_g_passes_through_the_binomial_tails(size, level):
    chance = Fraction(sum(math.comb(size, j) for j in range(level, size + 1)), 2**size)
    found = enclose(g(C, n, theta), {C: chance, n: size, theta: Fraction(1, 100)})
    assert found.middle == pytest.approx(binom.sf(level - 1, size, 0.505), rel=1e-9)


@pytest.mark.parametrize("distance", [-40, -12, Fraction(-1, 3), 0, 4, 12])
@pytest.mark.parametrize("tail", [Fraction(1, 2), Fraction(1, 40), Fraction(1, 10**20)])
@pytest.mark.parametrize("upper", [False, True])
def test_shifted_holds_the_value_that_mpmath_gives_at_80_digits(upper, tail, distance):
    chance = 1 - tail if upper else tail
    span = enclose(shifted(C, mu), {C: chance, mu: distance})
    with mpmath.workdps(80):
        quantile = mpmath.sqrt(2) * mpmath.erfinv(mpmath.mpmathify(2 * chance - 1))
        assert span.low <= mpmath.ncdf(quantile + mpmath.mpmathify(distance)) <= span.high
    # The quantile is bracketed to 1e-13 of its size, and Φ magnifies that at most 500 times here.
    assert span.width <= 1e-9 * span.high + 1e-323


def test_shifted_reaches_both_ends():
    assert [enclose(shifted(C, mu), {C: c, mu: 3}).exact for c in (0, 1)] == [0, 1]
    span = enclose(shifted(C, mu), {C: Span(0, 1), mu: 3})
    assert (span.low, span.high) == (0, 1)
    assert decide(shifted(exp(-lam), 1) < Rational(1, 10**300), {lam: 10**12}) is True


@pytest.mark.parametrize("function", [sin, cos, atan, erf])
@pytest.mark.parametrize("argument", [-7, 0.3, 2.5])
def test_other_functions_agree_with_the_standard_library(function, argument):
    expected = getattr(math, function.__name__)(argument)
    assert enclose(function(mu), {mu: argument}).middle == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("size", [65, 66, 301])
@pytest.mark.parametrize("bias", [Fraction(1, 1000), Fraction(1, 7), Fraction(9, 10)])
def test_g_holds_the_sum_over_levels_on_either_side_of_the_mean(size, bias):
    for chance in (Fraction(1, 2**size), Fraction(1, 10**15), Fraction(1, 2), Fraction(99, 100)):
        room, exact = chance * 2**size, Fraction(0)
        for level in range(size, -1, -1):
            taken = min(room, math.comb(size, level))
            room -= taken
            exact += taken * ((1 + bias) / 2) ** level * ((1 - bias) / 2) ** (size - level)
        found = enclose(g(C, n, theta), {C: chance, n: size, theta: bias})
        assert found.low <= exact <= found.high
        assert found.width <= 1e-15 * exact


def test_g_at_the_size_of_imagenet():
    size, level = 150_528, 76_000
    chance = Fraction(binom.sf(level, size, 0.5))
    found = enclose(g(C, n, theta), {C: chance, n: size, theta: Fraction(1, 100)})
    assert found.middle == pytest.approx(binom.sf(level, size, 0.505), rel=1e-9)
