from pathlib import Path

import numpy as np
import pytest
import torch

from relubias.cli import run
from torch_impl import decompose, load_data, load_model

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "model.safetensors"
    recipe = "--model mlp --objective ibp --eps 0.08 --epochs 15 --learning-rate 0.01"
    assert run(["train", *recipe.split(), "--out", str(path)]) == 0
    return path


def test_the_answers_are_those_of_the_saved_inputs(relubias, model):
    options = ("--images", 80, "--attacks", "apgd+logits", "--out", "answers.npz", "--json")
    document, saved = relubias("certify", model, *options).json, np.load("answers.npz")
    test, rows = load_data("digits").test, document["rows"]
    assert (document["eps"], saved["rows"].tolist()) == (0.08, rows)
    assert np.array_equal(saved["x"], test.x[rows])
    labels = decompose(load_model(model), torch.tensor(saved["adversarial"])).bias.argmax(1)
    assert [a == "broken" for a in document["answers"]] == (labels != test.y[rows]).tolist()
    for answer in ("certified", "broken", "undecided"):
        assert document[answer]["count"] == document["answers"].count(answer) == saved[answer].sum()
    assert document["certified"]["count"] >= document["by_intervals"]["count"] > 40
    relubias("certify", model, *options).refuses("a new .npz file")


@pytest.mark.parametrize(("wrong", "ends"), [(1, ("66.66", "66.67")), (2, ("33.33", "33.34"))])
def test_both_ends_are_rounded_outward(wrong, ends, relubias, model):
    x = load_data("digits").test.x[:3]
    y = decompose(load_model(model), x).bias.argmax(1)
    y[:wrong] = (y[:wrong] + 1) % 10
    np.savez("three.npz", x_train=x, y_train=y, x_test=x, y_test=y)
    printed = relubias("certify", model, "--data", "three.npz", "--eps", "0.0001").out
    assert "At least {}% and at most {}% of these".format(*ends) in printed


def test_an_audit_prints_both_ends(relubias, model):
    quick = relubias("certify", model, "--intervals-only", "--attacks", "none", "--json").json
    assert quick["broken"]["count"] == quick["images"] - quick["clean"]["count"]
    options = ("--head", "bias", "--attacks", "apgd+logits", "--skip-certified", "--save-images")
    printed = relubias("audit", model, *options).out
    assert f"of which {quick['certified']['count']} are certified" in printed
    assert np.load("audit/adversarial.npz")["bias_certified"].sum() == quick["certified"]["count"]


def test_any_checkpoint_can_be_given_the_head(relubias):
    relubias("train", "--model", "mlp", "--objective", "plain", "--epochs", 5)
    arguments = ("certify", "model.safetensors", "--eps", "4/255", "--images", 30, "--json")
    output, saturated = (
        relubias(*arguments, *o).json for o in (["--head", "output"], ["--saturate"])
    )
    assert saturated["answers"] == output["answers"]
    assert saturated["certified"]["count"] > max(20, saturated["by_intervals"]["count"])


def test_a_table_is_certified_and_audited_within_its_own_range(relubias):
    """The label is 1 where age is over 40."""
    Path("ages.py").write_text("from torch import nn\ndef net(): return nn.Linear(2, 2)\n")
    weight, bias = torch.tensor([[0.0, 0], [1, 0]]), torch.tensor([40.0, 0])
    torch.save({"weight": weight, "bias": bias}, "ages.pt")
    Path("test.csv").write_text("age,debt,label\n20,-7,0\n38,5,0\n43,0,1\n90,1e6,1\n")
    model = ("ages.pt", "--model", "ages:net", "--data", "test.csv", "--head", "output", "--eps", 4)
    relubias("certify", *model).refuses("--bounds")
    found = relubias("certify", *model, "--bounds", "-inf,inf", "--json").json
    assert found["answers"] == ["certified", "broken", "broken", "certified"]
    relubias("audit", *model, "--bounds", "-inf,inf", "--attacks", "pgd", "--save-images")
    saved = np.load("audit/adversarial.npz")
    assert sorted(saved["x"][saved["output_robust"].flatten(), 0, 0, 0]) == [20, 90]
    relubias("train", "--data", "test.csv", "--model", "mlp").refuses("outside [0, 1]")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--bounds", "0,255"], "trained on inputs in [0, 1]"),
        (["--bounds", "1"], "two numbers"),
        (["--eps", "8"], "8/255"),
        (["--eps", "0.1,0.2"], "--eps"),
        (["--head", "both"], "unknown head"),
        (["--attacks", "pdg"], "did you mean 'pgd'"),
        (["--out", "answers.json"], ".npz"),
    ],
)
def test_bad_options_are_named(options, cause, relubias, model):
    relubias("certify", model, *options).refuses(cause)
