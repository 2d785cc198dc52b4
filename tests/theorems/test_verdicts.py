from fractions import Fraction

import pytest
from sympy import Symbol

from theorems import InputError, InternalError, RateBound, Uses, built_in
from theorems.claims import Claim
from theorems.comparison import compare, with_constants
from theorems.evaluation import Span
from theorems.evidence import Evidence, Finding
from theorems.symbols import B, C, G, beta, lam, m, mu, n
from theorems.verdicts import Verdict, judge

HALF = Fraction(1, 2)
FACTS = {n: 1, m: 2, C: HALF, G: Fraction(2, 5), mu: 1, lam: 20}


@pytest.mark.parametrize(
    ("findings", "premises", "verdict"),
    [
        ("", "", "open"),
        ("silent", "", "open"),
        ("supports silent", "", "supported"),
        ("proves", "proved", "proved"),
        ("proves supports", "proved supported", "supported"),
        ("proves supports", "refuted", "open"),
        ("supports", "open", "open"),
        ("supports fails", "", "open"),
        ("proves fails", "", "open"),
        ("supports refutes", "", "refuted"),
    ],
)
def test_the_verdict_follows_from_the_evidence(findings, premises, verdict):
    evidence = [Evidence(Finding(word), "") for word in findings.split()]
    assert judge("x", evidence, map(Verdict, premises.split())) == verdict


def test_a_proof_beside_a_violation_is_an_internal_error():
    with pytest.raises(InternalError, match="both"):
        judge("x", [Evidence(Finding.PROVES, ""), Evidence(Finding.REFUTES, "")])


@pytest.mark.parametrize(
    ("measured", "changes", "status"),
    [
        (Span(0.50, 0.54), {}, "holds"),
        (Span(0.56, 0.60), {}, "violated"),
        (Span(0.545, 0.555), {}, "consistent"),
        (Span(0.50, 0.60), {}, "undecided"),
        (Span(Fraction(11, 20), Fraction(11, 20)), {}, "holds"),
        (Span(*[Fraction(11, 20) + Fraction(1, 10**40)] * 2), {}, "violated"),
        (Span(0.56, 0.60), {C: Span(0.45, 0.55)}, "undecided"),
        (Span(0.50, 0.54), {C: Span(0.45, 0.55)}, "undecided"),
        (Span(0.56, 0.60), {lam: 2}, "vacuous"),
        (Span(0.56, 0.60), {m: 3}, "inapplicable"),
        (Span(0.56, 0.60), {G: HALF}, "inapplicable"),
    ],
)
def test_one_point_against_a_bound_of_eleven_twentieths(measured, changes, status):
    assert compare(built_in()["theorem-4.4-binary"], FACTS | changes, measured).status == status


def test_a_tiny_bound_is_not_consistent_with_any_interval_that_is_merely_short():
    claim, facts = built_in()["theorem-4.2"], FACTS | {C: Fraction(1, 10**9)}
    assert compare(claim, facts, Span(0, 1e-4)).status == "undecided"
    assert compare(claim, facts, Span(0.95e-9, 1.05e-9)).status == "consistent"


def test_an_equality_is_violated_from_below_too():
    claim = built_in()["theorem-4.2"]
    assert compare(claim, FACTS, Span(0.40, 0.45)).status == "violated"
    assert compare(claim, FACTS, Span(0.495, 0.505)).status == "consistent"
    assert compare(claim, FACTS | {m: 3}, Span(0, 1)).failed == "two classes"


@pytest.mark.parametrize(("claim_id", "factor"), [("theorem-4.3", 2), ("theorem-4.6", 4)])
def test_mu_and_beta_are_just_above_what_each_claim_allows(claim_id, factor):
    values = with_constants(built_in()[claim_id], {G: 3, B: 5})
    assert 3 * factor < values[mu] < 3.0001 * factor
    assert 5 < values[beta] < 5.0001


def test_a_bound_in_mu_assumes_the_usual_gradient_bound():
    claim = RateBound(id="mine", law="U", attack="fgsm", bound=C + mu / lam)
    assert list(claim.hypotheses.values()) == [G < mu / 2]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"id": "../x"}, "the id"),
        ({"bound": "C + 1"}, "without quotes"),
        ({"bound": C + Symbol("lamda")}, "lamda"),
        ({"bound": C / 0}, "divides by zero"),
        ({"hypotheses": {"binary": m == 2}}, "write Eq"),
        ({"hypotheses": [lam > mu]}, "are named"),
        ({"hypotheses": {"large": lam}}, "must be a relation"),
    ],
)
def test_a_badly_stated_claim_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        RateBound(**{"id": "mine", "law": "U", "attack": "fgsm", "bound": C, **changes})


def test_a_circular_proof_is_refused():
    claims = [Claim(id=a, proof=[Uses("the other", b)]) for a, b in ("xy", "yx")]
    with pytest.raises(InputError, match="x → y → x"):
        built_in().with_claims(claims).with_premises(claims)
