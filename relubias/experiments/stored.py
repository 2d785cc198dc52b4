"""The files that `relubias reproduce` keeps its results in."""

import json
import warnings
from pathlib import Path
from typing import Any

from constructions import files
from relubias.experiments import markdown
from relubias.experiments.choices import SCALES
from theorems.errors import InputError, RelubiasWarning

FOLDER = Path("reproduction")


def save_results(document: dict[str, Any], folder: Path) -> None:
    files.write_atomically(folder / "results.json", files.json_text(document) + "\n")
    files.write_atomically(folder / "results.md", markdown.page(document))


def earlier_results(folder: Path, method: str) -> tuple[dict[str, Any], str]:
    """The folder's results by their ids, and its note, if they were made by the same method."""
    path = folder / "results.json"
    try:
        document = json.loads(files.read_text(path))
        markdown.page(document)  # which reads all that is kept
        if document["method"] == method:
            return {entry["id"]: entry for entry in document["results"]}, document.get("note", "")
        cause = "was made with other settings"
    except FileNotFoundError:
        return {}, ""
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cause = "is damaged"
    message = f"{path} {cause}, and will be replaced; its networks and measurements are kept"
    warnings.warn(message, RelubiasWarning, stacklevel=1)
    return {}, ""


def stored_findings(path: Path | None) -> dict[str, Any] | None:
    """Those in `path`, or else those of the largest scale that has any in the usual folder."""
    if path is None:
        usual = (FOLDER / scale / "results.json" for scale in reversed(SCALES))
        return next(filter(None, (_read_findings(file) for file in usual if file.exists())), None)
    findings = _read_findings(path)
    if findings is None:
        raise InputError(f"{path} has no findings; run `relubias reproduce findings`")
    return findings


def _read_findings(path: Path) -> dict[str, Any] | None:
    with files.reading(path):
        document = files.read_object(files.read_json(path), "it", ("scale", "results"))
        files.check_format(document)
        for entry in files.read_list(document["results"], "results"):
            if files.read_object(entry, "a result", ("id",))["id"] == "findings":
                try:
                    claims = [_read_claim(claim) for claim in entry["claims"]]
                    differences = [str(note) for note in entry["differences"]]
                except (KeyError, TypeError):
                    raise InputError("its findings are damaged") from None
                return {
                    **{key: str(document.get(key, "")) for key in ("scale", "method", "note")},
                    "differences": differences,
                    "claims": claims,
                }
    return None


def _read_claim(stored: dict[str, Any]) -> dict[str, Any]:
    def number(owner: dict[str, Any], key: str) -> float:
        return float(files.read_number(owner[key], key))

    sides = [
        {
            "what": str(side["what"]),
            **{key: number(side, key) for key in ("estimate", "low", "high")},
        }
        for side in stored["accuracies"]
    ]
    words = {key: str(stored[key]) for key in ("claim", "data", "verdict")}
    return {**words, "slack": number(stored, "slack"), "accuracies": sides}
