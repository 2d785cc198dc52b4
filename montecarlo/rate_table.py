"""A user's own subject, set against every bound that speaks of its law and attack."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from constructions.files import FORMAT
from montecarlo.experiments import Experiment
from montecarlo.rates import Advance
from montecarlo.subjects import ExactSubject
from theorems.claims import RateBound
from theorems.comparison import assumes_unit_norm

CONFIDENCE = 0.99


def rate_table(
    subject: ExactSubject,
    claims: Iterable[RateBound],
    *,
    law: str,
    attack: str,
    steps: int,
    scales: Sequence[Fraction],
    trials: int,
    seed: int,
    constants: Mapping[Any, Fraction],
    advance: Advance | None = None,
) -> dict[str, Any]:
    """The document that `relubias rate --json` prints. Its intervals hold together."""
    claims = [claim for claim in claims if claim.law == law and claim.covers(attack, steps)]
    two_samples = any(map(assumes_unit_norm, claims)) and subject.on_unit_norm is not subject
    error_each = (1 - CONFIDENCE) / ((len(scales) + 1) * (1 + two_samples) + len(scales))
    experiment = Experiment(
        subject, law, attack, steps, trials, seed, 1 - error_each, constants, advance
    )
    rows = []
    for lam in scales:
        test = experiment.uniformity(lam)
        rows.append(
            {
                **experiment.row(lam),
                "uniformity": {**test.as_json(), "rejected": test.p_value < error_each},
                "bounds": [_entry(experiment, claim, lam) for claim in claims],
            }
        )
    settings = {"format": FORMAT, "seed": seed, "confidence": CONFIDENCE}
    return {**settings, **experiment.description(), "rows": rows}


def _entry(whole: Experiment, claim: RateBound, lam: Fraction) -> dict[str, Any]:
    experiment = whole.for_claim(claim)
    entry = experiment.bound_entry(claim, lam)
    entry["points_left_out"] = len(whole.subject) - len(experiment.subject)
    if experiment is not whole:
        entry["attack_rate"] = experiment.measured(lam).best.as_json()
        entry["random_rate"] = experiment.chance.as_json()
    return entry
