"""The files that `relubias reproduce` keeps its results in."""

import json
import warnings
from dataclasses import replace
from pathlib import Path

from constructions.typed_input import require_few_values
from relubias.experiments import markdown
from relubias.experiments.result_types import Reproduction
from relubias.text.json_output import stored_json
from theorems import files
from theorems.documents import read_document
from theorems.errors import InputError, RelubiasWarning


def save_results(document: Reproduction, folder: Path) -> None:
    files.write_atomically(folder / "results.json", stored_json(document))
    files.write_atomically(folder / "results.md", markdown.page(document))


def read_results(path: Path) -> Reproduction:
    with files.reading(path):
        require_few_values(text := files.read_text(path))
        try:
            stored = json.loads(text)
        except ValueError as cause:
            raise InputError(f"it is not valid JSON: {cause}") from None
        return read_document(Reproduction, stored, "it")


def with_earlier_results(document: Reproduction, folder: Path) -> Reproduction:
    """`document` with the folder's results and note, if they have the same method and data.

    Any others are moved to a folder of their own.
    """
    if not (path := folder / "results.json").exists():
        return document
    try:
        earlier = read_results(path)
        cause = _difference(earlier, document)
    except InputError:
        cause = "is damaged"
    if cause:
        aside = files.set_aside(folder, [*folder.glob("figure-*.png"), *folder.glob("results.*")])
        warnings.warn(f"{path} {cause}, so it is moved to {aside}", RelubiasWarning, stacklevel=1)
        return document
    data = earlier.data | document.data
    return replace(document, data=data, note=earlier.note, results=earlier.results)


def _difference(earlier: Reproduction, document: Reproduction) -> str:
    if earlier.seed != document.seed:
        return f"is from the seed {earlier.seed}"
    if earlier.method != document.method:
        return "is from other settings, or another torch or device"
    if earlier.versions != document.versions:
        return "is from other versions of relubias or its libraries"
    agree = earlier.data and earlier.data | document.data == document.data | earlier.data
    return "" if agree else "is from other data"
