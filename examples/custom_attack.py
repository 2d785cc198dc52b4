"""An attack of one's own, which looks at the size of the masked gradient and not only its sign."""

import torch
from sympy import Eq

from montecarlo import custom_attack
from theorems import RateBound
from theorems.symbols import C, G, lam, m


@custom_attack("band-centres")
def band_centres(output, gradient, x, y):
    # Under M(1), row i of the mask is ±(2i + 3/2), give or take 1/2.
    centres = 2 * torch.arange(gradient.shape[1]).unsqueeze(1) + 1.5
    guess = gradient - gradient.sign() * centres
    trial = torch.arange(len(y))
    return guess[trial, 1 - y] - guess[trial, y]


CLAIM = RateBound(
    id="band-centres-is-harmless",
    title="Theorem 4.2 holds for this attack too",
    law="M",
    attack="band-centres",
    hypotheses={"small gradient": G < lam / 2, "two classes": Eq(m, 2)},
    bound=C,
)
