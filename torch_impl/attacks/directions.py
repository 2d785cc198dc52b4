"""The directions of the attacks (12), (14) and (16).

Each follows the sign of the gradient of a weighted sum of logits: weights that add up to 1 on the
rivals, and −1 on the label.
"""

from collections.abc import Callable

import torch
from torch import Tensor


def cross_entropy_weights(logits: Tensor, y: Tensor) -> Tensor:
    """A softmax over the rivals alone.

    That gives a positive multiple of cross-entropy's gradient which cannot underflow, however far
    ahead the label is.
    """
    return _rivals(logits, y).softmax(-1).scatter(-1, y.unsqueeze(-1), -1.0)


def margin_weights(logits: Tensor, y: Tensor) -> Tensor:
    """The leading rival's logit minus the label's. A tie goes to the first index."""
    leader = _rivals(logits, y).argmax(-1, keepdim=True)
    return torch.zeros_like(logits).scatter_(-1, leader, 1.0).scatter_(-1, y.unsqueeze(-1), -1.0)


def label_weights(logits: Tensor, y: Tensor) -> Tensor:
    return torch.zeros_like(logits).scatter_(-1, y.unsqueeze(-1), -1.0)


def _rivals(logits: Tensor, y: Tensor) -> Tensor:
    return logits.scatter(-1, y.unsqueeze(-1), -torch.inf)


def steepest(gradient: Tensor, norm: str) -> Tensor:
    """For each row, the move of length 1 that gains most: in l2, or else in l∞."""
    if norm != "l2":
        return gradient.sign()
    rows = gradient.nan_to_num().flatten(1)
    # By the largest entry first, so that no square overflows or rounds to 0.
    rows = rows / rows.abs().amax(1, keepdim=True).clamp_min(torch.finfo(rows.dtype).tiny)
    return torch.nn.functional.normalize(rows).view(gradient.shape)


def walk(
    first: Tensor, gradient_after: Callable[[Tensor], Tensor], steps: int, norm: str = "linf"
) -> Tensor:
    """The sum of the steps of (16), each of length 1. `gradient_after` takes the sum so far."""
    offset = steepest(first, norm)
    for _ in range(steps - 1):
        offset = offset + steepest(gradient_after(offset), norm)
    return offset
