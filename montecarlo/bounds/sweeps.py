"""A family of bounds, measured over a range of λ on small networks and on a trained one."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from constructions.scenario import Scenario
from montecarlo.bounds.experiment import Experiment
from montecarlo.bounds.trained_network import trained_scenario
from montecarlo.laws import law_named
from montecarlo.rates.exact_victim import ExactVictim
from montecarlo.rates.named_attacks import attack_of, covers, rate_attack, split_name
from montecarlo.rates.sampling_plan import SamplingPlan
from theorems import symbols
from theorems.claims import ANY_LAW, Case, RateBound
from theorems.comparison import RARE, admits, applicability, assumes_unit_norm
from theorems.errors import InputError
from theorems.evaluation import Span
from theorems.laws import instances
from theorems.ledger import networks
from theorems.sizing import PAPER_CLASSES, PAPER_SCALE
from theorems.verdicts import ERROR_EACH
from torch_impl.attacks.protocol import Attack

_MULTISTEP_STEPS = 3
_MOST_SCALES = {"trained": 8, "small": 14}
_SCALES = [Fraction(d) * Fraction(10) ** power for power in range(-2, 19) for d in (1, 3)]


@dataclass(frozen=True, eq=False)
class Panel:
    """One victim of a family: the claims that speak of it, and the scales it is measured at."""

    name: str
    experiment: Experiment
    claims: list[RateBound]
    scales: list[Fraction]
    trained: bool
    left_out: int

    @property
    def title(self) -> str:
        victim, attack = self.experiment.victim, self.experiment.attack
        sizes = f"n = {victim.n}, m = {victim.m}" + f", k = {attack.steps}" * (attack.steps > 1)
        sizes += f", q = {attack.queries}" * bool(attack.queries)
        return f"{self.name[:1].upper()}{self.name[1:]} ({sizes})"

    @property
    def rare(self) -> bool:
        return _is_rare(self.experiment)

    def description(self) -> dict[str, Any]:
        victim = self.experiment.victim
        assert isinstance(victim, ExactVictim)
        return {
            "network": self.title,
            **self.experiment.description(),
            "points_left_out": self.left_out,
            "bias_accuracy": float((victim.labels == victim.y).double().mean()),
            "scenario": None if self.trained else victim.scenario.to_dict(),
        }

    def curve(self, claim: RateBound, points: int = 60) -> list[tuple[float, Span | None]]:
        """The bound between the measured scales too; None where a hypothesis fails."""
        between = np.geomspace(float(self.scales[0]), float(self.scales[-1]), points)
        scales = sorted({*self.scales, *(Fraction(f"{scale:.3g}") for scale in between)})
        return [(float(scale), _bound(claim, self.experiment, scale)) for scale in scales]


class Sweeps:
    """Lays out sweeps. Claims that need the same measurement share it."""

    def __init__(self, plan: SamplingPlan) -> None:
        self._plan = replace(plan, confidence=1 - ERROR_EACH)
        self._victims: dict[str, ExactVictim] = {}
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
                if index == 0 or not panel.trained:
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

    def _panel(
        self, family: Sequence[RateBound], name: str, key: str, attack: Attack, trained: bool
    ) -> Iterator[Panel]:
        victim, law = self._victims[key], law_named(family[0].law)
        if (attack.full_name, attack.steps) == ("multistep", 1):
            attack = rate_attack("direct")
        whole = self._experiments.setdefault(
            (key, law, attack), Experiment(victim, law, attack, self._plan.seeded_for(key))
        )
        experiment = whole.on_unit_norm if any(map(assumes_unit_norm, family)) else whole
        claims = [c for c in family if covers(c, attack) and admits(c, experiment.facts)]
        if claims:
            scales = _scales(claims, experiment, trained)
            left_out = len(victim) - len(experiment.victim)
            yield Panel(name, experiment, claims, scales, trained, left_out)


def _usual_attack(claim: RateBound) -> Attack:
    return attack_of(
        claim, _MULTISTEP_STEPS if split_name(claim.attack)[0] == "multistep" else None
    )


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


def _is_rare(experiment: Experiment) -> bool:
    return experiment.chance.low > 0 and experiment.chance.high < RARE


def _bound(claim: RateBound, experiment: Experiment, scale: Fraction) -> Span | None:
    bound, failed = applicability(claim, experiment.values(claim, scale))
    return None if failed else bound


def _first_near_its_least(claim: RateBound, experiment: Experiment) -> int:
    """Where C is tiny, a bound is below 1 long before it comes close to C."""
    bounds = [_bound(claim, experiment, scale) for scale in _SCALES]
    highs = [bound.high if bound else math.inf for bound in bounds]
    return next(i for i, high in enumerate(highs) if high <= max(2 * min(highs), 0))


def _scales(claims: list[RateBound], experiment: Experiment, trained: bool) -> list[Fraction]:
    """From a little before the first bound says something, to well after the last one does."""
    firsts = []
    for claim in claims:
        bounds = (_bound(claim, experiment, scale) for scale in _SCALES)
        first = next((i for i, bound in enumerate(bounds) if bound and bound.high < 1), None)
        firsts += [] if first is None else [first]
        if first is not None and _is_rare(experiment):
            firsts.append(_first_near_its_least(claim, experiment))
    marks = [*firsts, *([_SCALES.index(Fraction(PAPER_SCALE))] if trained else [])]
    start = max(min(marks, default=4) - 2, 0)
    stop = min(max(*marks, start + 4, *(first + 5 for first in firsts), 6), len(_SCALES) - 1)
    stride = -(-(stop - start + 1) // _MOST_SCALES["trained" if trained else "small"])
    return [_SCALES[i] for i in sorted({*range(stop, start - 1, -stride), start, *marks})]
