"""A law of one's own: Laplace noise, the usual choice for differential privacy."""

import torch
from sympy import Eq, exp

from montecarlo import Law
from theorems import RateBound
from theorems.symbols import C, G, lam, m, mu, n


class Laplace(Law):
    name = "laplace"

    def draw(self, shape, generator):
        first, second = torch.empty((2, *shape)).exponential_(generator=generator)
        return first - second


CLAIM = RateBound(
    id="laplace-fgsm",
    title="Under Laplace noise, FGSM is within a factor exp(nμ/λ) of chance",
    law="laplace",
    attack="fgsm",
    hypotheses={"small gradient": G < mu / 2, "two classes": Eq(m, 2)},
    bound=exp(n * mu / lam) * C,
)
