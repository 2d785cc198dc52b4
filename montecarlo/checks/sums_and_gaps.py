"""The lemmas on densities and gaps, against exact convolutions and samples."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import pairwise, product

import numpy as np
import torch

from montecarlo.intervals import frequency
from montecarlo.laws import M, U
from montecarlo.rates.splines import Spline
from theorems.claims import Claim
from theorems.errors import WorkLimit
from theorems.evidence import Evidence
from theorems.ledger.lemmas_4 import ABOVE, BELOW, MASS
from theorems.measurements import Measurement, Measurements
from theorems.seeds import numpy_generator
from torch_impl.runtime.seeds import torch_generator

_DRAWS = 100_000


def _highest_piece(density: Spline) -> tuple[Fraction, Fraction]:
    """The middle of the piece that is highest there, and that piece's length."""
    pieces = pairwise(sorted({knot for knot, _, _ in density.terms}))
    return max((((a + b) / 2, b - a) for a, b in pieces), key=lambda piece: density.at(piece[0]))


def exact_weighted_sums(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, cases = numpy_generator(seed), list[Measurement]()
    for law, terms in product((U(1), M(1)), (1, 2, 2, 3, 3)):
        one = Spline.uniform_on(law.bands(1))
        weights = [Fraction(int(w), 8) for w in rng.choice([-8, -5, -1, 2, 3, 7], terms)]
        total = reduce(lambda a, b: a.convolved(b, WorkLimit(10**4)), map(one.stretched, weights))
        (middle, length), below = _highest_piece(total), total.cumulative()
        inside = below.at(middle + length / 20) - below.at(middle - length / 20)
        case = {"K": terms, "d": one.at(_highest_piece(one)[0]), "t": length / 10}
        cases += [{**case, "x_j": weight, "p_inside": inside} for weight in weights]
    found = Measurements(claim, cases)
    ratio = max(found.largest_ratios().values(), default=None)
    what = "Sums under U and M were convolved exactly, and measured where their density is high."
    yield found.evidence(what, largest_ratio=ratio)


def gaps_between_uniform_variables(claim: Claim, seed: int) -> Iterator[Evidence]:
    rng, cases = numpy_generator(seed), list[Measurement]()
    for count in (2, 3, 5):
        least = np.diff(np.sort(rng.random((_DRAWS, count)), axis=1), axis=1).min(axis=1)
        for psi in (0.01, 0.05, 0.2, 0.4):
            cases.append({"K": count, "d": 1, "psi": psi, "p_apart": frequency(least > psi)})
    what = "Uniform variables were sampled, the witness against Lemma 4.2 included."
    yield Measurements(claim, cases).evidence(what)


def difference_of_uniforms(claim: Claim, seed: int) -> Iterator[Evidence]:
    uniform = Spline.uniform_on(U(3).bands(0))
    below = uniform.convolved(uniform.stretched(Fraction(-1)), WorkLimit(100)).cumulative()
    levels = [Fraction(a, 2) for a in range(16)]
    mass = uniform.cumulative().at(Fraction(3)) - uniform.cumulative().at(Fraction(-3))
    cases = [
        {"lam": 3, "a": a, MASS: mass, BELOW: below.at(a), ABOVE: 1 - below.at(-a)} for a in levels
    ]
    yield Measurements(claim, cases).evidence("An exact convolution gave both probabilities.")


def races_of_uniform_variables(claim: Claim, seed: int) -> Iterator[Evidence]:
    generator, t, r, cases = torch_generator(seed), 2, 100, list[Measurement]()
    for count, lam in product((2, 9), (50, 500)):
        values = U(lam).sample(_DRAWS, 1, count, generator)[:, 0]
        top = values.topk(2).values
        # A mean in [0, 1] is the chance that a uniform variable falls below what is averaged.
        coins = torch.rand(_DRAWS, generator=generator) < r * (1 - values.softmax(1).amax(1))
        sampled = {"p_close": frequency(top[:, 0] - top[:, 1] <= t), "w_rest": frequency(coins)}
        cases.append({"K": count, "d": Fraction(1, 2 * lam), "t": t, "r": r, **sampled})
    found = Measurements(claim, cases)
    ratio = max(found.largest_ratios().values(), default=None)
    yield found.evidence("Races of 2 and of 9 uniform variables were sampled.", largest_ratio=ratio)
