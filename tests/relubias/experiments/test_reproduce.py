import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from montecarlo.robust_accuracy import proportion_of
from relubias.cli import run
from relubias.experiments import markdown
from relubias.experiments.choices import SCALES
from relubias.experiments.findings import FINDINGS
from relubias.experiments.metrics import PaperNetwork
from relubias.experiments.result_files import read_results
from relubias.experiments.results import TARGETS, agrees, metrics_of
from relubias.experiments.tables import TABLES
from relubias.experiments.workspace import Workspace
from torch_impl import decompose, load_data, load_model, pgd
from torch_impl.data import Split
from torch_impl.training import monitoring

pytestmark = pytest.mark.slow

PUBLISHED = Path(__file__).parents[3] / "docs" / "reproduction"


@pytest.fixture(scope="module", autouse=True)
def _brief_monitor():
    """No table reads the attacks that follow each epoch, and they would take half of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(monitoring, "ATTACK_STEPS", 1)
        patch.setattr(monitoring, "ATTACKED_IMAGES", 8)
        yield


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    """One run of everything, at the smoke scale."""
    folder = tmp_path_factory.mktemp("smoke") / "reproduction"
    assert run(["reproduce", "all", "--out", str(folder)]) == 0
    return folder


def results(folder):
    document = json.loads((folder / "smoke" / "results.json").read_text())
    return {result["id"]: result for result in document["results"]}


def test_every_table_and_figure_is_there_and_none_passes_for_the_papers_scale(smoke):
    found = results(smoke)
    tables, figures = [f"table-{i}" for i in range(1, 13)], [f"figure-{i}" for i in (1, 2, 3)]
    assert list(found) == [*tables, *figures, "findings"]
    cells = [cell for t in tables for row in found[t]["rows"] for cell in row["cells"]]
    # The paper prints 9, 8, 6, 36, 36, 12, 12, 12, 24, 24, 6 and 7; two rows of Table 1 run twice.
    assert sum(cell["paper"] is not None for cell in cells) == 192 + 6
    assert [cell["paper"] for cell in cells if cell["quoted"]] == [57.1, 54.7, 62.7, 67.7, 44]
    assert not any(cell["like_for_like"] for cell in cells)
    assert all((smoke / "smoke" / f"{name}.png").exists() for name in figures)


def test_cells_are_what_the_stored_networks_give(smoke):
    test, found = load_data("digits").test, results(smoke)
    (path,) = (smoke / "smoke" / "models").glob("mnist-lenet5-plain-*")
    parts = decompose(load_model(path), test.x)
    right = [int((p.argmax(1) == test.y).sum()) for p in (parts.linear, parts.bias, parts.output)]
    assert [cell["ours"]["count"] for cell in found["table-1"]["rows"][0]["cells"]] == right

    (path,) = (smoke / "smoke" / "models").glob("mnist-lenet5-trades-*")
    model = load_model(path)
    moved = pgd(model, test.x, test.y, eps=0.2, step_size=0.01, steps=20)
    ours = found["table-4"]["rows"][3]["cells"][1]["ours"]  # on a sample of these images
    assert ours["low"] < (model(moved).argmax(1) != test.y).float().mean() < ours["high"]


def test_a_second_run_repeats_nothing_and_a_broken_one_only_what_it_lacks(smoke, relubias):
    shutil.copytree(smoke, "reproduction")
    before = results(smoke)
    assert "0 networks to train and 0 measurements" in relubias("reproduce", "table-8").err
    assert results(Path("reproduction")) == before
    for answer in Path("reproduction/smoke/answers").iterdir():
        if "lenet5-plain" in answer.read_text():
            answer.write_text("{")
    next(Path("reproduction/smoke/models").glob("mnist-lenet5-plain-*")).unlink()
    again = relubias("reproduce", "table-1", "--json")
    assert "1 network to train and 3 measurements" in again.err
    assert again.json["results"] == [before["table-1"]]


def test_results_and_their_note_outlive_a_run_that_cannot_see_their_data(smoke, relubias):
    shutil.copytree(smoke, "reproduction")
    relubias("reproduce", "table-1", "--note", "From <b>*JPEG*")
    assert relubias("reproduce", "table-1", "--cifar10", "./unplugged").status == 0
    assert results(Path("reproduction")) == results(smoke)
    assert r"From \<b\>\*JPEG\*" in Path("reproduction/smoke/results.md").read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"seed": 0', '"seed": 7', "from the seed 7"),
        ("torch ", "torch 1", "other settings"),
        ('"mnist": "', '"mnist": "0', "other data"),
        ('"cells"', '"x"', "damaged"),
    ],
)
def test_results_of_another_kind_are_set_aside_whole(smoke, relubias, old, new, cause):
    shutil.copytree(smoke, "reproduction")
    stored = Path("reproduction/smoke/results.json")
    stored.write_text(earlier := stored.read_text().replace(old, new))
    assert cause in relubias("reproduce", "table-1").err
    assert list(results(Path("reproduction"))) == ["table-1"]
    assert Path("reproduction/smoke/earlier-1/results.json").read_text() == earlier
    assert Path("reproduction/smoke/earlier-1/figure-1.png").exists()


def test_nothing_is_judged_on_a_network_that_did_not_learn(smoke, relubias):
    shutil.copytree(smoke, "reproduction")

    def with_bias_part_right_on(percent):
        for path in Path("reproduction/smoke/answers").iterdir():
            stored = json.loads(path.read_text())
            if "mnist-lenet5-bias" in stored["key"][0] and stored["key"][1:3] == ["clean", "bias"]:
                stored["answer"] = {"count": percent, "of": 100}
            elif stored["key"][1] == "opposed":  # so that only the accuracy can leave Figure 3 open
                stored["answer"].update(count=90, of=100)
            path.write_text(json.dumps(stored))
        return relubias("reproduce", "table-9", "figure-3", "findings", "--json").json["results"]

    table, figure, findings = with_bias_part_right_on(20)
    assert None not in [figure["agrees"], *(row["cells"][0]["agrees"] for row in table["rows"])]
    assert findings["claims"][0]["verdict"] == "not reproduced"

    table, figure, findings = with_bias_part_right_on(19)
    assert [row["cells"][0]["agrees"] is None for row in table["rows"]] == [0, 0, 0, 1]
    assert "its B_F is 19.0% right" in table["differences"][-1]
    assert (figure["agrees"], findings["claims"][0]["verdict"]) == (None, "open")


def test_only_mnist_itself_passes_for_mnist(real_data, tmp_path):
    real = load_data(real_data / "mnist")
    few, turned = Split(real.test.x[:99], real.test.y[:99]), Split(real.test.x.mT, real.test.y)
    for data, expected in (
        (real, []),
        (replace(real, test=few), ["60,000 training and 99 test images stand for all of MNIST"]),
        (replace(real, test=turned), ["the images are not those of MNIST, or not in its order"]),
        (load_data("digits"), ["images of 1×8×8 stand for MNIST"]),
    ):
        workspace = Workspace("cpu", tmp_path, {}, lambda _, d=data: d, torch.device("cpu"), 0)
        assert workspace.differences(PaperNetwork("mnist", "lenet5", "plain")) == expected


def test_the_report_gains_a_section_when_results_are_present(smoke, relubias):
    assert relubias("verify", "lemma-2.1", "--json").json["experiments"] is None
    shutil.copytree(smoke, "reproduction")
    stored = Path("reproduction/smoke/results.json")
    stored.write_text(stored.read_text().replace("B_F is as accurate", "<b>x</b>"))
    claims = relubias("verify", "lemma-2.1", "--json").json["experiments"]["claims"]
    assert [c["verdict"] for c in claims] == [
        c["verdict"] for c in results(smoke)["findings"]["claims"]
    ]
    assert "&lt;b&gt;x" in Path("report/index.html").read_text()
    stored.write_text(stored.read_text().replace('"accuracies"', '"other"'))
    relubias("verify", "lemma-2.1", "--experiments", stored.parent).refuses(
        "results.json", "has no 'accuracies'"
    )
    unasked = relubias("verify", "lemma-2.1", "--json")
    assert (unasked.json["experiments"], "goes without it" in unasked.err) == (None, True)


@pytest.mark.parametrize(("place", "data"), [("", "cifar10"), ("mnist", "mnist")])
def test_a_published_page_and_its_verdicts_follow_from_its_counts(place, data, relubias):
    folder = PUBLISHED / place
    document = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    assert (folder / "results.md").read_text(encoding="utf-8") == markdown.page(
        read_results(folder / "results.json")
    )
    report = relubias("verify", "lemma-2.1", "--experiments", folder, "--json").json["experiments"]
    findings, counted = (f for f in FINDINGS if f.data == data), document["results"][-1]["claims"]
    assert [claim["verdict"] for claim in report["claims"]] == [
        finding.verdict(*(proportion_of(side["count"], side["of"]) for side in claim["accuracies"]))
        for finding, claim in zip(findings, counted, strict=True)
    ]


def test_the_published_runs_have_each_cell_once_and_no_stand_in_on_mnist():
    published = [
        result
        for path in PUBLISHED.rglob("results.json")
        for result in json.loads(path.read_text(encoding="utf-8"))["results"]
    ]
    assert {result["id"] for result in published} == {*TARGETS}
    cells = [
        ((result["id"], row["name"], column), cell)
        for result in published
        for row in result.get("rows", [])
        for column, cell in zip(result["columns"], row["cells"], strict=True)
    ]
    metrics = {
        (target, name, column): cell.metric
        for target, table in TABLES.items()
        for name, row in table.rows.items()
        for column, cell in zip(table.columns, row, strict=True)
    }
    assert sorted(place for place, _ in cells) == sorted(metrics)
    for place, cell in cells:
        metric = metrics[place]
        assert cell["like_for_like"] == bool(metric and metric.network.data == "mnist")


def test_agreement_and_verdicts_can_go_either_way():
    half = proportion_of(5000, 10_000)  # its interval is [49.02, 50.98]
    assert [agrees(paper, half) for paper in (47.9, 48.1, 51.9, 52.1)] == [False, True, True, False]
    as_accurate = FINDINGS[0]
    verdicts = [as_accurate.verdict(proportion_of(k, 10_000), half) for k in (5200, 4900, 4600)]
    assert verdicts == ["reproduced", "open", "not reproduced"]


def test_the_full_scale_takes_a_step_with_the_papers_architecture(relubias, real_data):
    options = ["--scale", "full", "--mnist", real_data / "mnist", "--estimate", "--device", "cpu"]
    assert relubias("reproduce", "figure-3", *options, "--json").json["seconds"] > 600
    assert not Path("reproduction").exists()


def test_a_scale_of_one_data_set_has_that_sets_cells_and_no_others(smoke, relubias, monkeypatch):
    monkeypatch.setitem(SCALES, "smoke", replace(SCALES["smoke"], epochs={"mnist": 10}))
    shutil.copytree(smoke, "reproduction", ignore=shutil.ignore_patterns("results.*"))
    assert "0 networks to train and 0 measurements" in relubias("reproduce", "all").err
    whole, part = results(smoke), results(Path("reproduction"))
    tables = [f"table-{i}" for i in (1, 2, 4, 6, 7, 8, 9)]
    assert list(part) == [*tables, "figure-1", "figure-3", "findings"]
    assert part["table-4"] == whole["table-4"]
    assert part["table-8"]["rows"] == whole["table-8"]["rows"][:1]
    assert part["table-2"]["columns"] == ["test, MNIST", "strong, MNIST", "worst case, MNIST"]
    assert part["table-2"]["rows"][1]["cells"] == whole["table-2"]["rows"][1]["cells"][:3]
    assert part["findings"]["claims"] == whole["findings"]["claims"][:6]


def test_the_mnist_scale_is_like_for_like(real_data, tmp_path):
    workspace = Workspace(
        "mnist", tmp_path, {"mnist": real_data / "mnist"}, load_data, torch.device("cpu"), 0
    )
    networks = {m.network for t in TARGETS for m in metrics_of(t, workspace.scale.datasets)}
    assert {workspace.recipe(network).model for network in networks} == {"lenet5", "paper-mnist"}
    assert not any(map(workspace.differences, networks))


def test_bad_input_is_named(relubias):
    relubias("reproduce", "table-5", "--scale", "mnist").refuses("leaves out", "table-4")
    relubias("reproduce", "table-13").refuses("table-1 to table-12")
    relubias("reproduce", "all", "--scale", "gpu").refuses("smoke, cpu, mnist, full")
    relubias("reproduce", "all", "--mnist", "").refuses("empty")
    torch.save({}, "nothing")
    relubias("reproduce", "table-1", "--mnist", "nothing").refuses("nothing")


def test_nothing_is_reused_under_another_torch_and_the_method_names_the_true_precision(monkeypatch):
    def workspace():
        sources = {"mnist": "digits"}
        return Workspace("mnist", Path(), sources, load_data, torch.device("cpu"), 0)

    network = metrics_of("table-2", ["mnist"])[0].network
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    native = workspace().name(network)
    assert "paper-mnist with F in bfloat16" in workspace().method()
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    emulated = workspace().name(network)
    assert "bfloat16" not in workspace().method()
    monkeypatch.setattr(torch, "__version__", "9.0")
    assert len({native, emulated, workspace().name(network)}) == 3
