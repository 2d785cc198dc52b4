"""`compare`, and the one panel that every figure of rates is made of."""

import csv
import math
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from torch import nn

from constructions.scenario import Scenario
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.class_pairs import closest_pair, on_pair
from montecarlo.rates.trials import ChanceTrials
from montecarlo.sweeps.experiment import Experiment
from relubias import compare, sweep
from theorems import InputError
from theorems.ledger.small_scenarios import ONE_UNIT, counting_votes, far_corner, traps
from torch_impl import BiasClassifier

VOTES = Scenario.from_dict(counting_votes(5, 4))
THEOREMS = [f"theorem-4.{number}" for number in range(1, 7)]


@pytest.fixture(scope="module")
def found():
    """The witness against Theorems 4.1 and 4.4. Its point has the norm 1/2."""
    return compare(Scenario.from_dict(ONE_UNIT), steps=1, trials=500)


def at(curves, lam):
    return next(row for row in curves.rows if row.lam == lam)


def test_each_theorem_has_its_own_law_attack_and_classes(found):
    settings = [(c.laws[0], c.conditions.attack, c.conditions.m) for c in found.values()]
    assert list(found) == THEOREMS
    assert settings == [
        ("M", "direct", 3),
        ("M", "fgsm", 2),
        ("M", "fgsm", 3),
        ("U", "multistep", 3),
        ("U", "fgsm", 2),
        ("U", "fgsm", 3),
    ]
    # By hand: the rates 3/4 and 2/3 against C = 1/2, and chance itself with two classes.
    rates = [str(at(found[name], 100).rate.exact) for name in THEOREMS[:2] + THEOREMS[3:4]]
    assert rates == ["3/4", "1/2", "2/3"]
    assert at(found["theorem-4.1"], 100).best.value == 3 / 4
    assert "classes 0 and 1" in found["theorem-4.5"].title


def test_theorems_on_the_same_classes_sample_chance_once(monkeypatch):
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(30, 8), nn.ReLU(), nn.Linear(8, 3)), torch.randn(40, 30)
    y, sampled, tallies = torch.arange(40) % 3, [], ChanceTrials.tallies
    model.register_buffer("unused", torch.eye(4).to_sparse())  # which has no plain bytes to digest
    monkeypatch.setattr(Experiment, "rare", None)
    monkeypatch.setattr(
        ChanceTrials, "tallies", lambda job, block: sampled.append(job) or tallies(job, block)
    )
    found = compare(model, x, y, rho=1, lam=10, trials=200)
    assert [job.setup.m for job in sampled] == [3, 2]
    assert found["theorem-4.6"].chance == sweep(model, x, y, rho=1, lam=10, trials=200).chance


def test_it_draws_six_panels_that_say_what_fails(found):
    axes = Figure(figsize=(10, 7)).subplots(2, 3)
    assert found.plot(axes).shape == (2, 3)
    assert axes[0, 0].get_title().startswith("Theorem 4.1 (refuted)")
    assert "points of norm 1" in " ".join(axes[0, 2].texts[-1].get_text().split())
    with pytest.raises(InputError, match="6 Axes"):
        found.plot(axes[0])


def test_its_files_hold_every_row_and_it_pickles(found, tmp_path):
    found.to_csv(tmp_path / "t.csv")
    lines = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8").splitlines()))
    assert len(lines) == sum(len(curves.rows) for curves in found.values())
    line = next(x for x in lines if (x["theorem"], x["lam"]) == ("theorem-4.1", "100"))
    assert (line["best"], line["best_claim"], line["blind"]) == (
        "0.75",
        "theorem-4.1-repaired",
        "0.75",
    )
    assert found.to_latex().count(r"\begin{tabular}") == 6
    found.to_figure(tmp_path / "f.pdf")
    assert (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_a_pair_of_a_module_keeps_its_two_logits_and_its_own_points():
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(4, 9), nn.ReLU(), nn.Linear(9, 5)), torch.rand(10, 4)
    setup = AttackSetup(model, x, torch.arange(10) % 5, 0.1)
    two = on_pair(setup, (3, 1))
    torch.testing.assert_close(two.bias, BiasClassifier(model)(x)[[1, 3, 6, 8]][:, [1, 3]])
    assert two.y.tolist() == [0, 1, 0, 1]
    nn.init.zeros_(model[2].weight)
    model[2].bias.data = torch.tensor([0.0, 0, 5, 0, 4])
    assert closest_pair(AttackSetup(model, x, torch.arange(10) % 5, 0.1)) == (2, 4)


@pytest.mark.parametrize(
    ("classes", "cause"),
    [((1, 1), "two different"), ((0, 3), "at most 2"), (1, "a pair"), ((1, 2), "no point has")],
)
def test_a_bad_pair_is_named(classes, cause):
    with pytest.raises(InputError, match=cause):
        compare(Scenario.from_dict(ONE_UNIT), classes=classes)


@pytest.mark.slow
def test_with_no_arguments_the_command_draws_the_digits_and_replaces_no_file(relubias):
    Path("compare.png").write_text("mine")
    outcome = relubias("compare", "--trials", 200, "--lam", 100, "--classes", "3,8", "--json")
    assert outcome.json["classes"] == [3, 8]
    assert [panel["n"] for panel in outcome.json["panels"]] == [64] * 6
    assert Path("compare.png").read_text() == "mine"
    assert Path("compare-2.png").read_bytes().startswith(b"\x89PNG")
    relubias("compare", "--data", "mnist").refuses("--data goes with a checkpoint")


def test_the_scales_run_from_unmasked_to_where_the_bound_meets_the_rate():
    first, *_, last = rows = sweep(VOTES, trials=100).rows
    assert (first.rate.exact, 100 in [row.lam for row in rows]) == (1, True)
    assert last.rate.estimate <= last.best.value < 1.1 * 3 / 16
    large = Scenario.from_dict(
        counting_votes(5, 4) | {"layers": scaled(counting_votes(5, 4), 10**9)}
    )
    first, *_, last = rows = sweep(large, trials=100).rows
    assert (first.lam, first.rate.exact, len(rows) <= 12) == (100, 1, True)
    assert last.best.value < 1.1 * 3 / 16


def scaled(scenario, factor):
    hidden, last = scenario["layers"]
    weight = [[str(Fraction(w) * factor) for w in row] for row in last["weight"]]
    return [hidden, {"weight": weight, "bias": [str(Fraction(b) * factor) for b in last["bias"]]}]


def drawn(curves, size=(3.3, 2.6), **options):
    figure = Figure(figsize=size, layout="constrained")
    ax = curves.plot(figure.add_subplot(), **options)
    figure.draw_without_rendering()
    return ax, [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_panel_shows_four_things_and_the_blind_rate_where_it_differs():
    four = ["measured rate", "Theorem 4.5", "best proved bound", "chance"]
    assert drawn(sweep(VOTES, trials=100))[1] == four
    curves = sweep(Scenario.from_dict(ONE_UNIT), attack="direct", trials=100)
    assert drawn(curves)[1] == ["measured rate", "Theorem 4.4 (refuted)", *four[2:], "blind rate"]
    assert "theorem-4.4-repaired" in drawn(curves, all_bounds=True)[1]


@pytest.mark.parametrize("laws", [["U"], ["U", "M", "gaussian"]])
def test_the_legend_has_at_most_five_entries_and_covers_no_data(laws):
    ax, labels = drawn(sweep(Scenario.from_dict(far_corner(3, 3)), laws=laws, trials=2000))
    points = np.vstack([line.get_transform().transform(line.get_xydata()) for line in ax.lines])
    notes = [text for text in ax.texts if text.get_style() == "italic"]
    boxes = [each.get_window_extent() for each in (ax.get_legend(), *notes)]
    assert len(labels) <= 5
    assert np.nanmax(points[:, 1]) < min(box.y0 for box in boxes)
    assert max(box.x1 for box in boxes) <= ax.bbox.x1
    assert "chance" in [*labels, *(text.get_text() for text in ax.texts)]


def test_rates_that_span_decades_get_a_log_axis():
    rare = Scenario.from_dict(counting_votes(10, 10))
    assert [drawn(sweep(s, trials=100))[0].get_yscale() for s in (VOTES, rare)] == ["linear", "log"]


def test_the_table_fits_100_columns_and_the_advice_two_lines():
    curves = sweep(Scenario.from_dict(far_corner(3, 3)), laws=["U", "M", "gaussian"], trials=500)
    assert max(map(len, repr(curves).splitlines()[: len(curves.rows) + 1])) <= 100
    assert len(curves.advice) <= 2
    assert "theorem-4.6-sharp" in curves.table(all_bounds=True).splitlines()[0]


def test_a_sweep_over_q_has_the_bound_of_each_budget():
    setting = {"attack": "two-query", "fresh_masks": True, "trials": 500}
    curves = sweep(VOTES, queries=[8, 2], **setting)
    assert [(row.queries, row.lam) for row in curves.rows] == [(2, 100), (8, 100)]
    for row in curves.rows:  # ten entries of 1/2
        bound = row.against("any-attacker-U")
        assert math.isclose(bound.value, row.blind.estimate + row.queries * 5 / 200)
        assert bound.high >= row.blind.high + row.queries * 5 / 200
    assert drawn(curves)[0].get_xlabel() == "queries q"
    one_mask = sweep(VOTES, attack="two-query", lam=100, trials=100)
    assert one_mask.rows[0].best is None
    assert one_mask.advice == ["any-attacker-U: it needs a fresh mask for each query."]


def test_clipped_pgd_obeys_its_theorem_only_if_its_steps_reach_the_radius():
    def bound(step_size):
        setting = {"attack": "pgd", "steps": 3, "clip": True, "lam": 1000, "trials": 2000}
        (row,) = sweep(Scenario.from_dict(traps(3)), step_size=step_size, **setting).rows
        return row.rate, row.against("theorem-4.4-clipped")

    rate, reaching = bound(0.1)
    assert rate.estimate < 0.01 > reaching.value
    rate, short = bound(0.05)  # each coordinate ends in a trap half of the time
    assert (short.failed_hypothesis, rate.low < 7 / 8 < rate.high) == ("steps that reach ρ", True)
