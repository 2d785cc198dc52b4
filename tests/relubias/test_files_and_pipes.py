"""Nothing of the user's is lost, and a pipe changes nothing."""

import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from relubias.text.latex import escaped
from theorems.files import write_atomically
from torch_impl import load_data

EXAMPLES = Path(__file__).parents[2] / "examples"
RATE = ["rate", EXAMPLES / "one-unit.json", "--lam", "2", "--trials", "100"]
EASY = """
from sympy import Symbol, exp
from theorems import Claim
x = Symbol("x", real=True)
CLAIMS = [Claim(id="one", conclusion=exp(x) >= 1 + x), Claim(id="two", conclusion=exp(x) >= 2)]
"""


def process(*arguments, env=(), **options):
    command = [sys.executable, "-m", "relubias", *map(str, arguments)]
    return subprocess.run(command, env={**os.environ, **dict(env)}, **options)


def test_construct_replaces_only_what_it_wrote_or_was_told_to(relubias):
    Path("network.json").write_text("mine")
    Path("network.png").write_text("mine")
    relubias("construct", EXAMPLES / "points.csv").refuses("network.json", "--out")
    assert Path("network.json").read_text() == "mine"
    Path("network.json").unlink()
    for _ in range(2):
        assert relubias("construct", EXAMPLES / "points.csv", "--json").json["picture"] == (
            "network-2.png"
        )
    Path("network.json").write_text(Path("network.json").read_text() + " ")
    relubias("construct", EXAMPLES / "points.csv").refuses("network.json")
    assert relubias("construct", EXAMPLES / "points.csv", "--out", "network.json").status == 0
    assert Path("network.png").read_text() == "mine"


def test_homework_leaves_a_picture_of_the_users(relubias):
    Path("boundary.png").write_text("mine")
    found = relubias("homework", EXAMPLES / "nine-points.json", "--json").json
    assert (found["picture"], Path("boundary.png").read_text()) == ("boundary-2.png", "mine")


def test_verify_keeps_other_pages_and_refuses_to_replace_a_foreign_one(relubias):
    Path("mine.py").write_text(EASY)
    relubias("verify", "--claims", "mine.py")
    two = Path("report/claims/two.html").read_text()
    Path("report").rename("moved")
    assert relubias("verify", "one", "--claims", "mine.py", "--out", "moved").status == 0
    assert Path("moved/claims/two.html").read_text() == two
    assert 'href="claims/two.html"' in Path("moved/index.html").read_text()
    Path("report").mkdir()
    Path("report/index.html").write_text("mine")
    relubias("verify", "one", "--claims", "mine.py").refuses("index.html", "--out")
    assert [(p.name, p.read_text()) for p in Path("report").iterdir()] == [("index.html", "mine")]


def test_an_output_keeps_its_mode_its_link_and_its_pipe(tmp_path):
    private, link, pipe = (tmp_path / name for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    write_atomically(link, "new")
    assert (link.is_symlink(), private.read_text()) == (True, "new")
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_text)
        write_atomically(pipe, "through")
    assert (pipe.is_fifo(), read.result()) == (True, "through")


@pytest.mark.slow
def test_numbers_go_to_standard_output_even_if_that_is_a_file(relubias):
    with open("all.txt", "w") as file:
        assert process(*RATE, "--csv", "/dev/stdout", stdout=file).returncode == 0
    text = Path("all.txt").read_text("utf-8")
    assert text.index("Masks from") < text.index("law,lam,rate") < text.index("Wrote")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "status", "file"),
    [
        (["verify", "two", "--claims", "mine.py", "--require", "proved"], 1, "report/index.html"),
        ([*RATE, "--csv", "rates.csv"], 0, "rates.csv"),
        (
            ["train", "--model", "mlp", "--objective", "plain", "--epochs", "1"],
            0,
            "model-curves.png",
        ),
    ],
)
def test_a_closed_pipe_changes_neither_the_status_nor_the_files(relubias, arguments, status, file):
    Path("mine.py").write_text(EASY)
    reading, writing = os.pipe()
    os.close(reading)
    assert process(*arguments, stdout=writing, stderr=writing).returncode == status
    os.close(writing)
    assert Path(file).exists()


@pytest.mark.slow
def test_what_a_users_attack_prints_stays_out_of_the_json(relubias):
    Path("mine.py").write_text(
        "import os, montecarlo\n"
        "@montecarlo.custom_attack('chatty')\n"
        "def chatty(output, gradient, x, y):\n"
        "    print('hello'), os.write(1, b'again')\n"
        "    return gradient[:, 0]\n"
    )
    run = process(*RATE, "--claims", "mine.py", "--attack", "chatty", "--json", capture_output=True)
    assert json.loads(run.stdout)["attack"] == "chatty"
    assert b"hello" in run.stderr


@pytest.mark.slow
def test_output_is_utf8_whatever_the_locale():
    run = process("show", "theorem-4.5", env={"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert "rate ≤ C·exp(μ·n/λ)" in run.stdout.decode("utf-8")


@pytest.mark.parametrize("name", ["U[-1,1]", "[0;1] box"])
def test_a_law_may_have_any_name(relubias, name):
    Path("mine.py").write_text(f"import montecarlo\nclass L(montecarlo.U):\n    name = {name!r}\n")
    run = relubias(*RATE, "--claims", "mine.py", "--law", f"{name},U", "--latex", "t.tex", "--json")
    assert run.json["laws"] == [name, "U"]
    assert "\n[" not in Path("t.tex").read_text()


def test_a_blank_line_does_not_end_a_latex_argument():
    assert escaped("Two\n\nparts") == "Two parts"


def test_a_scenario_may_spell_lambda_out_and_leave_a_setting_null(relubias):
    scenario = json.loads((EXAMPLES / "one-unit.json").read_text())
    Path("s.json").write_text(json.dumps({**scenario, "lambda": 7, "attack": None}))
    found = relubias("rate", "s.json", "--trials", 100, "--json").json
    assert ([row["lam"] for row in found["rows"]], found["attack"]) == ([7], "fgsm")


def test_classes_are_matched_by_name(relubias):
    shades = np.tile([0.1, 0.5, 0.9], 40)
    x, y = shades[:, None, None].repeat(2, 1).repeat(2, 2), np.tile([1000, 1001, 1002], 40)
    np.savez("all.npz", x=x, y=y)
    np.savez("some.npz", x_test=x[y > 1000], y_test=y[y > 1000])
    np.savez("others.npz", x_test=x, y_test=y - 1000)
    options = ["--model", "mlp", "--objective", "plain", "--epochs", 30, "--batch-size", 16]
    assert relubias("train", "--data", "all.npz", *options).status == 0
    check = ["certify", "model.safetensors", "--head", "output", "--eps", 0, "--json", "--data"]
    assert relubias(*check, "some.npz").json["certified"]["count"] == 80
    assert load_data("some.npz", classes=[1000, 1001, 1002]).test.y[:2].tolist() == [1, 2]
    refused = relubias(*check, "others.npz")
    assert (refused.status, "matched by name" in refused.err) == (2, True)
