import hashlib
from dataclasses import dataclass
from fractions import Fraction

import pytest

from theorems import InputError, RelubiasWarning
from theorems.files import decode_text, digest
from theorems.records import Record

TABLES = ["0,{0}\n1,b\n", "x,y,label\r\n0.1,0.2,{0}\r\n0.3,0.4,dog\r\n", "0,1;{0}\n0,3;{0}\n"]


@dataclass
class Count:
    count: int


# Guessing by how natural a text looks misreads or refuses each of these in one of the tables.
@pytest.mark.parametrize("label", ["€", "½", "±", "é", "ü", "ÄÖÜ", "°C"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_tables_are_decoded_as_they_were_saved(label, encoding):
    texts = [table.format(label) for table in TABLES]
    assert [decode_text(text.encode(encoding)) for text in texts] == texts


@pytest.mark.parametrize("text", ["0,α\n1,ε\n", "0,−1\n", "0,猫\n", "# coding: cp1252\n0,é\n"])
def test_what_is_valid_utf_8_is_read_as_that(text):
    assert decode_text(text.encode()) == text


def test_one_accent_at_the_end_of_a_long_file_decides_its_encoding():
    text = "0.25,0.5,a\n" * 10**6 + "1,1,é"
    assert decode_text(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        ("0,a\n".encode("utf-16")[:-1], "not a text file"),
    ],
)
def test_what_is_not_text_is_refused(raw, cause):
    with pytest.raises(InputError, match=cause):
        decode_text(raw)


def test_a_digest_is_sha_256_of_the_bytes_or_of_the_json():
    assert digest(b"a", memoryview(b"bc")).startswith("ba7816bf8f01cfea")  # FIPS 180's "abc"
    assert digest(["é", 0.5]) == hashlib.sha256(b'["\\u00e9", 0.5]').hexdigest()


def test_a_digest_tells_parts_apart():
    parts = [(1, 23), (12, 3), ("1", 23), ("a", "b"), ("ab",), (Fraction(1, 3),), (Fraction(1),)]
    assert len({digest(*each) for each in parts}) == len(parts)


def test_a_record_is_found_by_its_key_alone_and_takes_its_folder_with_it(tmp_path):
    folder = tmp_path / "work"
    Record.of(folder, ["a", 1]).write(Count(7))
    found = [Record.of(folder, ["a", n]).read(Count, lambda _: True) for n in (1, 2)]
    assert found == [Count(7), None]
    Record.of(folder, ["a", 1]).discard()
    assert not folder.exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1, "count": -7}', "it was changed"),
        ('{"format": 2, "count": 7}', "reads format 1"),
        ('{"format": 1}', "no 'count'"),
        ('{"format": 1, "cou', "damaged"),
        ("[]", "a JSON object"),
        ("", "empty"),
    ],
)
def test_an_unusable_record_is_named_and_counts_as_absent(tmp_path, text, cause):
    (tmp_path / "r.json").write_text(text)
    with pytest.warns(RelubiasWarning, match=f"r.json cannot be used: .*{cause}"):
        assert Record(tmp_path / "r.json").read(Count, lambda d: d.count > 0) is None
