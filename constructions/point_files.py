"""Labelled points from a CSV file, as people and spreadsheets really save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from constructions import typed_input
from theorems.errors import InputError, unknown_name

MOST_CELLS = 5_000_000
_DELIMITERS = "\t;|, "
_ROW_NAMES = ("", "id", "index", "unnamed: 0")
_COMMA_NUMBER = re.compile(r"[+−-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2},\d{3}")

_NUMERIC = re.compile(r"[+−-]?[.,]?\d[\d.,/eE+ −-]*")
_NO_NUMBER = re.compile(
    r"[+−-]?(nan|inf|infinity|∞)|na|n/a|null|none|\?|#[\w/]+[!?]?", re.IGNORECASE
)

# A line number, and the cells of that line without the empty ones at its end.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class PointTable:
    """`notes` say what was skipped or assumed, so that nothing is guessed silently.

    `headings` are those of the coordinates, if there is a header.
    """

    points: list[list[Fraction]]
    labels: list[str]
    places: list[str]
    notes: list[str]
    headings: tuple[str, ...] = ()
    label_heading: str = ""


def parse_points(
    text: str,
    label: str | None = None,
    ignored: Sequence[str] = (),
    image_sizes: Collection[int] = (),
    most_cells: int | None = None,
) -> PointTable:
    """The labels are in the column `label`, or in the one headed "label", or else in the last.

    A column is given by its heading, or by its number from 1. Without a header, a row of an
    image's size has its label first.
    """
    delimiter, rows = _split(text, most_cells or MOST_CELLS)
    named = [name for name in (label, *ignored) if name is not None]
    names, body, notes = _header_and_body(rows, named)
    left_out = {_column(name, names) for name in ignored}
    for line, cells in body:
        if len(cells) > len(names):
            raise InputError(
                f"line {line} has {len(cells)} cells, but the table has {len(names)} columns"
                + ("; decimal commas need semicolons between cells" if delimiter == "," else "")
            )
        if empty := [c for c in range(len(cells), len(names)) if c not in left_out]:
            which = " and ".join(_called(column, names) for column in empty[:3])
            raise InputError(
                f"line {line} is empty in {which}{(' and more' if len(empty) > 3 else '')}"
            )
        cells += [""] * (len(names) - len(cells))
    if label is None and not any(names) and len(names) - 1 in image_sizes:
        label = _label_before_pixels(body, notes)
    place = _label_column(names, left_out, notes) if label is None else _column(label, names)
    if place in left_out:
        raise InputError(f"{_called(place, names)} holds the labels, and cannot be left out")
    columns = _coordinate_columns(names, body, {place, *left_out}, notes)
    numbers = _numbers(body, columns, delimiter)
    return PointTable(
        [[numbers[cells[c]] for c in columns] for _, cells in body],
        [cells[place] for _, cells in body],
        [f"line {line}" for line, _ in body],
        notes,
        tuple(_plain(names[column]) for column in columns if any(names)),
        _plain(names[place]),
    )


def _header_and_body(rows: list[Row], named: list[str]) -> tuple[list[str], list[Row], list[str]]:
    """The headings, the rows of data, and a note for each other line that has cells."""
    remarks = [row for row in rows if _is_remark(row[1])]
    rows = [row for row in rows if not _is_remark(row[1])]
    width, headings = _usual_width(rows), {_plain(name) for name in named if not name.isdigit()}
    start = next((i for i, (_, cells) in enumerate(rows) if _is_data(cells, width, headings)), None)
    if start is None:
        raise InputError(
            "no line has numbers in it; each needs a point's coordinates and its label"
        )
    # A row without a number is still data if it follows the header, or has one of the labels.
    labels = {cells[-1] for _, cells in rows[start:]}
    header = next((row for row in rows[:start][::-1] if _is_header(row[1], headings)), None)
    for index, (line, cells) in enumerate(rows[:start]):
        follows = header and line > header[0] and len(cells) == len(header[1])
        if follows or (not header and len(cells) == width and cells[-1] in labels):
            start = index
            break
    first, later = rows[start][1], [cells[-1] for _, cells in rows[start + 1 :]]
    numbered = not header and first[:-1] == [str(column) for column in range(width - 1)]
    if numbered and later and all(map(_NUMERIC.fullmatch, later)):  # as pandas heads a new column
        start += not _NUMERIC.fullmatch(first[-1])
    above, body = rows[:start], rows[start:]
    header = header or next((row for row in above[::-1] if len(row[1]) == width), None)
    notes = [f"Line {row[0]} was skipped as a title." for row in above if row is not header]
    notes += [f"Line {n} was skipped as a remark." for n, cells in remarks if len(cells) == width]
    if not header and numbered and (first[-1] not in later or first[-1] == str(width - 1)):
        notes.append(f"Line {body[0][0]} was read as a point. If it is a header, remove it.")
    return header[1] if header else [""] * width, body, notes


def _plain(heading: str) -> str:
    return unicodedata.normalize("NFC", heading).casefold().strip("# ")


def _column(name: str, names: list[str]) -> int:
    found = [i for i, heading in enumerate(names) if heading == name]
    found = found or [i for i, heading in enumerate(names) if _plain(heading) == _plain(name)]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are headed {name!r}; give the number of one")
    if not found and not (name.isdecimal() and 1 <= int(name) <= len(names)):
        headings = f"one of {', '.join(filter(None, names[:20]))}, or " if any(names) else ""
        raise unknown_name("column", name, names, f"give {headings}a number up to {len(names)}")
    return found[0] if found else int(name) - 1


def _called(column: int, names: list[str]) -> str:
    return f"column {column + 1}" + (f" ({names[column]!r})" if names[column] else "")


def _label_column(names: list[str], left_out: set[int], notes: list[str]) -> int:
    labelled = [column for column in _label_columns(names) if column not in left_out]
    if len(labelled) > 1:
        raise InputError("two columns are headed 'label'")
    if labelled:
        return labelled[0]
    last = max(set(range(len(names))) - left_out, default=0)
    headed = f" ({names[last]!r})" if names[last] else ""
    notes.append(f"No column is headed 'label', so the last one{headed} holds the labels.")
    return last


def _label_before_pixels(body: list[Row], notes: list[str]) -> str:
    firsts, lasts = (Counter(cells[end] for _, cells in body) for end in (0, -1))
    if len(firsts) < len(lasts) and max(firsts.values()) > 0.9 * len(body):
        raise InputError(
            "its first column hardly changes and its last does, so either may hold the labels; "
            "add a header that calls one 'label'"
        )
    notes.append("There is no header, so each row is read as a label and then pixels.")
    return "1"


def _coordinate_columns(
    names: list[str], body: list[Row], others: set[int], notes: list[str]
) -> list[int]:
    columns = []
    for column, name in enumerate(names):
        values = [cells[column] for _, cells in body]
        if column in others or not (name or any(values)):
            continue
        distinct = len(set(values)) == len(values) and (name or all(map(str.isdigit, values)))
        if any(names) and name.casefold() in _ROW_NAMES and distinct:
            notes.append(f"Column {column + 1} names the rows, so it was skipped.")
            continue
        if not any(re.search(r"\d", value) for value in values):
            raise InputError(
                f"{_called(column, names)} has no numbers. Every column but the labels' is a "
                "coordinate: remove it, or head it 'label' (construct has --ignore and --label)"
            )
        if (
            len(values) > 3
            and values[0] in ("0", "1")
            and values == [str(row + int(values[0])) for row in range(len(values))]
        ):
            notes.append(
                f"Column {column + 1} was read as a coordinate. If it names the rows, head it 'id'."
            )
        columns.append(column)
    if not columns:
        raise InputError("there is no column of coordinates beside the labels")
    return columns


def _split(text: str, most_cells: int) -> tuple[str, list[Row]]:
    """By the first delimiter that gives most lines two cells or more."""
    if (lines := max(map(text.count, "\r\n"))) > most_cells:
        raise InputError(f"it has more than the limit of {most_cells:,} lines")
    for delimiter in _DELIMITERS:
        between_cells = re.finditer(" +" if delimiter == " " else re.escape(delimiter), text)
        room = most_cells - lines  # a line has one more cell than delimiters
        if text.count(delimiter) > room and any(islice(between_cells, room, None)):
            raise InputError(f"it has more than the limit of {most_cells:,} cells")
        if delimiter in text:
            rows = _rows(text, delimiter)
            if _usual_width([row for row in rows if not _is_remark(row[1])]) >= 2:
                return delimiter, rows
    raise InputError(
        "each line needs a point's coordinates and its label, with commas between them"
    )


def _rows(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append((reader.line_num, cells))
    except csv.Error as cause:
        raise InputError(f"line {reader.line_num} cannot be read: {cause}") from None
    return rows


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(cells) for _, cells in rows[::-1]).most_common(1)[0][0] if rows else 0


def _is_remark(cells: list[str]) -> bool:
    return bool(re.match(r"#(\s|$)|sep=", cells[0])) and not _label_columns(cells)


def _is_header(cells: list[str], headings: set[str]) -> bool:
    return bool(_label_columns(cells) or headings & set(map(_plain, cells)))


def _label_columns(cells: list[str]) -> list[int]:
    return [
        i for i, cell in enumerate(cells) if cell.casefold().lstrip("# ") in ("label", "labels")
    ]


def _is_data(cells: list[str], width: int, headings: set[str]) -> bool:
    """A damaged first point must be refused, and not skipped as a title or a header."""
    numeric = [bool(_NUMERIC.fullmatch(cell)) for cell in cells]
    dated = re.search(r"\d[-/.]\d+[-/.]\d", cells[0])
    numbered_columns = len(cells) > 1 and cells[:-1] == [
        "",
        *map(str, range(len(cells) - 2)),
    ]  # by pandas
    if _is_header(cells, headings) or numbered_columns or (dated and len(cells) < width):
        return False
    missing = all(map(_NO_NUMBER.fullmatch, cells[:-1]))
    return numeric[0] or (len(cells) == width and (any(numeric) or missing))


def _numbers(body: list[Row], columns: list[int], delimiter: str) -> dict[str, Fraction]:
    """Each distinct cell's value. One file has one decimal mark."""
    places: dict[str, str] = {}
    for line, cells in body:
        for column in columns:
            if cells[column] not in places:
                places[cells[column]] = f"line {line}, column {column + 1}"
    commas = [cell for cell in places if _COMMA_NUMBER.fullmatch(cell)]
    dotted = next((cell for cell in places if "." in cell), None)
    if commas and dotted:
        raise InputError(
            f"{places[commas[0]]} has {commas[0]!r} and {places[dotted]} has {dotted!r}; "
            "use one decimal mark, and no thousands separators"
        )
    if commas and delimiter != ";" and all(map(_THOUSANDS.fullmatch, commas)):
        raise InputError(
            f"{places[commas[0]]} has {commas[0]!r}, whose comma may mark decimals or thousands; "
            "use decimal points, and no thousands separators"
        )
    decimal = {cell: cell.replace(",", ".") for cell in commas}
    return {cell: typed_input.read_number(decimal.get(cell, cell), p) for cell, p in places.items()}
