"""A bound's own parameters, and its clauses as bounds by themselves."""

from dataclasses import replace
from fractions import Fraction

import pytest
from sympy import Eq, Symbol, log, sqrt

from tests.theorems.steps import LEDGER, unsound, verdict
from theorems import Clause, InputError, RateBound, Uses
from theorems.comparison import compare
from theorems.evaluation import Span
from theorems.symbols import C, G, epsilon, lam, m, mu, n

t = Symbol("t", positive=True)
VALUES = {C: Fraction(1, 4), G: Fraction(1, 4), mu: 1, lam: 10, n: 1, m: 2}


def bound(formula=C + t, **more):
    more.setdefault("parameters", {t: [0.1, 0.2, 0.5]})
    return RateBound(id="t", law="U", attack="fgsm", bound=formula, **more)


@pytest.mark.parametrize(
    ("hypotheses", "rate", "status", "setting"),
    [
        ({}, "3/10", "holds", "1/10"),
        ({}, "4/10", "violated", "1/10"),
        ({"large": t > mu / lam}, "4/10", "holds", "1/5"),
        ({"huge": t > 1}, "9/10", "inapplicable", "1/10"),
    ],
)
def test_a_rate_is_set_against_the_tightest_setting_that_applies(hypotheses, rate, status, setting):
    found = compare(bound(hypotheses=hypotheses), VALUES, Span(Fraction(rate), Fraction(rate)))
    assert (found.status, found.values[t]) == (status, Fraction(setting))


def test_an_equality_is_violated_if_any_setting_breaks_it():
    at_the_first = Span(Fraction(7, 20), Fraction(7, 20))
    assert compare(bound(uniform=True), VALUES, at_the_first).status == "violated"


def test_epsilon_takes_the_values_that_are_listed_for_it():
    claim = bound((1 + epsilon) * C, parameters={epsilon: [2, 1]})
    assert compare(claim, VALUES, Span(0, 0)).bound.exact == Fraction(1, 2)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({}, r"declare it with parameters=\{t: "),
        ({"t": [1]}, "parameters map symbols to values"),
        ({t: 1}, "needs a list"),
        ({t: []}, "needs a list"),
        ({t: [-1]}, "-1 is not a rational number of the kind"),
        ({t: [sqrt(2)]}, "not a rational number"),
        ({t: [float("nan")]}, "not a rational number"),
        ({t: [1], Symbol("lam"): [1]}, "lam is taken"),
        ({t: range(1, 66)}, "limit is 64"),
    ],
)
def test_a_malformed_parameter_is_named(parameters, cause):
    with pytest.raises(InputError, match=cause):
        bound(parameters=parameters)


def test_a_proof_must_cover_the_values_that_are_not_listed():
    hypotheses = {**LEDGER["theorem-4.5"].hypotheses, "large mask": lam >= n * mu / log(2)}
    listed_are_true = bound(t * C, hypotheses=hypotheses, parameters={t: [2, 3]})
    claim = replace(listed_are_true, proof=[Uses("s", "theorem-4.5")])
    assert unsound(claim)[0].answer.counterexample[t] < 2
    true = replace(claim, hypotheses={**hypotheses, "t": t >= 2})
    assert verdict(true) == "proved"
    for value, expected in ((5, "proved"), (1, "open")):
        instance = replace(claim, bound=value * C, proof=[Uses("s", true, {t: value})])
        assert verdict(instance) == expected


def test_a_clause_is_used_under_its_own_hypotheses_and_the_claims():
    clause = Clause(name="c", hypotheses={"size": Eq(m, 2)}, bound=(1 + epsilon) * C)
    known = bound(2 * C, hypotheses={"size": n <= 3}, clauses=[clause], parameters={})

    def using(*hypotheses):
        named = {str(relation): relation for relation in hypotheses}
        proof = [Uses("s", known, {epsilon: 0.5}, clause="c")]
        return verdict(bound(1.5 * C, hypotheses=named, proof=proof, parameters={}))

    assert using(n <= 3, Eq(m, 2)) == "proved"
    assert using(n <= 3) == using(Eq(m, 2)) == "open"
