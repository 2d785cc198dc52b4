"""Files in each stored format, as they were first written. Every later version must read them."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from constructions import Scenario, load_network
from montecarlo.parallel.journal import Journal
from montecarlo.robust_accuracy import sample_images
from relubias.experiments.result_types import StoredCounts
from relubias.experiments.stored_findings import stored_findings
from theorems.records import Record
from torch_impl import BiasClassifier, certify, load_data, load_model
from torch_impl.data import Split

STORED = Path(__file__).parent / "stored"


def test_networks_keep_their_labels():
    points = load_network(STORED / "network-from-points-1.json")
    assert points.labels([[-5, 2], [15, 4], [5, 3]]).tolist() == [0, 1, 0]
    regions = load_network(STORED / "network-from-regions-1.json")
    assert regions.labels([[0.5, 0.4], [0.6, 0.8], [0.2, 0.5]]).tolist() == [0, 1, 2]


def test_inputs_to_construct_are_still_read(relubias):
    points = relubias("construct", STORED / "points-1.csv", "--rescale", "--json").json
    regions = relubias("construct", STORED / "regions-1.json", "--json").json
    assert (points["classes"], regions["classes"]) == (["cat", "dog"], ["ball", "roof", "wall"])


def test_a_witness_still_replays(relubias):
    (row,) = relubias("rate", STORED / "witness-1.json", "--json").json["rows"]
    assert row["exact_rate"]["exact"] == "2/3"
    assert (row["bounds"][0]["claim"], row["bounds"][0]["status"]) == ("conjecture", "violated")


def test_a_journal_still_gives_its_counts_to_its_own_job_alone():
    journal = Journal(Record(STORED / "journal-1.json"))
    blocks, tally = journal.progress(
        "68095e9386edd7df2d5957dfa03af532ad14ad3d42c706b2c0eb1eef63545096"
    )
    assert (blocks, tally.tolist()) == (2, [[22035, 43501], [22035, 43501]])
    assert journal.progress("another job") is None


def test_a_checkpoint_still_loads_and_gives_its_labels():
    data, model = (
        load_data(STORED / "shades-1.npz"),
        load_model(STORED / "checkpoint-1.safetensors"),
    )
    assert BiasClassifier(model)(data.test.x).argmax(1).tolist() == data.test.y.tolist()


def test_an_unfinished_run_still_resumes(relubias):
    shutil.copy(STORED / "unfinished-1.safetensors", "model.safetensors")
    history = relubias("train", "--resume", "--data", STORED / "shades-1.npz", "--json").json[
        "history"
    ]
    assert (len(history), history[-1]["bias"] > 0.8) == (12, True)
    # What the release that wrote the file reaches in the next epoch; rounding moves it far less.
    assert history[6]["loss"] == pytest.approx(0.71874, abs=1e-3)


def test_stored_measurements_still_open():
    records = [Record(path) for path in (STORED / "answers-1").iterdir()]
    answers = [record.read(StoredCounts, lambda _: True).answer for record in records]
    assert {answer.count for answer in answers} >= {347, 340}


def test_a_seed_still_samples_the_images_that_stored_networks_were_trained_on():
    numbered = Split(torch.zeros(100), torch.arange(100))
    assert sample_images(numbered, 6, seed=3).y.tolist() == [90, 83, 40, 51, 11, 18]


def test_findings_are_still_read():
    findings = stored_findings(STORED / "results-1.json")
    assert (findings.scale, len(findings.claims)) == ("smoke", 12)
    assert findings.claims[0].accuracies[0].estimate == 220 / 360


def test_a_checkpoint_of_interval_training_still_loads_under_its_head():
    test, model = load_data(STORED / "shades-1.npz").test, load_model(STORED / "ibp-1.safetensors")
    assert certify(model, test.x, test.y, 0.02, attacks=[]).certified.sum() == 9


def test_a_scenario_may_name_an_attack_as_format_1_did():
    document = json.loads((STORED / "witness-1.json").read_text("utf-8"))
    assert Scenario.from_dict({**document, "attack": "adaptive+l2"}).settings.attack == "apgd+l2"
