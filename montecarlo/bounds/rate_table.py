"""A user's own victim, set against every bound that speaks of its laws and attack."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from montecarlo.bounds.experiment import DIRECTION_DRAWS, Experiment
from montecarlo.bounds.scales import scales_around, telling_scales
from montecarlo.laws import Law
from montecarlo.rates.exact_victim import ExactVictim
from montecarlo.rates.named_attacks import covers, speaks_of
from theorems.claims import RateBound
from theorems.comparison import assumes_unit_norm
from theorems.expected import is_known_false
from theorems.files import FORMAT
from theorems.progress import working

MOST_CHOSEN_SCALES = 8
_CHEAP_MASK_ENTRIES = 2**28


@dataclass(frozen=True)
class RateTable:
    """`document` is what `relubias rate --json` prints. `bounds` pairs claims with their data."""

    document: dict[str, Any]
    scales: Sequence[Fraction]
    bounds: Sequence[tuple[RateBound, Experiment]]


def rate_table(
    experiment: Experiment,
    laws: Sequence[type[Law]],
    claims: Iterable[RateBound],
    scales: Sequence[Fraction] | None,
) -> RateTable:
    """Its intervals hold together, at the confidence of the experiment's plan.

    Without `scales`, it takes those at which the bounds say something.
    """
    victim, plan, attack = experiment.victim, experiment.plan, experiment.attack
    names = [law.name for law in laws]
    claims = [c for c in claims if c.law in names and speaks_of(c, attack)]
    covered = [claim for claim in claims if covers(claim, attack)]
    two_samples = any(map(assumes_unit_norm, covered)) and victim.on_unit_norm is not victim
    points = len(laws) * (MOST_CHOSEN_SCALES if scales is None else len(scales))
    error_each = (1 - plan.confidence) / ((points + 1) * (1 + two_samples) + points)
    experiment = replace(experiment, plan=replace(plan, confidence=1 - error_each))
    under = {law.name: experiment.under(law) for law in laws}
    own = {c: under[c.law].for_claim(c) if c in covered else under[c.law] for c in claims}
    prospects = {c: own[c].prospect(c) for c in claims if not is_known_false(c.id)}
    if scales is None:
        scales = _chosen_scales([(c, own[c]) for c, p in prospects.items() if p.lam], experiment)
    for each in dict.fromkeys([*under.values(), *(e for c, e in own.items() if not e.hopeless(c))]):
        each.measure(scales)
    rows = [
        row
        for name in names
        for row in _rows(under[name], {c: own[c] for c in claims if c.law == name}, scales)
    ]
    document = {
        "format": FORMAT,
        "seed": plan.seed,
        "confidence": plan.confidence,
        "precision": plan.precision,
        **under[names[0]].description(claims),
        "laws": names,
        "rows": rows,
        "least_lambda": [{"claim": c.id, "law": c.law, **vars(p)} for c, p in prospects.items()],
    }
    return RateTable(document, scales, [(claim, own[claim]) for claim in covered])


def _chosen_scales(
    bounds: Sequence[tuple[RateBound, Experiment]], experiment: Experiment
) -> list[Fraction]:
    if not bounds:
        return scales_around(experiment.constants_for(()).gradient)
    scales = telling_scales(bounds, MOST_CHOSEN_SCALES)
    last, gaps = len(scales) - 1, MOST_CHOSEN_SCALES - 1
    return sorted({scales[round(i * last / gaps)] for i in range(gaps + 1)})


def _rows(
    whole: Experiment, bounds: dict[RateBound, Experiment], scales: Sequence[Fraction]
) -> Iterator[dict[str, Any]]:
    # On a large model, a run of few trials should not spend most of its time on this one test.
    cheap = isinstance(whole.victim, ExactVictim)
    fewest = min(max(_CHEAP_MASK_ENTRIES // (whole.victim.m * whole.victim.n), 2), 64)
    draws = DIRECTION_DRAWS if cheap else max(min(whole.plan.trials // 4, DIRECTION_DRAWS), fewest)
    for lam in scales:
        with working(f"testing the direction at λ = {float(lam):g}"):
            test = whole.uniformity(lam, draws)
        yield {
            "law": whole.law.name,
            **whole.row(lam),
            "uniformity": {**test.as_json(), "rejected": test.p_value < 1 - whole.plan.confidence},
            "bounds": [_entry(whole, own, claim, lam) for claim, own in bounds.items()],
        }


def _entry(whole: Experiment, own: Experiment, claim: RateBound, lam: Fraction) -> dict[str, Any]:
    entry = own.bound_entry(claim, lam)
    entry["refuted"] = is_known_false(claim.id)
    entry["points_left_out"] = len(whole.victim) - len(own.victim)
    if own is not whole and not own.hopeless(claim):
        entry["attack_rate"] = own.measured(lam).best.as_json()
        entry["random_rate"] = own.chance.as_json()
    return entry
