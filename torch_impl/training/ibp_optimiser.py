"""How the objective `ibp` spends its steps: on the images with a loss, and on sparse weights."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn.functional import pad

# An image with no loss is drawn about this often, against one whose loss is 1 or more.
_LEAST_RATE = 0.1
# So that a weight which is exactly 0 can leave it.
_LEAST_ROOT = 1e-4


def drawn_by_loss(losses: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """So many different images, and weights that make their sum an unbiased estimate of a mean.

    Late in a run most images are certified and teach nothing. `losses` has each one's latest. The
    images race, and a weight undoes the chance to beat the first loser (Cohen and Kaplan, 2008).
    """
    rates = losses.clamp(0, 1) + _LEAST_RATE
    arrivals = pad(torch.empty_like(rates).exponential_() / rates, (0, 1), value=torch.inf)
    times, order = arrivals.topk(count + 1, largest=False)
    chances = -torch.expm1(-rates[order[:-1]] * times[-1])
    return order[:-1], 1 / (len(losses) * chances)


@contextmanager
def as_signed_roots(weights: Sequence[Tensor]) -> Iterator[None]:
    """Meanwhile each weight w holds the u with w = u·|u|, and the gradient in u.

    An interval widens by the sum of the weights' sizes. Adam's steps keep every needless weight
    about one step from 0, while a step in u moves a small weight far less (Schwarz and others,
    2021).
    """
    with torch.no_grad():
        for weight in weights:
            root = weight.abs().sqrt_()
            torch.copysign(root, weight, out=weight)
            if weight.grad is not None:
                weight.grad.mul_(root.clamp_(min=_LEAST_ROOT).mul_(2))
        yield
        for weight in weights:
            weight.mul_(weight.abs())
