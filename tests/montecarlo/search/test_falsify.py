from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
import sympy
import torch
from hypothesis import given
from hypothesis import strategies as st

from constructions import Scenario, linear_regions
from montecarlo import attack_rate
from montecarlo.laws import law_named
from montecarlo.search import mutations
from montecarlo.search.evolution import falsify, searches
from theorems import Clause, RateBound
from theorems.evidence import Finding
from theorems.symbols import C, m, n, theta
from theorems.typed_formulas import conjecture
from torch_impl import from_exact

pytestmark = pytest.mark.slow

SMALL = mutations.SearchSpace([1, 2, 3], [2, 3], [1, 2, 3], [])


@given(st.integers(0, 10**6), st.data())
def test_a_candidate_keeps_its_gradient_bound_and_wins_on_the_corners_asked_for(seed, data):
    rng = np.random.default_rng(seed)
    candidate = mutations.mutated(rng, mutations.random_candidate(rng, SMALL), SMALL)
    corners = list(product((-1, 1), repeat=candidate.n))
    winning = data.draw(st.sets(st.sampled_from(corners), max_size=3))
    scenario = candidate.scenario([(corner, candidate.n) for corner in sorted(winning)])
    network, (x,) = scenario.network, scenario.points.fractions()
    assert network.labels(x) == candidate.label
    changed = network.labels(scenario.moved(0, np.array(corners), 1)) != candidate.label
    assert changed.tolist() == [corner in winning for corner in corners]
    regions = linear_regions(network, [-1] * candidate.n, [2] * candidate.n)
    assert max(abs(w) for r in regions for row in r.weight for w in row) < candidate.gradient


@pytest.mark.parametrize(
    ("law", "attack", "classes", "bound", "assume", "steps"),
    [
        pytest.param("M", "direct", 3, "C", ["lam > mu"], 1, id="uniform direction"),
        pytest.param("U", "multistep", 3, "C + n*mu/lam", [], 1, id="additive"),
        pytest.param("U", "fgsm", 2, "exp(n*mu/lam/2)*C", [], 1, id="a constant"),
        pytest.param("U", "fgsm", 2, "C + mu/lam", [], 1, id="growth with n"),
        pytest.param("M", "direct", None, "3*C", ["lam > mu"], 1, id="growth with m"),
        pytest.param("U", "multistep", 2, "exp(n*mu/lam)*C", [], 2, id="several steps"),
    ],
)
def test_a_false_bound_gets_a_witness_that_others_can_check(
    law, attack, classes, bound, assume, steps
):
    evidence = falsify(conjecture(law, attack, bound, assume, classes))
    assert evidence.finding is Finding.REFUTES
    saved = evidence.scenario
    scenario, lam, mu = Scenario.from_dict(saved), F(saved["lam"]), F(saved["mu"])
    network, (x,) = scenario.network, scenario.points.fractions()
    assert network.dimension <= 10
    assert min(saved["steps"], 2) == steps
    assert max(abs(w) for r in linear_regions(network) for row in r.weight for w in row) < mu / 2

    # Again in float32, with the bound in plain Python and C by counting corners.
    corners = np.array(list(product((-1, 1), repeat=len(x))))
    chance = (network.labels(scenario.moved(0, corners, 1)) != network.labels(x)).mean()
    allowed = eval(
        bound, {"exp": np.exp, "C": chance, "n": len(x), "mu": float(mu), "lam": float(lam)}
    )
    found = attack_rate(
        from_exact(network, torch.float32),
        torch.tensor(scenario.points.floats()).float(),
        torch.tensor(scenario.labels),
        law=law_named(law)(lam),
        attack=attack,
        steps=saved["steps"],
        rho=float(scenario.rho),
        trials=400_000,
    )
    assert found.high > allowed + 0.01
    assert found.low > allowed


def test_a_bound_that_every_single_point_obeys_falls_to_several():
    # With n = 1, a point has C = 0, 1/2 or 1, and at 1/2 a rate of at most (1 + θ)/2.
    evidence = falsify(conjecture("U", "fgsm", "C + 2*theta*C**2", ["n <= 1"], 2))
    assert evidence.finding is Finding.REFUTES
    assert len(evidence.scenario["points"]) > 1
    assert 0 < F(evidence.conditions.random_rate.exact) < F(1, 2)


def test_a_false_clause_of_a_true_bound_is_found():
    clause = Clause(name="too good", hypotheses={"wide": n >= 2}, bound=C * (1 + theta))
    claim = replace(conjecture("U", "fgsm", "1 + C", ["n <= 3"], 2), clauses=[clause])
    whole, of_clause = searches(claim)
    assert (whole.finding, of_clause.finding) == (Finding.SILENT, Finding.REFUTES)
    assert (of_clause.clause, of_clause.conditions.n >= 2) == ("too good", True)


def test_the_search_finds_the_value_of_a_parameter_that_fails():
    t = sympy.Symbol("t", positive=True)
    claim = RateBound(
        id="mine",
        law="U",
        attack="fgsm",
        hypotheses={"two classes": m <= 2},
        bound=C + t * n * theta,
        parameters={t: [1, 0.125]},
    )
    assert falsify(claim).parameters == {"t": 0.125}


def test_a_true_bound_that_is_attained_is_approached_and_never_refuted():
    evidence = falsify(conjecture("U", "fgsm", "(1 + theta)**n * C", ["n <= 10"], 2))
    closest = evidence.closest
    assert evidence.finding is Finding.SILENT
    assert 0.95 * closest.bound < closest.rate <= closest.bound + 4 * closest.standard_error
