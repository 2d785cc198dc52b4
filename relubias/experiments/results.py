"""The paper's figures beside ours, as the document that `relubias reproduce` keeps."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from montecarlo.robustness import share_of
from relubias.experiments.choices import TITLES, TOLERANCE
from relubias.experiments.findings import FINDINGS, ExperimentalClaim
from relubias.experiments.questions import Question
from relubias.experiments.tables import FIGURES, TABLES, Cell, Trajectory

if TYPE_CHECKING:
    from relubias.experiments.measuring import Measurer

TARGETS = (*TABLES, *FIGURES, "findings")


def questions_of(target: str) -> list[Question]:
    if target in FIGURES:
        return [FIGURES[target].question]
    if target == "findings":
        return [side[1] for finding in FINDINGS for side in (finding.first, finding.second)]
    cells = (cell for row in TABLES[target].rows.values() for cell in row)
    return [cell.question for cell in cells if cell.question]


def agrees(paper: float, ours: dict[str, Any]) -> bool:
    return bool(ours["low"] - TOLERANCE <= paper / 100 <= ours["high"] + TOLERANCE)


def result_of(target: str, measurer: "Measurer") -> dict[str, Any]:
    """Its `differences` say where it is not like for like with the paper."""
    common = {"id": target, "differences": _differences(questions_of(target), measurer)}
    if target in TABLES:
        table = TABLES[target]
        rows = [
            {"name": name, "cells": [_cell(cell, measurer) for cell in row]}
            for name, row in table.rows.items()
        ]
        return {**common, "title": table.title, "columns": list(table.columns), "rows": rows}
    if target in FIGURES:
        return common | _figure(FIGURES[target], measurer)
    claims = [_claim(finding, measurer) for finding in FINDINGS]
    return {**common, "title": "The experimental claims", "claims": claims}


def _differences(questions: Iterable[Question], measurer: "Measurer") -> list[str]:
    notes = []
    for network in dict.fromkeys(question.network for question in questions):
        notes += [*measurer.lab.differences(network), measurer.failure_to_learn(network)]
    return list(dict.fromkeys(filter(None, notes)))


def _cell(cell: Cell, measurer: "Measurer") -> dict[str, Any]:
    paper, question = cell.paper, cell.question
    ours = question and measurer.share(question)
    learnt = question and not measurer.failure_to_learn(question.network)
    return {
        "paper": paper,
        "ours": ours,
        "agrees": agrees(paper, ours) if ours and learnt and paper is not None else None,
        "like_for_like": question is not None and not _differences([question], measurer),
        "quoted": question is None and paper is not None,
    }


def _figure(figure: Trajectory, measurer: "Measurer") -> dict[str, Any]:
    found = measurer.answer(figure.question)
    ours = share_of(found["count"] if figure.most else found["of"] - found["count"], found["of"])
    learnt = not measurer.failure_to_learn(figure.question.network)
    clear = ours and not ours["low"] <= 0.5 <= ours["high"]
    return {
        "title": figure.title,
        "remark": figure.remark,
        "ours": ours,
        "agrees": ours["low"] > 0.5 if ours and learnt and clear else None,
        "example": found.get("example"),
    }


def _claim(finding: ExperimentalClaim, measurer: "Measurer") -> dict[str, Any]:
    compared = (finding.first, finding.second)
    sides = [{"what": what, **(measurer.share(question) or {})} for what, question in compared]
    failed = any(measurer.failure_to_learn(question.network) for _, question in compared)
    return {
        "claim": finding.claim,
        "data": TITLES[finding.data],
        "verdict": "open" if failed else finding.verdict(*sides),
        "slack": finding.slack,
        "accuracies": sides,
    }
