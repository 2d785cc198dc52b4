"""The files that `relubias reproduce` keeps its results in."""

import json
import warnings
from pathlib import Path
from typing import Any

from constructions import parsing
from relubias.experiments import markdown
from relubias.experiments.choices import SCALES
from theorems import files
from theorems.errors import InputError, RelubiasWarning

FOLDER = Path("reproduction")


def save_results(document: dict[str, Any], folder: Path) -> None:
    files.write_atomically(folder / "results.json", files.json_text(document) + "\n")
    files.write_atomically(folder / "results.md", markdown.page(document))


def with_earlier_results(document: dict[str, Any], folder: Path) -> dict[str, Any]:
    """`document` with the folder's results and note, if they have the same method and data.

    Any others are moved to a folder of their own.
    """
    try:
        earlier = json.loads(files.read_text(folder / "results.json"))
        markdown.page(earlier)  # which reads all that is kept
        data, cause = earlier.get("data", {}), ""
        if earlier["seed"] != document["seed"]:
            cause = f"is from the seed {earlier['seed']}"
        elif earlier["method"] != document["method"]:
            cause = "is from other settings, or another torch or device"
        elif earlier.get("versions") != document["versions"]:
            cause = "is from other versions of relubias or its libraries"
        elif not data or data | document["data"] != document["data"] | data:
            cause = "is from other data"
    except FileNotFoundError:
        return document
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cause = "is damaged"
    if cause:
        message = f"{folder / 'results.json'} {cause}, so it is moved to {_set_aside(folder)}"
        warnings.warn(message, RelubiasWarning, stacklevel=1)
        return document
    return {
        **document,
        "data": data | document["data"],
        "note": earlier.get("note", ""),
        "results": earlier["results"],
    }


def _set_aside(folder: Path) -> Path:
    return files.set_aside(folder, [*folder.glob("figure-*.png"), *folder.glob("results.*")])


def stored_findings(path: Path | None) -> dict[str, Any] | None:
    """Those in `path`, or else those of the largest scale that has any in the usual folder."""
    if path is None:
        usual = (FOLDER / scale / "results.json" for scale in reversed(SCALES))
        return next(filter(None, (_findings_if_sound(f) for f in usual if f.exists())), None)
    findings = _read_findings(path / "results.json" if path.is_dir() else path)
    if findings is None:
        raise InputError(f"{path} has no findings; run `relubias reproduce findings`")
    return findings


def _findings_if_sound(path: Path) -> dict[str, Any] | None:
    """A file that nobody asked for must not stop the run."""
    try:
        return _read_findings(path)
    except InputError as cause:
        warnings.warn(f"{cause}; the report goes without it", RelubiasWarning, stacklevel=1)
        return None


def _read_findings(path: Path) -> dict[str, Any] | None:
    with files.reading(path):
        document = parsing.read_object(parsing.read_json(path), "it", ("scale", "results"))
        parsing.check_format(document)
        for entry in parsing.read_list(document["results"], "results"):
            if parsing.read_object(entry, "a result", ("id",))["id"] == "findings":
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
        return float(parsing.read_number(owner[key], key))

    sides = [
        {
            "what": str(side["what"]),
            **{key: number(side, key) for key in ("estimate", "low", "high")},
        }
        for side in stored["accuracies"]
    ]
    words = {key: str(stored[key]) for key in ("claim", "data", "verdict")}
    return {**words, "slack": number(stored, "slack"), "accuracies": sides}
