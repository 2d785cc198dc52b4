"""The findings of an earlier `relubias reproduce`, for the report."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from relubias.experiments.choices import FOLDER, SCALES
from theorems.errors import InputError, RelubiasWarning

if TYPE_CHECKING:
    from relubias.experiments.result_types import Findings


def stored_findings(path: Path | None) -> "Findings | None":
    """Those in `path`, or else those of the largest scale that has any in the usual folder."""
    if path is None:
        usual = (FOLDER / scale / "results.json" for scale in reversed(SCALES))
        return next(filter(None, (_findings_if_sound(f) for f in usual if f.exists())), None)
    findings = _read_findings(path / "results.json" if path.is_dir() else path)
    if findings is None:
        raise InputError(f"{path} has no findings; run `relubias reproduce findings`")
    return findings


def _findings_if_sound(path: Path) -> "Findings | None":
    """A file that nobody asked for must not stop the run."""
    try:
        return _read_findings(path)
    except InputError as cause:
        warnings.warn(f"{cause}; the report goes without it", RelubiasWarning, stacklevel=1)
        return None


def _read_findings(path: Path) -> "Findings | None":
    from relubias.experiments.result_files import read_results  # which loads torch
    from relubias.experiments.result_types import Findings, FindingsResult

    stored = read_results(path)
    for found in stored.results:
        if isinstance(found, FindingsResult):
            return Findings(
                stored.scale, stored.method, stored.note, found.differences, found.claims
            )
    return None
