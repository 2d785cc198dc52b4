"""Honest mistakes by which a false claim could borrow a true proof."""

from dataclasses import replace

import pytest
from sympy import Eq, Ge, Implies, Ne, Symbol, sqrt

import relubias
from theorems import Claim, Coq, Inequality, InputError, Uses, Written, built_in, symbols
from theorems.formal.coq_evidence import formal_evidence
from theorems.formal.statements import formal_statement
from theorems.ledger.homework_1 import FIT_SETTING, N, N_units, misfit
from theorems.proving.checker import check_proof

LEDGER = built_in()


def outcomes(claim):
    return {result.answer.outcome for result in check_proof(claim, LEDGER.find)}


def test_that_some_network_fits_says_nothing_of_every_network_that_does():
    needed = Claim(
        id="t",
        quantities=FIT_SETTING,
        hypotheses={"it fits": Eq(misfit, 0)},
        conclusion=N_units >= N,
        proof=[Uses("N units", "homework-1d-repaired")],
    )
    assert outcomes(needed) != {"checked"}
    for hidden in (Implies(Eq(misfit, 0), N_units >= N + 5), Ne(misfit, 0) | (N_units >= N + 5)):
        with pytest.raises(InputError, match="finds a value of"):
            formal_statement(replace(needed, hypotheses={}, conclusion=hidden))


def test_show_says_which_values_merely_exist(relubias):
    assert "for some V_D: V_D < ε" in relubias("show", "theorem-2.1").out


def test_a_users_own_theta_is_not_the_toolkits():
    for theta, holds in ((Symbol("theta", positive=True), False), (symbols.theta, True)):
        claim = Claim(id="t", conclusion=theta <= 1, proof=[Inequality("s", theta <= 1)])
        assert (outcomes(claim) == {"checked"}) is holds
        assert ("let theta" in formal_statement(claim)) is holds


def test_a_written_step_does_not_excuse_a_formula_that_is_undefined():
    x = Symbol("x", real=True)
    claim = Claim(
        id="t",
        conclusion=Ge(sqrt(x), 0, evaluate=False),
        proof=[Written("a length", "x is a length.", gives=x >= 0)],
        formal=Coq("gap_lemma"),
    )
    assert "undefined" in formal_evidence([claim])[claim].reason


@pytest.mark.usefixtures("coq")
@pytest.mark.slow
def test_a_claim_that_coq_refutes_is_not_supported_for_want_of_a_witness(tmp_path):
    x = Symbol("x", real=True)
    (tmp_path / "no.v").write_text(
        "From Coq Require Import Reals Lra. Open Scope R_scope.\n"
        "Theorem no : ~ forall x, x >= 0. Proof. intros H; specialize (H (-1)); lra. Qed."
    )
    formal = Coq("no", tmp_path / "no.v", refutes=True)
    claim = Claim(id="t", conclusion=x >= 0, proof=[Written("w", "So.", x >= 0)], formal=formal)
    evidence = relubias.verify(claim).evidence
    assert [item.finding for item in evidence if item.kind == "formal"] == ["fails"]
