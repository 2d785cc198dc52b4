"""Rates over several laws and scales, with the bounds that apply: `sweep`, and `relubias rate`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from torch import Tensor

from constructions import parsing
from montecarlo.bounds.evidence import fixed_constants
from montecarlo.bounds.experiment import Experiment
from montecarlo.bounds.rate_table import MOST_CHOSEN_SCALES, rate_table
from montecarlo.laws import Law, law_named
from montecarlo.parallel.runner import Runner, showing_progress
from montecarlo.rates.exact_victim import ExactVictim, victim_of
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.victim import Victim
from relubias.curves import Curves
from relubias.defaults import RATE_TRIALS
from theorems.claims import ANY_LAW, RateBound
from theorems.errors import InputError
from theorems.laws import instances
from theorems.ledger import built_in
from theorems.parsing import conjecture
from torch_impl.attacks.protocol import Attack


def sweep(
    model: Any,
    x: Tensor | None = None,
    y: Tensor | None = None,
    *,
    laws: str | Sequence[str | type[Law]] | None = None,
    attack: str | None = None,
    rho: float | None = None,
    lam: float | Iterable[float] | None = None,
    steps: int | None = None,
    queries: int | None = None,
    norm: str | None = None,
    fresh_masks: bool = False,
    mu: float | None = None,
    claims: Sequence[RateBound] = (),
    trials: int | None = None,
    precision: float | None = None,
    seed: int = 0,
) -> Curves:
    """An attack's rate under each law at each scale `lam`, with every bound that applies.

    `model` is a module, with its points `x`, their labels `y` and the radius `rho`; or a scenario,
    or the path of one. By default the attack is FGSM, the law is U, and the scales are those at
    which the bounds say something. `claims` adds bounds of your own. The other options are those
    of `relubias rate`. All the intervals hold together at 99%.
    """
    plan = SamplingPlan.asked(trials, precision, RATE_TRIALS, seed=seed)
    scales = None if lam is None else parsing.read_scales(lam, "lam")
    victim = victim_of(model, x, y, rho)
    chosen = choose_attack(victim, attack, steps, queries, norm, fresh_masks)
    whole = Sweep.of(victim, laws, chosen, scales, mu, claims, plan)
    with showing_progress(whole.trials) as runner:
        return whole.run(runner)


@dataclass(frozen=True)
class Sweep:
    """With nothing measured yet."""

    experiment: Experiment
    laws: Sequence[type[Law]]
    bounds: Sequence[RateBound]
    scales: Sequence[Fraction] | None

    @classmethod
    def of(
        cls,
        victim: Victim,
        laws: str | Sequence[str | type[Law]] | None,
        attack: Attack,
        scales: Sequence[Fraction] | None,
        mu: Any,
        claims: Sequence[RateBound],
        plan: SamplingPlan,
    ) -> "Sweep":
        """What is None is taken from the scenario's file, if that says."""
        saved = _saved(victim)
        if scales is None and "lam" in saved:
            scales = parsing.read_scales(saved["lam"], "the scenario's lam")
        chosen = _read_laws(saved.get("law", "U") if laws is None else laws)
        bounds = [*_saved_conjecture(saved), *_built_in_bounds(), *_own_bounds(claims)]
        constants = fixed_constants({**saved, **({} if mu is None else {"mu": mu})})
        return cls(Experiment(victim, chosen[0], attack, plan, constants), chosen, bounds, scales)

    @property
    def trials(self) -> int | None:
        """In all, if that is known beforehand. C takes four times the trials of one λ."""
        plan, scales = self.experiment.plan, len(self.scales or ()) or MOST_CHOSEN_SCALES
        return None if plan.precision else plan.trials * (len(self.laws) * scales + 4)

    def run(self, runner: Runner) -> Curves:
        experiment = replace(self.experiment, plan=replace(self.experiment.plan, runner=runner))
        return Curves(rate_table(experiment, self.laws, self.bounds, self.scales))


def choose_attack(
    victim: Victim,
    name: str | None,
    steps: int | None,
    queries: int | None,
    norm: str | None,
    fresh_masks: bool,
) -> Attack:
    """Another attack than that of the scenario's file keeps its own numbers."""
    saved = _saved(victim)
    name = name or saved.get("attack", "fgsm")
    usual, is_saved = rate_attack(name), name == saved.get("attack")
    if steps is None and usual.steps > 1 and (is_saved or usual.name == "multistep"):
        steps = parsing.read_whole(saved.get("steps", usual.steps), "the scenario's steps")
    if queries is None and usual.queries and is_saved:
        queries = parsing.read_whole(saved.get("queries", usual.queries), "the scenario's queries")
    return rate_attack(name, steps, queries, norm, fresh_masks)


def _saved(victim: Victim) -> Mapping[str, Any]:
    return victim.scenario.settings if isinstance(victim, ExactVictim) else {}


def _read_laws(given: Any) -> list[type[Law]]:
    laws = []
    for law in given if isinstance(given, list | tuple) else [given]:
        if isinstance(law, Law):
            raise InputError(f"give the law {law.name!r} by name, and its scales as lam")
        laws.append(law_named(law.name if isinstance(law, type) and issubclass(law, Law) else law))
    if not laws:
        raise InputError("give at least one law")
    return list(dict.fromkeys(laws))


def _built_in_bounds() -> list[RateBound]:
    """A theorem for any law is left out where the ledger has its own form of it, as under U."""
    bounds = built_in().rate_bounds()
    stated = [(claim.law, claim.bound) for claim in bounds]
    derived = [i for claim in bounds if claim.law == ANY_LAW for i in instances(claim)]
    return [*bounds, *(i for i in derived if i.law != "U" and (i.law, i.bound) not in stated)]


def _own_bounds(claims: Any) -> list[RateBound]:
    """A bound of the user's for any law is taken under each built-in one."""
    listed = list(claims) if isinstance(claims, list | tuple) else [claims]
    for claim in listed:
        if not isinstance(claim, RateBound):
            raise InputError(f"claims takes bounds on a rate, not {type(claim).__name__}")
    own = [c for c in built_in().with_claims(listed).rate_bounds() if c.id not in built_in()]
    return [instance for claim in own for instance in instances(claim)]


def _saved_conjecture(saved: Mapping[str, Any]) -> list[RateBound]:
    """The bound that `relubias falsify` saved beside its witness."""
    if "bound" not in saved:
        return []
    assumed = parsing.read_list(saved["assume"], "assume") if saved.get("assume") else []
    return [conjecture(saved.get("law", "U"), saved.get("attack", "fgsm"), saved["bound"], assumed)]
