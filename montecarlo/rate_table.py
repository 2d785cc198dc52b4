"""A user's own subject, set against every bound that speaks of its law and attack."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from montecarlo.experiments import DIRECTION_DRAWS, Experiment
from montecarlo.parallel.runner import IN_PROCESS, Runner
from montecarlo.precision import Effort
from montecarlo.scenarios import ExactSubject
from montecarlo.subjects import Subject
from theorems.claims import RateBound
from theorems.comparison import assumes_unit_norm
from theorems.files import FORMAT

CONFIDENCE = 0.99


def rate_table(
    subject: Subject,
    claims: Iterable[RateBound],
    *,
    law: str,
    attack: str,
    steps: int,
    scales: Sequence[Fraction],
    effort: Effort,
    seed: int,
    constants: Mapping[Any, Fraction],
    runner: Runner = IN_PROCESS,
) -> dict[str, Any]:
    """The document that `relubias rate --json` prints. Its intervals hold together."""
    claims = [claim for claim in claims if claim.law == law and claim.covers(attack, steps)]
    two_samples = any(map(assumes_unit_norm, claims)) and subject.on_unit_norm is not subject
    error_each = (1 - CONFIDENCE) / ((len(scales) + 1) * (1 + two_samples) + len(scales))
    experiment = Experiment(
        subject, law, attack, steps, effort, seed, 1 - error_each, constants, runner
    )
    experiment.measure(scales)
    for claim in claims:
        experiment.for_claim(claim).measure(scales)
    # On a large model, a run of few trials should not spend most of its time on this one test.
    cheap = isinstance(subject, ExactSubject)
    draws = DIRECTION_DRAWS if cheap else max(min(effort.trials // 4, DIRECTION_DRAWS), 64)
    rows = []
    for lam in scales:
        test = experiment.uniformity(lam, draws)
        rows.append(
            {
                **experiment.row(lam),
                "uniformity": {**test.as_json(), "rejected": test.p_value < error_each},
                "bounds": [_entry(experiment, claim, lam) for claim in claims],
            }
        )
    settings: dict[str, Any] = {"format": FORMAT, "seed": seed, "confidence": CONFIDENCE}
    settings["precision"] = effort.precision
    return {**settings, **experiment.description(), "rows": rows}


def _entry(whole: Experiment, claim: RateBound, lam: Fraction) -> dict[str, Any]:
    experiment = whole.for_claim(claim)
    entry = experiment.bound_entry(claim, lam)
    entry["points_left_out"] = len(whole.subject) - len(experiment.subject)
    if experiment is not whole:
        entry["attack_rate"] = experiment.measured(lam).best.as_json()
        entry["random_rate"] = experiment.chance.as_json()
    return entry
