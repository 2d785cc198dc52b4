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
from theorems.comparison import admits, assumes_unit_norm
from theorems.evidence import Status
from theorems.expected import is_known_false
from theorems.ledger import built_in
from theorems.progress import working
from theorems.sizing import LeastScale
from theorems.symbols import blind, m, n
from torch_impl.attacks.protocol import Attack
from torch_impl.attacks.unclipped import query_count

_CHEAP_MASK_ENTRIES = 2**28


def run_sweep(
    experiment: Experiment,
    laws: Sequence[type[Law]],
    claims: Iterable[RateBound],
    scales: Sequence[Fraction] | None,
    *,
    attacks: Sequence[Attack] = (),
    featured: Sequence[RateBound] | None = None,
    title: str = "",
    confidence: float | None = None,
    with_least_scales: bool = True,
    with_uniformity: bool = True,
) -> Sweep:
    """Without `scales`, it takes those over which the rate and the best bound fall.

    By default, the `featured` claims are the paper's theorem for each law, and the user's own.

    `attacks` are the experiment's attack at several budgets of queries, the least first.

    All the intervals hold together at `confidence`. Without that, each holds at the plan's.
    """
    setup, plan, attacks = experiment.setup, experiment.plan, attacks or [experiment.attack]
    names = [law.name for law in laws]
    claims = [claim for claim in claims if claim.law in names and speaks_of(claim, attacks[0])]
    if confidence is not None:
        covered = (c for c in claims if any(covers(c, attack) for attack in attacks))
        fewer_points = any(map(assumes_unit_norm, covered)) and setup.on_unit_norm is not setup
        count = len(laws) * len(attacks) * (MOST_CHOSEN_SCALES if scales is None else len(scales))
        # A rate and a blind rate in each row, and C; and a test of each row's direction.
        error_each = (1 - confidence) / ((2 * count + 1) * (2 if fewer_points else 1) + count)
        experiment = replace(experiment, plan=replace(plan, confidence=1 - error_each))
    series = [
        _Series(experiment.under(law, attack), [c for c in claims if c.law == law.name])
        for law in laws
        for attack in attacks
    ]
    with_most_queries = series[len(attacks) - 1 :: len(attacks)]
    if featured is None:
        featured = [claim for each in with_most_queries for claim in each.usually_featured()]
    if scales is None:
        own = [pair for each in series for pair in each.covered() if pair[0].id not in built_in()]
        scales = chosen_scales([(each.whole, each.covered()) for each in series], own)
    for each in series:
        each.measure(scales)
    rows = [each.row(lam, with_uniformity) for each in series for lam in scales]
    return Sweep(
        title=title,
        conditions=with_most_queries[0].whole.conditions(claims),
        bias_accuracy=float((setup.labels == setup.y).double().mean()),
        seed=plan.seed,
        confidence=confidence or plan.confidence,
        precision=plan.precision,
        laws=names,
        budgets=[query_count(attack) for attack in attacks],
        scales=list(scales),
        rows=rows,
        featured=[
            each.featured(c, rows) for each in with_most_queries for c in featured if c in each.own
        ],
        least_lambda=[
            s for each in with_most_queries if with_least_scales for s in each.least_scales()
        ],
    )


class _Series:
    """One law and one budget. A claim that assumes |x|∞ = 1 has an experiment on fewer points."""

    def __init__(self, whole: Experiment, claims: Sequence[RateBound]) -> None:
        self.whole = whole
        self.own = {c: whole.for_claim(c) if covers(c, whole.attack) else whole for c in claims}
        self._true = [claim for claim in claims if not is_known_false(claim.id)]

    def covered(self) -> list[tuple[RateBound, Experiment]]:
        """The claims that speak of the attack as it is run, on all the points or on their own."""
        return [
            (claim, own)
            for claim, own in self.own.items()
            if covers(claim, own.attack)
            and not own.why_vacuous(claim)
            and (own is self.whole or claim.id not in built_in())
        ]

    def usually_featured(self) -> list[RateBound]:
        sizes = {m: self.whole.setup.m, n: self.whole.setup.n}
        printed = [c for c in built_in().printed_bounds() if c in self.own and admits(c, sizes)]
        return [*printed[:1], *(claim for claim in self.own if claim.id not in built_in())]

    def featured(self, claim: RateBound, rows: Sequence[Row]) -> ClaimScale:
        """Its least λ takes time to find, and is needed only if no row shows it."""
        statuses = {row.against(claim.id).status for row in rows if row.law == claim.law}
        is_silent = statuses <= {Status.VACUOUS, Status.INAPPLICABLE}
        least = self.own[claim].least_scale(claim) if is_silent else LeastScale(None, None)
        is_printed = claim in built_in().printed_bounds()
        return ClaimScale(**vars(least), claim=claim.id, law=claim.law, is_printed=is_printed)

    def measure(self, scales: Sequence[Fraction]) -> None:
        needed = [self.whole, self.whole.blind]
        for claim, own in self.own.items():
            if not own.why_vacuous(claim):
                needed += [own, own.blind] if claim.mentions(blind) else [own]
        for each in dict.fromkeys(needed):
            each.measure(scales)

    def row(self, lam: Fraction, with_uniformity: bool) -> Row:
        whole = self.whole
        return Row(
            **vars(whole.point(lam)),
            law=whole.law.name,
            queries=query_count(whole.attack),
            blind=whole.blind.measured(lam).best,
            comparisons=[_bound(whole, own, claim, lam) for claim, own in self.own.items()],
            uniformity=_uniformity(whole, lam) if with_uniformity else None,
        )

    def least_scales(self) -> list[ClaimScale]:
        found = {claim: self.own[claim].least_scale(claim) for claim in self._true}
        return [ClaimScale(**vars(least), claim=c.id, law=c.law) for c, least in found.items()]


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
