import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from theorems import Verdict, built_in
from theorems.expected import EXPECTED
from theorems.ledger.small_scenarios import far_corner

ONE_UNIT = Path(__file__).parents[2] / "examples" / "one-unit.json"


UNUSED = {
    "--help": {"sympy", "numpy", "torch", "z3", "dask"},
    "list": {"torch", "z3", "dask"},
    "show theorem-4.5": {"torch", "z3", "dask"},
    "verify bernoulli-inequality": {"torch", "scipy", "matplotlib", "dask"},
}


@pytest.mark.parametrize("command", UNUSED)
@pytest.mark.slow
def test_a_command_does_not_wait_for_libraries_that_it_does_not_use(command, tmp_path):
    line = [sys.executable, "-X", "importtime", "-m", "relubias", *command.split()]
    log = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    loaded = {entry.rpartition("| ")[2].strip() for entry in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & UNUSED[command]


@pytest.mark.slow
def test_the_documented_modules_come_with_their_package_and_hide_nothing():
    program = (
        "import theorems; theorems.errors, theorems.enclosures, theorems.symbols.lam\n"
        "theorems.functions; from sympy import *; from theorems import *; print(symbols('a'))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "a\n"


def test_every_claim_is_listed_and_can_be_shown(relubias):
    assert [claim["id"] for claim in relubias("list", "--json").json["claims"]] == list(built_in())
    for claim_id in built_in():
        shown = relubias("show", claim_id)
        assert shown.out.startswith(f"{claim_id}: ")
        assert "$" not in shown.out
        assert not re.search(r"\\[A-Za-z]", shown.out)  # TeX; Coq's "and" has a backslash too
        assert relubias("show", claim_id, "--json").json["id"] == claim_id
    assert "rate ≤ C·exp(μ·n/λ)" in relubias("show", "theorem-4.5").out


@pytest.mark.slow
def test_verify_writes_the_same_report_for_the_same_seed(relubias):
    def report(folder, *extra):
        outcome = relubias(
            "verify", "theorem-4.2", *extra, "--trials", 2000, "--out", folder, "--json"
        )
        assert outcome.status == 0
        assert outcome.json == json.loads(Path(folder, "report.json").read_text())
        return outcome.json["claims"][0]

    first = report("a")
    assert first == report("b", "lemma-4.3") != report("c", "--seed", 1)
    assert Verdict(first["verdict"]).at_least("supported")
    figure = Path("a/figures/theorem-4.2")
    assert Path(f"{figure}.png").read_bytes().startswith(b"\x89PNG")
    assert Path(f"{figure}.pdf").read_bytes().startswith(b"%PDF")
    drawn = [
        float(row["rate"]) for row in csv.DictReader(Path(f"{figure}.csv").read_text().splitlines())
    ]
    rows = [row for item in first["evidence"] for row in item.get("rows", ())]
    assert drawn == [(row["exact_rate"] or row["attack_rate"])["estimate"] for row in rows]


def test_an_unexpected_verdict_exits_with_one(relubias, monkeypatch):
    assert relubias("verify", "lemma-4.1").status == 0
    monkeypatch.setitem(EXPECTED, "lemma-4.1", Verdict.PROVED)
    outcome = relubias("verify", "lemma-4.1")
    assert outcome.status == 1
    assert "lemma-4.1 is refuted, but proved was expected" in outcome.out


def test_rate_sets_a_scenario_against_each_bound(relubias):
    arguments = ("rate", ONE_UNIT, "--law", "U", "--attack", "direct", "--lam", "2,20", "--mu", 1)
    document = relubias(*arguments, "--json").json
    assert document["random_rate"]["exact"] == "1/2"
    for row, status in zip(document["rows"], ("vacuous", "violated"), strict=True):
        assert row["attack_rate"]["low"] < 2 / 3 < row["attack_rate"]["high"]
        assert row["ratio"]["estimate"] == pytest.approx(4 / 3)
        assert row["uniformity"]["rejected"]
        bounds = {entry["claim"]: entry for entry in row["bounds"]}
        assert bounds["theorem-4.4"]["value"] == 0.5 + 1 / row["lam"]
        assert bounds["theorem-4.4"]["status"] == status
        assert bounds["theorem-4.4-binary"]["failed_hypothesis"] == "two classes"
    assert "0.6667 (exact)" in relubias(*arguments).out


def test_points_off_the_unit_norm_are_left_out_where_it_is_assumed(relubias):
    scenario = {**far_corner(2, 3), "points": [[1, 1], [0, "1/2"]], "labels": [0, 0]}
    Path("s.json").write_text(json.dumps(scenario))
    document = relubias("rate", "s.json", "--law", "M", "--lam", "1e4", "--json").json
    entry = {e["claim"]: e for e in document["rows"][0]["bounds"]}["theorem-4.3"]
    assert (document["random_rate"]["exact"], entry["random_rate"]["exact"]) == ("1/8", "1/4")
    assert (entry["points_left_out"], entry["value"], entry["status"]) == (1, 0.51, "holds")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["verify", "theorem-4.7"], "unknown claim 'theorem-4.7'"),
        (["show", "[bold]x"], "'[bold]x'"),
        (["verify", "--trials", "0"], "--trials"),
        (["verify", "--out", ONE_UNIT], "it is a file"),
        (["rate", "absent.json"], "absent.json: No such file"),
        (["rate", ONE_UNIT, "--lam", "0"], "--lam must be above 0"),
        (["rate", ONE_UNIT, "--lam", "2,-1"], "--lam must be above 0"),
        (["rate", ONE_UNIT, "--lam", "nan"], "not a number"),
        (["rate", ONE_UNIT, "--law", "V"], "unknown law 'V'"),
        (["rate", ONE_UNIT, "--attack", "fgsm", "--steps", "3"], "one step"),
        (["rate"], "Missing argument"),
        (["prove"], "No such command"),
    ],
    ids=range(12),
)
def test_bad_input_gets_one_line(relubias, arguments, cause):
    relubias(*arguments).refuses(cause)
