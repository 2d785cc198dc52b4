"""The one sweep: an attack under some laws and over a range of λ, set against claims."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from montecarlo.laws import Law
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import covers, speaks_of
from montecarlo.sweeps.experiment import DIRECTION_DRAWS, Experiment
from montecarlo.sweeps.scales import MOST_CHOSEN_SCALES, chosen_scales
from montecarlo.sweeps.sweep import Bound, ClaimScale, Row, Sweep
from montecarlo.uniformity_tests import Uniformity
from theorems.claims import RateBound
from theorems.comparison import assumes_unit_norm
from theorems.expected import is_known_false
from theorems.progress import working

_CHEAP_MASK_ENTRIES = 2**28


def run_sweep(
    experiment: Experiment,
    laws: Sequence[type[Law]],
    claims: Iterable[RateBound],
    scales: Sequence[Fraction] | None,
    *,
    title: str = "",
    confidence: float | None = None,
    with_least_scales: bool = True,
    with_uniformity: bool = True,
) -> Sweep:
    """Without `scales`, it takes those at which the true bounds say something.

    All the intervals hold together at `confidence`. Without that, each holds at the plan's.
    """
    setup, plan, attack = experiment.setup, experiment.plan, experiment.attack
    names = [law.name for law in laws]
    claims = [claim for claim in claims if claim.law in names and speaks_of(claim, attack)]
    covered = [claim for claim in claims if covers(claim, attack)]
    if confidence is not None:
        fewer_points = any(map(assumes_unit_norm, covered)) and setup.on_unit_norm is not setup
        points = len(laws) * (MOST_CHOSEN_SCALES if scales is None else len(scales))
        error_each = (1 - confidence) / ((points + 1) * (2 if fewer_points else 1) + points)
        experiment = replace(experiment, plan=replace(plan, confidence=1 - error_each))
    under = {law.name: experiment.under(law) for law in laws}
    own = {c: under[c.law].for_claim(c) if c in covered else under[c.law] for c in claims}
    true_claims = [c for c in claims if with_least_scales and not is_known_false(c.id)]
    least = {claim: own[claim].least_scale(claim) for claim in true_claims}
    if scales is None:
        telling = [(claim, own[claim]) for claim in true_claims if least[claim].lam]
        scales = chosen_scales(telling, experiment)
    needed = (each for claim, each in own.items() if not each.why_vacuous(claim))
    for each in dict.fromkeys([*under.values(), *needed]):
        each.measure(scales)
    rows = [
        Row(
            **vars(whole.point(lam)),
            law=law,
            comparisons=[_bound(whole, own[c], c, lam) for c in claims if c.law == law],
            uniformity=_uniformity(whole, lam) if with_uniformity else None,
        )
        for law, whole in under.items()
        for lam in scales
    ]
    return Sweep(
        title=title,
        conditions=under[names[0]].conditions(claims),
        bias_accuracy=float((setup.labels == setup.y).double().mean()),
        seed=plan.seed,
        confidence=confidence or plan.confidence,
        precision=plan.precision,
        laws=names,
        scales=list(scales),
        rows=rows,
        curves=[
            replace(own[c].curve(c), points_left_out=len(setup) - len(own[c].setup))
            for c in covered
        ],
        least_lambda=[
            ClaimScale(**vars(found), claim=c.id, law=c.law) for c, found in least.items()
        ],
    )


def _uniformity(experiment: Experiment, lam: Fraction) -> Uniformity:
    setup, draws = experiment.setup, DIRECTION_DRAWS
    if not isinstance(setup, ExactSetup):  # a run of few trials should not be mostly this one test
        fewest = min(max(_CHEAP_MASK_ENTRIES // (setup.m * setup.n), 2), 64)
        draws = max(min(experiment.plan.trials // 4, DIRECTION_DRAWS), fewest)
    with working(f"testing the direction at λ = {float(lam):g}"):
        return experiment.uniformity(lam, draws)


def _bound(whole: Experiment, own: Experiment, claim: RateBound, lam: Fraction) -> Bound:
    bound = replace(own.bound(claim, lam), points_left_out=len(whole.setup) - len(own.setup))
    if own is whole or own.why_vacuous(claim):
        return bound
    return replace(bound, attack_rate=own.measured(lam).best, random_rate=own.chance)
