"""What `relubias audit` prints, and keeps as audit.json."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from montecarlo.intervals import Proportion
from montecarlo.robust_accuracy import AuditRow
from relubias.text.json_output import as_json, fields_as_json, without_empty


@dataclass(frozen=True)
class HeadAudit:
    clean: Proportion | None
    clean_alone: Proportion | None
    rows: Sequence[AuditRow]


@dataclass(frozen=True)
class AuditReport:
    """The first `alone` of the `images` faced every attack."""

    model: str
    data: str
    bounds: str
    seed: int
    confidence: float
    images: int
    alone: int
    mask: str
    attacks: Sequence[str]
    heads: Mapping[str, HeadAudit]


@as_json.register
def _row(row: AuditRow) -> dict[str, Any]:
    return without_empty(fields_as_json(row), "certified")
