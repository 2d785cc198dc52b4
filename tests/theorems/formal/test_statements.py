"""A claim's statement in Coq. None of this needs Coq itself."""

from dataclasses import replace
from pathlib import Path

import pytest
from sympy import Eq, Rational, Symbol, erf, exp, sqrt

from theorems import Claim, Coq, InputError, built_in
from theorems.formal.building import PROOFS
from theorems.formal.kernel import module_with
from theorems.formal.statements import formal_statement
from theorems.formal.terms import term
from theorems.symbols import C, k, lam, m, mu, n, x_norm

LEDGER = built_in()
THEOREM = LEDGER["theorem-4.5"]
x = Symbol("x", real=True)


@pytest.mark.parametrize("claim_id", [claim.id for claim in LEDGER.values() if claim.formal])
def test_a_reader_of_the_coq_file_sees_the_statement_that_is_shown(claim_id):
    claim = LEDGER[claim_id]
    name = module_with(claim.formal.theorem, None).removeprefix("Relubias.")
    source = " ".join((PROOFS / f"{name}.v").read_text(encoding="utf-8").split())
    stated = " ".join(formal_statement(claim).split())
    assert f"Theorem {claim.formal.theorem} : {stated}." in source


@pytest.mark.parametrize(
    ("formula", "printed"),
    [
        (1 - (1 - C) ** (m - 1), "1 - (1 - C) ^ (m - 1)"),
        (-(lam**2), "0 - lam ^ 2"),
        (exp(-n * mu / (2 * lam)), "exp (0 - mu * INR n / (2 * lam))"),
        ((m - 2) ** 2 / sqrt(lam), "(INR m - 2) ^ 2 / sqrt lam"),
        (Rational(-2, 3) ** n, "(0 - 2 / 3) ^ n"),
    ],
)
def test_formulas_are_bracketed_as_coq_reads_them(formula, printed):
    assert term(formula) == printed


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        (replace(THEOREM, law="gaussian"), "under the law 'gaussian'"),
        (replace(THEOREM, bound=C ** (n - 2)), "n - 2 as a power"),
        (replace(THEOREM, bound=C ** (m - k)), "as a power"),
        (replace(THEOREM, bound=C**lam), "lam as a power"),
        (replace(THEOREM, bound=C ** Rational(1, 3)), "1/3 as a power"),
        (replace(THEOREM, bound=erf(C)), "no form for erf"),
        (replace(THEOREM, bound=C * x_norm), "differs from point to point"),
        (Claim(id="t"), "needs a conclusion"),
        (Claim(id="t", conclusion=x >= Symbol("x", positive=True)), "two different symbols"),
        (Claim(id="t", conclusion=Eq(Symbol("z") ** 2, 1)), "declare z real"),
        (Claim(id="t", conclusion=Symbol("i", integer=True) >= 0), "not negative"),
        (Claim(id="t", conclusion=Symbol("0) -> (1", real=True) >= 0), "as the name of a symbol"),
        (Claim(id="t", conclusion=x >= 0, quantities={x: "a probability"}), "the quantities x"),
    ],
)
def test_what_coq_would_read_differently_is_not_printed(claim, cause):
    with pytest.raises(InputError, match=cause):
        formal_statement(claim)


def test_a_quantity_with_another_meaning_is_another_claim():
    lemma = LEDGER["gap-lemma"]
    reworded = dict.fromkeys(lemma.quantities, "something else")
    with pytest.raises(InputError, match="no form for the quantities"):
        formal_statement(replace(lemma, quantities=reworded))


def test_a_file_is_sought_beside_the_python_file_that_names_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Coq("a", file="mine.v").file == Path(__file__).absolute().parent / "mine.v"
    assert eval("Coq('a', 'mine.v')", {"Coq": Coq}).file == tmp_path / "mine.v"


@pytest.mark.parametrize(
    "make",
    [lambda: Coq("a. Axiom b"), lambda: Coq("a", "mine.py"), lambda: Claim(id="t", formal="a")],
)
def test_a_malformed_reference_is_bad_input(make):
    with pytest.raises(InputError):
        make()
