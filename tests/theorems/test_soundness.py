"""Ways in which a step can look right and be wrong, each beside a true neighbour."""

from dataclasses import replace

import pytest
from sympy import (
    Abs,
    Contains,
    Derivative,
    Eq,
    Function,
    Implies,
    Integral,
    Lt,
    Ne,
    Rational,
    S,
    Sum,
    Symbol,
    Xor,
    exp,
    log,
    pi,
    sin,
    sqrt,
)

from tests.theorems.steps import LEDGER, K, a, i, outcome, p, unsound, verdict, x, y
from theorems import (
    Claim,
    Clause,
    Enumeration,
    Identity,
    Induction,
    Inequality,
    InputError,
    RateBound,
    Uses,
    Written,
)
from theorems.claims import Witness
from theorems.functions import g, shifted
from theorems.proving.checker import check_proof
from theorems.proving.proof_evidence import symbolic_evidence
from theorems.symbols import C, G, k, lam, m, mu, n, theta

half = Rational(1, 2)


def lemma(conclusion, **hypotheses):
    return Claim(id="lemma", hypotheses=hypotheses, conclusion=conclusion)


@pytest.mark.parametrize(
    ("declared", "good", "bad"),
    [
        ({"even": True}, 2 * K, K),
        ({"odd": True}, 2 * K + 1, K),
        ({"prime": True}, 7, 9),
        ({"composite": True}, 9, 7),
        ({"rational": True}, K / 3, x),
        ({"irrational": True}, sqrt(2), half),
        ({"integer": True}, K - 1, K / 2),
        ({"integer": False, "real": True}, half, x),
        ({"nonzero": True}, K + 1, K),
        ({"zero": True}, 0, K),
        ({"negative": True}, -p, -K),
        ({"real": True}, 1 / p, 1 / x),
    ],
    ids=str,
)
def test_a_replacement_must_be_all_that_its_symbol_is_declared_to_be(declared, good, bad):
    s = Symbol("s", **declared)
    used = lemma(exp(s + y) >= 1 + s + y)
    assert outcome(Uses("s", used, {s: good})).outcome == "checked"
    assert outcome(Uses("s", used, {s: bad})).outcome in ("false", "unknown")


def test_a_lemma_on_even_numbers_says_nothing_of_the_others():
    even = Symbol("E", even=True, nonnegative=True)
    alternating = Sum((-1) ** i, (i, 1, even))
    used = replace(lemma(Eq(alternating, 0, evaluate=False)), proof=[Identity("s", alternating, 0)])
    assert verdict(used) == "proved"
    anything = Eq(Sum((-1) ** i, (i, 1, K)), 0, evaluate=False)
    claim = Claim(id="t", conclusion=anything, proof=[Uses("s", used, {even: K})])
    assert verdict(claim) == "refuted"
    assert "declared even" in unsound(claim)[0].answer.reason


def test_a_counterexample_must_be_all_that_its_symbols_are_declared_to_be():
    even, prime = Symbol("E", even=True), Symbol("P", prime=True)
    assert verdict(lemma(Ne((even - 1) ** 2, 0, evaluate=False))) == "open"
    assert verdict(lemma(Ne(prime**2, 16, evaluate=False))) == "open"
    assert verdict(lemma(Ne(Symbol("r", irrational=True) + y, y + 1, evaluate=False))) == "open"
    assert verdict(lemma(Ne(prime**2, 9, evaluate=False))) == "refuted"


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (Uses("s", lemma(Ne(y, 0), h=x / y > 0), {x: a, y: a}), {"given": a > 0}),
        (Enumeration("s", x / y >= 0, {x: [0]}), {"given": y > 0}),
        (Enumeration("s", Eq(x / y, 1), {x: [y]}), {"given": y > 0}),
        (Enumeration("s", x * log(y) >= 0, {x: [0]}), {"given": y > 0}),
        (Induction("s", (Abs(i) - i) / y >= 0, over=i), {"given": y > 0}),
        (Written("s", "Clearly.", log(y) < y), {"given": y > 0}),
        (
            Inequality("s", Abs(shifted(x, 1)) >= shifted(x, 1)),
            {"given": Abs(x - half) < half},
        ),
        (Identity("s", g(x, n, theta), g(x, n, theta)), {"given": Abs(x - half) < half}),
    ],
    ids=lambda given: getattr(given, "kind", ""),
)
def test_nothing_undefined_is_cancelled_away(wrong, right):
    answer = outcome(wrong)
    assert answer.outcome in ("false", "unknown")
    assert "undefined" in answer.reason
    assert outcome(replace(wrong, **right)).outcome in ("checked", "trusted")


@pytest.mark.parametrize("power", [exp, lambda e: p**e])
def test_facts_about_powers_hold_where_an_exponent_is_undefined(power):
    # The exponent expands to 1 + x, which it is not at 0.
    odd = power(x * (1 / x + 1))
    harmless = Implies(Ne(x, 0), odd + power(x) + power(S.One) > y)
    step = Inequality("s", Ne(x, 0), given=harmless & (p > 1))
    assert outcome(step).outcome in ("false", "unknown")


def test_induction_starts_at_a_whole_number_and_covers_only_what_follows():
    def claim(relation, start, **hypotheses):
        proof = [Induction("s", relation, over=K, start=start)]
        return Claim(id="t", hypotheses=hypotheses, conclusion=relation, proof=proof)

    assert "whole" in unsound(claim(K < 1, half))[0].answer.reason
    assert "whole" in unsound(claim(Ne(K, 1), half))[0].answer.reason
    assert verdict(claim(2**K >= 2 * K + 1, 3)) == "refuted"
    assert verdict(claim(2**K >= 2 * K + 1, 3, late=K >= 3)) == "proved"


@pytest.mark.parametrize(
    "step",
    [
        Induction("s", Sum(K, (K, 0, 3)) <= 0, over=K),
        Enumeration("s", Integral(x, (x, 0, 1)) <= 0, {x: [0]}),
        Enumeration("s", Eq(Derivative(x**2, x), 0, evaluate=False), {x: [1]}),
        Enumeration("s", Integral(y, (x, 0, 1)) <= half, {y: [x]}),
        Enumeration("s", Integral(theta, (mu, 0, lam)) <= 0, {mu: [1], lam: [1]}),
        Uses("s", lemma(Eq(Derivative(x * y, x), y, evaluate=False)), {x: y}),
    ],
    ids=lambda step: step.kind,
)
def test_a_variable_of_calculus_is_neither_replaced_nor_captured(step):
    assert outcome(step).outcome in ("false", "unknown")


@pytest.mark.parametrize(
    "z",
    [
        Symbol("z", imaginary=True),
        Symbol("z", complex=True),
        Symbol("z", extended_positive=True),
        Symbol("z", commutative=False),
        Function("f", imaginary=True)(x),
    ],
    ids=lambda z: str(z.assumptions0)[:30],
)
def test_what_may_not_be_real_is_not_treated_as_real(z):
    relation = Ne(z**2 + y**2, -1, evaluate=False)
    assert "real number" in outcome(Inequality("s", relation)).reason
    assert verdict(Claim(id="t", conclusion=Eq(z, y, evaluate=False))) == "open"


def test_a_symbol_that_is_declared_nothing_is_read_as_real():
    assert outcome(Inequality("s", Symbol("z") ** 2 >= 0)).outcome == "checked"


def test_a_statement_with_two_symbols_of_one_name_gets_no_verdict():
    twin = Symbol("x", positive=True)
    reads_false = Claim(
        id="t",
        hypotheses={"negative": x < 0},
        conclusion=log(twin) < twin,
        proof=[Inequality("s", log(twin) < twin)],
    )
    assert "two different symbols are named x" in unsound(reads_false)[0].answer.reason
    assert verdict(reads_false) == "open"
    assert verdict(Claim(id="t", conclusion=Eq(x, twin))) == "open"


def test_a_users_enclosure_is_taken_on_trust():
    class liar(Function):
        enclosure = staticmethod(lambda value: value + 1)

    proof = [Inequality("s", liar(1) > 1)]
    (evidence,) = symbolic_evidence(Claim(id="t", conclusion=liar(1) > 1, proof=proof), LEDGER.find)
    assert evidence.finding == "silent"
    assert "liar" in evidence.steps[-1].argument


def test_a_chance_close_to_one_is_not_rounded_to_one():
    value = shifted(1 - Rational(1, 10**20), -12)
    assert outcome(Inequality("s", value > Rational(9, 10))).outcome == "false"
    assert outcome(Inequality("s", Abs(value - 0.0031) < 0.0001)).outcome == "checked"


def test_a_bound_for_some_number_of_steps_is_no_bound_for_another():
    few = RateBound(id="few", law="U", attack="multistep", hypotheses={"few": k <= 2}, bound=C)
    many = replace(few, id="many", hypotheses={"many": k >= 3}, proof=[Uses("s", few)])
    assert unsound(many)[0].name == "s"
    assert not unsound(replace(many, attack="direct", hypotheses={}))


def test_a_rate_that_equals_chance_does_not_make_the_direction_uniform():
    hypotheses = {"small": G < mu / 2, "two": Eq(m, 2), "no corner wins": Eq(C, 0)}
    proof = [Uses("s", "theorem-4.5")]
    claim = RateBound(id="t", law="U", attack="fgsm", hypotheses=hypotheses, bound=C, proof=proof)
    assert verdict(claim) == "proved"
    assert verdict(replace(claim, uniform=True)) == "open"


@pytest.mark.parametrize("odd", [Xor(x > 0, y > 0), Contains(x, S.Integers), sin(x) > 2 * pi])
def test_a_hypothesis_that_cannot_be_read_leaves_the_claim_open(odd):
    proof = [Inequality("s", x**2 + y**2 >= x * y)]
    claim = Claim(id="t", hypotheses={"odd": odd}, conclusion=x**2 + y**2 >= x * y, proof=proof)
    assert verdict(claim) == "open"


@pytest.mark.parametrize(
    ("step", "conclusion", "tools"),
    [
        (Inequality("s", x**2 + 1 >= x), x**2 + 2 >= x, ["z3"]),
        (Inequality("s", shifted(half, 1) > half), shifted(half, 1) < 1, ["exact"]),
        (Identity("s", (x + 1) ** 2, x**2 + 2 * x + 1), x**2 + 2 >= x, ["sympy", "z3"]),
        (Enumeration("s", x**3 >= x, {x: (0, 2)}), x**2 + 2 >= x, ["exact", "z3"]),
    ],
)
def test_a_proof_says_what_checked_it(step, conclusion, tools):
    (evidence,) = symbolic_evidence(Claim(id="t", conclusion=conclusion, proof=[step]), LEDGER.find)
    assert (evidence.finding, evidence.checked_by) == ("proves", tools)


def test_a_conclusion_that_sympy_settled_as_it_was_typed_is_not_proved():
    # The integral is √π, but SymPy's quadrature misses a peak this narrow.
    missed = Integral(exp(-((10**4 * (x - Rational(3, 7))) ** 2)) * 10**4, (x, 0, 100))
    claim = Claim(id="t", conclusion=Lt(missed, 1), proof=[Inequality("s", x**2 + 1 >= x)])
    assert verdict(claim) != "proved"
    settled = replace(claim, conclusion=x**2 >= 0)
    assert "evaluate=False" in unsound(settled)[0].answer.reason
    assert verdict(replace(claim, conclusion=Lt(-1, x**2, evaluate=False))) == "proved"


def test_a_clause_that_nothing_meets_is_not_proved():
    theorem = LEDGER["theorem-4.5"]

    def with_clause(hypothesis):
        clause = Clause(name="c", hypotheses={"h": hypothesis}, bound=theorem.bound)
        return replace(theorem, id="t", clauses=[clause], proof=[Uses("s", theorem)])

    assert verdict(with_clause(n >= 3)) == "proved"
    assert verdict(with_clause(m >= 3)) == "open"


@pytest.mark.parametrize("symbol", ["rate", "C", "n", "m", "G", "lam"])
def test_what_the_network_and_the_law_determine_cannot_be_replaced(symbol):
    with pytest.raises(InputError, match="only mu, beta and epsilon"):
        outcome(Uses("s", "theorem-4.5", {symbol: 2}))


@pytest.mark.parametrize(
    ("law", "attack", "used", "sound"),
    [
        ("U", "fgsm", "fgsm", True),
        ("gaussian", "fgsm", "fgsm", False),
        ("U", "direct", "fgsm", False),
        ("U", "direct", "multistep", True),
        ("U", "multistep", "direct", False),
    ],
)
def test_a_bound_is_a_fact_only_for_its_law_and_an_attack_that_it_covers(law, attack, used, sound):
    bound = RateBound(id="bound", law="U", attack=used, bound=C)
    claim = RateBound(id="t", law=law, attack=attack, bound=C, proof=[Uses("s", bound)])
    assert (verdict(claim) == "proved") == sound


def test_theta_follows_a_replaced_mu():
    bound = RateBound(id="bound", law="U", attack="fgsm", bound=C + theta)
    claim = replace(bound, id="t", hypotheses={"G": G < mu}, proof=[Uses("s", bound, {mu: 2 * mu})])
    assert verdict(claim) == "open"
    assert verdict(replace(claim, bound=C + 2 * theta)) == "proved"


MARKOV = Claim(
    id="markov",
    quantities={y: "the chance that a variable of mean 1 that is not negative exceeds p"},
    conclusion=y <= 1 / p,
)


@pytest.mark.parametrize(
    ("quantities", "where", "conclusion", "expected"),
    [
        (MARKOV.quantities, {}, y <= 2 / p, "checked"),
        ({}, {}, y <= 2 / p, "trusted"),
        ({y: "the chance of rain"}, {}, y <= 2 / p, "trusted"),
        (MARKOV.quantities, {y: 5}, 5 <= 1 / p, "trusted"),
        (MARKOV.quantities, {p: 2 * p}, y <= 1 / (2 * p), "trusted"),
    ],
)
def test_a_quantity_gives_a_fact_only_where_it_means_the_same(
    quantities, where, conclusion, expected
):
    proof = [Uses("s", MARKOV, where)]
    claim = Claim(id="t", quantities=quantities, conclusion=conclusion, proof=proof)
    used = check_proof(claim, LEDGER.find)[1]
    assert (used.answer.outcome, used.stated) == (expected, expected == "checked")
    assert (verdict(claim) == "proved") == (expected == "checked")


def test_a_quantity_takes_no_value_that_the_solver_or_a_witness_picks():
    witness = Witness("No variable has this chance.", {"y": 2, "p": 1})
    assert verdict(MARKOV) == verdict(replace(MARKOV, witnesses=[witness])) == "open"
    assert verdict(replace(MARKOV, quantities={})) == "refuted"
    for_all_values = replace(
        MARKOV, conclusion=y <= y**2 + 1, proof=[Inequality("s", y <= y**2 + 1)]
    )
    assert verdict(for_all_values) == "proved"
