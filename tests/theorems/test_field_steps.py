"""Inequalities that the solver must take in one step, and what it says when it cannot."""

import random

import mpmath
import pytest
import sympy
from sympy import (
    Derivative,
    Eq,
    Function,
    Integral,
    Limit,
    Ne,
    Rational,
    cos,
    exp,
    oo,
    pi,
    sin,
    sqrt,
)

from tests.theorems.field_steps import FIRST, SECOND
from tests.theorems.steps import LEDGER, K, outcome, p, verdict, x, y
from theorems import Claim, Identity, Inequality, Witness
from theorems.functions import Phi, Phi_inv, Psi, T, erf, g, shifted
from theorems.proving.proof_evidence import symbolic_evidence
from theorems.symbols import THETA_FORMULA, C, lam, mu, n, theta

STEPS = FIRST | SECOND
half = Rational(1, 2)


def fails_somewhere(relation, given):
    """In mpmath alone, at seeded points."""
    formulas = [
        sympy.sympify(f).xreplace({theta: THETA_FORMULA})
        for f in (given, relation.lts - relation.gts)
    ]
    symbols, rng = sorted(sympy.Tuple(*formulas).free_symbols, key=str), random.Random(0)
    met, excess = (sympy.lambdify(symbols, formula, "mpmath") for formula in formulas)
    for _ in range(5000):
        point = [mpmath.mpf(10 ** rng.uniform(-2, 2)) for _ in symbols]
        point = [mpmath.ceil(v) if s.is_integer else v for s, v in zip(symbols, point, strict=True)]
        if met(*point) and excess(*point) > 1e-9:
            return True
    return False


@pytest.mark.parametrize("name", STEPS)
def test_a_step_from_the_field_is_checked_and_its_false_neighbour_is_not(name):
    step, given, neighbour = STEPS[name]
    assert outcome(Inequality("s", step, given=given)).outcome == "checked"
    assert fails_somewhere(neighbour, given)
    assert outcome(Inequality("s", neighbour, given=given)).outcome in ("false", "unknown")


@pytest.mark.parametrize(
    ("step", "given", "neighbour"),
    [
        (Eq(Phi(x) + Phi(-x), 1), True, Eq(Phi(x) + Phi(x), 1)),
        (Eq(Phi(Phi_inv(p)), p), p < 1, Eq(Phi(Phi_inv(p)), 1 - p)),
        (Eq(erf(x), 2 * Phi(sqrt(2) * x) - 1), True, Eq(erf(x), 2 * Phi(x) - 1)),
        (Phi(-p) <= exp(-(p**2) / 2) / 2, True, Phi(-p) <= exp(-(p**2)) / 2),
        (Phi(x) >= 0.975, x >= 1.96, Phi(x) >= 0.976),
        (Phi_inv(p) <= 0, p <= half, Phi_inv(p) <= -p),
        (shifted(C, p) <= C + p / sqrt(2 * pi), C <= 1, shifted(C, p) <= C + p / 3),
        (shifted(C, p) <= shifted(C, 2 * p), C <= 1, shifted(C, 2 * p) <= shifted(C, p)),
        (g(C, n, theta) <= exp(n * theta) * C, C <= 1, g(C, n, theta) <= (1 + theta) * C),
        (g(C, n, theta) >= g(C / 2, n, theta), C <= 1, g(C, n, theta) >= 2 * g(C / 2, n, theta)),
        (Psi(n, C) <= n * C, C <= 1, Psi(n, C) <= C),
        (T(lam, mu) <= half + mu / (2 * lam), True, T(lam, mu) <= half + mu / (3 * lam)),
        (Ne(2 * K, 13, evaluate=False), True, Ne(2 * K, 14, evaluate=False)),
    ],
    ids=range(13),
)
def test_the_solver_knows_the_functions_of_the_bounds(step, given, neighbour):
    assert outcome(Inequality("s", step, given=given)).outcome == "checked"
    assert outcome(Inequality("s", neighbour, given=given)).outcome == "false"


def test_the_normal_law_is_differentiated_integrated_and_taken_to_its_limits():
    density = exp(-(x**2) / 2) / sqrt(2 * pi)
    for left, right in (
        (Derivative(Phi(x), x), density),
        (Integral(density, (x, -oo, y)), Phi(y)),
        (Limit(Phi(x), x, oo), 1),
    ):
        assert outcome(Identity("s", left, right)).outcome == "checked"
        assert outcome(Identity("s", left, right / sympy.S(2))).outcome == "false"


def test_a_quantile_is_defined_only_strictly_between_0_and_1():
    step = Inequality("s", Phi_inv(p) ** 2 + 1 > Phi_inv(p), given=p <= 1)
    assert outcome(step).counterexample == {p: 1}


@pytest.mark.parametrize(
    ("step", "lacked"),
    [
        (sin(p) <= p, "It lacked a bound on sin(p) from above: nothing that it knows rules out"),
        (cos(p) >= 1 - p**2, "It lacked a bound on cos(p) from below"),
        (Function("f")(x) >= 0, "It knows only what the steps say of f(x)"),
        (
            Ne((sympy.Symbol("E", even=True) - 1) ** 2, 0, evaluate=False),
            "what E is declared to be",
        ),
    ],
    ids=range(4),
)
def test_a_solver_that_gives_up_says_what_it_lacked(step, lacked):
    answer = outcome(Inequality("s", step))
    assert answer.outcome == "unknown"
    assert lacked in answer.reason


def test_a_claim_with_no_steps_gets_one_try():
    step, given, neighbour = FIRST["exp under a chord"]
    assert verdict(Claim(id="t", hypotheses={"small": given}, conclusion=step)) == "proved"
    assert verdict(Claim(id="t", hypotheses={"small": given}, conclusion=neighbour)) == "refuted"
    (tried,) = symbolic_evidence(Claim(id="t", conclusion=sin(p) <= p), LEDGER.find)
    assert tried.finding == "silent"
    assert "lacked a bound on sin(p)" in tried.summary


def test_a_claim_with_a_witness_is_left_to_its_witness():
    claim = Claim(id="t", conclusion=exp(x) > x, witnesses=[Witness("No such x.", {"x": 0})])
    assert verdict(claim) == "open"
