"""A family of bounds, measured over a range of λ on small networks and on a trained one."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from constructions.scenario import Scenario
from montecarlo.laws import law_named
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import attack_names, attack_of, covers, rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.sweeps.experiment import Experiment
from montecarlo.sweeps.scales import telling_scales, unmasked_power
from montecarlo.sweeps.sweep import Sweep
from montecarlo.sweeps.sweeping import run_sweep
from montecarlo.sweeps.trained_network import trained_scenario
from theorems import symbols
from theorems.attack_names import ANY_ATTACK
from theorems.claims import ANY_LAW, Case, Claim, RateBound
from theorems.comparison import admits, assumes_unit_norm
from theorems.errors import InputError
from theorems.expected import is_known_proved
from theorems.law_formulas import bounds_by_law, instances
from theorems.ledger import built_in, small_scenarios
from theorems.sizing import PAPER_CLASSES, PAPER_SCALE
from theorems.verdicts import ERROR_EACH
from torch_impl.attacks.protocol import Attack

OWN = "your network"
_MULTISTEP_STEPS = 3
_MOST_SCALES = {"trained": 8, "small": 14}


@dataclass(frozen=True, eq=False)
class Panel:
    """One network of a family, with the claims that speak of it. It can be measured again."""

    experiment: Experiment
    claims: list[RateBound]
    sweep: Sweep
    trained: bool
    left_out: int
    own: bool


class FamilySweeps:
    """Lays out sweeps. Claims that need the same measurement share it.

    Those in `measured` are swept on the user's `own` setup too.
    """

    def __init__(
        self, plan: SamplingPlan, own: AttackSetup | None = None, measured: Sequence[Claim] = ()
    ) -> None:
        self._on_own = set() if own is None else {claim.id for claim in measured}
        self._plan = replace(plan, confidence=1 - ERROR_EACH)
        self._setups: dict[str, AttackSetup] = {} if own is None else {OWN: own}
        self._experiments: dict[tuple[Any, ...], Experiment] = {}
        self._panels: dict[tuple[RateBound, ...], list[Panel]] = {}

    def panels(self, family: Sequence[RateBound]) -> list[Panel]:
        if tuple(family) not in self._panels:
            general = family[0].law == ANY_LAW
            laid_out = self._under_each_law(family) if general else self._lay_out(family)
            self._panels[tuple(family)] = list(laid_out)
        return self._panels[tuple(family)]

    def _under_each_law(self, family: Sequence[RateBound]) -> Iterator[Panel]:
        """The trained network is slow to measure and far from the bounds, so it gets one law."""
        for index, under in enumerate(zip(*map(instances, family), strict=True)):
            yield from self._lay_out(under, f", under {under[0].law}", with_trained=index == 0)

    def _lay_out(
        self, family: Sequence[RateBound], suffix: str = "", with_trained: bool = True
    ) -> Iterator[Panel]:
        root = family[0]
        cases = {id(case): (claim, case) for claim in family for case in claim.cases}
        for owner, case in cases.values() or [(root, case) for case in _standard_cases(root)]:
            key = json.dumps(case.scenario, sort_keys=True, default=str)
            if key not in self._setups:
                try:
                    self._setups[key] = ExactSetup(Scenario.from_dict(case.scenario))
                except InputError as cause:
                    raise InputError(f"{owner.id}, case {case.name!r}: {cause}") from None
            attack = attack_of(owner, case.steps, name=case.attack or None)
            yield from self._panel(family, case.name + suffix, key, attack, False)
        # The root's attack, and any that a refinement needs and that one does not give it.
        attacks = [_usual_attack(root)]
        for claim in family:
            if not any(covers(claim, attack) for attack in attacks):
                attacks.append(attack_of(claim, 1))
        sizes = (PAPER_CLASSES, *range(2, PAPER_CLASSES))
        classes = next((size for size in sizes if admits(root, {symbols.m: size})), 2)
        names = {PAPER_CLASSES: "digits", 2: "digits, even or odd"}
        key = names.get(classes, f"digits modulo {classes}")
        if key not in self._setups:
            self._setups[key] = ExactSetup(trained_scenario(classes, self._plan.seed))
        for attack in attacks if with_trained else ():
            yield from self._panel(family, key + suffix, key, attack, True)
        # One step where that will do, since only then is a model's G exact.
        fewest = (_usual_attack(claim, 1) for claim in family if claim.id in self._on_own)
        for attack in dict.fromkeys(map(_simplest, fewest)):
            yield from self._panel(family, OWN + suffix, OWN, attack, True)

    def _panel(
        self, family: Sequence[RateBound], name: str, key: str, attack: Attack, trained: bool
    ) -> Iterator[Panel]:
        setup, law = self._setups[key], law_named(family[0].law)
        attack = _simplest(attack)
        whole = self._experiments.setdefault(
            (key, law, attack), Experiment(setup, law, attack, self._plan.seeded_for(key))
        )
        experiment = whole.on_unit_norm if any(map(assumes_unit_norm, family)) else whole
        claims = [c for c in family if covers(c, attack) and admits(c, experiment.facts)]
        if claims:
            most = _MOST_SCALES["trained" if trained else "small"]
            unmasked = Fraction(10) ** min(max(unmasked_power(experiment), -2), 2)
            also = [unmasked, Fraction(PAPER_SCALE)] if trained else []
            scales = telling_scales([(claim, experiment) for claim in claims], most, also)
            left_out = len(setup) - len(experiment.setup)
            sweep = run_sweep(
                experiment,
                [law],
                [*claims, *_proved_beside(claims)] if trained else claims,
                scales,
                featured=claims,
                title=_title(
                    name, experiment, with_attack=family[0].attack_name.base == ANY_ATTACK
                ),
                with_least_scales=key == OWN,
                with_uniformity=False,
            )
            yield Panel(experiment, claims, sweep, trained, left_out, own=key == OWN)


def _proved_beside(claims: Sequence[RateBound]) -> list[RateBound]:
    """The ledger's other bounds that could be the best on a real network."""
    ids, proved = {claim.id for claim in claims}, bounds_by_law(built_in().rate_bounds())
    return [
        c for c in proved if is_known_proved(c.id) and c.id not in ids and not assumes_unit_norm(c)
    ]


def _title(name: str, experiment: Experiment, with_attack: bool) -> str:
    attack, sizes = experiment.attack, f"n = {experiment.setup.n}, m = {experiment.setup.m}"
    if attack.steps > 1:
        sizes += f", k = {attack.steps}"
    if attack.queries:
        sizes += f", q = {attack.queries}"
    name += f", by {attack.full_name}" if with_attack else ""
    return f"{name[:1].upper()}{name[1:]} ({sizes})"


def _simplest(attack: Attack) -> Attack:
    one_step = (attack.full_name, attack.steps) == ("multistep", 1)
    return rate_attack("direct") if one_step else attack


def _usual_attack(claim: RateBound, steps: int = _MULTISTEP_STEPS) -> Attack:
    base = claim.attack_name.base
    is_short = base == "multistep" or (
        claim.mentions(symbols.stride)
        and admits(claim, {symbols.k: steps})
        and attack_of(claim).steps > 1
    )
    return attack_of(claim, steps if is_short else None)


def _standard_cases(claim: RateBound) -> list[Case]:
    """For a claim that brings none of its own."""
    attack, cases = _usual_attack(claim), []
    steps = attack.steps
    if admits(claim, {symbols.m: 2}):
        cases.append(Case(name="votes", scenario=small_scenarios.counting_votes(5, 4)))
        if steps > 1:
            cases.append(Case(name="traps", scenario=small_scenarios.traps(3), steps=steps))
    for name in attack_names(claim)[1:]:
        several = min(rate_attack(name).steps, _MULTISTEP_STEPS)
        cases.append(
            Case(name="one entry", scenario=small_scenarios.ONE_ENTRY, steps=several, attack=name)
        )
    classes = next((c for c in range(3, 101) if admits(claim, {symbols.m: c})), None)
    if classes:
        cases.append(
            Case(name="far corner", scenario=small_scenarios.far_corner(3, classes), steps=steps)
        )
    at_corners = (steps, attack.norm, attack.clip) == (1, "linf", False)
    if attack.weights and at_corners and law_named(claim.law)(1).bands(0):
        if admits(claim, {symbols.m: 2}):
            cases.append(
                Case(name="one winning corner", scenario=small_scenarios.counting_votes(30, 30))
            )
        if classes:
            cases.append(Case(name="far corner", scenario=small_scenarios.far_corner(30, classes)))
    return cases
