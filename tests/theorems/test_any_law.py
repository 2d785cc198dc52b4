"""A claim about any law is used only once the law's formula is shown to qualify."""

from dataclasses import replace

import pytest
from sympy import Max, Piecewise, Rational, erfinv, exp, log, pi, sin, sqrt

from theorems import InputError, RateBound, Uses, built_in
from theorems.law_formulas import DISTRIBUTIONS, Distribution, instances, u, x
from theorems.proving.proof_evidence import symbolic_evidence
from theorems.symbols import C, d, lam, mu, n, theta

LEDGER = built_in()
GENERAL = LEDGER["theorem-4.5-any-law"]
HALF, TINY = Rational(1, 2), Rational(1, 10**9)
LAPLACE = exp(-abs(x)) / 2


def proof_under(law, density, **changes):
    """Of the general bound, with this in place of d."""
    claim = RateBound(
        id="mine",
        law=law,
        attack="fgsm",
        hypotheses=GENERAL.hypotheses,
        bound=GENERAL.bound.subs(d, density),
        proof=[Uses("any law", GENERAL, {d: density})],
    )
    return next(symbolic_evidence(replace(claim, **changes), LEDGER.find))


@pytest.fixture
def with_formula(monkeypatch):
    """Past the numerical tests of montecarlo.Law, so that the checker alone decides."""

    def prove(kind, formula, peak):
        monkeypatch.setitem(DISTRIBUTIONS, "mine", Distribution(kind, formula))
        return proof_under("mine", peak / lam)

    return prove


# Each with its highest density, as any table of distributions gives it.
LAWS = {
    "laplace": ("density", LAPLACE, HALF),
    "cauchy": ("density", 1 / (pi * (1 + x**2)), 1 / pi),
    "logistic": ("density", exp(-x) / (1 + exp(-x)) ** 2, HALF / 2),
    "triangular": ("density", Max(0, 1 - abs(x)), 1),
    "exponential": ("density", Piecewise((exp(-x), x > 0), (0, True)), 1),
    "logistic quantile": ("quantile", log(u / (1 - u)), HALF / 2),
    "laplace quantile": (
        "quantile",
        Piecewise((log(2 * u), u < HALF), (-log(2 - 2 * u), True)),
        HALF,
    ),
    "two bands": ("quantile", Piecewise((2 * u - 2, u < HALF), (2 * u, True)), HALF),
}


@pytest.mark.parametrize("name", LAWS)
def test_the_highest_density_is_shown_and_nothing_below_it(name, with_formula):
    kind, formula, peak = LAWS[name]
    assert with_formula(kind, formula, peak).finding == "proves"
    refused = with_formula(kind, formula, peak - TINY)
    assert (refused.finding, "may exceed" in refused.summary) == ("fails", True)


@pytest.mark.parametrize(
    ("kind", "formula", "cause"),
    [
        ("density", LAPLACE * (1 - TINY), "not shown to be 1"),
        ("density", LAPLACE * (1 + (1 + TINY) * sin(x)), "may be negative"),
        ("density", Piecewise((1 / (2 * sqrt(x)), (x > 0) & (x < 1)), (0, True)), "may exceed"),
        ("density", Piecewise((HALF, abs(x) < 1)), "may be undefined"),
        ("density", 1 / (2 + 2 * abs(x)), "not worked out"),
        ("quantile", Piecewise((u, u < HALF), (u - TINY, True)), "may fall at 1/2"),
        ("quantile", Max(u, TINY), "may exceed"),
        ("quantile", Piecewise((-1, u < HALF), (1, True)), "may exceed"),
        ("quantile", -u, "may exceed"),
        ("quantile", 1 / (HALF - u), "may be undefined"),
        ("quantile", erfinv(2 * u - 1), "does not know"),
    ],
)
def test_what_is_no_law_or_has_no_bounded_density_proves_nothing(
    kind, formula, cause, with_formula
):
    found = with_formula(kind, formula, 1000)
    assert (found.finding, cause in found.summary) == ("fails", True), found.summary


@pytest.mark.parametrize("law", ["M", "one with only a sampler"])
def test_a_law_with_no_formula_proves_nothing(law):
    found = proof_under(law, 1000 / lam)
    assert (found.finding, "no density or quantile" in found.summary) == ("fails", True)


def test_the_bound_on_the_density_must_follow_the_scale():
    assert proof_under("U", HALF).finding == "fails"
    large = {**GENERAL.hypotheses, "large": lam >= 1}
    assert proof_under("U", HALF, hypotheses=large).finding == "proves"


def test_a_corollary_for_any_law_may_raise_d_and_not_lower_it():
    assert proof_under("any", 2 * d).finding == "proves"
    assert proof_under("any", d / 2).finding == "fails"


def test_another_attack_gets_nothing_from_it():
    assert proof_under("U", HALF / lam, attack="multistep").finding == "fails"


def test_a_claim_about_one_law_says_nothing_of_any_law():
    step = Uses("the normal law", "theorem-4.5-gaussian-by-density")
    assert proof_under("any", d, proof=[step]).finding == "fails"


def test_a_claim_about_any_law_is_measured_at_the_densities_that_the_checker_accepts():
    claim = RateBound(id="peak", law="any", attack="fgsm", bound=d)
    peaks = {instance.law: instance.bound for instance in instances(claim)}
    assert peaks == {"U": 1 / (2 * lam), "gaussian": 1 / (lam * sqrt(2 * pi))}
    assert [proof_under(*pair).finding for pair in peaks.items()] == ["proves"] * 2


@pytest.mark.parametrize(("law", "bound"), [("any", mu / lam), ("any", theta), ("U", d * n)])
def test_d_stands_in_place_of_lambda(law, bound):
    with pytest.raises(InputError, match="unknown symbol"):
        RateBound(id="mine", law=law, attack="fgsm", bound=C + bound)


def test_the_density_must_be_named():
    with pytest.raises(InputError, match="give a bound on the law's density"):
        proof_under("U", HALF / lam, proof=[Uses("any law", GENERAL)])
