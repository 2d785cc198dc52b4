"""The problem set: a solution sheet, and a student's own network."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from constructions import Network
from constructions.nine_points import assess
from theorems import built_in

HOMEWORK = [name for name in built_in() if name.startswith("homework")]
AXES = {"weight": [[1, 0], [0, 1], [0, 0]], "bias": [-1, -1, 1]}


def checked(relubias, *layers):
    Path("mine.json").write_text(json.dumps({"layers": layers}))
    return relubias("homework", "mine.json", "--json")


def test_a_solution_is_accepted_and_drawn(relubias):
    outcome = checked(relubias, AXES, {"weight": [[2, 2, -1]], "bias": [0]})
    # Its boundary cuts the corner along a + b = 5/2, which is 1/√8 from (1, 1).
    assert (outcome.status, outcome.json["squared_margin"]) == (0, "1/8")
    assert Path("boundary.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("last", "fits", "loss_is_zero"),
    [
        ({"weight": [[1, 1, "-1/2"]], "bias": [0]}, True, False),
        ({"weight": [[2, 0, -1]], "bias": [0]}, False, False),
        ({"weight": [[0, 0, 0]], "bias": [0]}, False, False),
        ({"weight": [[2, 2, 0]], "bias": [-1]}, True, True),
    ],
    ids=["too flat", "two points wrong", "zero everywhere", "a bias in the output"],
)
def test_what_is_no_solution_exits_with_one(relubias, last, fits, loss_is_zero):
    outcome = checked(relubias, AXES, last)
    assert (outcome.status, outcome.json["solves"], outcome.json["fits"]) == (1, False, fits)
    assert (Fraction(outcome.json["hinge_loss"]) == 0) == loss_is_zero


def test_a_network_of_another_shape_is_refused(relubias):
    checked(relubias, AXES, {"weight": [[1, 1, 1]] * 2, "bias": [0, 0]}).refuses("outputs is 2")


@pytest.mark.parametrize("seed", range(5))
def test_the_margin_is_the_distance_to_the_nearest_wrong_point_of_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    weight = np.array([[16, 0], [0, 16], [0, 0], [2, -2]]) + rng.integers(-1, 2, (4, 2))
    bias, last = np.array([-18, -18, 6, 0]), np.array([[1, 1, -1, 0.25]])
    found = assess(Network([(weight.tolist(), bias.tolist()), (last.tolist(), [0])]))
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 3, 1001)] * 2), -1).reshape(-1, 2)
    sign = np.sign(np.maximum(grid @ weight.T + bias, 0) @ last[0])
    nearest = min(
        np.linalg.norm(grid[sign != (1 if 2 in point else -1)] - point, axis=1).min()
        for point in np.ndindex(3, 3)
    )
    assert float(found.squared_margin) ** 0.5 == pytest.approx(nearest, abs=0.006)


def test_a_pattern_names_claims_in_the_ledgers_order(relubias):
    shown = relubias("show", "homework-2d", "homework*", "--json").json["claims"]
    assert [c["id"] for c in shown] == list(dict.fromkeys(["homework-2d", *HOMEWORK]))
    verified = relubias("verify", "homework-2[ab]", "--json").json["claims"]
    assert [claim["id"] for claim in verified] == ["homework-2a", "homework-2b"]
    relubias("verify", "homwork*").refuses("no claim matches 'homwork*'")


def test_several_claims_make_one_sheet(relubias):
    sheet = relubias("show", "homework-2a", "homework-1d", "--latex").out
    assert sheet.count(r"\begin{document}") == 1
    assert "Solutions to DS 102" in sheet
    assert sheet.index("2(a)") < sheet.index("(false as stated)")
