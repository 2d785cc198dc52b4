"""The paper's figures beside ours, as the document that `relubias reproduce` keeps."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from montecarlo.intervals import Proportion
from montecarlo.robust_accuracy import proportion_of
from relubias.experiments.choices import TITLES, TOLERANCE
from relubias.experiments.findings import FINDINGS, ExperimentalClaim
from relubias.experiments.metrics import Metric
from relubias.experiments.result_types import (
    Accuracy,
    AnyResult,
    CellResult,
    ClaimResult,
    FigureResult,
    FindingsResult,
    RowResult,
    TableResult,
)
from relubias.experiments.tables import FIGURES, TABLES, Cell

if TYPE_CHECKING:
    from relubias.experiments.measuring import Evaluator

TARGETS = (*TABLES, *FIGURES, "findings")


def metrics_of(target: str, datasets: Collection[str]) -> list[Metric]:
    if target in FIGURES:
        found = [FIGURES[target].metric]
    elif target == "findings":
        found = [side[1] for finding in FINDINGS for side in (finding.first, finding.second)]
    else:
        found = [cell.metric for row in TABLES[target].rows.values() for cell in row if cell.metric]
    return [metric for metric in found if metric.network.data in datasets]


def agrees(paper: float, ours: Proportion) -> bool:
    return ours.low - TOLERANCE <= paper / 100 <= ours.high + TOLERANCE


def result_of(target: str, evaluator: "Evaluator") -> AnyResult:
    datasets = evaluator.workspace.scale.datasets
    differences = _differences(metrics_of(target, datasets), evaluator)
    if target in TABLES:
        table = TABLES[target].on(datasets)
        rows = [
            RowResult(name, [_cell(cell, evaluator) for cell in row])
            for name, row in table.rows.items()
        ]
        return TableResult(target, differences, table.title, list(table.columns), rows)
    if target in FIGURES:
        return _figure(target, differences, evaluator)
    claims = [_claim(finding, evaluator) for finding in FINDINGS if finding.data in datasets]
    return FindingsResult(target, differences, "The experimental claims", claims)


def _differences(metrics: Iterable[Metric], evaluator: "Evaluator") -> list[str]:
    notes = []
    for network in dict.fromkeys(metric.network for metric in metrics):
        notes += [*evaluator.workspace.differences(network), evaluator.failure_to_learn(network)]
    return list(dict.fromkeys(filter(None, notes)))


def _cell(cell: Cell, evaluator: "Evaluator") -> CellResult:
    paper, metric = cell.paper, cell.metric
    ours = evaluator.proportion(metric) if metric else None
    learnt = metric and not evaluator.failure_to_learn(metric.network)
    return CellResult(
        paper=paper,
        ours=ours,
        agrees=agrees(paper, ours) if ours and learnt and paper is not None else None,
        like_for_like=metric is not None and not _differences([metric], evaluator),
        quoted=metric is None and paper is not None,
    )


def _figure(target: str, differences: list[str], evaluator: "Evaluator") -> FigureResult:
    figure = FIGURES[target]
    found = evaluator.counts(figure.metric)
    ours = proportion_of(found.count if figure.most else found.of - found.count, found.of)
    learnt = not evaluator.failure_to_learn(figure.metric.network)
    verdict = ours.low > 0.5 if ours and learnt and not ours.low <= 0.5 <= ours.high else None
    return FigureResult(
        target, differences, figure.title, figure.remark, ours, verdict, found.example
    )


def _claim(finding: ExperimentalClaim, evaluator: "Evaluator") -> ClaimResult:
    compared = (finding.first, finding.second)
    shares = ((what, evaluator.proportion(metric)) for what, metric in compared)
    sides = [Accuracy(**vars(share), what=what) for what, share in shares if share]
    failed = len(sides) < 2 or any(evaluator.failure_to_learn(m.network) for _, m in compared)
    verdict = "open" if failed else finding.verdict(*sides)
    return ClaimResult(finding.claim, TITLES[finding.data], verdict, finding.slack, sides)
