"""`relubias rate` on a user's model and data."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from constructions import Scenario
from montecarlo.intervals import Rate
from theorems.ledger.small_scenarios import counting_votes, far_corner
from torch_impl import from_exact

ONE_UNIT = Path(__file__).parents[3] / "examples" / "one-unit.json"
# Of four votes, whose gradient has eight entries of size 1/2.
VOTES_NORMS = {"value": 0.5, "kind": "exact", "G1": pytest.approx(4), "G2": pytest.approx(2**0.5)}
FACTORY = """from torch import nn
def net():
    return nn.Sequential(nn.Flatten(), nn.Linear(4, {}), nn.ReLU(), nn.Linear({}, {}))
"""


def as_model(name, document, points):
    """The arguments that give `rate` this scenario's network as a model, on these points."""
    model = from_exact(Scenario.from_dict(document).network, torch.float32)
    classes, hidden = model[-1].weight.shape
    save_file(model.state_dict(), "m.safetensors")
    Path(f"{name}.py").write_text(FACTORY.format(hidden, hidden, classes))
    x, y = np.float32(points).reshape(-1, 1, 2, 2), np.zeros(len(points), dtype=int)
    np.savez("d.npz", x_train=np.concatenate([x, x]), y_train=np.r_[y, y + 1], x_test=x, y_test=y)
    return "rate", "m.safetensors", "--data", "d.npz", "--model", f"{name}:net", "--rho", 0.25


def bounds(document):
    return {entry["claim"]: entry for entry in document["rows"][0]["bounds"]}


def test_a_model_is_set_against_the_bounds_like_a_scenario(relubias):
    arguments = (*as_model("votes", counting_votes(4, 4), [[0.5] * 4] * 3), "--lam", 2)
    document = relubias(*arguments, "--json").json
    assert document["largest_gradient"] == VOTES_NORMS
    assert (document["random_rate"]["exact"], document["points"]) == ("1/16", 3)
    rate = document["rows"][0]["attack_rate"]
    assert rate["low"] < (23 / 32) ** 4 < rate["high"]  # each sign is kept with T(2, 1)
    assert bounds(document)["theorem-4.5"]["value"] == pytest.approx(np.exp(2) / 16, rel=1e-5)
    assert bounds(document)["theorem-4.5"]["status"] == "holds"
    assert "2 points" in relubias(*arguments, "--images", 2, "--trials", 99).out


@pytest.mark.parametrize(("attack", "steps"), [("multistep", 3), ("two-query", None)])
def test_a_gradient_met_on_the_way_is_bounded(attack, steps, relubias):
    """The gradient is 0 at the point, and its entries are −1/2 from 3/16 away."""
    arguments = as_model("bounded", far_corner(4, 2), [[1] * 4])[:-1]
    arguments += (0.5, "--attack", attack, *("--steps", steps) * bool(steps), "--trials", 999)
    document = relubias(*arguments, "--lam", 20, "--json").json
    gradient = document["largest_gradient"]
    assert (gradient["kind"], gradient["value"]) == ("upper bound", pytest.approx(0.5, rel=1e-4))
    assert gradient["sampled"] in (0, 0.5)
    if steps:
        bound = bounds(document)["theorem-4.4-binary"]
        assert (bound["status"], bound["value"]) == ("holds", pytest.approx(5 / 16 + 4 / 20, 1e-4))
        printed = " ".join(relubias(*arguments, "--lam", 20).out.split())
        assert "upper bound; the largest sampled is" in printed


def test_a_sampled_gradient_meets_no_hypothesis(relubias):
    """Intervals have no rule for a sign."""
    arguments = as_model("steps", counting_votes(4, 4), [[0.5] * 4])
    gate = "class Gate(nn.Module):\n    def forward(self, h): return h.relu() + 0 * h.sign()\n"
    Path("steps.py").write_text(Path("steps.py").read_text().replace("nn.ReLU", "Gate") + gate)
    arguments += ("--attack", "multistep", "--lam", 999, "--trials", 999, "--json")
    one, more = (relubias(*arguments, "--steps", k, "--mu", 9).json for k in (1, 3))
    assert bounds(one)["theorem-4.4-binary"]["failed_hypothesis"] is None
    assert more["largest_gradient"]["kind"] == "sampled"
    assert {entry["failed_hypothesis"] for entry in bounds(more).values()} == {
        "gradient below μ/2",
        "a fresh mask for each query",
    }


def test_images_off_the_unit_norm_are_left_out_where_it_is_assumed(relubias):
    arguments = as_model("far", far_corner(4, 3), [[1, 1, 1, 1], [0, 0.5, 0, 0]])
    document = relubias(*arguments, "--law", "M", "--lam", "1e4", "--trials", 9999, "--json").json
    entry = bounds(document)["theorem-4.3"]
    assert (document["random_rate"]["exact"], entry["random_rate"]["exact"]) == ("1/32", "1/16")
    assert (entry["points_left_out"], entry["value"]) == (1, 2 / 16 + 1 / 100)


def test_a_rare_rate_is_reached_from_the_command_line(relubias):
    Path("s.json").write_text(json.dumps(counting_votes(30, 30)))
    document = relubias("rate", "s.json", "--lam", 100, "--json").json
    assert document["random_rate"]["exact"] == f"1/{2**30}"
    row = document["rows"][0]
    assert row["ratio"]["estimate"] == pytest.approx((2 - 199**2 / (4 * 100**2)) ** 30)
    assert {entry["status"] for entry in row["bounds"]} == {"holds", "inapplicable"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([ONE_UNIT, "--data", "digits"], "--data is for a model"),
        ([ONE_UNIT, "--images", 3], "--images is for a model"),
        (["m.safetensors", "--rho", 0.1], "needs --data"),
        (["m.safetensors", "--data", "digits"], "needs --rho"),
        (["m.safetensors", "--data", "digits", "--rho", 0.1], "m.safetensors"),
        ([ONE_UNIT, "--device", "cuda:99"], "no device cuda:99"),
    ],
    ids=range(6),
)
def test_a_model_and_its_options_go_together(relubias, arguments, cause):
    relubias("rate", *arguments).refuses(cause)


@pytest.mark.cuda
def test_a_gpu_measures_scenarios_and_models(relubias):
    Path("s.json").write_text(json.dumps(far_corner(30, 3)))
    for arguments in (
        ("rate", ONE_UNIT, "--attack", "multistep"),
        ("rate", "s.json", "--lam", "1e9"),
        as_model("gpu", counting_votes(4, 4), [[0.5] * 4] * 3),
    ):
        here, there = (relubias(*arguments, "--device", d, "--json").json for d in ("cpu", "cuda"))
        assert here["rows"][0]["attack_rate"] == pytest.approx(
            there["rows"][0]["attack_rate"], rel=0.01
        )


def test_rows_of_features_and_a_chosen_set_of_weights_reach_the_model(relubias):
    arguments = (*as_model("rows", counting_votes(4, 4), [[0.5] * 4]), "--lam", 2, "--trials", 99)
    plain = relubias(*arguments, "--json").json
    Path("bare.py").write_text(Path("rows.py").read_text().replace("Flatten", "Identity"))
    np.savez("d.npz", **{k: v.reshape(len(v), -1) for k, v in np.load("d.npz").items()})
    state = load_file("m.safetensors")
    torch.save({"last": {k: -v for k, v in state.items()}, "best": state}, "m.pt")
    arguments = ("rate", "m.pt", *arguments[2:5], "bare:net", *arguments[6:], "--json")
    assert "--key" in relubias(*arguments).err
    assert relubias(*arguments, "--key", "best").json["rows"] == plain["rows"]


def test_a_dear_gradient_is_computed_only_for_a_bound_that_can_use_it(relubias, monkeypatch):
    arguments = (*as_model("dear", counting_votes(4, 4), [[0.5] * 4]), "--lam", 2, "--json")
    cheap = relubias(*arguments, "--trials", 99).json
    monkeypatch.setattr("montecarlo.rates.attack_setup._CHEAP_GRADIENT", 0)
    dear = relubias(*arguments, "--trials", 99).json
    assert dear["largest_gradient"] == VOTES_NORMS
    assert bounds(dear)["theorem-4.5"] == bounds(cheap)["theorem-4.5"]
    monkeypatch.setattr("montecarlo.sweeps.experiment.chance_rate", lambda *_: Rate(0.5, 0.1, 1))
    monkeypatch.setattr("montecarlo.rates.attack_setup.AttackSetup.constants", None)
    unknown = relubias(*arguments, "--trials", 1).json  # fewer than the passes that G1 takes
    assert unknown["largest_gradient"]["kind"] == "sampled"
    assert {entry["status"] for entry in bounds(unknown).values()} == {"inapplicable"}
