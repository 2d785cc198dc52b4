import json
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.stats import binomtest

from relubias.cli import run
from relubias.figures import style
from torch_impl import decompose, load_model

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "model.safetensors"
    recipe = [
        "--model",
        "mlp",
        "--epochs",
        "4",
        "--batch-size",
        "32",
        "--inner-steps",
        "1",
        "--eps",
        "1/8",
    ]
    assert run(["train", *recipe, "--out", str(path)]) == 0
    return path


def test_an_audit_in_l2_keeps_to_the_ball_and_says_its_norm(relubias, model):
    options = ["--images", 30, "--attacks", "pgd,two-query+mask,smoothed", "--save-images"]
    outcome = relubias("audit", model, "--norm", "l2", "--eps", 1.5, *options)
    assert "ε = 1.5 in l2" in outcome.out
    saved = np.load("audit/adversarial.npz")
    moves = (saved["bias_adversarial"][0].astype(float) - saved["x"]).reshape(30, -1)
    assert 1.4 < np.linalg.norm(moves, axis=1).max() <= 1.5
    (row,) = json.loads(Path("audit/audit.json").read_text())["heads"]["bias"]["rows"]
    assert (row["norm"], row["eps"], saved["norm"], len(row["attacks"])) == ("l2", 1.5, 2, 3)
    relubias("audit", model, "--norm", "l2").refuses("needs --eps")
    relubias("audit", model, "--norm", "l3").refuses("unknown norm")


def test_the_figures_are_those_of_the_saved_images(relubias, model):
    attacks = "noise,original-model+mask,pgd,transfer,unmasking+mask,smoothed,apgd"
    options = ["--eps", "0.15,1/20", "--images", 40, "--alone", 25, "--attacks", attacks]
    document = relubias("audit", model, *options, "--save-images", "--json").json
    saved = {name: torch.tensor(array) for name, array in np.load("audit/adversarial.npz").items()}
    assert saved["eps"].tolist() == [0.05, 0.15]
    for head, found in document["heads"].items():

        def right(x, head=head):
            return int(
                (getattr(decompose(load_model(model), x), head).argmax(1) == saved["y"]).sum()
            )

        assert found["clean"]["count"] == right(saved["x"])
        for row, moved in zip(found["rows"], saved[f"{head}_adversarial"], strict=True):
            worst, interval = row["worst_case"], binomtest(right(moved), 40).proportion_ci(0.95)
            assert (moved - saved["x"]).abs().max() <= row["eps"]
            assert (worst["low"], worst["high"]) == pytest.approx(tuple(interval))
            assert row["flipped"]["count"] == found["clean"]["count"] - worst["count"] > 0
            assert {entry["alone"]["of"] for entry in row["attacks"]} == {25}
    assert json.loads(Path("audit/audit.json").read_text())["heads"] == document["heads"]
    assert all(Path(path).stat().st_size > 1000 for path in document["files"])


def test_the_legend_of_the_longest_audit_fits_its_figure(relubias, model, monkeypatch):
    drawn, save = [], style.save
    monkeypatch.setattr(style, "save", lambda *given: (save(*given), drawn.append(given[0])))
    relubias("audit", model, "--saturate", "--eps", "0.9", "--images", 2, "--alone", 0)
    (legend,) = drawn[0].legends
    assert len(legend.texts) > 24
    assert all(drawn[0].bbox.contains(*corner) for corner in legend.get_window_extent().corners())


def test_the_whole_audit_in_words(relubias, model):
    outcome = relubias("audit", model, "--eps", "0.5", "--images", 6, "--alone", 0)
    for words in ("B_F, standing (6)", "square", "worst case", "masked gradients", "upper bound"):
        assert words in outcome.out


def test_a_head_that_no_attack_touches_has_no_worst_case_and_the_radius_is_that_of_training(
    relubias, model
):
    heads = relubias("audit", model, "--attacks", "smoothed", "--images", 4, "--json").json["heads"]
    assert (list(heads), heads["bias"]["rows"][0]["eps"]) == (["bias"], 0.125)


def test_a_budget_in_pixels(relubias, model):
    outcome = relubias(
        "audit", model, "--pixels", 5, "--head", "bias", "--attacks", "jsma", "--json"
    )
    (row,) = outcome.json["heads"]["bias"]["rows"]
    assert (row["pixels"], row["eps"], row["flipped"]["count"] > 0) == (5, None, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--eps", "8"], "8/255"),
        (["--eps", "a"], "--eps"),
        (["--eps", "0.1", "--pixels", "3"], "one of"),
        (["--attacks", "sqare"], "did you mean 'square'"),
        (["--attacks", "jsma"], "takes pixels"),
        (["--head", "B"], "unknown head"),
        (["--device", "cuda:99"], "no device"),
        (["--model", "lenet5"], "another model"),
    ],
)
def test_bad_input_is_named(relubias, model, options, words):
    relubias("audit", model, *options).refuses(words)


def test_data_of_another_shape_is_refused(relubias, model):
    x, y = np.zeros((4, 9, 9), np.uint8), [0, 1, 0, 1]
    np.savez("nine.npz", x_train=x, y_train=y, x_test=x, y_test=y)
    relubias("audit", model, "--data", "nine.npz").refuses("(1, 8, 8)", "(1, 9, 9)")


def test_a_users_attack_and_a_built_in_one_serve_the_audit_and_the_rates_alike(relubias, model):
    Path("mine.py").write_text(
        "from montecarlo import custom_attack\n"
        "@custom_attack('my-direct')\n"
        "def my_direct(output, gradient, x, y):\n"
        "    rival = output.scatter(1, y[:, None], -float('inf')).argmax(1)\n"
        "    return gradient[range(len(y)), rival] - gradient[range(len(y)), y]\n"
    )
    options = ["--claims", "mine.py", "--images", 40, "--json"]
    attacks = ["--head", "bias", "--attacks", "my-direct,direct,my-direct+mask,direct+mask"]
    (row,) = relubias("audit", model, *attacks, *options).json["heads"]["bias"]["rows"]
    mine, theirs, mine_masked, theirs_masked = (entry["alone"]["count"] for entry in row["attacks"])
    assert mine == theirs < mine_masked == theirs_masked

    def rated(*attack):
        rest = ["--data", "digits", "--rho", 0.2, "--lam", 0.01, "--trials", 2000, *options]
        document = relubias("rate", model, "--attack", *attack, *rest).json
        return document["steps"], document["rows"][0]["attack_rate"]

    for (steps, first), (_, second) in (
        (rated("my-direct"), rated("direct")),
        (rated("pgd", "--steps", 1), rated("fgsm")),
    ):
        assert steps == 1
        assert max(first["low"], second["low"]) < min(first["high"], second["high"])
    assert rated("unmasking-once")[0] == 40


def test_an_earlier_audit_is_kept_unless_it_is_to_be_replaced(relubias, model):
    def radii(folder):
        document = json.loads(Path(folder, "audit.json").read_text())
        return [row["eps"] for row in document["heads"]["bias"]["rows"]]

    quick = ("audit", model, "--images", 3, "--attacks", "fgsm", "--head", "bias")
    relubias(*quick, "--eps", 0.1, "--eps", 0.3)
    assert "earlier-1" in relubias(*quick, "--eps", 0.2).err
    relubias(*quick, "--eps", 0.4, "--overwrite")
    assert (radii("audit/earlier-1"), radii("audit")) == ([0.1, 0.3], [0.4])
    assert not Path("audit/earlier-2").exists()
