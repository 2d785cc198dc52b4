"""`verify`, on a user's own network."""

import json
from pathlib import Path

import pytest
import torch
from torch import nn

from constructions import load_scenario
from constructions.scenario import Scenario
from relubias import falsify, verify
from theorems import InputError, RateBound
from theorems.ledger.small_scenarios import counting_votes
from theorems.symbols import C, n
from torch_impl import from_exact

ONE_UNIT = Path(__file__).parents[2] / "examples" / "one-unit.json"
EQUATIONS = ["equation-3", "equation-4", "equation-9"]
X = torch.rand(8, 1, 6, 6, generator=torch.Generator().manual_seed(0))

pytestmark = pytest.mark.slow


def as_module(scenario):
    x, y = torch.tensor(scenario.points.floats()), torch.tensor(scenario.labels)
    return {"model": from_exact(scenario.network), "x": x, "y": y, "rho": scenario.rho}


def convolutional(*inner):
    torch.manual_seed(0)
    start = [nn.Conv2d(1, 3, 3), nn.BatchNorm2d(3), nn.ReLU(), *inner, nn.MaxPool2d(2)]
    return nn.Sequential(*start, nn.Flatten(), nn.Linear(12, 3)).eval()


class HalfHidden(nn.Module):
    """The identity, whose gradient autograd takes to be 1/2."""

    def forward(self, x):
        return (x + x.detach()) / 2


@pytest.mark.parametrize("equation", EQUATIONS)
def test_the_equations_hold_on_a_module_and_fail_where_autograd_is_misled(equation):
    model = convolutional()
    assert verify(equation, model=model, x=X).on_model == "consistent"
    assert model[0].weight.dtype == torch.float32
    misled = verify(equation, model=convolutional(HalfHidden()), x=X)
    assert misled.on_model == "violated"
    assert misled.verdict.at_least("supported")
    assert not misled.as_expected


def test_a_false_bound_is_violated_on_a_module_and_counts_against_the_claim():
    # No network of the sweep has n = 7, and on this one the rate is above chance at every λ.
    claim = RateBound(
        id="mine", law="U", attack="fgsm", bound=C, hypotheses={"n": (n > 6) & (n < 8)}
    )
    own = as_module(Scenario.from_dict(counting_votes(7, 5)))
    result = verify(claim, **own, trials=5000, search=False)
    assert (result.on_model, result.verdict) == ("violated", "refuted")


def test_a_bound_that_does_not_speak_of_the_network_says_why():
    result = verify("theorem-4.2", **as_module(load_scenario(ONE_UNIT)), trials=500)
    assert result.on_model == "inapplicable"
    assert "It needs “two classes”, and here n = 1, m = 3." in repr(result)


def test_what_cannot_be_measured_is_refused():
    with pytest.raises(InputError, match=r"lemma-4\.3 cannot be measured"):
        verify("lemma-4.3", model=convolutional(), x=X)
    with pytest.raises(InputError, match=r"tensor .* not ndarray"):
        verify("equation-4", model=convolutional(), x=X.numpy())
    with pytest.raises(InputError, match="go with a model"):
        verify("theorem-4.5", x=X)
    with pytest.raises(InputError, match="rho is not given"):
        verify("theorem-4.5", model=convolutional(), x=X, y=torch.zeros(8).long())


def test_the_command_measures_a_scenario_and_the_report_shows_it(relubias):
    Path("s.json").write_text(json.dumps(counting_votes(7, 5)))
    outcome = relubias("verify", "theorem-4.5", "--model", "s.json", "--trials", 2000, "--json")
    assert (outcome.status, outcome.json["claims"][0]["on_model"]) == (0, "holds")
    assert "On your network: holds" in Path("report/claims/theorem-4.5.html").read_text("utf-8")
    assert "Your network (n = 7, m = 2)" in Path("report/figures/theorem-4.5.csv").read_text()


def test_the_commands_options_need_each_other(relubias):
    relubias("verify", "--data", "digits").refuses("go with --model")
    relubias("verify", "--model", "mlp").refuses("needs --weights")
    relubias("verify", "--model", "m.pt", "--data", "digits").refuses("needs --rho")


def test_falsify_returns_a_witness_that_a_scenario_can_load():
    found = falsify("theorem-4.1")
    assert found.verdict == "refuted"
    assert Scenario.from_dict(found.witness["scenario"]).network.classes > 2
    with pytest.raises(InputError, match="not a bound on a rate"):
        falsify("lemma-4.1")


def test_a_change_of_a_pools_winner_is_a_change_of_region():
    torch.manual_seed(0)
    layers = [nn.Conv2d(1, 4, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(36, 10)]
    result = verify("equation-3", model=nn.Sequential(*layers), x=torch.rand(30, 1, 8, 8))
    assert result.on_model == "consistent"
