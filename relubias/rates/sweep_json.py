"""The JSON of a sweep, and of the evidence that holds one."""

from typing import Any

from montecarlo.search.evolution import FoundWitness, NothingFound
from montecarlo.sweeps.rate_evidence import (
    RateReplay,
    SweepEvidence,
    UniformityTest,
    Violation,
)
from montecarlo.sweeps.sweep import Bound, LargestGradient, Row, Sweep
from relubias.text.json_output import as_json, evidence_as_json, fields_as_json, without_empty
from theorems.files import FORMAT


@as_json.register
def _gradient(gradient: LargestGradient) -> dict[str, Any]:
    return without_empty(fields_as_json(gradient), "sampled")


@as_json.register
def _bound(bound: Bound) -> dict[str, Any]:
    optional = ("parameters", "settings", "attack_rate", "random_rate")
    return without_empty(fields_as_json(bound), *optional)


@as_json.register
def sweep_as_json(sweep: Sweep) -> dict[str, Any]:
    def row_as_json(row: Row) -> dict[str, Any]:
        found = fields_as_json(row, "comparisons") | {"bounds": as_json(row.comparisons)}
        found["best"] = as_json(row.best)
        if row.uniformity:
            found["uniformity"]["rejected"] = row.uniformity.p_value < 1 - sweep.confidence
        return found

    return {
        "format": FORMAT,
        "seed": sweep.seed,
        "confidence": sweep.confidence,
        "precision": sweep.precision,
        **as_json(sweep.conditions),
        "laws": list(sweep.laws),
        "budgets": list(sweep.budgets),
        "rows": [row_as_json(row) for row in sweep.rows],
        "least_lambda": [fields_as_json(least, "is_printed") for least in sweep.least_lambda],
    }


@as_json.register
def _sweep_evidence(item: SweepEvidence) -> dict[str, Any]:
    rows = [
        fields_as_json(row, "law", "queries", "comparisons", "uniformity")
        | {"bound": as_json(bound)}
        for row, bound in item.points
    ]
    return {
        **evidence_as_json(item, "sweep", "claim"),
        "network": item.sweep.title,
        "bias_accuracy": item.sweep.bias_accuracy,
        **as_json(item.sweep.conditions),
        "rows": rows,
    }


@as_json.register
def _violation(violation: Violation) -> dict[str, Any]:
    return as_json(violation.point) | fields_as_json(violation, "point")


@as_json.register
def _uniformity(item: UniformityTest) -> dict[str, Any]:
    return evidence_as_json(item, "test") | as_json(item.test)


@as_json.register
def _replay(item: RateReplay) -> dict[str, Any]:
    own = evidence_as_json(item, "conditions", "point")
    return own | as_json(item.conditions) | as_json(item.point)


def witness_as_json(found: FoundWitness | NothingFound) -> dict[str, Any] | None:
    """Its scenario and what its replay measured, as `falsify` gives them."""
    about_the_search = ("kind", "finding", "summary", "searched")
    if isinstance(found, NothingFound):
        return None
    return {key: value for key, value in as_json(found).items() if key not in about_the_search}
