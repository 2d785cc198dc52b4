import json
import os
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from constructions import Scenario, load_scenario
from constructions.strategies import scenarios
from theorems import Case, InputError
from theorems.files import json_text, write_atomically
from theorems.ledger.small_scenarios import ONE_UNIT

TEXT = json.dumps(ONE_UNIT)


@given(scenarios())
def test_a_scenario_survives_being_written_and_read(scenario):
    again = Scenario.from_dict(json.loads(json_text(scenario.to_dict())))
    assert (again.labels, again.rho) == (scenario.labels, scenario.rho)
    for x in scenario.points.fractions():
        assert again.network.piece_at(x) == scenario.network.piece_at(x)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_decimals_are_read_exactly_in_any_encoding(tmp_path, encoding):
    text = TEXT.replace('"1/4"', '0.30000000000000000001, "note": "é"')
    (tmp_path / "s.json").write_text(text, encoding)
    assert load_scenario(tmp_path / "s.json").rho == Fraction(3 * 10**19 + 1, 10**20)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"1/4"', '"1/0"', "rho is .* divides by zero"),
        ('"1/4"', "NaN", "rho is NaN"),
        ('"1/4"', "1e999999999", "rho is 1e999999999"),
        ('"1/4"', "-1", "rho must not be negative"),
        ('"1/4"', "true", "rho must be a number"),
        ('"rho"', '"rh0"', "no 'rho'"),
        ('"labels"', '"lables"', "did you mean 'labels'"),
        ('"labels": [0]', '"labels": [3]', "from 0 to 2"),
        ('"labels": [0]', '"labels": [0, 1]', "1 points but 2 labels"),
        ('"labels": [0]', '"labels": [0], "labels": [1]', "twice"),
        ('"labels": [0]', '"labels": [0], "format": 2', "format is 2"),
        ('[["1/2"]]', '[["1/2", 0]]', "2 coordinates"),
        ('[["1/2"]]', '[["1/2"], [0, 0]]', r"points\[1\] has 2 entries"),
        ('["-2/5"]', '["two"]', r"layers\[1\].weight\[1\]\[0\]"),
        ('"1/8", 0, 0', '"1/8", 0', "3 rows of weights but 2 biases"),
        ('"1/4"}', '"1/4",}', "line 1, column"),
        pytest.param(TEXT, "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(TEXT, " ", "empty", id="empty"),
    ],
)
def test_a_bad_scenario_gets_its_file_and_cause_named(tmp_path, old, new, cause):
    (tmp_path / "s.json").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=f"s.json: .*{cause}"):
        load_scenario(tmp_path / "s.json")


@pytest.mark.parametrize("name", ["tanh", "linear"])
def test_an_activation_that_cannot_be_honoured_is_an_error(name):
    with pytest.raises(InputError, match=rf'layers\[0\].activation is "{name}"'):
        Scenario.from_dict(
            json.loads(TEXT.replace('["-5/8"]', f'["-5/8"], "activation": "{name}"'))
        )


@given(st.integers(0, len(TEXT)), st.integers(0, 8), st.binary(max_size=4))
def test_a_damaged_scenario_is_read_whole_or_refused(tmp_path_factory, start, cut, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_bytes(TEXT.encode()[:start] + junk + TEXT.encode()[start + cut :])
    try:
        outcome = len(load_scenario(path).labels) == 1
    except InputError as refusal:
        outcome = "damaged.json" in str(refusal)
    assert outcome


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "file", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_a_case_takes_a_scenario_as_well_as_its_document():
    scenario = Scenario.from_dict(ONE_UNIT)
    assert Case(name="votes", scenario=scenario).scenario == scenario.to_dict()
