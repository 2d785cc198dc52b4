"""A user's one-step direction, as an attack."""

import torch
from torch import Tensor

from theorems.errors import InputError, users_code
from torch_impl.attacks.gradient_sign import all_rivals
from torch_impl.attacks.protocol import Direction, Images, Moves, Proposal, Query, Settings

_JACOBIAN_ENTRIES = 2**21


def checked_signs(
    name: str, direction: Direction, output: Tensor, gradient: Tensor, x: Tensor, y: Tensor
) -> Tensor:
    # Tensors that the user's function makes start on the device of the ones that it is given.
    with users_code(f"the attack {name!r}"), x.device:
        found = direction(output, gradient, x, y)
    if not isinstance(found, Tensor) or found.shape != x.shape:
        raise InputError(f"the attack {name!r} must return a tensor of shape (N, n), like x")
    if found.isnan().any():
        raise InputError(f"the attack {name!r} returned NaN")
    return torch.sign(found.detach()).to(x)


def one_step(signs: Direction, images: Images, settings: Settings) -> Moves:
    yield Proposal(images.x, all_rivals)  # with a gradient, so that a flat one gets its warning
    size = _JACOBIAN_ENTRIES // (images.scores.shape[1] * images.x[0].numel()) + 1
    found = []
    for start in range(0, len(images.x), size):
        some = images.rows(slice(start, start + size))
        jacobians = yield Query(some.x.unsqueeze(1))
        x = some.x.flatten(1).clone()
        found.append(signs(some.scores.to(x), jacobians.to(x), x, some.y))
    yield Proposal(images.x + settings.budget.size * torch.cat(found).view(images.x.shape))
