"""`relubias.sweep`, and the files that `relubias rate` writes through it."""

import csv
import math
import pickle
import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import matplotlib
import pytest
import torch
from matplotlib.figure import Figure
from sympy import Eq

import theorems
from constructions import load_scenario
from constructions.scenario import Scenario
from relubias import sweep, verify
from theorems import InputError, RateBound
from theorems.ledger.small_scenarios import counting_votes
from theorems.symbols import C, m
from torch_impl import from_exact

ONE_UNIT = Path(__file__).parents[2] / "examples" / "one-unit.json"
VOTES = Scenario.from_dict(counting_votes(5, 4))


@pytest.fixture(scope="module")
def curves():
    """The witness against Theorem 4.4: a rate of 2/3 under U, where C is 1/2."""
    return sweep(ONE_UNIT, laws=["U", "gaussian"], attack="direct", lam=[2, 20], mu=1, trials=4000)


def bounds(row):
    return {bound.claim: bound for bound in row.bounds}


def test_each_law_and_scale_has_its_rate_and_the_bounds_that_apply(curves):
    assert [(r.law, r.lam) for r in curves.rows] == [
        *(("U", 2), ("U", 20), ("gaussian", 2), ("gaussian", 20))
    ]
    assert (curves.chance.exact, curves.rows[1].rate.exact) == (Fraction(1, 2), Fraction(2, 3))
    printed = bounds(curves.rows[1])["theorem-4.4"]
    assert (printed.value, printed.status, printed.refuted) == (0.55, "violated", True)
    assert "theorem-4.4-binary" not in bounds(curves.rows[1])
    # Ψ(2, 1/2) + 2dμ, where d = 1/(λ√(2π)).
    expected = 3 / 4 + 2 / (20 * math.sqrt(2 * math.pi))
    assert bounds(curves.rows[3])["theorem-4.4-any-law"].value == pytest.approx(expected)


def test_a_module_gives_what_its_scenario_gives():
    x, y = torch.tensor(VOTES.points.floats()), torch.tensor(VOTES.labels)
    (exact,) = sweep(VOTES, lam=10, trials=100).rows
    (sampled,) = sweep(from_exact(VOTES.network), x, y, rho=VOTES.rho, lam=10, trials=20_000).rows
    assert sampled.rate.low < exact.rate.exact < sampled.rate.high
    assert bounds(sampled)["theorem-4.5"].value == pytest.approx(bounds(exact)["theorem-4.5"].value)


def test_a_bound_is_given_at_the_chance_rate_that_is_printed():
    votes = Scenario.from_dict(counting_votes(30, 19))  # too many corners to count
    model, x = from_exact(votes.network), torch.tensor(votes.points.floats())
    found = sweep(model, x, votes.labels, rho=votes.rho, laws="M", lam=100, trials=100)
    assert found.chance.low < found.chance.estimate != (found.chance.low + found.chance.high) / 2
    assert bounds(found.rows[0])["theorem-4.2"].value == found.chance.estimate
    lines = found.plot(Figure().add_subplot()).lines
    (line,) = (line for line in lines if line.get_label() == "Theorem 4.2")
    assert list(line.get_ydata()) == [found.chance.estimate]


def test_without_scales_it_runs_from_where_a_bound_is_empty_to_where_it_is_near_chance():
    found = sweep(VOTES, trials=100)
    first, *_, last = (bounds(row)["theorem-4.5"] for row in found.rows)
    assert first.status == "vacuous"
    assert last.value < 1.1 * found.chance.estimate


def test_it_draws_on_the_users_axes_in_their_style(curves):
    before = dict(matplotlib.rcParams)
    ax = Figure().add_subplot(xlabel="mine", prop_cycle=matplotlib.cycler(color="rgb"))
    ax.plot([2, 20], [0.1, 0.2], label="my line")
    assert curves.plot(ax) is ax
    assert dict(matplotlib.rcParams) == before
    assert (ax.get_xlabel(), ax.get_title()) == ("mine", "")
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels[:3] == ["my line", "U(λ)", "gaussian(λ)"]
    assert "Theorem 4.4 (refuted)" in labels
    (line,) = (line for line in ax.lines if list(line.get_ydata()) == [1, 0.55])
    assert line.get_color() == "g"
    assert ax.containers[0][0].get_ydata()[1] == pytest.approx(2 / 3)


def test_the_blind_rates_crosses_show_in_a_style_that_draws_no_edges(curves):
    with matplotlib.rc_context({"lines.markeredgewidth": 0}):
        second = curves.plot(Figure().add_subplot()).containers[1][0]
    assert (second.get_marker(), second.get_markeredgewidth()) == ("x", 0.8)


def test_the_tables_hold_the_same_numbers(curves, tmp_path):
    curves.to_csv(tmp_path / "t.csv")
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [float(row["rate"]) for row in rows] == [row.rate.estimate for row in curves.rows]
    assert [row["theorem-4.4"] for row in rows] == ["1.0", "0.55", "", ""]
    assert r"U & $20$ & $0.667$ (exact) & $0.667$ & $0.550$ (violated)" in curves.to_latex()
    assert re.search(
        r"<td>0.6667 \(exact\) *</td>.*<td>0.55 \(violated\) *</td>", curves._repr_html_()
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_table_compiles_whatever_a_claim_is_called(tmp_path):
    mine = RateBound(id="my_claim", law="U", attack="fgsm", bound=2 * C, hypotheses={"2": Eq(m, 2)})
    sweep(VOTES, lam=[1e-3, 1e9], claims=[mine], trials=100).to_latex(tmp_path / "t.tex")
    # A minimal TeX has no booktabs, and its three rules are all that the table uses.
    rules = "".join(rf"\let\{name}rule\hline" for name in ("top", "mid", "bottom"))
    source = rf"\documentclass{{article}}{rules}\begin{{document}}\input{{t}}\end{{document}}"
    run = subprocess.run(["pdflatex", "-halt-on-error", source], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout[-800:]
    assert r"my\_claim" in (tmp_path / "t.tex").read_text()


def test_where_a_bound_says_nothing_the_advice_gives_the_least_scale():
    # exp(nμ/λ)·C is below 1 from λ = nμ/ln(1/C) = 10/ln(16/3) = 5.974.
    advice = sweep(VOTES, lam=1, mu=2, trials=100).advice
    assert "Theorem 4.5 is 1 or more. It says something from λ = 5.98." in advice


def test_the_advice_says_when_no_scale_helps():
    advice = sweep(load_scenario(ONE_UNIT), attack="direct", lam=2, trials=100).table(
        all_bounds=True
    )
    assert "theorem-4.4-one-step: (m − 1)C = 1 rules out every λ" in advice
    assert "theorem-4.4-sharp: it needs “two classes”" in advice


def test_smallest_lambda_explains_each_none():
    needs = theorems.smallest_lambda(n=784, m=10, mu=1, C=0.05, rate=0.4)
    assert set(needs.reasons) == {name for name, least in needs.items() if least is None}
    assert needs.reasons["theorem-4.3"].startswith("(m − 1)C = 0.45 rules out every λ")
    assert needs["theorem-4.3-sharp"] > 0  # it falls to 1 − 0.95⁹ = 0.37


MODEL, X, Y = from_exact(VOTES.network), torch.tensor(VOTES.points.floats()), torch.tensor([0])


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ([MODEL, X, Y], {}, "rho is not given"),
        ([MODEL], {"rho": 0.1}, "x is not given"),
        ([VOTES, X, Y], {}, "its own points"),
        ([None], {}, "not NoneType"),
        (["model.pt"], {}, "load_model"),
        ([VOTES], {"laws": []}, "at least one law"),
        ([VOTES], {"laws": "normal"}, "unknown law 'normal'"),
        ([VOTES], {"lam": []}, "1 to 100 scales"),
        ([VOTES], {"lam": [1, 0]}, "above 0"),
        ([VOTES], {"claims": ["theorem-4.5"]}, "not str"),
    ],
)
def test_bad_arguments_are_named(arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        sweep(*arguments, **options)


def test_rate_writes_what_sweep_returns(relubias, curves):
    options = ("--attack", "direct", "--law", "U, gaussian", "--lam", "2,20", "--mu", 1)
    files = ("--plot", "a.pdf", "--csv", "a.csv", "--latex", "a.tex")
    outcome = relubias("rate", ONE_UNIT, *options, *files, "--trials", 4000, "--json")
    assert [row["attack_rate"] for row in outcome.json["rows"]] == [
        row["attack_rate"] for row in curves.as_json()["rows"]
    ]
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")
    assert Path("a.tex").read_text() == curves.to_latex()
    assert Path("a.csv").read_text().startswith("law,lam,rate,")


def test_rate_refuses_a_bad_file_name_before_it_measures(relubias):
    relubias("rate", ONE_UNIT, "--plot", "a.txt").refuses(".pdf, .png or .svg")
    relubias("rate", ONE_UNIT, "--csv", "a", "--latex", "a").refuses("named twice")
    relubias("rate", ONE_UNIT, "--csv", ONE_UNIT).refuses("named twice")


def test_a_sweep_pickles_without_its_model_and_verify_gives_the_same_kind_of_result():
    found = sweep(MODEL, X, Y, rho=VOTES.rho, lam=[10, 100], trials=100)
    stored = pickle.dumps(found)
    assert b"torch.nn" not in stored
    again = pickle.loads(stored)
    assert (again.as_json(), repr(again)) == (found.as_json(), repr(found))
    assert again.plot(Figure().add_subplot()).get_legend()
    result = verify("theorem-4.5", model=MODEL, x=X, y=Y, rho=VOTES.rho, trials=100)
    own = pickle.loads(pickle.dumps(result.sweeps[0]))
    assert (type(own), own.title) == (type(found), "Your network (n = 5, m = 2)")
    at_100 = next(row for row in own.rows if row.lam == 100)
    assert at_100.against("theorem-4.5").value == found.rows[1].against("theorem-4.5").value
