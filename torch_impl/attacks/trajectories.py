"""F and B_F along the steps of an attack that does not stop at a success."""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from torch_impl.attacks.directions import cross_entropy_weights
from torch_impl.modules.forward import evaluated_streams


@torch.no_grad()
def trajectory(
    model: nn.Module, x: Tensor, y: Tensor, eps: float, steps: int, rival: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Each of shape (steps + 1, N, m), under PGD on F or, with `rival`, the correlation attack."""
    streams = evaluated_streams(model, x)
    seen = [streams.parts(x)]
    for _ in range(steps):
        output = seen[-1][0]
        if rival is None:
            weights = cross_entropy_weights(output, y)
        else:
            weights = (one_hot(y, output.shape[1]) - one_hot(rival, output.shape[1])).to(output)
        x = (x + eps / steps * streams.gradient(x, weights).sign()).clamp(0, 1)
        seen.append(streams.parts(x))
    outputs, biases = zip(*seen, strict=True)
    return torch.stack(outputs), torch.stack(biases)
