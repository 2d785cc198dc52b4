"""Rates over several laws and scales, with the bounds that apply: `sweep`, and `relubias rate`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from torch import Tensor

from constructions import typed_input
from constructions.file_formats import SavedSettings
from montecarlo.laws import Law, law_named
from montecarlo.parallel.runner import Runner, showing_progress
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.setups import setup_of
from montecarlo.sweeps.experiment import Experiment
from montecarlo.sweeps.rate_evidence import fixed_constants
from montecarlo.sweeps.scales import MOST_CHOSEN_SCALES
from montecarlo.sweeps.sweeping import run_sweep
from relubias.commands.defaults import RATE_TRIALS
from relubias.rates.curves import Curves
from theorems.claims import RateBound
from theorems.errors import InputError, require_count
from theorems.law_formulas import bounds_by_law, instances
from theorems.ledger import built_in
from theorems.sizing import PAPER_SCALE
from theorems.typed_formulas import conjecture
from torch_impl.attacks.protocol import MOST_QUERIES, Attack

_MOST_BUDGETS = 100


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
    queries: int | Iterable[int] | None = None,
    norm: str | None = None,
    fresh_masks: bool = False,
    clip: bool = False,
    step_size: float | None = None,
    mu: float | None = None,
    claims: Sequence[RateBound] = (),
    trials: int | None = None,
    precision: float | None = None,
    seed: int = 0,
) -> Curves:
    """An attack's rate under each law at each scale `lam`, with every bound that applies.

    `model` is a module, with its points `x`, their labels `y` and the radius `rho`; or a scenario,
    or the path of one. By default the attack is FGSM, the law is U, and the scales run from
    where the attack works as if unmasked to where the best proved bound has met the rate. With
    several `queries` it sweeps over those budgets too, by default at λ = 100. `claims` adds bounds
    of your own. The other options are those of `relubias rate`. It returns `Curves`, whose
    intervals hold together at 99%.
    """
    plan = SamplingPlan.asked(trials, precision, RATE_TRIALS, seed=seed)
    scales = None if lam is None else typed_input.read_scales(lam, "lam")
    setup = setup_of(model, x, y, rho)
    chosen = choose_attacks(setup, attack, steps, queries, norm, fresh_masks, clip, step_size)
    whole = SweepRequest.of(setup, laws, chosen, scales, mu, claims, plan)
    with showing_progress(whole.trials) as runner:
        return whole.run(runner)


@dataclass(frozen=True)
class SweepRequest:
    """With nothing measured yet."""

    experiment: Experiment
    laws: Sequence[type[Law]]
    bounds: Sequence[RateBound]
    scales: Sequence[Fraction] | None
    attacks: Sequence[Attack]
    featured: Sequence[RateBound] | None

    @classmethod
    def of(
        cls,
        setup: AttackSetup,
        laws: str | Sequence[str | type[Law]] | None,
        attacks: Sequence[Attack],
        scales: Sequence[Fraction] | None,
        mu: Any,
        claims: Sequence[RateBound],
        plan: SamplingPlan,
        featured: RateBound | None = None,
    ) -> "SweepRequest":
        """What is None is taken from the scenario's file, unless it is for a `featured` theorem."""
        saved = SavedSettings() if featured else _saved(setup)
        scales = saved.lam if scales is None else scales
        scales = [Fraction(PAPER_SCALE)] if scales is None and len(attacks) > 1 else scales
        chosen = _read_laws((saved.law or "U") if laws is None else laws)
        bounds = [
            *_saved_conjecture(saved),
            *bounds_by_law(built_in().rate_bounds()),
            *_own_bounds(claims),
        ]
        constants = fixed_constants(dict(saved) | ({} if mu is None else {"mu": mu}))
        experiment = Experiment(setup, chosen[0], attacks[0], plan, constants)
        return cls(experiment, chosen, bounds, scales, attacks, [featured] if featured else None)

    @property
    def trials(self) -> int | None:
        """In all, if that is known beforehand. C takes four times the trials of one λ."""
        plan, scales = self.experiment.plan, len(self.scales or ()) or MOST_CHOSEN_SCALES
        rows = len(self.laws) * len(self.attacks) * scales
        return None if plan.precision else plan.trials * (2 * rows + 4)

    def run(self, runner: Runner, with_uniformity: bool = True) -> Curves:
        experiment = replace(self.experiment, plan=replace(self.experiment.plan, runner=runner))
        level = experiment.plan.confidence
        return Curves.of(
            run_sweep(
                experiment,
                self.laws,
                self.bounds,
                self.scales,
                attacks=self.attacks,
                featured=self.featured,
                with_uniformity=with_uniformity,
                confidence=level,
            )
        )


def choose_attacks(
    setup: AttackSetup,
    name: str | None,
    steps: int | None,
    queries: int | Iterable[int] | None,
    norm: str | None,
    fresh_masks: bool,
    clip: bool,
    step_size: Any,
) -> list[Attack]:
    """One for each budget. Another attack than that of the scenario's file keeps its own
    numbers."""
    saved = _saved(setup)
    name = name or saved.attack or "fgsm"
    usual, is_saved = rate_attack(name), name == saved.attack
    if steps is None and usual.steps > 1 and (is_saved or usual.name == "multistep"):
        steps = saved.steps
    if queries is None and usual.queries and is_saved:
        queries = saved.queries
    if step_size is None and is_saved:
        step_size = saved.step_size
    return [
        rate_attack(name, steps, budget, norm, fresh_masks, clip=clip, step_size=step_size)
        for budget in ([None] if queries is None else _read_budgets(queries))
    ]


def _read_budgets(given: Any) -> list[int]:
    is_list = (
        isinstance(given, Iterable) and not isinstance(given, str) and getattr(given, "ndim", 1) > 0
    )
    budgets = {
        require_count("queries", each, 1, MOST_QUERIES) for each in (given if is_list else [given])
    }
    if not 0 < len(budgets) <= _MOST_BUDGETS:
        raise InputError(f"give from 1 to {_MOST_BUDGETS} budgets of queries, not {len(budgets)}")
    return sorted(budgets)


def _saved(setup: AttackSetup) -> SavedSettings:
    saved = setup.scenario.settings if isinstance(setup, ExactSetup) else None
    return saved or SavedSettings()


def _read_laws(given: Any) -> list[type[Law]]:
    laws = []
    for law in given if isinstance(given, list | tuple) else [given]:
        if isinstance(law, Law):
            raise InputError(f"give the law {law.name!r} by name, and its scales as lam")
        laws.append(law_named(law.name if isinstance(law, type) and issubclass(law, Law) else law))
    if not laws:
        raise InputError("give at least one law")
    return list(dict.fromkeys(laws))


def _own_bounds(claims: Any) -> list[RateBound]:
    """A bound of the user's for any law is taken under each built-in one."""
    listed = list(claims) if isinstance(claims, list | tuple) else [claims]
    for claim in listed:
        if not isinstance(claim, RateBound):
            raise InputError(
                f"claims takes bounds on a rate, not {type(claim).__name__}; "
                "import yours and give them in a list, and the built-in ones come by themselves"
            )
    own = [c for c in built_in().with_claims(listed).rate_bounds() if c.id not in built_in()]
    return [instance for claim in own for instance in instances(claim)]


def _saved_conjecture(saved: SavedSettings) -> list[RateBound]:
    """The bound that `relubias falsify` saved beside its witness."""
    if saved.bound is None:
        return []
    laws, attack = _read_laws(saved.law or "U"), saved.attack or "fgsm"
    return [conjecture(law.name, attack, saved.bound, saved.assume or ()) for law in laws]
