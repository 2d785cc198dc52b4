"""Labelled points from a CSV file, as people and spreadsheets really save them."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from constructions import parsing
from theorems.errors import InputError

MOST_CELLS = 5_000_000
_DELIMITERS = "\t;|, "
_ROW_NAMES = ("", "id", "index", "unnamed: 0")
_COMMA_NUMBER = re.compile(r"[+−-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2},\d{3}")

# A line number, and the cells of that line without the empty ones at its end.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class PointTable:
    """`notes` say what was skipped or assumed, so that nothing is guessed silently."""

    points: list[list[Fraction]]
    labels: list[str]
    places: list[str]
    notes: list[str]


def parse_points(text: str) -> PointTable:
    """The labels are in the column headed `label`, or else in the last one."""
    delimiter, rows = _split(text)
    width = _usual_width(rows)
    start = next((i for i, (_, cells) in enumerate(rows) if _is_data(cells, width)), None)
    if start is None:
        raise InputError(
            "no line has numbers in it; each needs a point's coordinates and its label"
        )
    above, body = rows[:start], rows[start:]
    header = next((row for row in above[::-1] if _label_columns(row[1])), None)
    header = header or next((row for row in above[::-1] if len(row[1]) == width), None)
    names = header[1] if header else [""] * width
    notes = [f"Line {row[0]} was skipped as a title." for row in above if row is not header]
    if not header and body[0][1] == [str(column) for column in range(width)]:
        notes.append(f"Line {body[0][0]} was read as a point. If it is a header, remove it.")
    for line, cells in body:
        if len(cells) != len(names):
            split_numbers = delimiter == "," and len(cells) > len(names)
            raise InputError(
                f"line {line} has {len(cells)} cells, but the table has {len(names)} columns"
                + "; decimal commas need semicolons between cells" * split_numbers
            )
    label = _label_column(names, body, notes)
    columns = _coordinate_columns(names, body, label, notes)
    numbers = _numbers(body, columns, delimiter)
    return PointTable(
        [[numbers[cells[c]] for c in columns] for _, cells in body],
        [cells[label] for _, cells in body],
        [f"line {line}" for line, _ in body],
        notes,
    )


def _label_column(names: list[str], body: list[Row], notes: list[str]) -> int:
    labelled = _label_columns(names)
    if len(labelled) > 1:
        raise InputError("two columns are headed 'label'")
    label = labelled[0] if labelled else len(names) - 1
    if not labelled:
        headed = f" ({names[label]!r})" if names[label] else ""
        notes.append(f"No column is headed 'label', so the last one{headed} holds the labels.")
    spellings = Counter(text.casefold() for text in {cells[label] for _, cells in body})
    for word in sorted(word for word, count in spellings.items() if count > 1):
        notes.append(f"Labels that differ from {word!r} only in case stay apart.")
    return label


def _coordinate_columns(
    names: list[str], body: list[Row], label: int, notes: list[str]
) -> list[int]:
    columns = []
    for column, name in enumerate(names):
        values = [cells[column] for _, cells in body]
        if column == label or not (name or any(values)):
            continue
        distinct = len(set(values)) == len(values) and (name or all(map(str.isdigit, values)))
        if any(names) and name.casefold() in _ROW_NAMES and distinct:
            notes.append(f"Column {column + 1} names the rows, so it was skipped.")
            continue
        if not any(re.search(r"\d", value) for value in values):
            raise InputError(
                f"column {column + 1} has no numbers. Every column but the labels' is a "
                "coordinate: remove it, or head it 'label'"
            )
        if len(values) > 3 and values == [str(row + 1) for row in range(len(values))]:
            notes.append(
                f"Column {column + 1} was read as a coordinate. If it names the rows, head it 'id'."
            )
        columns.append(column)
    if not columns:
        raise InputError("there is no column of coordinates beside the labels")
    return columns


def _split(text: str) -> tuple[str, list[Row]]:
    """By the first delimiter that gives most lines two cells or more."""
    if max(map(text.count, "\r\n")) > MOST_CELLS:
        raise InputError(f"it has more than the limit of {MOST_CELLS:,} lines")
    for delimiter in _DELIMITERS:
        between_cells = re.finditer(" +" if delimiter == " " else re.escape(delimiter), text)
        if text.count(delimiter) > MOST_CELLS and any(islice(between_cells, MOST_CELLS, None)):
            raise InputError(f"it has more than the limit of {MOST_CELLS:,} cells")
        if delimiter in text:
            rows = _rows(text, delimiter)
            if rows and _usual_width(rows) >= 2:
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
            is_remark = cells and re.match(r"#(\s|$)|sep=", cells[0]) and not _label_columns(cells)
            if cells and not is_remark:
                rows.append((reader.line_num, cells))
    except csv.Error as cause:
        raise InputError(f"line {reader.line_num} cannot be read: {cause}") from None
    return rows


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(cells) for _, cells in rows[::-1]).most_common(1)[0][0]


def _label_columns(cells: list[str]) -> list[int]:
    return [
        i for i, cell in enumerate(cells) if cell.casefold().lstrip("# ") in ("label", "labels")
    ]


def _is_data(cells: list[str], width: int) -> bool:
    """A damaged first point must be refused, and not skipped as a title or a header."""
    numeric = [bool(re.fullmatch(r"[+−-]?[.,]?\d[\d.,/eE+ −-]*", cell)) for cell in cells]
    dated = re.search(r"\d[-/.]\d+[-/.]\d", cells[0])
    numbered_columns = cells == ["", *map(str, range(len(cells) - 1))]  # as pandas heads them
    if _label_columns(cells) or numbered_columns or (dated and len(cells) < width):
        return False
    return numeric[0] or (len(cells) == width and any(numeric))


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
    return {cell: parsing.read_number(decimal.get(cell, cell), p) for cell, p in places.items()}
