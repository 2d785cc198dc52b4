"""A quantity that a user's Coq file defines."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from sympy import Symbol

from relubias import verify
from theorems import Claim, Coq, Defined, InputError, Uses
from theorems.formal.coq_evidence import coq_statement
from theorems.formal.statements import formal_statement

EXAMPLES = Path(__file__).parents[3] / "examples"
n, H = Symbol("n", integer=True, positive=True), Symbol("H", real=True)


@pytest.fixture
def growth(tmp_path):
    for file in EXAMPLES.glob("harmonic*.v"):
        shutil.copy(file, tmp_path)
    return Claim(
        id="growth",
        quantities={H: Defined("a sum", "harmonic", [n], file=tmp_path / "harmonic.v")},
        conclusion=(H >= 1) & (H <= n),
        formal=Coq("harmonic_growth", file=tmp_path / "harmonic_growth.v"),
    )


def defined_in(claim, file, text):
    file.write_text(f"From Relubias Require Import Spec.\n{text}\n")
    return replace(claim, quantities={H: replace(claim.quantities[H], file=file)})


@pytest.mark.slow
@pytest.mark.usefixtures("coq")
def test_it_is_proved_and_cited_only_under_the_definition_that_is_shown(growth, tmp_path):
    assert "Fixpoint harmonic" in coq_statement(growth).definitions[str(tmp_path / "harmonic.v")]
    cited = Claim(
        id="c", conclusion=H <= 2 * n, quantities=growth.quantities, proof=[Uses("it", growth)]
    )
    assert verify(cited).verdict == "proved"
    other = defined_in(growth, tmp_path / "other.v", "Definition harmonic (n : nat) := 0.")
    assert "not that of this claim" in verify(other).reason
    assert verify(replace(cited, quantities=other.quantities)).verdict == "open"


@pytest.mark.slow
@pytest.mark.usefixtures("coq")
def test_the_file_cannot_change_what_the_statements_other_words_mean(growth, tmp_path):
    text = """Definition harmonic (n : nat) := 0.
    Notation "a >= b" := (a <= b) : R_scope.
    Theorem harmonic_growth : forall (n : nat), let H := harmonic n in (0 < n)%nat -> H >= 1.
    Proof. intros; apply Rle_0_1. Qed."""
    sly = defined_in(growth, tmp_path / "sly.v", text)
    sly = replace(sly, conclusion=H >= 1, formal=Coq("harmonic_growth", tmp_path / "sly.v"))
    assert "not that of this claim" in verify(sly).reason


@pytest.mark.parametrize("name", ["exp", "INR", "n"])
def test_its_name_may_not_hide_a_word_of_the_statement(growth, name):
    with pytest.raises(InputError, match=f"cannot take '{name}'"):
        formal_statement(replace(growth, quantities={H: replace(growth.quantities[H], name=name)}))


def test_it_has_no_declared_sign_which_coq_would_never_check(growth):
    with pytest.raises(InputError, match="real=True alone"):
        replace(growth, quantities={Symbol("H", positive=True): growth.quantities[H]})


def test_its_file_must_lie_beside_the_proof(growth):
    far = replace(growth.quantities[H], file=EXAMPLES / "harmonic.v")
    with pytest.raises(InputError, match="must lie beside"):
        coq_statement(replace(growth, quantities={H: far}))
