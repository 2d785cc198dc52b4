"""The lemmas on densities and gaps, against exact convolutions and samples."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import pairwise, product

import numpy as np
import torch

from montecarlo.intervals import Interval, binomial_interval
from montecarlo.laws import M, U
from montecarlo.rates.splines import Spline
from theorems import symbols
from theorems.claims import Claim
from theorems.errors import WorkLimit
from theorems.evaluation import enclose
from theorems.functions import T
from theorems.verdicts import ERROR_EACH, Checks, Evidence, checked
from torch_impl.seeds import numpy_generator, torch_generator

CHECKS = Checks()
_DRAWS = 100_000


def _share(event: np.ndarray | torch.Tensor) -> Interval:
    return binomial_interval(int(event.sum()), len(event), 1 - ERROR_EACH)


@CHECKS.of("lemma-4.1-repaired")
def convolution_does_not_raise_a_density(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, ratios = numpy_generator(seed), []
    for law, terms in product((U(1), M(1)), (1, 2, 2, 3, 3)):
        weights = [Fraction(int(w), 8) for w in rng.choice([-8, -5, -1, 2, 3, 7], terms)]
        parts = [Spline.uniform_on(law.bands(1)).stretched(weight) for weight in weights]
        density = reduce(lambda a, b: a.convolved(b, WorkLimit(10**4)), parts)
        knots = sorted({knot for knot, _, _ in density.terms})
        peak = max(density.at((a + b) / 2) for a, b in pairwise(knots))
        ratios.append(peak * 2 * max(map(abs, weights)))
    summary = (
        f"In {len(ratios)} exact convolutions under U and M, the density at the middle of each "
        f"piece is at most {float(max(ratios)):.3g} times the bound."
    )
    yield checked(max(ratios) <= 1, summary, largest_ratio=float(max(ratios)))


@CHECKS.of("lemma-4.2-repaired")
def uniform_variables_are_far_apart(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, margins = numpy_generator(seed), []
    for count, psi in product((2, 3, 5), (0.01, 0.05, 0.2, 0.4)):
        gaps = np.diff(np.sort(rng.random((_DRAWS, count)), axis=1), axis=1)
        bound = math.prod(max(0, 1 - 2 * i * psi) for i in range(count))
        margins.append(_share(gaps.min(axis=1) > psi).high - bound)
    summary = (
        f"For uniform variables, {sum(m >= 0 for m in margins)} of {len(margins)} sampled "
        "probabilities reach the bound, the witness against Lemma 4.2 included."
    )
    yield checked(min(margins) >= 0, summary, intervals=len(margins))


@CHECKS.of("lemma-4.3")
def difference_of_uniforms(claim: Claim, seed: int) -> Iterator[Evidence]:
    uniform = Spline.uniform_on(U(3).bands(0))
    below = uniform.convolved(uniform.stretched(Fraction(-1)), WorkLimit(100)).cumulative()
    levels = [Fraction(a, 2) for a in range(20)]
    agree = sum(below.at(a) == enclose(T(symbols.lam, a), {symbols.lam: 3}).exact for a in levels)
    summary = f"An exact convolution gives T(3, a) at {agree} of {len(levels)} values of a."
    yield checked(agree == len(levels), summary)


@CHECKS.of("gap-lemma")
def leaders_stand_clear(claim: Claim, seed: int) -> Iterator[Evidence]:
    generator, ratios = torch_generator(seed), []
    for count, lam in product((2, 9), (50, 500)):
        values, density = U(lam).sample(_DRAWS, 1, count, generator)[:, 0], 1 / (2 * lam)
        top = values.topk(2).values
        ratios.append(_share(top[:, 0] - top[:, 1] <= 2).low / (count * density * 2))
        rest = 100 * (1 - values.softmax(1).amax(1))
        coins = torch.rand(_DRAWS, generator=generator) < rest
        ratios.append(_share(coins).low / (count * density * (1 + math.log(100))))
    summary = (
        f"In {len(ratios)} samples of uniform variables, the lower ends of the intervals are "
        f"{min(ratios):.2f} to {max(ratios):.2f} times the bounds."
    )
    yield checked(max(ratios) <= 1, summary, intervals=len(ratios), largest_ratio=max(ratios))
