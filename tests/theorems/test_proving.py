from dataclasses import replace

import pytest
from sympy import (
    Derivative,
    Eq,
    Integral,
    Max,
    Min,
    Piecewise,
    Sum,
    asin,
    exp,
    log,
    oo,
    sqrt,
)

from tests.theorems.steps import LEDGER, i, outcome, p, verdict, x, y
from theorems import (
    Claim,
    Enumeration,
    Identity,
    Induction,
    Inequality,
    InputError,
    Integration,
    RateBound,
    Uses,
    Written,
    smallest_lambda,
)
from theorems.ledger.lemmas_4 import a, x_2
from theorems.proving import solver
from theorems.proving.checker import check_proof
from theorems.proving.proof_evidence import example_of
from theorems.symbols import C, G, lam, m, mu, n, rate, theta


@pytest.mark.parametrize(
    "step",
    [
        Identity("s", Integral(x**2, (x, 0, p)), p**3 / 3),
        Identity("s", Sum(i, (i, 1, n)), n * (n + 1) / 2),
        Identity("s", Derivative(Max(0, x), x), 1, given=x > 0),
        Inequality("s", Eq(x * (1 / 3) * 3, x, evaluate=False)),
        Inequality("s", log(1 + p) <= p),
        Inequality("s", 1 / x > 0, given=x > 0),
        Induction("s", 2**n >= n + 1, over=n),
        Enumeration("s", x**3 >= x, {x: (-1, 0, 2)}),
        Integration("s", Integral(Min(x, 1), (x, 0, 2)), [(1, x), (2, 1)], 1.5),
        Uses("s", "bernoulli-inequality", {"N": n, "t": theta}),
    ],
)
def test_true_steps_are_checked(step):
    assert outcome(step).outcome == "checked"


DIVERGENT = Integral(1 / p, (p, 0, 1))


@pytest.mark.parametrize(
    "step",
    [
        Identity("s", (x + 1) ** 2, x**2 + 1),
        Identity("s", (x**2 - 1) / (x - 1), x + 1),
        Identity("s", DIVERGENT, DIVERGENT + 1),
        Identity("s", Sum(1, (i, 1, oo)), Sum(1, (i, 1, oo)) + 1),
        Identity("s", Derivative(theta, mu), 0),
        Identity("s", Integral(theta, (mu, 0, lam)), lam * theta),
        Identity("s", Integral(1 / x**2, (x, -1, p)), -1 - 1 / p),
        Identity("s", Derivative(Max(0, x), x), 0.5, given=Eq(x, 0)),
        Identity("s", Derivative(Piecewise((0, Eq(x, 0)), (x, True)), x), 0, given=Eq(x, 0)),
        Inequality("s", (1 / x) ** 2 >= 0),
        Inequality("s", sqrt(x) + 1 > 0),
        Inequality("s", Piecewise((x, x > 0)) + 1 > 0),
        Inequality("s", exp(x) >= 1 + 2 * x),
        Induction("s", 2**n >= n + 2, over=n),
        Induction("s", (n + 1) ** 2 >= 2**n, over=n),
        Induction("s", n <= 5, over=n, given=n <= 5 - p),
        Enumeration("s", x**3 >= x, {x: (-2, 0, 2)}),
        Integration("s", Integral(Min(x, 1), (x, 0, 2)), [(2, x)], 2),
        Integration("s", Integral(1 / x**2, (x, -1, p)), [(p, 1 / x**2)], -1 - 1 / p),
        Uses("s", "bernoulli-inequality", {"t": x}),
        Uses("s", "bernoulli-inequality", {"N": p, "t": 0}),
        Uses("s", "compound-growth", {"N": n - 2, "t": p}),
    ],
)
def test_false_or_undefined_steps_are_not(step):
    assert outcome(step).outcome in ("false", "unknown")


def test_a_false_step_returns_a_true_counterexample():
    found = outcome(Inequality("s", exp(x) >= 1 + 2 * x), positive=x > 0).counterexample[x]
    assert found > 0
    assert float(exp(found)) < 1 + 2 * found


def test_a_solver_that_gives_up_proves_nothing(monkeypatch):
    claim = LEDGER["equation-13"]
    assert verdict(claim) == "proved"
    monkeypatch.setattr(solver, "WORK", (1,))
    assert verdict(claim) == "open"
    assert outcome(Inequality("s", x**2 + y**2 >= 2 * x * y)).outcome == "unknown"


@pytest.mark.parametrize("proof", [[], [Inequality("s", p**2 >= p)]])
def test_a_false_formula_is_refuted_by_values_that_the_solver_finds(proof):
    assert verdict(Claim(id="t", conclusion=p**2 >= p, proof=proof)) == "refuted"
    assert verdict(Claim(id="t", hypotheses={"large": p > 1}, conclusion=p**2 >= p)) == "proved"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (Inequality("s", asin(x) ** 2 >= 0), "where asin is defined"),
        (Uses("s", "lemma-4.3", {a: x_2}), "variable of calculus"),
        (Uses("s", "lemma-4.3", {"b": 1}), "unknown symbol"),
        (Uses("s", "theorem-4.5", {C: 0}), "only mu, beta and epsilon"),
        (Uses("s", "lemma-9"), "unknown claim"),
        (Inequality("s", x > 0, by=["nothing"]), "unknown hypothesis or earlier step"),
        (Inequality("s", x + 1), "must be a relation"),
    ],
)
def test_a_malformed_step_is_named(step, cause):
    with pytest.raises(InputError, match=f"step 's': .*{cause}"):
        outcome(step)


def test_contradictory_hypotheses_prove_nothing():
    hypotheses = {"big": x > 1, "fine": y > 0, "small": x < 0}
    claim = Claim(id="t", hypotheses=hypotheses, conclusion=y < 0, proof=[Inequality("s", y < 0)])
    assert verdict(claim) == "open"
    with pytest.raises(InputError, match=r"'big' \(x > 1\) and 'small'"):
        example_of(claim)


@pytest.mark.parametrize("conclusion", [None, x > 0])
def test_words_and_written_steps_never_make_a_proof(conclusion):
    step = Inequality("s", x**2 >= 0) if conclusion is None else Written("s", "Clearly.", x > 0)
    assert verdict(Claim(id="t", conclusion=conclusion, proof=[step])) == "open"


def test_a_bound_for_another_law_gives_no_fact():
    hypotheses = {"small": G < lam / 2, "two": Eq(m, 2)}
    proof = [Uses("under M", "theorem-4.2")]
    claim = RateBound(id="t", law="U", attack="fgsm", hypotheses=hypotheses, bound=C, proof=proof)
    assert check_proof(claim, LEDGER.find)[-1].answer.outcome == "false"


PROVEN_BOUNDS = [claim for claim in LEDGER.rate_bounds() if claim.proof]


@pytest.mark.parametrize("claim", PROVEN_BOUNDS, ids=range(len(PROVEN_BOUNDS)))
@pytest.mark.slow
def test_a_proof_fails_once_its_bound_is_halved(claim):
    halved = replace(claim, id="t", bound=claim.bound / 2, clauses=())
    assert [step.name for step in check_proof(halved, LEDGER.find) if not step.sound] == [
        "conclusion"
    ]


def test_a_proof_fails_once_a_hypothesis_is_dropped():
    claim = replace(LEDGER["theorem-4.5"], hypotheses={}, clauses=())
    conclusion = check_proof(claim, LEDGER.find)[-1]
    assert conclusion.fact.lhs == rate
    assert not conclusion.sound


def test_the_smallest_lambda_solves_each_bound():
    needs = smallest_lambda(n=784, m=2, mu=1, C=0.01, rate=0.011)
    assert needs["theorem-4.5"] == pytest.approx(784 / float(log(1.1)), rel=2e-4)
    assert needs["theorem-4.4-binary"] == pytest.approx(784_000, rel=2e-4)
    assert needs["theorem-4.2"] == pytest.approx(1, rel=2e-4)
    assert needs["theorem-4.5"] / needs["theorem-4.5-sharp"] == pytest.approx(10.6, abs=0.1)
    assert not {"theorem-4.1", "theorem-4.4", "theorem-4.3-sharp"} & set(needs)
    many = smallest_lambda(n=784, m=10, mu=1, C=0.01, rate=0.1, beta=10)
    assert many["theorem-4.3"] == pytest.approx((64 / 0.01) ** 2, rel=2e-4)
    assert smallest_lambda(n=784, m=10, mu=1, C=0.01, rate=0.05)["theorem-4.3"] is None
