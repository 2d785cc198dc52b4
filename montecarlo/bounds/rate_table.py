"""A user's own victim, set against every bound that speaks of its law and attack."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from montecarlo.bounds.experiment import DIRECTION_DRAWS, Experiment
from montecarlo.rates.exact_victim import ExactVictim
from montecarlo.rates.named_attacks import covers, speaks_of
from theorems.claims import RateBound
from theorems.comparison import assumes_unit_norm
from theorems.files import FORMAT


def rate_table(
    experiment: Experiment, claims: Iterable[RateBound], scales: Sequence[Fraction]
) -> dict[str, Any]:
    """The document that `relubias rate --json` prints.

    Its intervals hold together, at the confidence of the experiment's plan.
    """
    victim, plan, attack = experiment.victim, experiment.plan, experiment.attack
    claims = [c for c in claims if c.law == experiment.law.name and speaks_of(c, attack)]
    measured = [claim for claim in claims if covers(claim, attack)]
    two_samples = any(map(assumes_unit_norm, measured)) and victim.on_unit_norm is not victim
    error_each = (1 - plan.confidence) / ((len(scales) + 1) * (1 + two_samples) + len(scales))
    experiment = replace(experiment, plan=replace(plan, confidence=1 - error_each))
    experiment.measure(scales)
    for claim in measured:
        experiment.for_claim(claim).measure(scales)
    # On a large model, a run of few trials should not spend most of its time on this one test.
    cheap = isinstance(victim, ExactVictim)
    draws = DIRECTION_DRAWS if cheap else max(min(plan.trials // 4, DIRECTION_DRAWS), 64)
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
    settings = {"seed": plan.seed, "confidence": plan.confidence, "precision": plan.precision}
    return {"format": FORMAT, **settings, **experiment.description(), "rows": rows}


def _entry(whole: Experiment, claim: RateBound, lam: Fraction) -> dict[str, Any]:
    experiment = whole.for_claim(claim) if covers(claim, whole.attack) else whole
    entry = experiment.bound_entry(claim, lam)
    entry["points_left_out"] = len(whole.victim) - len(experiment.victim)
    if experiment is not whole:
        entry["attack_rate"] = experiment.measured(lam).best.as_json()
        entry["random_rate"] = experiment.chance.as_json()
    return entry
