import json
from pathlib import Path

import numpy as np
import pytest

from constructions import load_network
from theorems import InputError
from torch_impl import from_exact

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_regions_give_a_network_and_a_picture(relubias):
    summary = relubias("construct", EXAMPLES / "regions.json", "--epsilon", 0.01, "--json").json
    labels = load_network("network.json").labels([[0.2, 0.5], [0.6, 0.8], [0.5, 0.4], [0.8, 0.2]])
    assert [summary["classes"][label] for label in labels] == ["wall", "roof", "ball", "wall"]
    assert summary["wrong_volume"] < 0.01
    assert Path("network.png").read_bytes().startswith(b"\x89PNG")


def test_a_network_for_points_can_go_straight_to_rate(relubias):
    assert (
        "right on 8 of 8" in relubias("construct", EXAMPLES / "points.csv", "--out", "a/n.json").out
    )
    relubias("rate", "a/n.json").refuses("--rho")
    assert relubias("rate", "a/n.json", "--rho", 0, "--json").json["random_rate"]["exact"] == "0"


def test_rescaling_is_recorded_and_odd_labels_are_drawn(relubias):
    Path("p.csv").write_text("-5,$\\bad$\n15,_<b>\n")
    assert relubias("construct", "p.csv", "--rescale").status == 0
    assert json.loads(Path("network.json").read_text())["rescale"] == {"low": [-5], "span": [20]}


@pytest.mark.parametrize(
    ("text", "options", "causes"),
    [
        ("x,label\n0.5,a\n\n0.50,b\n", [], ["p.csv", "line 2 and line 4", "'a' and 'b'"]),
        ("0.5,a\n255,b\n", [], ["line 2", "255", "--rescale"]),
        ("0.5,0.25\n0.1,0.75\n", [], ["label of line 1", "whole number"]),
        ("0.5,a\n0.1,NA\n", [], ["label of line 2", "missing value"]),
        ("0.5,a\n", ["--out", "p.csv"], ["overwrite the input"]),
        ("0.5,a\n", ["--epsilon", "-1"], ["--epsilon"]),
    ],
)
def test_bad_points_get_one_line_and_nothing_is_written(relubias, text, options, causes):
    Path("p.csv").write_text(text)
    relubias("construct", "p.csv", *options).refuses(*causes)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("p.csv", text)]


def test_a_refusal_says_which_column_was_taken_for_the_labels(relubias):
    Path("p.csv").write_text("class,x,y\n0,0.1,1\n1,0.8,0\n2,0.5,1\n")
    relubias("construct", "p.csv").refuses(
        "outside the cube", "the last one ('y') holds the labels"
    )


@pytest.mark.slow
def test_ten_thousand_points_with_random_labels(relubias):
    rng = np.random.default_rng(0)
    points, labels = rng.random((10_000, 3)), rng.integers(3, size=10_000)
    rows = (
        f"{y},p{i},{','.join(map(str, x))}"
        for i, (x, y) in enumerate(zip(points, labels, strict=True))
    )
    Path("table.csv").write_text("\n".join(["kind,name,a,b,c", *rows]))
    found = relubias("construct", "table.csv", "--label", "kind", "--ignore", "name", "--json").json
    assert (found["right"], found["hidden_units"][0] > 6000) == (10_000, True)
    hidden, last = load_network("network.json").layers
    on = points[::7] @ hidden.weight.floats().T + hidden.bias.floats() > 0
    bias = (on * hidden.bias.floats()) @ last.weight.floats().T
    assert bias.argmax(1).tolist() == labels[::7].tolist()


def test_a_label_is_one_however_its_accent_is_stored_and_case_gets_a_note(relubias):
    Path("p.csv").write_text("0,caf\u00e9\n0.5,cafe\u0301\n1,tea\n", encoding="utf-8")
    assert relubias("construct", "p.csv", "--json").json["classes"] == ["caf\u00e9", "tea"]
    regions = (EXAMPLES / "regions.json").read_text().replace('"wall"', '"Wall"', 1)
    Path("r.json").write_text(regions)
    assert "'wall' only in case" in relubias("construct", "r.json").out


def test_a_rescaled_network_takes_the_users_own_units(relubias):
    Path("p.csv").write_text("10,a\n30,b\n18,b\n")
    relubias("construct", "p.csv", "--rescale")
    network = load_network("network.json")
    assert network.labels([[10], [30], [18]]).tolist() == [0, 1, 1]
    piece = network.piece_at([30])
    assert network([30]) == [w * 20 + b for (w,), b in zip(piece.weight, piece.bias, strict=True)]
    with pytest.raises(InputError, match=r"network\.in_cube"):
        from_exact(network)
