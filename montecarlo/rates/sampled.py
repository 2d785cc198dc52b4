"""The attack rate (10) and the chance rate (11), sampled in batches."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from torch import Tensor, nn

from montecarlo.intervals import Rate
from montecarlo.laws import Law
from montecarlo.parallel.runner import showing_progress
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.perturbations import require_separate_trials
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.trials import AttackTrials, ChanceTrials
from theorems.errors import InputError, RelubiasWarning
from theorems.seeds import derive
from torch_impl.attacks.budgets import check_norm
from torch_impl.attacks.protocol import Attack

DEFAULT_TRIALS = 100_000
# Masks with more entries than this cost more to draw than to use, so points share them.
_CHEAP_MASK = 128
_FEWEST_DRAWS = 8192
_MOST_POINTS_PER_DRAW = 1024
_PILOT_TRIALS = 256


def attack_rate(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    *,
    law: Law,
    attack: str,
    rho: float,
    steps: int | None = None,
    trials: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    confidence: float = 0.99,
    norm: str | None = None,
    queries: int | None = None,
    fresh_masks: bool = False,
    blind: bool = False,
    clip: bool = False,
    step_size: float | None = None,
) -> Rate:
    """Equation (10): how often an attack on the masked network changes the bias part's label.

    The mean is over masks from `law` and the points `x`, whose true labels are `y`. `attack`
    names any attack that sees F, such as "fgsm", "pgd" or a custom one. Without `steps` and
    `step_size`, it takes its usual ones. Nothing is clipped, unless `clip` keeps every step within
    [0, 1]. The work is done on the device of `x`.

    With `blind`, it gives the blind rate, on the same draws: the attack is shown the bias part and
    the mask alone, as if the network's gradient were 0.

    `rho` is a radius in l∞, or with `norm="l2"` in l2. `queries` replaces the budget of an attack
    that has one, such as "two-query". With `fresh_masks`, each query is answered under a new mask.

    It runs `trials` trials, by default 100,000. With `precision` it runs until high − low is at
    most that, and `trials`, if given, is the most that it may take.
    """
    if not isinstance(law, Law):
        raise InputError(f"law must be a law at some scale, such as U(100), not {law!r}")
    chosen = rate_attack(
        attack, steps, queries, norm, fresh_masks, clip=clip, step_size=step_size, blind=blind
    )
    plan = SamplingPlan.asked(trials, precision, DEFAULT_TRIALS, seed=seed, confidence=confidence)
    setup = AttackSetup(model, x, y, rho)
    setup.streams.warn_if_biasless()
    with showing_progress(None if precision else plan.trials) as runner:
        (rate,) = sample_attack_rates(setup, [law], chosen, replace(plan, runner=runner))
    return _warn_if_wide(rate, plan)


def random_rate(
    model: nn.Module,
    x: Tensor,
    *,
    rho: float,
    trials: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    confidence: float = 0.99,
    norm: str = "linf",
    clip: bool = False,
) -> Rate:
    """Equation (11): how often a random corner changes the label. Exact when corners are few.

    With `norm="l2"`, the move is to a uniform point of the sphere of radius `rho` instead.
    `clip`, `trials` and `precision` are those of `attack_rate`.
    """
    plan = SamplingPlan.asked(trials, precision, DEFAULT_TRIALS, seed=seed, confidence=confidence)
    setup = AttackSetup(model, x, None, rho)
    setup.streams.warn_if_biasless()
    with showing_progress(None if precision else plan.trials) as runner:
        rate = chance_rate(setup, replace(plan, runner=runner), check_norm(norm), clip)
    return _warn_if_wide(rate, plan)


def _warn_if_wide(rate: Rate, plan: SamplingPlan) -> Rate:
    if plan.precision and rate.high - rate.low > plan.precision:
        message = f"{rate.trials:,} trials did not reach the precision {plan.precision}"
        warnings.warn(message, RelubiasWarning, stacklevel=3)
    return rate


def sample_attack_rates(
    setup: AttackSetup, laws: Sequence[Law], attack: Attack, plan: SamplingPlan
) -> list[Rate]:
    """Under one law at several scales. Each rate is what it would be if it were asked for alone."""
    if attack.clip:
        setup.require_in_unit_cube()
    if laws and (attack.queries or attack.direction):
        require_separate_trials(setup, laws[0], attack, derive(plan.seed, "separate"))
    together = [laws] if laws and not plan.precision else [[law] for law in laws]
    jobs = [AttackTrials(setup, 0, 0, some, attack, 1) for some in together]
    shared = [replace(job, points_per_draw=choose_points_per_draw(job, plan)) for job in jobs]
    return [rate for job in shared for rate in plan.rates(job)]


def choose_points_per_draw(unshared: AttackTrials, plan: SamplingPlan) -> int:
    """Sharing saves drawing, but an interval can only be as narrow as the draws are many."""
    setup = unshared.setup
    if unshared.attack.queries:  # a second point under its mask would be a second budget
        return 1
    room = len(setup) if setup.table_fits else setup.table_room // 2
    most = min(room, setup.m * setup.n // _CHEAP_MASK, _MOST_POINTS_PER_DRAW)
    most = min(most, plan.trials // (plan.fewest_draws if plan.precision else _FEWEST_DRAWS))
    if plan.precision and most > 1:
        # A rate p takes some 8p(1 − p) / precision times the fewest draws in trials, so this many
        # to a draw leave eight times the fewest. The pilot's trials are not part of the rate.
        pilot = replace(plan.seeded_for("pilot"), trials=_PILOT_TRIALS, precision=None)
        rate = pilot.rates(unshared)[0].estimate
        most = min(most, round(rate * (1 - rate) / plan.precision))
    return max(1, most)


def chance_rate(
    setup: AttackSetup, plan: SamplingPlan, norm: str = "linf", clip: bool = False
) -> Rate:
    if clip:
        setup.require_in_unit_cube()
    if setup.corners_are_few and norm == "linf":
        table = setup.corner_table(clip)
        return Rate.exactly(Fraction(int(table.sum()), table.numel()))
    return plan.rates(ChanceTrials(setup, 0, 0, norm, clip))[0]
