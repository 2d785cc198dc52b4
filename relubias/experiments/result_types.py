"""What `relubias reproduce` stores: its counts, and the paper's figures beside ours."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Discriminator, Tag

from montecarlo.intervals import Proportion


@dataclass(frozen=True)
class Example:
    """One image's logits at each step of an attack."""

    label: int
    rival: int | None
    output: list[list[float]]
    bias: list[list[float]]


@dataclass(frozen=True)
class Counts:
    """Of so many images, the `count` that a metric asks for; or under attack, the other two."""

    of: int
    count: int = 0
    correct: int = 0
    robust: int = 0
    example: Example | None = None


@dataclass(frozen=True)
class StoredCounts:
    key: list[object]
    answer: Counts


@dataclass(frozen=True)
class TargetResult:
    """Its `differences` say where it is not like for like with the paper."""

    id: str
    differences: list[str]
    title: str


@dataclass(frozen=True)
class CellResult:
    paper: int | float | None
    ours: Proportion | None
    agrees: bool | None
    like_for_like: bool
    quoted: bool


@dataclass(frozen=True)
class RowResult:
    name: str
    cells: list[CellResult]


@dataclass(frozen=True)
class TableResult(TargetResult):
    columns: list[str]
    rows: list[RowResult]


@dataclass(frozen=True)
class FigureResult(TargetResult):
    remark: str
    ours: Proportion | None
    agrees: bool | None
    example: Example | None


@dataclass(frozen=True)
class Accuracy(Proportion):
    what: str


@dataclass(frozen=True)
class ClaimResult:
    claim: str
    data: str
    verdict: str
    slack: float
    accuracies: list[Accuracy]


@dataclass(frozen=True)
class FindingsResult(TargetResult):
    claims: list[ClaimResult]


AnyResult = TableResult | FigureResult | FindingsResult


def _kind(stored: Any) -> str:
    """So that a fault in a result is named as one of its own kind."""
    return str(stored.get("id")).partition("-")[0] if isinstance(stored, dict) else ""


_StoredResult = Annotated[
    Annotated[TableResult, Tag("table")]
    | Annotated[FigureResult, Tag("figure")]
    | Annotated[FindingsResult, Tag("findings")],
    Discriminator(_kind),
]


@dataclass(frozen=True, kw_only=True)
class Reproduction:
    """What results.json holds. `data` has a digest of each data set."""

    scale: str
    seed: int
    method: str
    versions: dict[str, str] = field(default_factory=dict)
    data: dict[str, str] = field(default_factory=dict)
    note: str = ""
    choices: dict[str, str]
    results: list[_StoredResult]


@dataclass(frozen=True)
class Findings:
    """The part of a reproduction that the report shows."""

    scale: str
    method: str
    note: str
    differences: Sequence[str]
    claims: Sequence[ClaimResult]
