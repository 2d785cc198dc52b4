"""The attack rate (10) and the chance rate (11), sampled in batches."""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
import torch
from torch import Tensor, nn

from montecarlo.attacks import attack_offsets, check_attack
from montecarlo.intervals import Rate, check_confidence
from montecarlo.laws import Law
from montecarlo.seeds import torch_generator
from montecarlo.subjects import Subject
from theorems.errors import InputError, require_count

DEFAULT_TRIALS = 100_000
MOST_TRIALS = 10**13
# Masks with more entries than this cost more to draw than to use, so points share them.
_CHEAP_MASK = 128
_FEWEST_DRAWS = 8192
_ENTRIES_PER_BLOCK = 2**20
_MOST_CORNERS = 2**18

Advance = Callable[[int], None]


def attack_rate(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    *,
    law: Law,
    attack: str,
    rho: float,
    steps: int = 1,
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    confidence: float = 0.99,
) -> Rate:
    """Equation (10): how often an attack on the masked network changes the bias part's label.

    The mean is over masks from `law` and the points `x`, whose true labels are `y`. Nothing is
    clipped. `attack` is "direct", "fgsm", "multistep" or the name of a custom attack.
    """
    subject = Subject(model, x, y, rho)
    return sample_attack_rate(subject, law, attack, steps, trials, seed, confidence)


def random_rate(
    model: nn.Module,
    x: Tensor,
    *,
    rho: float,
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    confidence: float = 0.99,
) -> Rate:
    """Equation (11): how often a random corner changes the label. Exact when corners are few."""
    subject = Subject(model, x, torch.zeros(len(x), dtype=torch.long), rho)
    return chance_rate(subject, trials, seed, confidence)


def sample_attack_rate(
    subject: Subject,
    law: Law,
    attack: str,
    steps: int,
    trials: int,
    seed: int,
    confidence: float,
    advance: Advance | None = None,
) -> Rate:
    if not isinstance(law, Law):
        raise InputError(f"law must be a law at some scale, such as U(100), not {law!r}")
    check_attack(attack, steps)
    check_confidence(confidence)
    share = points_per_draw(subject, require_count("trials", trials, 1, MOST_TRIALS))
    order = torch.randperm(len(subject), generator=torch_generator(seed, "order"))
    tally = np.zeros(share + 1, dtype=np.int64)
    for draws, generator in _blocks(-(-trials // share), share * subject.m * subject.n, seed):
        # A window at a random place in one shuffle: each draw sees every point equally often.
        start = torch.randint(len(subject), (draws, 1), generator=generator)
        index = order[(start + torch.arange(share)) % len(subject)].to(subject.x.device)
        masks = law.sample(draws, subject.m, subject.n, generator).to(subject.x)
        offsets = attack_offsets(subject, attack, steps, masks, index)
        successes = subject.changed(index.flatten(), offsets, steps).view(draws, share).sum(1)
        tally += np.bincount(successes.cpu().numpy(), minlength=share + 1)
        if advance:
            advance(draws * share)
    return Rate.from_tally(tally, confidence)


def points_per_draw(subject: Subject, trials: int) -> int:
    """Sharing saves drawing, but an interval can only be as narrow as the draws are many."""
    worthwhile = subject.m * subject.n // _CHEAP_MASK
    return max(1, min(len(subject), worthwhile, trials // _FEWEST_DRAWS))


def chance_rate(subject: Subject, trials: int, seed: int, confidence: float) -> Rate:
    require_count("trials", trials, 1, MOST_TRIALS)
    check_confidence(confidence)
    if len(subject) * 2**subject.n <= _MOST_CORNERS:
        return Rate.exactly(_enumerated_chance(subject))
    successes = 0
    for count, generator in _blocks(trials, subject.m * subject.n, seed):
        index = torch.randint(len(subject), (count,), generator=generator)
        corners = torch.randint(2, (count, subject.n), generator=generator) * 2 - 1
        successes += int(subject.changed(index, corners.to(subject.x)).sum())
    return Rate.from_tally(np.array([trials - successes, successes]), confidence)


def sample_directions(
    subject: Subject, law: Law, attack: str, steps: int, point: int, draws: int, seed: int
) -> Tensor:
    """The attack's move at one point, as a multiple of rho, for independent masks."""
    found = []
    for count, generator in _blocks(draws, subject.m * subject.n, seed):
        masks = law.sample(count, subject.m, subject.n, generator).to(subject.x)
        found.append(attack_offsets(subject, attack, steps, masks, torch.full((count, 1), point)))
    return torch.cat(found) / steps


def _enumerated_chance(subject: Subject) -> Fraction:
    total = len(subject) << subject.n
    changed = 0
    for codes in torch.arange(total).split(_ENTRIES_PER_BLOCK // 64):
        corners = (codes.unsqueeze(1) >> torch.arange(subject.n) & 1) * 2 - 1
        changed += int(subject.changed(codes >> subject.n, corners.to(subject.x)).sum())
    return Fraction(changed, total)


def _blocks(draws: int, entries_each: int, seed: int) -> Iterator[tuple[int, torch.Generator]]:
    """Blocks of bounded memory, each with a seed of its own."""
    size = max(1, _ENTRIES_PER_BLOCK // max(entries_each, 64))
    for start in range(0, draws, size):
        yield min(size, draws - start), torch_generator(seed, "block", start)
