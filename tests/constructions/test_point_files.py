from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

from constructions.point_files import parse_points
from theorems import InputError
from theorems.files import read_text

PLAIN = "x,y,label\n0.1,0.25,cat\n1,0.5,big dog\n0,0.75,cat\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "p.csv").write_bytes(text.encode(encoding))
    return parse_points(read_text(tmp_path / "p.csv"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t").replace("\n", "\r\n"),
        PLAIN.replace("\n", ",,\n,,,\n\n"),
        "My points; 2024, final\n\n" + PLAIN,
        "Points,,\n" + PLAIN.partition("\n")[2],
        PLAIN.partition("\n")[2],
        "sep=;\n" + PLAIN.replace(",", " ; "),
        'Label,0,1\ncat,"0,1","0,25"\n"big dog",1,"0,5"\ncat,0,"0,75"',
        ",x,y,label\n0,.1,2.5e-1,cat\n1,1.0,1/2,big dog\n2,0,+0.75,cat\n",
        "ID,x,labels,y\n1,0.1,cat,0.25\n2,1,big dog,0.5\n3,0,cat,0.75\n",
        ",0,1,2\n0,0.1,0.25,cat\n1,1,0.5,big dog\n2,0,0.75,cat\n",
    ],
    ids=range(12),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    table = read(tmp_path, text, encoding)
    assert table.points == [[F(1, 10), F(1, 4)], [1, F(1, 2)], [0, F(3, 4)]]
    assert table.labels == ["cat", "big dog", "cat"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.l,0.25,cat\n1,0.5,dog\n", "line 1, column 1 is"),
        ("0.1,cat\n1,0.5,dog\n0,0,cat\n", "line 1 is empty in column 3"),
        (PLAIN.replace("0.5", ""), "line 3, column 2"),
        (PLAIN.replace("0.5", "NaN"), "line 3, column 2"),
        (PLAIN.replace(".", ","), "decimal commas need semicolons"),
        ("0,5;a\n1.234;b\n", "one decimal mark"),
        ('"1,234",a\n5,b\n', "decimals or thousands"),
        ("0.5,fine,a\n0.1,late,b\n", "column 2 has no numbers"),
        ("x,y,label\n", "no line has numbers"),
        ("label,x,LABEL\n1,0,1\n", "two columns"),
        ("PK\0\0", "not a text file"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_a_column_that_counts_the_rows_gets_a_note(tmp_path):
    table = read(tmp_path, "No,x,label\n1,0.5,a\n2,0.1,b\n3,0,a\n4,1,b\n")
    assert table.notes == ["Column 1 was read as a coordinate. If it names the rows, head it 'id'."]


@given(st.integers(0, len(PLAIN)), st.integers(0, 6), st.text(',;"\n\r\t .-0x', max_size=4))
def test_a_damaged_table_is_read_or_refused(tmp_path_factory, start, cut, junk):
    try:
        table = read(tmp_path_factory.getbasetemp(), PLAIN[:start] + junk + PLAIN[start + cut :])
        outcome = len(table.points) == len(table.labels) and len(set(map(len, table.points))) == 1
    except InputError as refusal:
        outcome = bool(str(refusal))
    assert outcome


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,label\nnan,cat\n0.5,dog\n", "line 2, column 1"),
        ("x,kind\nnan,cat\n0.5,dog\n", "line 2, column 1"),
        ("#DIV/0!,cat\n0.5,dog\n1,dog\n", "line 1, column 1"),
        ("x,label\nhalf,cat\n0.5,dog\n", "line 2, column 1"),
        ("half,dog\n0.5,dog\n1,cat\n", "line 1, column 1"),
        ("x,y,z,label\n1,0.4,,\n0,0,0,a\n", r"line 2 is empty in column 3 \('z'\) and column 4"),
    ],
)
def test_a_row_that_could_be_data_is_refused_and_not_skipped(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_points(text)


def test_a_remark_as_wide_as_the_table_gets_a_note():
    assert parse_points("label,x\n#,0.2\na,0.5\nb,1\n").notes == ["Line 2 was skipped as a remark."]


WIDE = "name,Species,x,y,remark\nann,cat,0.1,0.25\nbo,big dog,1,0.5,ill\ncy,cat,0,0.75,\n"


@pytest.mark.parametrize(
    ("text", "label", "ignored"),
    [
        (WIDE, "Species", ["name", "remark"]),
        ("Pets\n" + WIDE, "species", ["1", "5"]),
        ("cat,0.1,0.25\nbig dog,1,0.5\ncat,0,0.75\n", "1", []),
        ("x,y,kind,label\n0.1,0.25,cat,a\n1,0.5,big dog,b\n0,0.75,cat,c\n", None, ["label"]),
    ],
)
def test_columns_are_named_and_left_out(text, label, ignored):
    table, plain = parse_points(text, label, ignored), parse_points(PLAIN)
    assert (table.points, table.labels) == (plain.points, plain.labels)


def test_a_column_that_is_not_there_is_named_beside_those_that_are():
    with pytest.raises(InputError, match=r"'Specie' \(did you mean 'Species'.*name, Species, x"):
        parse_points(WIDE, "Specie", ["name", "remark"])
    with pytest.raises(InputError, match="holds the labels"):
        parse_points(WIDE, "Species", ["2", "remark"])


def test_the_limit_counts_cells(monkeypatch):
    monkeypatch.setattr("constructions.point_files.MOST_CELLS", 12)
    assert len(parse_points("0,1,a\n" * 4).points) == 4
    with pytest.raises(InputError, match="12 cells"):
        parse_points("0,1,a\n" * 5)


def test_numbered_columns_over_a_named_label_are_a_header():
    assert parse_points("0,1,target\n.1,.2,0\n.5,.6,1\n").labels == ["0", "1"]
    assert "read as a point" in parse_points("0,1,target\n.1,.2,a\n.5,.6,b\n").notes[0]
