"""The paper's figures beside ours, as the document that `relubias reproduce` keeps."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from montecarlo.robustness import share_of
from relubias.experiments.choices import TITLES, TOLERANCE
from relubias.experiments.findings import FINDINGS
from relubias.experiments.questions import Question
from relubias.experiments.tables import FIGURES, TABLES, Cell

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
    """Each entry's `differences` say where it is not like for like with the paper."""

    def differences(questions: Iterable[Question]) -> list[str]:
        found = (measurer.lab.differences(question.network) for question in questions)
        return list(dict.fromkeys(note for notes in found for note in notes))

    def cell(entry: Cell) -> dict[str, Any]:
        ours = entry.question and measurer.share(entry.question)
        return {
            "paper": entry.paper,
            "ours": ours,
            "agrees": agrees(entry.paper, ours) if ours and entry.paper is not None else None,
            "like_for_like": bool(entry.question)
            and not differences(filter(None, [entry.question])),
            "quoted": entry.question is None and entry.paper is not None,
        }

    common = {"id": target, "differences": differences(questions_of(target))}
    if target in TABLES:
        table = TABLES[target]
        rows = [{"name": name, "cells": list(map(cell, row))} for name, row in table.rows.items()]
        return {**common, "title": table.title, "columns": list(table.columns), "rows": rows}
    if target in FIGURES:
        figure = FIGURES[target]
        found = measurer.answer(figure.question)
        count = found["count"] if figure.most else found["of"] - found["count"]
        ours = share_of(count, found["of"])
        clear = ours and not ours["low"] <= 0.5 <= ours["high"]
        return {
            **common,
            "title": figure.title,
            "remark": figure.remark,
            "ours": ours,
            "agrees": ours["low"] > 0.5 if ours and clear else None,
            "example": found.get("example"),
        }
    claims = []
    for finding in FINDINGS:
        sides = [
            {"what": what, **(measurer.share(q) or {})}
            for what, q in (finding.first, finding.second)
        ]
        claims.append(
            {
                "claim": finding.claim,
                "data": TITLES[finding.data],
                "verdict": finding.verdict(*sides),
                "slack": finding.slack,
                "accuracies": sides,
            }
        )
    return {**common, "title": "The experimental claims", "claims": claims}
