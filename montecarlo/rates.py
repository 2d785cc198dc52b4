"""The attack rate (10) and the chance rate (11), sampled in batches."""

import warnings
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from montecarlo.attacks import Attack, attack_named, attack_offsets
from montecarlo.intervals import Rate, check_confidence
from montecarlo.laws import Law, masks_at_each_scale, work_per_entry
from montecarlo.parallel.runner import IN_PROCESS, Runner
from montecarlo.parallel.threads import one_thread
from montecarlo.precision import (
    Effort,
    cheapest_share,
    draws_needed,
    until_narrow,
    variances_by_share,
)
from montecarlo.subjects import Subject
from montecarlo.trials import AttackTrials, ChanceTrials
from theorems.errors import InputError, RelubiasWarning
from torch_impl.seeds import derive

DEFAULT_TRIALS = 100_000
# Masks with more entries than this cost more to draw than to use, so points share them.
_CHEAP_MASK = 128
_FEWEST_DRAWS = 8192
_MOST_SHARE = 1024
_PILOT_SHARE = 16
_ENTRIES_PER_BATCH = 2**20


def attack_rate(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    *,
    law: Law,
    attack: str,
    rho: float,
    steps: int = 1,
    trials: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    confidence: float = 0.99,
) -> Rate:
    """Equation (10): how often an attack on the masked network changes the bias part's label.

    The mean is over masks from `law` and the points `x`, whose true labels are `y`. Nothing is
    clipped. `attack` is "direct", "fgsm", "multistep" or the name of a custom attack. The work is
    done on the device of the model and `x`.

    It runs `trials` trials, by default 100,000. With `precision` it runs until high − low is at
    most that, and `trials`, if given, is the most that it may take.
    """
    effort, subject = Effort.asked(trials, precision, DEFAULT_TRIALS), Subject(model, x, y, rho)
    subject.streams.warn_if_biasless()
    (rate,) = sample_attack_rates(subject, [law], attack, steps, effort, seed, confidence)
    return _warn_if_wide(rate, effort)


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
    effort, subject = Effort.asked(trials, precision, DEFAULT_TRIALS), Subject(model, x, None, rho)
    subject.streams.warn_if_biasless()
    return _warn_if_wide(chance_rate(subject, effort, seed, confidence), effort)


def _warn_if_wide(rate: Rate, effort: Effort) -> Rate:
    if effort.precision and rate.high - rate.low > effort.precision:
        message = f"{rate.trials:,} trials did not reach the precision {effort.precision}"
        warnings.warn(message, RelubiasWarning, stacklevel=3)
    return rate


def sample_attack_rates(
    subject: Subject,
    laws: Sequence[Law],
    attack: str,
    steps: int,
    effort: Effort,
    seed: int,
    confidence: float,
    runner: Runner = IN_PROCESS,
) -> list[Rate]:
    """Under one law at several scales. Each rate is what it would be if it were asked for alone."""
    for law in laws:
        if not isinstance(law, Law):
            raise InputError(f"law must be a law at some scale, such as U(100), not {law!r}")
    chosen = attack_named(attack, steps)
    check_confidence(confidence)
    if effort.precision or not laws:
        return [
            precise_attack_rate(subject, law, chosen, steps, effort, seed, confidence, runner)
            for law in laws
        ]
    share = points_per_draw(subject, effort.trials)
    job = AttackTrials(subject, -(-effort.trials // share), seed, laws, chosen, steps, share)
    return [Rate.from_tally(tally, confidence) for tally in runner.tally(job)]


def points_per_draw(subject: Subject, trials: int) -> int:
    """Sharing saves drawing, but an interval can only be as narrow as the draws are many."""
    worthwhile = subject.m * subject.n // _CHEAP_MASK
    return max(1, min(_most_share(subject), worthwhile, trials // _FEWEST_DRAWS))


def _most_share(subject: Subject) -> int:
    room = len(subject) if subject.table_fits else subject.table_room // 2
    return max(1, min(room, _MOST_SHARE))


def precise_attack_rate(
    subject: Subject,
    law: Law,
    attack: Attack,
    steps: int,
    effort: Effort,
    seed: int,
    confidence: float,
    runner: Runner = IN_PROCESS,
    share: int | None = None,
) -> Rate:
    """Unless `share` is given, a pilot chooses it. The pilot's trials are not part of the rate."""
    assert effort.precision is not None
    width = effort.precision

    def sample(points: int, purpose: object, draws: int) -> np.ndarray:
        job = AttackTrials(subject, draws, derive(seed, purpose), [law], attack, steps, points)
        return runner.tally(job)[0]

    first = float(draws_needed(0, width, confidence))
    # Where `trials` may cut the sampling short, it must still leave enough draws.
    most = max(1, min(_most_share(subject), int(effort.trials / first)))
    if share is None and most > 1:
        pilot = sample(min(most, _PILOT_SHARE), "pilot", min(max(round(2 / width), 32), 1024))
        variances = variances_by_share(pilot, len(subject), most)
        work = work_per_entry(law) * subject.m * subject.n, subject.trial_work(steps)
        share, needed = cheapest_share(variances, *work, width, confidence)
        first = max(first, needed / 2)
    points = share or 1
    tally = until_narrow(partial(sample, points), effort, confidence, first, points)
    return Rate.from_tally(tally, confidence, stopped=True)


def chance_rate(
    subject: Subject, effort: Effort, seed: int, confidence: float, runner: Runner = IN_PROCESS
) -> Rate:
    check_confidence(confidence)
    if subject.corners_are_few:
        table = subject.corner_table
        return Rate.exactly(Fraction(int(table.sum()), table.numel()))

    def sample(number: int, draws: int) -> np.ndarray:
        return runner.tally(ChanceTrials(subject, draws, derive(seed, number)))[0]

    if effort.precision is None:
        return Rate.from_tally(sample(0, effort.trials), confidence)
    first = float(draws_needed(0, effort.precision, confidence))
    tally = until_narrow(sample, effort, confidence, first)
    return Rate.from_tally(tally, confidence, stopped=True)


def direction_batches(
    subject: Subject, law: Law, attack: str, steps: int, point: int, draws: int, seed: int
) -> Iterator[Tensor]:
    """The attack's move at one point, as a multiple of rho, for independent masks."""
    chosen, size = attack_named(attack, steps), _ENTRIES_PER_BATCH // (subject.m * subject.n) + 1
    index = torch.full((1, 1), point, device=subject.x.device)
    table = subject.gradients_at(index[0])
    for first in range(0, draws, size):
        shape = (min(size, draws - first), subject.m, subject.n)
        with one_thread():
            (masks,) = masks_at_each_scale([law], shape, derive(seed, first), like=subject.x)
            moves = attack_offsets(subject, chosen, steps, masks, index, table)
        yield moves / steps


def sample_directions(
    subject: Subject, law: Law, attack: str, steps: int, point: int, draws: int, seed: int
) -> Tensor:
    return torch.cat(list(direction_batches(subject, law, attack, steps, point, draws, seed)))
