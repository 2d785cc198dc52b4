"""Budgets of queries, fresh masks and the l2 norm, from the command line and in claims."""

import json
import runpy
from pathlib import Path

import pytest

from constructions import load_scenario
from montecarlo.search.evolution import falsify
from theorems import RateBound, Uses, built_in
from theorems.ledger.attackers import TWO_QUERIES
from theorems.proving.proof_evidence import symbolic_evidence
from theorems.symbols import C

EXAMPLES = Path(__file__).parents[3] / "examples"
OWN = ("--claims", EXAMPLES / "query_attack.py")
# Around x the two logits' slopes are 0 and 1/2, and a step up changes the label.
SLOPE = {
    "layers": [
        {"weight": [[1], [1]], "bias": [0, "-5/8"]},
        {"weight": [[0, 0], ["1/2", "-1/2"]], "bias": ["1/8", 0]},
    ],
    "points": [["1/2"]],
    "labels": [0],
    "rho": "1/4",
}


@pytest.fixture
def rate(relubias):
    def run(scenario, *options):
        Path("s.json").write_text(json.dumps(scenario))
        return relubias("rate", "s.json", "--lam", 100, "--trials", 4000, *options, "--json").json

    return run


def test_the_built_in_attack_wins_always_on_the_ledgers_witness(rate):
    document = rate(TWO_QUERIES.values["scenario"], "--attack", "two-query")
    assert (document["queries"], document["fresh_masks"]) == (2, False)
    assert document["random_rate"]["exact"] == "1/2048"
    assert document["rows"][0]["attack_rate"]["estimate"] == 1


@pytest.mark.parametrize(
    ("options", "needed"),
    [
        (("--attack", "fgsm", "--norm", "l2"), "an attack in the l∞ norm"),
        (("--attack", "direct+l2"), "an attack in the l∞ norm"),
        (("--attack", "multistep", "--fresh-masks"), "one mask for all queries"),
    ],
)
def test_the_papers_theorems_do_not_apply_in_another_setting(rate, options, needed):
    (row,) = rate(SLOPE, *options)["rows"]
    papers = [bound for bound in row["bounds"] if bound["claim"].startswith("theorem")]
    assert {(b["status"], b["failed_hypothesis"]) for b in papers} == {("inapplicable", needed)}
    assert row["exact_rate"] is None


def test_with_one_query_a_fresh_mask_changes_nothing(rate):
    assert rate(SLOPE, "--fresh-masks") == rate(SLOPE)


def test_q_in_a_bound_is_the_budget_of_the_run(rate):
    for options, queries in (((), 8), (("--queries", 40), 40)):
        document = rate(SLOPE, *OWN, "--attack", "midrange", "--fresh-masks", "--mu", 2, *options)
        (row,) = document["rows"]
        (bound,) = (bound for bound in row["bounds"] if bound["claim"] == "midrange-leak")
        gain = queries * document["largest_gradient"]["G1"] / 200
        assert bound["value"] == pytest.approx(row["blind"]["estimate"] + gain)
        assert bound["status"] != "violated"
    bounds = rate(SLOPE, *OWN, "--attack", "midrange")["rows"][0]["bounds"]
    unmet = {bound["claim"]: bound["failed_hypothesis"] for bound in bounds}
    assert unmet["midrange-leak"] == unmet["any-attacker-U"] == "a fresh mask for each query"


@pytest.mark.usefixtures("coq")
def test_the_examples_bound_is_proved_and_swept(relubias):
    outcome = relubias("verify", *OWN, "--no-search", "--trials", 1000, "--json")
    (claim,) = outcome.json["claims"]
    sweeps = [found for found in claim["evidence"] if found["kind"] == "sweep"]
    assert claim["verdict"] == "proved"
    assert {(found["queries"], found["fresh_masks"]) for found in sweeps} == {(8, True)}


@pytest.mark.slow
def test_a_bound_that_forgets_q_is_refuted_by_a_witness_that_replays(relubias):
    guess = ("--attack", "midrange+fresh", "--classes", 2, "--bound", "C + n*mu/lam")
    outcome = relubias("falsify", *OWN, *guess, "--assume", "q > 9", "--assume", "n == 1")
    saved = load_scenario("witness.json").settings
    assert (outcome.status, saved.attack, saved.queries) == (1, "midrange+fresh", 10)
    replayed = relubias("rate", "witness.json", *OWN, "--trials", 20_000, "--json").json
    assert replayed["rows"][0]["bounds"][0]["status"] == "violated"


def borrowing(attack):
    theorem = built_in()["theorem-4.2"]
    settings = {"law": "M", "hypotheses": theorem.hypotheses, "bound": C}
    return RateBound(id="borrowed", attack=attack, proof=[Uses("it", theorem.id)], **settings)


@pytest.mark.parametrize(("attack", "follows"), [("fgsm", True), ("fgsm+l2", False)])
def test_a_theorem_for_the_cube_proves_nothing_of_the_ball(attack, follows):
    evidence = symbolic_evidence(borrowing(attack), built_in().find)
    assert any(found.finding == "proves" for found in evidence) == follows


def test_the_search_says_that_it_does_not_cover_l2():
    found = falsify(borrowing("fgsm+l2"))
    assert (found.finding, "only attacks in the l∞ norm" in found.summary) == ("silent", True)


def test_the_example_draws_its_figure(relubias, capsys):
    relubias("train", "--model", "mlp", "--epochs", 1, "--out", "digits.safetensors")
    runpy.run_path(str(OWN[1]))["draw"]("digits.safetensors", 100, 4)
    curves = dict(line.split(": ") for line in capsys.readouterr().out.splitlines())
    assert len(set(curves["midrange"].split())) == 1  # one mask gives every query the same answer
    assert Path("queries.png").read_bytes().startswith(b"\x89PNG")
