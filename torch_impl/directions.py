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


def _rivals(logits: Tensor, y: Tensor) -> Tensor:
    return logits.scatter(-1, y.unsqueeze(-1), -torch.inf)


def walk(first_gradient: Tensor, gradient_after: Callable[[Tensor], Tensor], steps: int) -> Tensor:
    """The sum of the signs over the steps of (16). `gradient_after` takes the sum so far."""
    offset = first_gradient.sign()
    for _ in range(steps - 1):
        offset = offset + gradient_after(offset).sign()
    return offset
