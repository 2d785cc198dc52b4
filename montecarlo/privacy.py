"""Randomized response, and an audit of any mechanism's differential privacy."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from constructions.typed_input import read_number
from montecarlo.intervals import Interval, binomial_interval, check_confidence, clopper_pearson
from montecarlo.simulation import draws_of
from theorems.errors import InputError, require_count
from theorems.probability.protocols import randomized_response
from theorems.probability.variables import read
from theorems.seeds import numpy_generator

Sampler = Callable[[Any, int, np.random.Generator], Any]

_BLOCK = 250_000
_MOST_OUTCOMES = 100_000


class RandomizedResponse:
    """Answers truthfully with probability `truth`, and otherwise by a fair coin.

    >>> RandomizedResponse().posterior("1/4")
    Fraction(1, 2)
    """

    def __init__(self, truth: Any = Fraction(1, 2)) -> None:
        self.truth = _probability(truth, "truth")
        self._protocol = randomized_response(self.truth)

    @cached_property
    def _chances_of_yes(self) -> list[Fraction]:
        return [Fraction(str(self._protocol.mean(answer))) for answer in (0, 1)]

    def chance_of_yes(self, answer: Any) -> Fraction:
        """For a true answer of 0 or 1, or for a population with that proportion of 1s."""
        if_no, if_yes = self._chances_of_yes
        return if_no + _probability(answer, "answer") * (if_yes - if_no)

    def respond(self, answers: Any, seed: int | np.random.Generator) -> np.ndarray:
        """The responses. They are private only while the seed is secret."""
        bits = _bits(answers, "answers")
        rng = seed if isinstance(seed, np.random.Generator) else numpy_generator(seed, "responses")
        # Everyone's coins are tossed whatever their answer, so that none depends on another's.
        responses = [read(self._protocol.response(answer)) for answer in (0, 1)]
        if_no, if_yes = (d.reshape(bits.shape) for d in draws_of(responses, {}, bits.size, rng))
        return np.where(bits, if_yes, if_no).astype(np.int64)

    def posterior(self, prior: Any, response: int = 1) -> Fraction:
        """The chance that the true answer is 1, given the response and the prior."""
        prior, said_yes = _probability(prior, "prior"), bool(_bits(response, "response"))
        given_one, overall = (
            self.chance_of_yes(p) if said_yes else 1 - self.chance_of_yes(p) for p in (1, prior)
        )
        if overall == 0:
            raise InputError(f"the response {response} cannot occur with this prior")
        return prior * given_one / overall

    def estimate(self, responses: Any, confidence: float = 0.99) -> Interval:
        """The population's proportion of 1s. The estimate is unbiased, so it may leave [0, 1]."""
        bits = _bits(responses, "responses")
        if self.truth == 0 or bits.size == 0:
            raise InputError("an estimate needs some responses, and a truth probability above 0")
        yes = binomial_interval(int(bits.sum()), bits.size, confidence)
        floor, top = self._chances_of_yes
        estimate, low, high = (
            (v - floor) / (top - floor) for v in (yes.estimate, yes.low, yes.high)
        )
        return Interval(estimate, min(max(low, 0.0), 1.0), min(max(high, 0.0), 1.0))

    @property
    def epsilon(self) -> float:
        """The exact privacy loss, of one response or of the mean of any number of them."""
        return float(self._protocol.epsilon)

    def count_law(self, answers: Sequence[int]) -> list[Fraction]:
        """The exact law of the number of 1s among the responses to these true answers."""
        law = [Fraction(1)]
        for answer in _bits(answers, "answers").ravel().tolist():
            yes = self.chance_of_yes(answer)
            law = [
                same * (1 - yes) + one_less * yes
                for one_less, same in pairwise([Fraction(0), *law, Fraction(0)])
            ]
        return law


@dataclass(frozen=True)
class PrivacyAudit:
    """The mechanism's ε is at least `epsilon`, at the stated confidence.

    `event` is the set of outcomes that shows it, and `likelier` the input that favours them.
    """

    epsilon: float
    event: tuple[Hashable, ...]
    likelier: Any
    confidence: float


def audit_privacy(
    sampler: Sampler,
    first: Any,
    second: Any,
    *,
    draws: int = 1_000_000,
    seed: int = 0,
    confidence: float = 0.99,
) -> PrivacyAudit:
    """A lower confidence bound on ε, from `draws` outcomes for each of two neighbouring inputs.

    `sampler(input, count, rng)` returns `count` independent outcomes from a finite set. A tenth of
    the draws choose an event, and the rest measure it. An audit can show that a mechanism
    overstates its privacy, never that it keeps it.
    """
    choosing = require_count("draws", draws, 10) // 10
    check_confidence(confidence)
    inputs, tail = (first, second), (1 - confidence) / 2

    def counts(stage: str, size: int) -> list[Counter[Hashable]]:
        generators = (numpy_generator(seed, stage, side) for side in (0, 1))
        return [_tally(sampler, x, size, rng) for x, rng in zip(inputs, generators, strict=True)]

    sample = counts("choose", choosing)
    events = [_best_event(sample[side], sample[1 - side], choosing, tail) for side in (0, 1)]
    side = max((0, 1), key=lambda index: events[index][0])
    event, sample = events[side][1], counts("confirm", draws - choosing)
    more, fewer = (np.array([sum(sample[s][o] for o in event)]) for s in (side, 1 - side))
    ratio = float(_least_ratio(more, fewer, draws - choosing, tail)[0])
    return PrivacyAudit(math.log(max(ratio, 1)), event, inputs[side], confidence)


def _tally(sampler: Sampler, given: Any, draws: int, rng: np.random.Generator) -> Counter[Hashable]:
    tally: Counter[Hashable] = Counter()
    for start in range(0, draws, _BLOCK):
        size = min(_BLOCK, draws - start)
        outcomes = sampler(given, size, rng)
        outcomes = outcomes.tolist() if hasattr(outcomes, "tolist") else outcomes
        if not isinstance(outcomes, list | tuple) or len(outcomes) != size:
            raise InputError(f"sampler(input, {size}, rng) must return {size} outcomes")
        hashable = map(_outcome, outcomes) if isinstance(outcomes[0], list) else outcomes
        for outcome, count in Counter(hashable).items():
            tally[_outcome(outcome)] += count
        if len(tally) > _MOST_OUTCOMES:
            raise InputError(f"there are over {_MOST_OUTCOMES:,} distinct outcomes; bin them first")
    return tally


def _outcome(value: Any) -> Hashable:
    """All NaNs become one object, which is then equal to itself as a key."""
    if isinstance(value, list | tuple):
        return tuple(map(_outcome, value))
    return math.nan if value != value else value


def _best_event(
    more: Counter[Hashable], fewer: Counter[Hashable], draws: int, tail: float
) -> tuple[float, tuple[Hashable, ...]]:
    """The outcomes most in favour of one input, as many as give the best bound."""
    ranked = sorted(more, key=lambda outcome: (fewer[outcome] + 0.5) / (more[outcome] + 0.5))
    totals = [np.cumsum([tally[outcome] for outcome in ranked]) for tally in (more, fewer)]
    ratios = _least_ratio(totals[0], totals[1], draws, tail / len(ranked))
    return float(ratios.max()), tuple(ranked[: int(ratios.argmax()) + 1])


def _least_ratio(more: np.ndarray, fewer: np.ndarray, draws: int, tail: float) -> np.ndarray:
    return clopper_pearson(more, draws, tail)[0] / clopper_pearson(fewer, draws, tail)[1]


def _probability(value: Any, name: str) -> Fraction:
    number = read_number(value, name)
    if not 0 <= number <= 1:
        raise InputError(f"{name} must lie in [0, 1], not {value}")
    return number


def _bits(values: Any, name: str) -> np.ndarray:
    bits = np.asarray(values)
    if bits.dtype.kind not in "biuf" or not ((bits == 0) | (bits == 1)).all():
        raise InputError(f"{name} must be 0 or 1")
    return bits.astype(np.int64)
