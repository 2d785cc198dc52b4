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


def marks(relubias, text):
    Path("a.ini").write_text(text, encoding="utf-8")
    outcome = relubias("homework", "--answers", "a.ini", "--json")
    return outcome.status, outcome.json["answers"]


@pytest.mark.parametrize(
    ("part", "line"),
    [
        ("1c", "alpha = λ*α − y*h*(h > 0 and y*ŷ < 1)"),
        ("1c", "b = 0 if y*yhat >= 1 or h <= 0 else -alpha/y"),
        ("2a", "yes = 0.75 if b == 1 else 0.25"),
        ("2a", "yes = (1 + 2*b^2)/4"),
        ("2b", "posterior = 3/2 - 3/(2 + 4*q)"),
        ("2b", "below_half = 0 <= 4*q < 1"),
        ("2c", "estimate = (4*A - 1)/2"),
        ("2D", "Epsilon = ln(3/4) - log(1/4)"),
    ],
)
def test_an_equal_formula_in_another_form_is_right(relubias, part, line):
    status, (mark,) = marks(relubias, f"[{part}]\n  {line}  # my answer\n")
    assert (status, mark["verdict"]) == (0, "right")


@pytest.mark.parametrize(
    ("part", "line", "reason"),
    [
        ("1c", "w_1 = lam*w_1 - (y*yhat < 1)*y*alpha*x_1", ", and not "),
        ("2a", "yes = 1/4 + b/4", "at b = 1, it gives 1/2, and not 3/4"),
        ("2b", "posterior = 3/(2 + 1/q)", "at q = 0, it is undefined"),
        ("2b", "below_half = q <= 1/4", "at q = 1/4, it holds, and should not"),
        ("2c", "estimate = A", ", and not "),
        ("2d", "epsilon = 1.0986", "and not about 1.09861228866810"),
    ],
)
def test_a_wrong_formula_gets_a_counterexample(relubias, part, line, reason):
    status, (mark,) = marks(relubias, f"[{part}]\n{line}\n")
    assert (status, mark["verdict"], reason in mark["reason"]) == (1, "wrong", True), mark


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("yes = b/2", "write [2a]"),
        ("[2e]\nyes = 1", "unknown part '2e'"),
        ("[2a]\nyess = 1", "unknown answer of part 2a"),
        ("[2a]\nyes = 1\nyes = 2", "already exists"),
        ("[2a]\nyes = 1\n[2A]\nyes = 2", "answered twice"),
        ("[2b]\nposterior = 3q/(1 + 2q)", "products need a *"),
        ("[2b]\nposterior = p", "unknown symbol 'p'"),
        ("[2a]\nyes =", "no answers"),
    ],
)
def test_a_file_of_answers_that_cannot_be_read_names_the_cause(relubias, text, cause):
    Path("a.ini").write_text(text)
    relubias("homework", "--answers", "a.ini").refuses(cause)
