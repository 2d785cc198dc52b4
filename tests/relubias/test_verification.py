from dataclasses import replace

import pytest
from sympy import Min, exp

import relubias
from relubias.text.json_output import as_json
from theorems import Clause, Witness, built_in
from theorems.ledger.small_scenarios import ONE_UNIT
from theorems.symbols import C, lam, m, mu, n

LEDGER = built_in()


def evidence(verification, claim_id, kind):
    return [as_json(e) for e in verification.result(LEDGER[claim_id]).evidence if e.kind == kind]


def unproved(claim_id, **changes):
    bare = {"proof": (), "printed_steps": (), "broken_steps": (), "clauses": (), "witnesses": ()}
    return replace(LEDGER[claim_id], **{"id": "altered", "formal": None, **bare, **changes})


@pytest.mark.parametrize(
    ("claim_id", "rate", "bounds"),
    [("theorem-4.1", "3/4", [0.5]), ("theorem-4.4", "2/3", [0.55, 0.6, 0.6])],
    ids=["uniform", "additive"],
)
def test_the_false_theorems_fall_to_an_exact_replay(verification, claim_id, rate, bounds):
    replays = evidence(verification, claim_id, "witness")
    assert {(replay["exact"], replay["exact_rate"]["exact"]) for replay in replays} == {
        (True, rate)
    }
    assert [replay["bound"]["value"] for replay in replays] == bounds


def test_every_sweep_has_a_point_where_its_bound_says_something(verification):
    for claim in LEDGER.rate_bounds():
        sweeps = evidence(verification, claim.id, "sweep")
        assert {sweep["n"] == 64 for sweep in sweeps} == {True, False}, claim.id
        for sweep in sweeps:
            statuses = {row["bound"]["status"] for row in sweep["rows"]}
            # A bound that is attained, on two sampled rates, needs more trials than these.
            close = {"undecided"} if sweep["network"].startswith("One entry") else set()
            telling = {"holds", "consistent", "violated", *close}
            assert statuses & telling, (claim.id, sweep["network"])


@pytest.mark.parametrize(
    "claim_id",
    [
        *("theorem-4.1-repaired", "theorem-4.3-sharp", "theorem-4.4-one-step"),
        *("theorem-4.5", "theorem-4.5-sharp", "theorem-4.6-sharp"),
    ],
)
def test_multiplicative_bounds_are_met_closely_where_chance_is_one_in_a_billion(
    verification, claim_id
):
    (sweep,) = [s for s in evidence(verification, claim_id, "sweep") if s["n"] == 30]
    assert sweep["random_rate"]["exact"] == f"1/{2**30}"
    last = sweep["rows"][-1]
    assert last["bound"]["status"] in ("holds", "consistent")
    assert last["bound"]["value"] / 2 < last["attack_rate"]["low"] < 3e-9


def test_a_bound_that_fails_only_at_tiny_rates_is_refuted_by_the_sweep():
    # With n ≤ 5, (1 + θ)ⁿ never exceeds 32; on the digits C is too large for the cap to matter.
    capped = unproved("theorem-4.5", bound=Min(exp(n * mu / lam), 100) * C + C**2 * 10**4)
    result = relubias.verify(capped, trials=100, search=False)
    refuting = [e.sweep.conditions.n for e in result.evidence if e.finding == "refutes"]
    assert (result.verdict, refuting) == ("refuted", [30])


def test_the_trained_networks_have_a_bias_part_that_classifies(verification):
    for claim_id, classes in (("theorem-4.1", 10), ("theorem-4.2", 2)):
        trained = evidence(verification, claim_id, "sweep")[-1]
        assert (trained["m"], trained["points"]) == (classes, 360)
        assert trained["bias_accuracy"] >= 0.9


def test_two_theorems_are_empty_at_the_papers_scale(verification):
    empty = {c.id: evidence(verification, c.id, "empty") for c in LEDGER.rate_bounds()}
    least = {claim_id: found[0]["least_bound"] for claim_id, found in empty.items() if found}
    assert least == pytest.approx({"theorem-4.3": 64 / 10, "theorem-4.6": 64 / 10})


@pytest.mark.parametrize(
    "claim_id", ["theorem-4.1-repaired", "theorem-4.4-sharp", "theorem-4.5-sharp"], ids="abc"
)
def test_the_sharp_bounds_are_attained(verification, claim_id):
    for row in evidence(verification, claim_id, "sweep")[0]["rows"]:
        if not row["bound"]["failed_hypothesis"]:  # μ is one part in a million above 2G
            assert row["exact_rate"]["estimate"] == pytest.approx(row["bound"]["value"], rel=1e-5)


@pytest.mark.parametrize(
    ("claim_id", "bound"),
    [("theorem-4.5", exp(n * mu / lam / 2) * C), ("theorem-4.3", (m - 1) * C / 2 + 1 / lam)],
    ids=["exactly", "by sampling"],
)
def test_a_halved_constant_is_refuted_by_the_sweep(claim_id, bound):
    assert (
        relubias.verify(unproved(claim_id, bound=bound), trials=5000, search=False).verdict
        == "refuted"
    )


def test_every_point_of_a_sweep_reaches_the_precision_asked_for():
    result = relubias.verify("theorem-4.2", precision=0.05)
    rates = [row["attack_rate"] for e in result.evidence for row in as_json(e).get("rows", ())]
    assert result.verdict.at_least("supported")
    assert 0.045 < max(rate["high"] - rate["low"] for rate in rates) <= 0.05


def test_a_bound_that_never_falls_below_one_is_open():
    assert (
        relubias.verify(unproved("theorem-4.5", bound=1 + C), trials=100, search=False).verdict
        == "open"
    )


def test_a_clause_that_no_check_meets_leaves_a_true_bound_open():
    never_met = Clause(name="large inputs", hypotheses={"large": n >= 100}, bound=0)
    claim = unproved("theorem-4.5", clauses=[never_met])
    result = relubias.verify(claim, trials=2000, search=False)
    assert result.verdict == "open"
    assert "large inputs" in result.reason


def test_a_witness_outside_the_hypotheses_refutes_nothing():
    witness = Witness("Three classes.", {"scenario": ONE_UNIT, "lam": 1})
    result = relubias.verify(
        unproved("theorem-4.1-binary", witnesses=[witness]), trials=100, search=False
    )
    assert result.verdict == "open"
    assert "two classes" in result.evidence[0].summary
