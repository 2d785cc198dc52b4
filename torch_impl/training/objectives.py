"""The loss of one batch, inner attack included. Nothing here waits for the device."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div

from torch_impl.directions import logit_weights
from torch_impl.forward import evaluating, fastest_forward
from torch_impl.streams import Streams, differentiating, gradient_of
from torch_impl.training.recipe import Recipe


class Objective(nn.Module):
    """A module, so that DDP can wrap it. It returns the sum of the losses of the batch."""

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.model, self.recipe = model, recipe

    def forward(self, x: Tensor, y: Tensor, noise: Tensor, eps: float, step: int) -> Tensor:
        """`noise` is uniform on [−1, 1], and is where the inner attack starts."""
        recipe = self.recipe
        if recipe.objective == "plain":
            return cross_entropy(self._output(x), y, reduction="sum")
        if recipe.objective == "first-order":
            return self._first_order(x, y, eps)
        if recipe.objective == "trades":
            return self._trades(x, y, noise, eps)
        smoothed = recipe.inner == "smoothed" or (recipe.inner == "alternate" and step % 2 == 1)
        with evaluating(self.model):
            if smoothed:
                streams = Streams(self.model, x)
                scores = lambda x: streams.parts(x, softness=recipe.softness)[1]  # noqa: E731
            else:
                scores = partial(self._in_mixed_precision, fastest_forward(self.model, x))
            x = self._inner_attack(scores, partial(logit_weights, "fgsm", y=y), x, noise, eps)
        if recipe.objective == "adversarial":
            return cross_entropy(self._output(x), y, reduction="sum")
        return self.bias_loss(x, y)

    def bias_loss(self, x: Tensor, y: Tensor) -> Tensor:
        """The summand of (6). It stays in full precision, since its gates are the point."""
        with evaluating(self.model):
            streams = Streams(self.model, x, learning=True, training=True)
        softness = self.recipe.softness if self.recipe.gates == "sigmoid" else 0.0
        output, bias = (
            cross_entropy(part, y, reduction="sum") for part in streams.parts(x, softness=softness)
        )
        return bias + self.recipe.gamma * output

    def _first_order(self, x: Tensor, y: Tensor, eps: float) -> Tensor:
        """The loss plus ε times the l1 norm of its gradient: (5) expanded to first order."""
        x = x.detach().requires_grad_()
        loss = cross_entropy(self.model(x), y, reduction="sum")
        return loss + eps * torch.autograd.grad(loss, x, create_graph=True)[0].abs().sum()

    def _trades(self, x: Tensor, y: Tensor, noise: Tensor, eps: float) -> Tensor:
        with evaluating(self.model), torch.no_grad():
            scores = partial(self._in_mixed_precision, fastest_forward(self.model, x))
            chances = scores(x).softmax(1)
            moved = self._inner_attack(scores, lambda s: s.softmax(1) - chances, x, noise, eps)
        clean, attacked = self._output(torch.cat([x, moved])).log_softmax(1).chunk(2)
        divergence = kl_div(attacked, clean, reduction="sum", log_target=True)
        return cross_entropy(clean, y, reduction="sum") + self.recipe.beta * divergence

    def _inner_attack(
        self,
        scores: Callable[[Tensor], Tensor],
        weigh: Callable[[Tensor], Tensor],
        x: Tensor,
        noise: Tensor,
        eps: float,
    ) -> Tensor:
        """PGD from a random start. Its steps add up to 2.5 ε, or 1.25 ε if there is only one."""
        if not eps:
            return x
        steps = self.recipe.inner_steps
        low, high = (x - eps).clamp_(min=0), (x + eps).clamp_(max=1)
        point = x.add(noise, alpha=eps).clamp_(low, high)
        for _ in range(steps):
            with differentiating(point) as variable:
                found = scores(variable)
                gradient = gradient_of(found, variable, weigh(found.detach()))
            point = point.add(gradient.sign(), alpha=2.5 * eps / max(steps, 2)).clamp_(low, high)
        return point

    def _output(self, x: Tensor) -> Tensor:
        return self._in_mixed_precision(self.model, x)

    def _in_mixed_precision(self, function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
        with mixed_precision(self.recipe, x.device):
            return function(x).to(x.dtype)


def mixed_precision(recipe: Recipe, device: torch.device) -> AbstractContextManager[Any]:
    """For F alone: it is continuous, so a gate that flips near 0 barely moves it."""
    on_card = recipe.precision == "mixed" and device.type == "cuda"
    if on_card and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.autocast("cuda", torch.bfloat16, cache_enabled=False)
    return nullcontext()
