"""A claim about finite random variables, set against tosses of its own coins."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import sympy

from montecarlo.intervals import Interval, frequency
from montecarlo.privacy import audit_privacy
from montecarlo.simulation import Values, draws_of
from theorems.claims import Claim
from theorems.evaluation import enclose
from theorems.evidence import Check, Evidence, Finding
from theorems.measurements import Measurement, Measurements, Sampled
from theorems.notation import formula
from theorems.probability.counterexamples import Instance, listed_instances
from theorems.probability.instances import statistics_in
from theorems.probability.outcomes import law_of
from theorems.probability.variables import Excess, Spread, Statistic
from theorems.proving.formulas import substituted
from theorems.seeds import derive, numpy_generator
from theorems.verdicts import CONFIRMATION

_DRAWS, _INSTANCES, _CASES = 400_000, 2, 4
# A mean over a wider range than 2 takes more draws to be known as well, up to this many times.
_MOST_SURPLUS = 10


def simulated(claim: Claim, seed: int) -> Iterator[Evidence]:
    """Each probability and mean in its conclusion is sampled, and each claim of privacy audited."""
    found = listed_instances(list(claim.hypotheses.values()), claim.conclusion)
    for number, instance in enumerate(islice(found, _INSTANCES)):
        cases, parts = (
            list(islice(instance.cases(), 4 * _CASES)),
            sympy.And.make_args(instance.conclusion),
        )
        sampled = sympy.And(*(part for part in parts if not part.has(Excess)))
        if sampled.has(Statistic):
            yield _sample(claim, instance, sampled, cases[:_CASES], derive(seed, number))
        for part in parts:
            if isinstance(part, sympy.Le) and isinstance(part.lhs, Excess) and cases:
                yield _audit(instance, part.lhs, cases, derive(seed, number))


def _sample(
    claim: Claim, instance: Instance, stated: sympy.Basic, cases: Sequence[Values], seed: int
) -> Check:
    # Two statistics print alike if their variables differ only in law.
    statistics = statistics_in([stated])
    texts = list(map(formula, statistics))
    names = {
        part: sympy.Symbol(texts[i] + "′" * texts[:i].count(texts[i]), real=True)
        for i, part in enumerate(statistics)
    }
    measured: list[Measurement] = [
        {
            **{symbol.name: value for symbol, value in values.items()},
            **{
                name.name: _estimate(
                    part, instance, values, numpy_generator(seed, index, name.name)
                )
                for part, name in names.items()
            },
        }
        for index, values in enumerate(cases)
    ]
    bare = replace(claim, hypotheses={}, conclusion=substituted(stated, names))
    counts = "".join(f", with {s} = {v}" for s, v in instance.where.items() if v.is_Rational)
    what = f"Its coins were tossed {_DRAWS:,} times or more for each probability or mean{counts}."
    return Measurements(bare, measured).evidence(what)


def _estimate(
    part: Statistic, instance: Instance, values: Values, rng: np.random.Generator
) -> Sampled:
    formulas = [instance.listing.with_values(argument) for argument in part.args]
    low, high = _range(part, instance, values)
    count = round(_DRAWS * min(max((high - low) ** 2 / 4, 1), _MOST_SURPLUS))
    drawn, kept = draws_of(formulas, values, count * (2 if isinstance(part, Spread) else 1), rng)
    drawn = drawn[kept == 1]
    # Half the squared distance of two draws has the variance for its mean.
    if isinstance(part, Spread):
        drawn = np.diff(drawn[: len(drawn) // 2 * 2].reshape(-1, 2))[:, 0] ** 2 / 2
    # A mean in [0, 1] is the chance that a uniform variable falls below what is averaged.
    share = frequency(low + (high - low) * rng.random(len(drawn)) < drawn)

    def interval(confidence: float) -> Interval:
        found = share.interval(confidence)
        return Interval(*(low + (high - low) * v for v in (found.estimate, found.low, found.high)))

    return Sampled(interval)


def _range(part: Statistic, instance: Instance, values: Values) -> tuple[float, float]:
    """Of what is averaged."""
    body = instance.listing.with_values(part.args[0])
    if not isinstance(body, sympy.Expr):
        return 0, 1
    taken = [enclose(value, values).middle for value in law_of(body)]
    low, high = min(taken), max(taken)
    return (0, (high - low) ** 2 / 2) if isinstance(part, Spread) else (low, high)


def _audit(instance: Instance, excess: Excess, cases: Sequence[Values], seed: int) -> Check:
    """In the case that comes nearest to its ε, by the listed laws."""
    *sides, epsilon = map(instance.listing.with_values, excess.args)

    def nearness(values: Values) -> float:
        masses = [
            [enclose(p, values).middle for p in both] for _, *both in instance.listing.laws(excess)
        ]
        ratio = np.exp(enclose(epsilon, values).middle)
        return max(max(both) - ratio * min(both) for both in masses if max(both) > 0)

    values = max(cases, key=nearness)
    found = audit_privacy(
        lambda side, count, rng: draws_of([side], values, count, rng)[0],
        *sides, seed=seed, confidence=CONFIRMATION,
    ).epsilon  # fmt: skip
    own = {symbol: value for symbol, value in values.items() if excess.has(symbol)}
    stated, named = enclose(epsilon, values), instance.named(own)
    at = ", ".join(f"{name} = {value}" for name, value in named.items())
    summary = (
        f"An audit of a million draws a side gives ε ≥ {found:.4f}, against {stated.middle:.4f}"
    )
    summary += f", at {at}." if at else "."
    if found > stated.high:
        return Check(Finding.REFUTES, summary, values=named, intervals=1)
    return Check(Finding.SUPPORTS, summary, intervals=1, reported={"audited_epsilon": found})
