"""The paper's figures beside ours, as the document that `relubias reproduce` keeps."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from montecarlo.robust_accuracy import proportion_of
from relubias.experiments.choices import TITLES, TOLERANCE
from relubias.experiments.findings import FINDINGS, ExperimentalClaim
from relubias.experiments.metrics import Metric
from relubias.experiments.tables import FIGURES, TABLES, Cell, Trajectory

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


def agrees(paper: float, ours: dict[str, Any]) -> bool:
    return bool(ours["low"] - TOLERANCE <= paper / 100 <= ours["high"] + TOLERANCE)


def result_of(target: str, evaluator: "Evaluator") -> dict[str, Any]:
    """Its `differences` say where it is not like for like with the paper."""
    datasets = evaluator.workspace.scale.datasets
    common = {"id": target, "differences": _differences(metrics_of(target, datasets), evaluator)}
    if target in TABLES:
        table = TABLES[target].on(datasets)
        rows = [
            {"name": name, "cells": [_cell(cell, evaluator) for cell in row]}
            for name, row in table.rows.items()
        ]
        return {**common, "title": table.title, "columns": list(table.columns), "rows": rows}
    if target in FIGURES:
        return common | _figure(FIGURES[target], evaluator)
    claims = [_claim(finding, evaluator) for finding in FINDINGS if finding.data in datasets]
    return {**common, "title": "The experimental claims", "claims": claims}


def _differences(metrics: Iterable[Metric], evaluator: "Evaluator") -> list[str]:
    notes = []
    for network in dict.fromkeys(metric.network for metric in metrics):
        notes += [*evaluator.workspace.differences(network), evaluator.failure_to_learn(network)]
    return list(dict.fromkeys(filter(None, notes)))


def _cell(cell: Cell, evaluator: "Evaluator") -> dict[str, Any]:
    paper, metric = cell.paper, cell.metric
    ours = metric and evaluator.proportion(metric)
    learnt = metric and not evaluator.failure_to_learn(metric.network)
    return {
        "paper": paper,
        "ours": ours,
        "agrees": agrees(paper, ours) if ours and learnt and paper is not None else None,
        "like_for_like": metric is not None and not _differences([metric], evaluator),
        "quoted": metric is None and paper is not None,
    }


def _figure(figure: Trajectory, evaluator: "Evaluator") -> dict[str, Any]:
    found = evaluator.counts(figure.metric)
    ours = proportion_of(
        found["count"] if figure.most else found["of"] - found["count"], found["of"]
    )
    learnt = not evaluator.failure_to_learn(figure.metric.network)
    clear = ours and not ours["low"] <= 0.5 <= ours["high"]
    return {
        "title": figure.title,
        "remark": figure.remark,
        "ours": ours,
        "agrees": ours["low"] > 0.5 if ours and learnt and clear else None,
        "example": found.get("example"),
    }


def _claim(finding: ExperimentalClaim, evaluator: "Evaluator") -> dict[str, Any]:
    compared = (finding.first, finding.second)
    sides = [{"what": what, **(evaluator.proportion(metric) or {})} for what, metric in compared]
    failed = any(evaluator.failure_to_learn(metric.network) for _, metric in compared)
    return {
        "claim": finding.claim,
        "data": TITLES[finding.data],
        "verdict": "open" if failed else finding.verdict(*sides),
        "slack": finding.slack,
        "accuracies": sides,
    }
