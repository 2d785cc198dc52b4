import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from sympy import Eq, Lt, Max, Rational, exp, sqrt

from theorems import InputError
from theorems.evaluation import enclose
from theorems.symbols import C, G, lam, m, mu, n, theta
from theorems.typed_formulas import conjecture


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C + n*mu/lam", C + n * mu / lam),
        (" (1 + θ)^n·C − 0.1", (1 + theta) ** n * C - Rational(1, 10)),
        ("max(C, exp(-sqrt(m))) * 1e-3", Max(C, exp(-sqrt(m))) / 1000),
    ],
)
def test_a_bound_is_read_exactly(text, expected):
    assert conjecture("U", "fgsm", text).bound == expected


def test_assumptions_become_named_hypotheses():
    claim = conjecture("U", "fgsm", "C", ["1 < lam <= 2*mu", "n = 3 or n == 4"], classes=2)
    assert list(claim.hypotheses.values()) == [
        G < mu / 2,
        Eq(m, 2),
        Lt(1, lam) & (lam <= 2 * mu),
        Eq(n, 3) | Eq(n, 4),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').getcwd()", "column 1: only arithmetic"),
        ("9**9**9", "exponent above"),
        ("((9**(999*n))**999)**(999/n)", "exponent above"),
        ("exp(1e29*log(9))", "exponent above"),
        ("1e999", "larger than"),
        ("C + n*mu/lamda", "column 10: unknown symbol 'lamda' .did you mean 'lam'"),
        ("C^2 + cos(n)", "column 7: unknown function"),
        ("g(C, n)", "g cannot take 2 arguments"),
        ("g(C, 1e29*n, theta)", "second argument of g"),
        ("g(C, lam, theta)", "second argument of g"),
        ("Psi(1e29, 1/3)", "exponent above"),
        ("C + mu/lambda", "write lam"),
        ("2 C", "products need"),
        ("C +", "ends too soon"),
        ("(C + 1", "never closed"),
        ("C/(n - n)", "divides by zero"),
        ("sqrt(-1)", "not a real number"),
        ("C < 1", "only arithmetic"),
        ("", "cannot be read"),
        pytest.param("(" * 5000, "at most 400", id="deep"),
    ],
)
def test_a_bad_bound_is_refused_at_its_place(text, cause):
    with pytest.raises(InputError, match=cause):
        conjecture("U", "fgsm", text)


def test_a_bound_that_its_number_of_classes_leaves_undefined_is_refused():
    assert conjecture("U", "fgsm", "1/(m - 2)", classes=3).bound == 1 / (m - 2)
    with pytest.raises(InputError, match="divides by zero with 2 classes"):
        conjecture("U", "fgsm", "1/(m - 2)", classes=2)


PIECES = st.sampled_from(
    [*"Cnm90+-*/^(),.<=' ", "lam", "exp(", "log(", "min(", "sqrt(", "e9", "\0"]
)


@settings(max_examples=400)
@given(st.lists(PIECES, max_size=12).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        outcome = conjecture("U", "fgsm", text).bound.free_symbols <= {C, n, m, lam}
    except InputError as refusal:
        outcome = "column" in str(refusal)
    assert outcome


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Phi(Phi_inv(C) + mu/lam)", norm.cdf(norm.ppf(0.25) + 0.5)),
        ("Φ(Φ⁻¹(C) + μ/λ)", norm.cdf(norm.ppf(0.25) + 0.5)),
        ("shifted(C, mu/lam)", norm.cdf(norm.ppf(0.25) + 0.5)),
        ("C + erf(mu/lam)/sqrt(2*pi)", 0.25 + math.erf(0.5) / math.sqrt(2 * math.pi)),
        # A quarter of the corners of a square is one corner, and θ is 7/16.
        ("g(C, n, theta)", (23 / 32) ** 2),
        ("T(lam, mu)", 1 - 9 / 32),
        ("Ψ(m - 1, C)", 1 - 0.75**2),
    ],
)
def test_a_bound_may_use_the_functions_of_the_theorems(text, expected):
    values = {C: 0.25, n: 2, m: 3, mu: 1, lam: 2}
    found = enclose(conjecture("U", "fgsm", text).bound, values)
    assert found.middle == pytest.approx(expected, abs=1e-11)
    assert found.width < 1e-11
