"""The checks read their claim: a false version of each is caught, with its proofs taken away."""

import re
from dataclasses import replace
from functools import cache

import pytest
import sympy
from sympy import Abs, And, Derivative, Eq, Equivalent, Max, Min, Product, Rational, exp, log, sqrt
from sympy.stats import Expectation, Probability, Variance

from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.sweeps.families import FamilySweeps
from montecarlo.sweeps.rate_evidence import replay, sweep_evidence
from montecarlo.sweeps.sweeping import run_sweep
from relubias.verification.verifying import checks_of
from theorems import RateBound, Verdict, built_in, private, sum_of
from theorems.expected import EXPECTED
from theorems.functions import T, g, shifted
from theorems.law_formulas import CURVATURES, PEAKS, instances
from theorems.ledger import finite_variables as finite
from theorems.ledger import homework_1, homework_2, lemmas_4
from theorems.proving.proof_evidence import symbolic_evidence
from theorems.symbols import G1, G2, C, G, L, blind, d, lam, m, mu, n, theta

LEDGER = built_in()
HALF, LESS = Rational(1, 2), Rational(19, 20)


class Symbols:
    """A claim's symbols, by name."""

    def __init__(self, claim):
        stated = sympy.Tuple(claim.conclusion, *claim.hypotheses.values())
        vars(self).update({symbol.name: symbol for symbol in stated.atoms(sympy.Symbol)})


def concludes(formula):
    return lambda claim: {"conclusion": formula(Symbols(claim))}


def assumes(formula):
    return lambda claim: {"hypotheses": {"changed": formula(Symbols(claim))}}


def swaps(old, new):
    return lambda claim: {"conclusion": claim.conclusion.xreplace({old: new})}


def bounded_by(bound):
    return lambda claim: {"bound": bound, "uniform": False}


def lowered(claim):
    return {"bound": LESS * claim.bound, "uniform": False}


def without_regularisation(claim):
    stated = {v: slope.subs(homework_1.weight, 0) for v, slope in homework_1.GRADIENTS.items()}
    equalities = (Eq(Derivative(homework_1.LOSS, v), stated[v], evaluate=False) for v in stated)
    return {"conclusion": And(*equalities)}


# Where a bound is attained, 5% less is false. For the rest, a term or a factor is left out.
FALSE = {
    "theorem-4.1-binary": lowered,
    "theorem-4.1-repaired": lowered,
    "theorem-4.2": lowered,
    "theorem-4.3": bounded_by(C + (m - 2) ** 2 / sqrt(lam)),
    "theorem-4.3-sharp": bounded_by(C + m / lam),
    "theorem-4.4-binary": bounded_by(C + n * mu / lam / 50),
    "theorem-4.4-repaired": bounded_by(C + 1 - (1 - mu / lam) ** n),
    "theorem-4.4-one-step": bounded_by((1 + theta) ** n * C),
    "theorem-4.4-sharp": lowered,
    "theorem-4.5": bounded_by(exp(n * mu / lam / 2) * C),
    "theorem-4.5-sharp": lowered,
    "theorem-4.6": bounded_by(C + n * mu / lam + (m - 2) ** 2 / sqrt(lam)),
    "theorem-4.6-sharp": bounded_by(C + n * mu / lam),
    "theorem-4.5-gaussian": bounded_by(shifted(C, mu * sqrt(n / 8) / lam)),
    "theorem-4.5-any-law": bounded_by(g(C, n, Min(1, d * mu))),
    "theorem-4.4-any-law": bounded_by(C + 2 * d * n * mu),
    "theorem-4.4-any-law-one-step": bounded_by(g(C, n, Min(1, 2 * d * mu))),
    "theorem-4.5-gaussian-by-density": bounded_by(g(C, n, Min(1, mu / (4 * lam)))),
    "theorem-4.4-clipped": bounded_by(C + n * mu / lam / 50),
    "any-attacker": bounded_by(blind + d * G1 / 2),
    "any-attacker-smooth": bounded_by(blind + sqrt(L) * G2 / 8),
    **{f"any-attacker-{law}": bounded_by(blind + peak * G1 / 2) for law, peak in PEAKS.items()},
    **{f"any-attacker-smooth-{law}": bounded_by(blind + G2 / (16 * lam)) for law in CURVATURES},
    "blind-direct": bounded_by(C),
    "blind-fgsm": lowered,
    "gradient-safety-repaired": concludes(
        lambda s: s.p_seeing <= shifted(s.p_blind, s.W_F / (2 * s.lam))
    ),
    "two-queries": concludes(lambda s: Eq(s.oracle, s.F_z)),
    "one-query-leak": concludes(lambda s: Eq(s.p_sign, T(s.lam, Abs(s.u)))),
    "no-uniform-law": concludes(lambda s: s.p_down <= 1 / s.m - Rational(1, 3)),
    "lemma-4.1-repaired": concludes(lambda s: s.p_inside <= LESS * s.d * s.t / Abs(s.x_j)),
    "lemma-4.2-repaired": concludes(
        lambda s: s.p_apart >= Product(Max(0, 1 - s.i * s.psi * s.d), (s.i, 0, s.K - 1))
    ),
    "lemma-4.3": concludes(lambda s: Eq(lemmas_4.BELOW, T(2 * s.lam, s.a), evaluate=False)),
    "gap-lemma": concludes(lambda s: s.w_rest <= s.K * s.d * log(s.r) / 2),
    "theorem-2.1": concludes(lambda s: s.V_D < s.epsilon - Rational(1, 100)),
    "theorem-2.1-boxes": concludes(lambda s: (s.V_D < s.epsilon) & Eq(s.layers, 0)),
    "lemma-2.1": concludes(lambda s: (s.V_D < s.epsilon) & (s.error < s.epsilon - HALF)),
    "lemma-2.2": concludes(lambda s: s.V_D < s.epsilon - Rational(1, 100)),
    "lemma-2.3": concludes(lambda s: s.V_slab <= 2 * s.a / s.W_2),
    "lemma-2.3-largest-weight": concludes(lambda s: s.V_slab < 2 * s.a / s.W_max),
    "lemma-2.3-sharp": concludes(lambda s: s.V_slab <= LESS * 2 * sqrt(2) * s.a / s.W_2),
    "lemma-2.4": concludes(lambda s: (s.V_D < s.epsilon - Rational(1, 100)) & (s.b_min > 0)),
    "lemma-2.5": concludes(lambda s: Eq(s.B_x, Abs(s.G_x))),
    "saturated-head": assumes(lambda s: s.lead >= LESS * s.delta),
    "band-is-needed": concludes(lambda s: (s.reach >= 1) & Eq(s.drift, 0)),
    "equation-3": concludes(lambda s: Eq(s.F_z, s.linear_z - s.B_x)),
    "equation-4": concludes(lambda s: Eq(s.B_x, s.F_x + s.along)),
    "equation-9": concludes(lambda s: Eq(s.seen, s.W_x + s.W_R * Rational(999_999, 10**6))),
    "equation-11": concludes(lambda s: Eq(s.rate, LESS * s.C)),
    "equation-13": assumes(lambda s: s.G < s.lam),
    "equation-15": concludes(lambda s: Eq(s.L_j, s.p_rival * s.gap)),
    "algorithm-1-repaired": assumes(lambda s: s.g > 0),
    "correlation-attack-repaired": concludes(lambda s: Equivalent(s.W_1 >= s.W_2, s.B_1 >= s.B_2)),
    "homework-1a": concludes(lambda s: s.r_any < HALF),
    "homework-1b": swaps(Rational(1, 4), Rational(26, 100)),
    "homework-1b-fewest": concludes(lambda s: homework_1.TWO_FAIL.args[0]),
    "homework-1c": without_regularisation,
    "homework-1d-repaired": concludes(lambda s: (s.N_units < s.N) & Eq(s.misfit, 0)),
    "homework-2a": concludes(lambda s: Eq(homework_2.YES, Rational(26, 100) + s.b / 2)),
    "homework-2b": concludes(lambda s: Eq(homework_2.POSTERIOR, 2 * s.q / (1 + s.q))),
    "homework-2c": concludes(lambda s: Eq(Expectation(homework_2.MEAN), s.q)),
    "homework-2c-sample-size": concludes(
        lambda s: Probability(Abs(homework_2.estimate - s.q) >= s.t) <= exp(-s.n * s.t**2)
    ),
    "homework-2d": swaps(log(3), log(3 * LESS)),
    "homework-2d-any-size": swaps(log(3), log(3 * LESS)),
    "binomial-theorem": concludes(
        lambda s: Eq(finite.BINOMIAL.conclusion.lhs, s.x**s.N + s.y**s.N)
    ),
    "moments-of-a-sum": concludes(
        lambda s: Eq(Variance(sum_of(finite.X, n)), n**2 * Variance(finite.X))
    ),
    "markov": swaps(1 / finite.gap, LESS / finite.gap),
    "chebyshev": swaps(finite.gap**-2, finite.gap**-2 / 8),
    "hoeffding": lambda claim: {"hypotheses": {}},
    "privacy-post-processing": concludes(
        lambda s: private(finite.A + finite.Z, finite.B, s.epsilon)
    ),
    "privacy-composition": swaps(finite.epsilon + finite.epsilon_2, finite.epsilon),
    "privacy-repetition": swaps(n * finite.epsilon, finite.epsilon),
    "theorem-4.1-repaired-attained": concludes(lambda s: Eq(s.rate, 2 * s.C)),
    "any-attacker-attained": concludes(lambda s: Eq(s.rate, s.blind + s.G1 / s.lam)),
    "sign-is-randomized-response": concludes(lambda s: Eq(s.p_true, HALF + mu / (2 * lam))),
    "bernoulli-inequality": concludes(lambda s: (1 - s.t) ** s.N >= 1 - s.N * s.t / 2),
    "compound-growth": concludes(lambda s: (1 + s.t) ** s.N <= exp(s.N * s.t / 2)),
}
# These say that something exists, so a construction that misses cannot refute them.
EXISTENCE = r"theorem-2\.1.*|lemma-2\.[124]|band-is-needed|no-uniform-law|homework-1d-repaired"
EXISTENCE += r"|.*-attained"

TRUE = {
    "theorem-4.1": bounded_by((m - 1) * C),
    "theorem-4.4": lambda claim: {"hypotheses": {"small": G < mu / 2, "two classes": Eq(m, 2)}},
    "lemma-4.1": assumes(lambda s: Eq(s.h, s.lam) & (s.x_1 > s.a) & (s.a > 0)),
    "lemma-4.2": assumes(lambda s: (s.a > 1) & (s.n >= 2) & (2 * s.n * s.psi * s.a < 1)),
    "gradient-safety": concludes(lambda s: s.rate <= 1),
    "any-attacker-one-mask": lambda claim: {"attack": "two-query+fresh"},
    "any-attacker-under-M": concludes(lambda s: s.rate <= s.blind + s.G1 / s.lam + HALF),
    "algorithm-1": concludes(lambda s: s.loss_moved >= s.loss_start),
    "correlation-attack": assumes(lambda s: s.w * s.x >= s.w * s.x_2),
    "homework-1d": concludes(lambda s: s.least_loss <= 1),
}


def planted(claim_id, change):
    claim = LEDGER[claim_id]
    return replace(claim, formal=None, proof=(), printed_steps=(), **change(claim))


@cache
def sweeps():
    return FamilySweeps(SamplingPlan(4000, seed=0))


def against(claim, panel):
    """The same measurements, set against another claim."""
    experiment, only = panel.experiment, {"with_least_scales": False, "with_uniformity": False}
    sweep = run_sweep(experiment, [experiment.law], [claim], panel.sweep.scales, **only)
    return replace(panel, claims=[claim], sweep=sweep)


def findings(claim):
    """Of its sweeps or its checks. The solver is asked only about a formula that has neither."""
    if isinstance(claim, RateBound):
        versions = zip(
            instances(LEDGER[claim.id]), instances(replace(claim, clauses=())), strict=True
        )
        panels = sweeps().panels(LEDGER.family(LEDGER[claim.id]))
        measured = (
            (new, against(new, panel))
            for old, new in versions
            for panel in panels
            if old in panel.claims
        )
        return (item.finding for pair in measured for item in sweep_evidence(*pair))
    evidence = checks_of(claim, 0) or symbolic_evidence(claim, LEDGER.find)
    return (item.finding for item in evidence if item.kind != "broken step")


@pytest.mark.parametrize("claim_id", [i for i in LEDGER if EXPECTED[i] is not Verdict.REFUTED])
@pytest.mark.slow
def test_a_false_version_is_caught(claim_id):
    found = findings(planted(claim_id, FALSE[claim_id]))
    if re.fullmatch(EXISTENCE, claim_id):
        assert set(found) - {"supports"} == {"fails"}
    else:
        assert "refutes" in found


@pytest.mark.parametrize("claim_id", [i for i in LEDGER if EXPECTED[i] is Verdict.REFUTED])
def test_a_true_version_is_no_longer_refuted(claim_id):
    claim = planted(claim_id, TRUE[claim_id])
    if isinstance(claim, RateBound):
        found = [replay(claim, witness, 0).finding for witness in claim.witnesses]
    else:
        found = list(findings(claim))
    assert set(found) == {"fails"}  # the witness no longer breaks it


def test_each_supported_claim_says_what_its_proof_lacks():
    supported = {i for i in LEDGER if EXPECTED[i] is Verdict.SUPPORTED}
    assert {claim.id for claim in LEDGER.values() if claim.missing} == supported
