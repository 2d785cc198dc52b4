"""A quantity is no free variable, θ is its formula, and a tiny number is not 0."""

from dataclasses import replace

import pytest
from sympy import (
    Derivative,
    Dummy,
    Eq,
    Ge,
    Integral,
    Le,
    Limit,
    Product,
    Rational,
    Sum,
    Symbol,
    cos,
    exp,
    log,
    oo,
)

from tests.theorems.steps import LEDGER, i, unsound, verdict, x
from theorems import Claim, Identity, InputError, RateBound, Uses
from theorems.claims import Witness
from theorems.notation import formula, tex
from theorems.proving.proof_evidence import symbolic_evidence
from theorems.symbols import C, G, k, lam, mu, n, rate, theta

E_A, q = Symbol("E_A", real=True), Symbol("q", nonnegative=True)
MEAN = Claim(
    id="mean",
    quantities={E_A: "the mean response, if a share q has the true answer yes"},
    hypotheses={"a share": q <= 1},
    conclusion=Eq(E_A, Rational(1, 4) + q / 2),
)


@pytest.mark.parametrize(
    "conclusion",
    [
        Derivative(rate, lam) >= 0,
        rate.diff(lam) >= 0,
        Eq((lam * rate).diff(lam), rate),
        Eq(Derivative(C, Symbol("rho", positive=True)), 0),
        Eq(Derivative(rate, C), 0),
        Eq(Limit(rate - C, lam, oo), rate - C),
        Eq(Sum(rate, (k, 1, 3)), 3 * rate),
        Eq(Product(G, (n, 1, 2)), G**2),
        Eq(Integral(x, (x, 0, C), (lam, 1, 2)), C**2 / 2),
    ],
    ids=str,
)
def test_calculus_that_holds_a_quantity_constant_proves_and_refutes_nothing(conclusion):
    for stated in (conclusion, ~conclusion):
        assert verdict(Claim(id="t", conclusion=stated)) == "open"
    assert "is a quantity" in unsound(Claim(id="t", conclusion=conclusion))[0].answer.reason


def test_a_claims_own_quantity_is_not_integrated_as_a_constant():
    whole = Integral(E_A, (q, 0, 1))
    proof = [Uses("its value", MEAN), Identity("a constant", whole, E_A)]
    claim = replace(MEAN, id="t", proof=proof, conclusion=Eq(whole, Rational(1, 4) + q / 2))
    assert "is a quantity" in unsound(claim)[0].answer.reason
    assert not unsound(replace(claim, conclusion=E_A <= Rational(3, 4), proof=proof[:1]))


def test_a_lemma_on_constants_does_not_make_a_quantity_one():
    y = Symbol("y", real=True)
    lemma = Claim(id="lemma", conclusion=Eq(Derivative(y, lam), 0))
    assert verdict(lemma) == "proved"
    claim = RateBound(id="t", law="U", attack="fgsm", bound=1, proof=[Uses("s", lemma, {y: rate})])
    assert "is a quantity" in unsound(claim)[0].answer.reason


def test_a_quantity_may_be_the_variable_or_a_limit_or_stand_under_a_dummy():
    index = Dummy("i", integer=True)
    for conclusion in (
        Eq(Derivative(n * C**2, C), 2 * n * C),
        Eq(Integral(x, (x, 0, C)), C**2 / 2),
        Eq(Sum(index * C, (index, 1, 3)), 6 * C),
        Eq(C * Sum(i, (i, 1, 3)), 6 * C),
    ):
        assert verdict(Claim(id="t", conclusion=conclusion)) == "proved"


def test_the_rate_at_another_scale_is_not_the_rate():
    with pytest.raises(InputError, match="rate depends on lam"):
        (rate - C).subs(lam, 2 * lam)
    assert (rate - mu).subs(mu, 2 * mu) == rate - 2 * mu


def test_theta_is_its_formula():
    small = {"small": mu < lam}
    doubled = theta.subs(mu, 2 * mu)
    assert doubled.subs({mu: 1, lam: 2}) == Rational(3, 4)
    assert verdict(Claim(id="t", hypotheses=small, conclusion=doubled <= mu / lam)) == "refuted"
    assert verdict(Claim(id="t", hypotheses=small, conclusion=theta <= mu / lam)) == "proved"
    assert theta.diff(mu).subs({mu: 1, lam: 2}) == Rational(3, 8)
    assert (formula(n * theta**2), tex(n * theta**2)) == ("n·θ^2", r"n \theta^{2}")


def test_a_restatement_without_its_quantities_is_told_what_it_lacks():
    restated = Claim(
        id="t",
        hypotheses=MEAN.hypotheses,
        conclusion=MEAN.conclusion,
        proof=[Uses("the same", MEAN)],
    )
    witness = Witness("No survey has these.", {"E_A": 7, "q": 0})
    assert verdict(restated) == verdict(replace(restated, witnesses=[witness])) == "open"
    assert "quantities=" in next(symbolic_evidence(restated, LEDGER.find)).summary
    assert verdict(replace(restated, quantities=MEAN.quantities)) == "proved"


def test_no_value_of_the_rate_refutes_a_plain_claim():
    claim = Claim(id="t", conclusion=rate <= exp(n * mu / lam) * C)
    assert verdict(claim) == "open"
    assert "RateBound" in next(symbolic_evidence(claim, LEDGER.find)).summary


def test_exp_is_above_its_tangent_at_a_tiny_argument():
    tiny = {"tiny": Eq(x, Rational(1, 2**90))}
    assert verdict(Claim(id="t", hypotheses=tiny, conclusion=exp(x) <= 1 + x)) == "refuted"
    assert verdict(Claim(id="t", hypotheses=tiny, conclusion=exp(x) > 1 + x)) == "proved"


def test_a_constant_whose_sign_sympy_misjudges_proves_nothing():
    negative = log(cos(Rational(1, 2**200)))
    assert negative.is_positive  # which is SymPy's mistake, and so |negative| is itself
    for order in (Le, Ge):
        claim = Claim(id="t", conclusion=order(abs(negative), 0, evaluate=False))
        assert verdict(claim) == "open"


def test_words_that_are_multiplied_are_kept_apart():
    honest, truth = Symbol("honest"), Symbol("truth")
    assert tex(honest * truth + n * x) == r"\mathit{honest} \cdot \mathit{truth} + n x"
