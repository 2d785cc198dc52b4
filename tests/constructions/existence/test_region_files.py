from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from constructions import typed_input
from constructions.existence.shapes import read_regions
from theorems import InputError, files

WHOLE = (Path(__file__).parents[2] / "stored" / "regions-1.json").read_bytes()
JUNK = st.binary(max_size=4) | st.sampled_from([b"[]", b"{}", b"null", b"-1", b"1e999", b'"a"'])


@given(st.integers(0, len(WHOLE)), st.integers(0, 8), JUNK, st.booleans())
def test_damaged_regions_are_read_or_refused(tmp_path_factory, start, cut, junk, rescale):
    path = tmp_path_factory.getbasetemp() / "regions.json"
    path.write_bytes(WHOLE[:start] + junk + WHOLE[start + cut :])
    try:
        with files.reading(path):
            outcome = len(read_regions(typed_input.read_json(path), rescale)[0]) == 4
    except InputError as refusal:
        outcome = "regions.json" in str(refusal)
    assert outcome


@pytest.mark.parametrize("label", ["wall\0", "\x1b[32mwall\x1b[0m"])
def test_a_label_with_an_unseen_character_is_refused(label):
    with pytest.raises(InputError, match=r"regions\[0\].label .* control character"):
        read_regions({"regions": [{"label": label, "box": {"low": [0], "high": [1]}}]})
