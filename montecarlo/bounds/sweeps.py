"""A family of bounds, measured over a range of λ on small networks and on a trained one."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from constructions.scenario import Scenario
from montecarlo.bounds.experiment import Experiment
from montecarlo.bounds.scales import bound_curve, is_rare, telling_scales
from montecarlo.bounds.trained_network import trained_scenario
from montecarlo.laws import law_named
from montecarlo.rates.exact_victim import ExactVictim
from montecarlo.rates.named_attacks import attack_of, covers, rate_attack, split_name
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.victim import Victim
from theorems import symbols
from theorems.claims import ANY_LAW, Case, Claim, RateBound
from theorems.comparison import admits, assumes_unit_norm
from theorems.errors import InputError
from theorems.evaluation import Span
from theorems.laws import instances
from theorems.ledger import networks
from theorems.sizing import PAPER_CLASSES, PAPER_SCALE
from theorems.verdicts import ERROR_EACH
from torch_impl.attacks.protocol import Attack

OWN = "your network"
_MULTISTEP_STEPS = 3
_MOST_SCALES = {"trained": 8, "small": 14}


@dataclass(frozen=True, eq=False)
class Panel:
    """One victim of a family: the claims that speak of it, and the scales it is measured at."""

    name: str
    experiment: Experiment
    claims: list[RateBound]
    scales: list[Fraction]
    trained: bool
    left_out: int
    own: bool = False

    @property
    def title(self) -> str:
        victim, attack = self.experiment.victim, self.experiment.attack
        sizes = f"n = {victim.n}, m = {victim.m}" + f", k = {attack.steps}" * (attack.steps > 1)
        sizes += f", q = {attack.queries}" * bool(attack.queries)
        return f"{self.name[:1].upper()}{self.name[1:]} ({sizes})"

    @property
    def rare(self) -> bool:
        return is_rare(self.experiment)

    def description(self) -> dict[str, Any]:
        victim = self.experiment.victim
        return {
            "network": self.title,
            "own": self.own,
            **self.experiment.description(self.claims),
            "points_left_out": self.left_out,
            "bias_accuracy": float((victim.labels == victim.y).double().mean()),
            "scenario": victim.scenario.to_dict()
            if isinstance(victim, ExactVictim) and not self.trained
            else None,
        }

    def curve(self, claim: RateBound, points: int = 60) -> list[tuple[float, Span | None]]:
        """The bound between the measured scales too; None where a hypothesis fails."""
        return bound_curve(claim, self.experiment, self.scales, points)


class Sweeps:
    """Lays out sweeps. Claims that need the same measurement share it.

    Those in `measured` are swept on the user's `own` victim too.
    """

    def __init__(
        self, plan: SamplingPlan, own: Victim | None = None, measured: Sequence[Claim] = ()
    ) -> None:
        self._on_own = set() if own is None else {claim.id for claim in measured}
        self._plan = replace(plan, confidence=1 - ERROR_EACH)
        self._victims: dict[str, Victim] = {} if own is None else {OWN: own}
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
            for panel in self._lay_out(under):
                if index == 0 or panel.own or not panel.trained:
                    yield replace(panel, name=f"{panel.name}, under {under[0].law}")

    def _lay_out(self, family: Sequence[RateBound]) -> Iterator[Panel]:
        root = family[0]
        cases = [(claim, case) for claim in family for case in claim.cases]
        for owner, case in cases or [(root, case) for case in _standard_cases(root)]:
            key = json.dumps(case.scenario, sort_keys=True, default=str)
            if key not in self._victims:
                try:
                    self._victims[key] = ExactVictim(Scenario.from_dict(case.scenario))
                except InputError as cause:
                    raise InputError(f"{owner.id}, case {case.name!r}: {cause}") from None
            attack = attack_of(owner, case.steps)
            yield from self._panel(family, case.name, key, attack, False)
        # The root's attack, and any that a refinement needs and that one does not give it.
        attacks = [_usual_attack(root)]
        for claim in family:
            if not any(covers(claim, attack) for attack in attacks):
                attacks.append(attack_of(claim, 1))
        sizes = (PAPER_CLASSES, *range(2, PAPER_CLASSES))
        classes = next((size for size in sizes if admits(root, {symbols.m: size})), 2)
        names = {PAPER_CLASSES: "digits", 2: "digits, even or odd"}
        key = names.get(classes, f"digits modulo {classes}")
        if key not in self._victims:
            self._victims[key] = ExactVictim(trained_scenario(classes, self._plan.seed))
        for attack in attacks:
            yield from self._panel(family, key, key, attack, True)
        # One step where that will do, since only then is a model's G exact.
        fewest = (_usual_attack(claim, 1) for claim in family if claim.id in self._on_own)
        for attack in dict.fromkeys(map(_simplest, fewest)):
            yield from self._panel(family, OWN, OWN, attack, True)

    def _panel(
        self, family: Sequence[RateBound], name: str, key: str, attack: Attack, trained: bool
    ) -> Iterator[Panel]:
        victim, law = self._victims[key], law_named(family[0].law)
        attack = _simplest(attack)
        whole = self._experiments.setdefault(
            (key, law, attack), Experiment(victim, law, attack, self._plan.seeded_for(key))
        )
        experiment = whole.on_unit_norm if any(map(assumes_unit_norm, family)) else whole
        claims = [c for c in family if covers(c, attack) and admits(c, experiment.facts)]
        if claims:
            most = _MOST_SCALES["trained" if trained else "small"]
            also = [Fraction(PAPER_SCALE)] * trained
            scales = telling_scales([(claim, experiment) for claim in claims], most, also)
            left_out = len(victim) - len(experiment.victim)
            yield Panel(name, experiment, claims, scales, trained, left_out, own=key == OWN)


def _simplest(attack: Attack) -> Attack:
    one_step = (attack.full_name, attack.steps) == ("multistep", 1)
    return rate_attack("direct") if one_step else attack


def _usual_attack(claim: RateBound, steps: int = _MULTISTEP_STEPS) -> Attack:
    return attack_of(claim, steps if split_name(claim.attack)[0] == "multistep" else None)


def _standard_cases(claim: RateBound) -> list[Case]:
    """For a claim that brings none of its own."""
    attack, cases = _usual_attack(claim), []
    steps = attack.steps
    if admits(claim, {symbols.m: 2}):
        cases.append(Case(name="votes", scenario=networks.counting_votes(5, 4)))
        if steps > 1:
            cases.append(Case(name="traps", scenario=networks.traps(3), steps=steps))
    classes = next((c for c in range(3, 101) if admits(claim, {symbols.m: c})), None)
    if classes:
        cases.append(Case(name="far corner", scenario=networks.far_corner(3, classes), steps=steps))
    if attack.weights and (steps, attack.norm) == (1, "linf") and law_named(claim.law)(1).bands(0):
        if admits(claim, {symbols.m: 2}):
            cases.append(Case(name="one winning corner", scenario=networks.counting_votes(30, 30)))
        if classes:
            cases.append(Case(name="far corner", scenario=networks.far_corner(30, classes)))
    return cases
