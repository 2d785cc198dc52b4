"""Theorems 4.1 to 4.6 on one network, each under its own law and attack: `compare`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from torch import Tensor

from constructions import typed_input
from montecarlo.parallel.journal import Journal
from montecarlo.parallel.runner import Runner, showing_progress
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.class_pairs import closest_pair, on_pair
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.setups import setup_of
from relubias.commands.defaults import COMPARE_STEPS, COMPARE_TRIALS
from relubias.rates.sweep_request import SweepRequest
from relubias.rates.theorem_curves import TheoremCurves
from relubias.text.wording import bound_name, theorem_names
from theorems.claims import RateBound
from theorems.comparison import admits, assumes_unit_norm
from theorems.errors import InputError, require_count
from theorems.expected import is_known_false
from theorems.ledger import built_in
from theorems.symbols import m

_ATTACKS = {"direct": "direct attack", "fgsm": "FGSM", "multistep": "direct, k = {}"}


def compare(
    model: Any,
    x: Tensor | None = None,
    y: Tensor | None = None,
    *,
    rho: float | None = None,
    classes: Sequence[int] | None = None,
    lam: float | Sequence[float] | None = None,
    steps: int = COMPARE_STEPS,
    trials: int | None = None,
    precision: float | None = None,
    seed: int = 0,
) -> TheoremCurves:
    """Theorems 4.1 to 4.6 on one network: a `sweep` for each, under its own law and attack.

    `model` is a module, with its points `x`, their labels `y` and the radius `rho`; or a scenario,
    or the path of one. A theorem about two classes is measured on the pair `classes`, by default
    the two that the bias part most often has as label and runner-up. Theorem 4.4 takes `steps`
    steps. Each rate takes `trials` trials, by default 10,000, or is sampled to a `precision`.
    The intervals of each panel hold together at 99%.
    """
    plan = SamplingPlan.asked(trials, precision, COMPARE_TRIALS, seed=seed)
    scales = None if lam is None else typed_input.read_scales(lam, "lam")
    whole = ComparisonRequest.of(setup_of(model, x, y, rho), classes, scales, steps, plan)
    with showing_progress(whole.trials) as runner:
        return whole.run(replace(runner, journal=Journal()))  # several theorems share each C


@dataclass(frozen=True)
class ComparisonRequest:
    """With nothing measured yet. Each sweep comes with its title."""

    sweeps: dict[str, tuple[SweepRequest, str]]
    classes: tuple[int, int]

    @classmethod
    def of(
        cls,
        setup: AttackSetup,
        classes: Sequence[int] | None,
        scales: Sequence[Fraction] | None,
        steps: int,
        plan: SamplingPlan,
        names: Sequence[str] = (),
    ) -> "ComparisonRequest":
        """`names` are those of the classes, where they are not their numbers."""
        pair = closest_pair(setup) if classes is None else _read_pair(classes, setup.m)
        two = on_pair(setup, pair)
        named = " and ".join(names[label] if label < len(names) else str(label) for label in pair)
        sweeps = {}
        for claim in built_in().printed_bounds():
            is_binary = not admits(claim, {m: 3})
            own = two if is_binary else setup
            own = own.on_unit_norm if assumes_unit_norm(claim) else own
            attack = rate_attack(claim.attack, steps if claim.attack == "multistep" else None)
            request = SweepRequest.of(own, claim.law, [attack], scales, None, (), plan, claim)
            where = f"classes {named}" if is_binary else f"{setup.m} classes"
            sweeps[claim.id] = request, _title(claim, attack.steps, where, len(own))
        return cls(sweeps, pair)

    @property
    def trials(self) -> int | None:
        each = [request.trials for request, _ in self.sweeps.values()]
        return None if None in each else sum(filter(None, each))

    def run(self, runner: Runner) -> TheoremCurves:
        found = {
            name: replace(request.run(runner, with_uniformity=False), title=title)
            for name, (request, title) in self.sweeps.items()
        }
        return TheoremCurves(found, self.classes)


def _read_pair(classes: Any, count: int) -> tuple[int, int]:
    if isinstance(classes, str) or not hasattr(classes, "__len__") or len(classes) != 2:
        raise InputError(f"classes must be a pair of labels, as in (3, 5), not {classes!r}")
    first, second = (require_count("a class", label, 0, count - 1) for label in classes)
    if first == second:
        raise InputError(f"classes must be two different labels, and both are {first}")
    return first, second


def _title(claim: RateBound, steps: int, where: str, points: int) -> str:
    name = bound_name(theorem_names([claim.id]), is_known_false(claim.id), 0)
    attack = _ATTACKS[claim.attack].format(steps)
    counted = f"{points:,} points" if points > 1 else "1 point"
    return f"{name}\n{attack} under {claim.masks}\n{where}, {counted}"
