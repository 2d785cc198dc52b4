"""The bounds on every attacker give a fact only for laws and attacks that they cover."""

from dataclasses import replace

import pytest
from sympy import Eq, Max, Piecewise, Rational, atan, exp, log, pi, sqrt

from theorems import Clause, InputError, RateBound, Uses, attack_names, built_in, smallest_lambda
from theorems.formal.statements import formal_statement
from theorems.law_formulas import DISTRIBUTIONS, Distribution, u, x
from theorems.proving.proof_evidence import symbolic_evidence
from theorems.symbols import G1, C, G, L, blind, d, k, lam, m, mu, n, q, stride

LEDGER = built_in()
HALF, TINY = Rational(1, 2), Rational(1, 10**6)
UNDER_U = Uses("any attacker", "any-attacker", {d: 1 / (2 * lam)})
GAIN = G1 / (2 * lam)


def proof(attack="fgsm", bound=blind + q * GAIN, steps=(UNDER_U,), law="U", **rest):
    claim = RateBound(id="mine", law=law, attack=attack, bound=bound, proof=list(steps), **rest)
    return next(symbolic_evidence(claim, LEDGER.find))


@pytest.fixture(autouse=True)
def attacks(monkeypatch):
    """As `custom_attack` registers them."""
    monkeypatch.setitem(attack_names.BUDGETS, "eight", 8)
    monkeypatch.setitem(attack_names.BUDGETS, "once", 1)


@pytest.fixture
def under(monkeypatch):
    def prove(kind, formula, symbol, value):
        monkeypatch.setitem(DISTRIBUTIONS, "mine", Distribution(kind, formula))
        general = LEDGER["any-attacker" if symbol == d else "any-attacker-smooth"]
        step = Uses("any attacker", general, {symbol: value})
        bound = general.bound.subs(symbol, value)
        return proof("any+fresh", bound, [step], "mine", hypotheses=general.hypotheses)

    return prove


@pytest.mark.parametrize(
    ("attack", "queries"),
    [
        ("fgsm", 1),
        ("direct+l2", 1),
        ("fgsm+clip", 1),
        ("any", 1),
        ("once", 1),
        ("eight+fresh", 8),
        ("eight+fresh", q),
        ("pgd+clip+fresh", q),
        ("any+fresh", q),
    ],
)
def test_the_number_of_queries_comes_from_the_attack(attack, queries):
    assert proof(attack, blind + queries * GAIN).finding == "proves"
    assert proof(attack, blind + (queries - TINY) * GAIN).finding == "fails"


@pytest.mark.parametrize("attack", ["eight", "multistep", "pgd+clip", "never registered"])
def test_one_mask_for_several_queries_is_refused_with_the_reason(attack):
    found = proof(attack)
    assert (found.finding, "two of them cancel it" in found.summary) == ("fails", True)
    assert proof(attack, hypotheses={"one query": Eq(q, 1)}).finding == "proves"


def test_a_claim_that_speaks_of_q_is_about_every_budget():
    assert proof("once").finding == "fails"
    assert proof("eight+fresh", blind + 8 * GAIN, hypotheses={"some": q >= 2}).finding == "fails"


def test_a_claim_about_the_usual_budget_or_step_gives_nothing_for_another():
    usual = RateBound(id="usual", law="U", attack="eight+fresh", bound=blind + 8 * GAIN)
    more = proof("eight+fresh", usual.bound, [Uses("it", usual)], hypotheses={"many": q > 8})
    assert "own budget" in more.summary
    sharp = LEDGER["theorem-4.4-sharp"]
    any_step = sharp.hypotheses | {"short": k * stride <= 1}
    assert (
        "usual step"
        in proof("multistep", sharp.bound, [Uses("it", sharp)], hypotheses=any_step).summary
    )
    with pytest.raises(InputError, match="Coq has no form"):
        formal_statement(replace(sharp, hypotheses=any_step))


def test_a_bound_for_one_query_gives_nothing_for_several():
    once = RateBound(id="once", law="U", attack="any", bound=blind + GAIN)
    assert "one query" in proof("eight+fresh", once.bound, [Uses("it", once)]).summary


def test_m_is_refused_with_the_reason():
    found = proof(law="M")
    assert (found.finding, "neither unimodal nor smooth" in found.summary) == ("fails", True)


def test_the_blind_rate_of_another_claim_joins_in_and_g1_follows_from_g():
    steps = [UNDER_U, Uses("blind", "blind-fgsm")]
    two = {"two classes": Eq(m, 2), "small": G < mu / 2}
    assert proof("fgsm", C + n * mu / (2 * lam), steps, hypotheses=two).finding == "proves"
    assert proof("fgsm", C + n * mu / (3 * lam), steps, hypotheses=two).finding == "fails"
    assert proof("fgsm", C, steps[1:], hypotheses=two).finding == "fails"
    assert proof("fgsm+clip", C + GAIN, steps, hypotheses=two).finding == "fails"
    assert proof("fgsm", C + GAIN, steps).finding == "fails"


def test_a_claim_in_g1_is_about_every_bound_on_the_sum():
    loose = {"small": G < mu / 2, "a bound": G1 >= 1}
    assert proof("fgsm", blind + m * n * mu / lam, hypotheses=loose).finding == "fails"


def test_a_claim_about_any_law_must_be_as_narrow():
    step, bound = Uses("it", "any-attacker"), blind + 2 * d * G1
    assert "unimodal=True" in proof("any", bound, [step], "any").summary
    assert proof("any", bound, [step], "any", unimodal=True).finding == "proves"
    smooth, positive = Uses("it", "any-attacker-smooth"), {"positive": blind > 0}
    assert "in L too" in proof("any", 1, [smooth], "any", hypotheses=positive).summary


def test_a_clause_with_no_l_in_it_is_still_about_smooth_laws():
    """Under U, an attacker who moves only on an answer beyond the mask's range breaks it."""
    never = {"never when blind": Eq(blind, 0)}
    clause = Clause(name="null", hypotheses=never, bound=0)
    smooth = RateBound(id="s", law="any", attack="any+fresh", bound=1 + L, clauses=[clause])
    step = Uses("it", smooth, {L: 1 / lam**2}, clause="null")
    assert proof("any", 0, [step], "gaussian", hypotheses=never).finding == "proves"
    assert "may be 0" in proof("any", 0, [step], hypotheses=never).summary
    bare = Uses("it", smooth, clause="null")
    assert "in L too" in proof("any", 0, [bare], "any", hypotheses=never).summary
    with pytest.raises(InputError, match="bound on the law's curvature"):
        proof("any", 0, [bare], hypotheses=never)


# Each with its highest density, as any table of distributions gives it.
UNIMODAL = {
    "triangular": ("density", Max(0, 1 - abs(x)), 1),
    "shifted cauchy": ("density", 1 / (pi * (1 + (x - 3) ** 2)), 1 / pi),
    "exponential": ("density", Piecewise((exp(-x), x > 0), (0, True)), 1),
    "steps": (
        "density",
        Piecewise((0, abs(x) > 2), (Rational(1, 8), abs(x) > 1), (Rational(3, 8), True)),
        HALF,
    ),
    "exponential quantile": ("quantile", -log(1 - u), 1),
    "laplace quantile": (
        "quantile",
        Piecewise((log(2 * u), u < HALF), (-log(2 - 2 * u), True)),
        HALF,
    ),
}
NOT_UNIMODAL = {
    "two bands": ("quantile", Piecewise((2 * u - 2, u < HALF), (2 * u, True))),
    "two boxes": ("density", Piecewise((HALF, (abs(x) > 1) & (abs(x) < 2)), (0, True))),
    "a valley": ("density", Piecewise((abs(x), abs(x) < 1), (0, True))),
    "two humps": ("density", x**2 * exp(-abs(x)) / 4),
    "a thin middle": ("quantile", atan(4 * u - 2)),
    "a late step up": (
        "density",
        Piecewise(
            (0, x < 0), (HALF, x < 1), (HALF / 2 - TINY, x < 2), (HALF / 2 + TINY, x < 3), (0, True)
        ),
    ),
}


@pytest.mark.parametrize("name", UNIMODAL)
def test_one_peak_is_shown_from_the_formula(name, under):
    kind, formula, peak = UNIMODAL[name]
    found = under(kind, formula, d, peak / lam)
    assert found.finding == "proves", found.summary


@pytest.mark.parametrize("name", NOT_UNIMODAL)
def test_a_law_with_two_peaks_proves_nothing(name, under):
    found = under(*NOT_UNIMODAL[name], d, 100 / lam)
    assert (found.finding, "unimodal" in found.summary) == ("fails", True), found.summary


# The largest (−ln p)″ of each is at 0: 1, 1/2 and 2.
SMOOTH = {
    "normal": ("density", exp(-(x**2) / 2) / sqrt(2 * pi), 1),
    "logistic": ("density", exp(-x) / (1 + exp(-x)) ** 2, HALF),
    "logistic quantile": ("quantile", log(u / (1 - u)), HALF),
    "cauchy": ("density", 1 / (pi * (1 + x**2)), 2),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_the_curvature_is_shown_and_nothing_below_it(name, under):
    kind, formula, most = SMOOTH[name]
    found = under(kind, formula, L, most / lam**2)
    assert found.finding == "proves", found.summary
    assert "may exceed" in under(kind, formula, L, (most - TINY) / lam**2).summary


@pytest.mark.parametrize(
    ("kind", "formula", "cause"),
    [
        ("density", exp(-abs(x)) / 2, "smooth everywhere"),
        ("density", Piecewise((HALF, abs(x) < 1), (0, True)), "may be 0"),
        ("density", exp(-(x**2) / 2), "not shown to be 1"),
        ("quantile", 2 * u - 1, "has an end"),
        ("quantile", -log(1 - u), "has an end"),
        ("quantile", Piecewise((log(2 * u), u < HALF), (-log(2 - 2 * u), True)), "quantile"),
    ],
)
def test_a_kink_or_an_edge_has_no_bounded_curvature(kind, formula, cause, under):
    found = under(kind, formula, L, 1000 / lam**2)
    assert (found.finding, cause in found.summary) == ("fails", True), found.summary


def test_smallest_lambda_inverts_both_bounds():
    sizes = {"n": 784, "m": 10, "mu": 15, "C": 0.03, "rate": 0.04, "G1": 132, "G2": 16.5}
    needs = smallest_lambda(**sizes, blind=0.03, queries=4)
    assert needs["any-attacker-U"] == pytest.approx(4 * 132 / (2 * 0.01), rel=2e-4)
    gap = float(sqrt(-log(0.03)) - sqrt(-log(0.04)))
    assert needs["any-attacker-smooth-gaussian"] == pytest.approx(16.5 * 2**0.5 / gap, rel=2e-4)
    assert "theorem-4.6" not in needs
    # Unmeasured, the blind rate may be 1 − 0.97⁹.
    assert "blind rate, 0.24" in smallest_lambda(**sizes).reasons["any-attacker-U"]
