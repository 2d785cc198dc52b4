"""The attack rate (10) and the chance rate (11), sampled in batches."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import torch
from torch import Tensor, nn

from montecarlo.attacks import attack_offsets, rate_attack
from montecarlo.intervals import Rate
from montecarlo.laws import Law, masks_at_each_scale
from montecarlo.parallel.threads import one_thread
from montecarlo.precision import SamplingPlan
from montecarlo.subjects import Subject
from montecarlo.trials import AttackTrials, ChanceTrials, most_trials_at_once
from theorems.errors import InputError, RelubiasWarning
from torch_impl.attacks.protocol import Attack
from torch_impl.seeds import derive

DEFAULT_TRIALS = 100_000
# Masks with more entries than this cost more to draw than to use, so points share them.
_CHEAP_MASK = 128
_FEWEST_DRAWS = 8192
_MOST_POINTS_PER_DRAW = 1024
_PILOT_TRIALS = 256
_ENTRIES_PER_BATCH = 2**20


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
) -> Rate:
    """Equation (10): how often an attack on the masked network changes the bias part's label.

    The mean is over masks from `law` and the points `x`, whose true labels are `y`. Nothing is
    clipped. `attack` names any attack that sees F, such as "fgsm", "pgd" or a custom one. Without
    `steps`, "multistep" takes one, and the others as many as is usual for them. The work is done on
    the device of the model and `x`.

    It runs `trials` trials, by default 100,000. With `precision` it runs until high − low is at
    most that, and `trials`, if given, is the most that it may take.
    """
    if not isinstance(law, Law):
        raise InputError(f"law must be a law at some scale, such as U(100), not {law!r}")
    chosen = rate_attack(attack, 1 if steps is None and attack == "multistep" else steps)
    plan = SamplingPlan.asked(trials, precision, DEFAULT_TRIALS, seed=seed, confidence=confidence)
    subject = Subject(model, x, y, rho)
    subject.streams.warn_if_biasless()
    return _warn_if_wide(sample_attack_rates(subject, [law], chosen, plan)[0], plan)


def random_rate(
    model: nn.Module,
    x: Tensor,
    *,
    rho: float,
    trials: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    confidence: float = 0.99,
) -> Rate:
    """Equation (11): how often a random corner changes the label. Exact when corners are few.

    `trials` and `precision` are those of `attack_rate`.
    """
    plan = SamplingPlan.asked(trials, precision, DEFAULT_TRIALS, seed=seed, confidence=confidence)
    subject = Subject(model, x, None, rho)
    subject.streams.warn_if_biasless()
    return _warn_if_wide(chance_rate(subject, plan), plan)


def _warn_if_wide(rate: Rate, plan: SamplingPlan) -> Rate:
    if plan.precision and rate.high - rate.low > plan.precision:
        message = f"{rate.trials:,} trials did not reach the precision {plan.precision}"
        warnings.warn(message, RelubiasWarning, stacklevel=3)
    return rate


def sample_attack_rates(
    subject: Subject, laws: Sequence[Law], attack: Attack, plan: SamplingPlan
) -> list[Rate]:
    """Under one law at several scales. Each rate is what it would be if it were asked for alone."""
    together = [laws] if laws and not plan.precision else [[law] for law in laws]
    jobs = [AttackTrials(subject, 0, 0, some, attack, 1) for some in together]
    shared = [replace(job, share=points_per_draw(job, plan)) for job in jobs]
    return [rate for job in shared for rate in plan.rates(job)]


def points_per_draw(unshared: AttackTrials, plan: SamplingPlan) -> int:
    """Sharing saves drawing, but an interval can only be as narrow as the draws are many."""
    subject = unshared.subject
    room = len(subject) if subject.table_fits else subject.table_room // 2
    most = min(room, subject.m * subject.n // _CHEAP_MASK, _MOST_POINTS_PER_DRAW)
    most = min(most, plan.trials // (plan.fewest_draws if plan.precision else _FEWEST_DRAWS))
    if plan.precision and most > 1:
        # A rate p takes some 8p(1 − p) / precision times the fewest draws in trials, so this many
        # to a draw leave eight times the fewest. The pilot's trials are not part of the rate.
        pilot = replace(plan.seeded_for("pilot"), trials=_PILOT_TRIALS, precision=None)
        rate = pilot.rates(unshared)[0].estimate
        most = min(most, round(rate * (1 - rate) / plan.precision))
    return max(1, most)


def chance_rate(subject: Subject, plan: SamplingPlan) -> Rate:
    if subject.corners_are_few:
        table = subject.corner_table
        return Rate.exactly(Fraction(int(table.sum()), table.numel()))
    return plan.rates(ChanceTrials(subject, 0, 0))[0]


def direction_batches(
    subject: Subject, law: Law, attack: Attack, draws: int, seed: int
) -> Iterator[Tensor]:
    """The attack's move at the first point, as a multiple of rho, for independent masks."""
    size = _ENTRIES_PER_BATCH // (subject.m * subject.n) + 1
    size = min(size, most_trials_at_once(subject, attack))
    index = torch.zeros(1, 1, dtype=torch.long, device=subject.x.device)
    table = subject.jacobians_at(index[0])
    for first in range(0, draws, size):
        shape, own_seed = (min(size, draws - first), subject.m, subject.n), derive(seed, first)
        with one_thread():
            (masks,) = masks_at_each_scale([law], shape, own_seed, like=subject.x)
            moves = attack_offsets(subject, attack, masks, index, own_seed, table)
        yield moves / attack.steps


def sample_directions(subject: Subject, law: Law, attack: Attack, draws: int, seed: int) -> Tensor:
    return torch.cat(list(direction_batches(subject, law, attack, draws, seed)))
