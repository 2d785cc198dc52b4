"""A protocol's claims are proved and audited from its coins alone."""

from dataclasses import replace

import pytest
from sympy import Eq, Piecewise, Rational, Symbol, log, oo
from sympy.stats import Bernoulli, Die, Normal

from relubias import verify
from relubias.verification.verifying import checks_of
from theorems import InputError, Protocol

p, q, b = (Symbol(name, real=True) for name in "pqb")


def warner(chance, **hypotheses):
    spinner = Bernoulli("spinner", chance)
    return Protocol(lambda b: Piecewise((b, Eq(spinner, 1)), (1 - b, True)), hypotheses=hypotheses)


def k_answers(k, truth):
    coin, die = Bernoulli("coin", truth), Die("die", k)
    return Protocol(lambda b: coin * b + (1 - coin) * die, answers=range(1, k + 1))


def test_warners_design_has_its_textbook_formulas():
    design = warner(p, biased=(p > Rational(1, 2)) & (p < 1))
    assert design.mean(b).equals(p * b + (1 - p) * (1 - b))
    assert design.posterior(q).equals(p * q / (p * q + (1 - p) * (1 - q)))
    assert design.epsilon == log(p / (1 - p))


def test_k_answers_have_the_epsilon_of_generalised_randomized_response():
    assert k_answers(5, Rational(1, 3)).epsilon == log(Rational(7, 2))


@pytest.mark.parametrize(
    "design",
    [warner(p, any_spinner=(p > 0) & (p < 1)), k_answers(3, Rational(2, 3)), warner(1)],
    ids=["warner", "three answers", "no privacy"],
)
def test_its_claims_are_proved_and_survive_tossing(design):
    results = [verify(claim) for claim in design.claims("mine")]
    assert [result.verdict for result in results] == ["proved"] * 3
    for result in results[: 2 if design.epsilon == oo else 3]:
        assert "supports" in {item.finding for item in result.evidence}, result


def test_the_claims_of_one_coin_are_false_of_another():
    old, new = (Bernoulli("spinner", Rational(tenths, 10)) for tenths in (7, 8))
    for claim in warner(Rational(7, 10)).claims("mine"):
        stale = replace(claim, conclusion=claim.conclusion.xreplace({old: new}), proof=())
        assert "refutes" in {item.finding for item in checks_of(stale, 0)}
        assert verify(replace(stale, checks=())).verdict == "refuted"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Protocol(lambda b: b, answers=["yes", "no"]), "not a formula"),
        (lambda: Protocol(lambda b: b, answers=[1]), "from 2 to 12"),
        (
            lambda: Protocol(lambda b: Die("D", 2) - (1 if b == 1 else 0)).claims("mine"),
            "Python's if",
        ),
        (lambda: Protocol(Die("D", 2)), "a function"),
        (lambda: Protocol(lambda b: b + Normal("N", 0, 1)).epsilon, "not a finite variable"),
        (lambda: warner(q).claims("mine"), "use the name q"),
        (lambda: Protocol(lambda b: b + 2).claims("mine"), "never responds 1"),
    ],
    ids=range(7),
)
def test_a_protocol_that_cannot_be_used_says_why(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
