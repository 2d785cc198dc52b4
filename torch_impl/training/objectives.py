"""The loss of one batch, inner attack included. Nothing here waits for the device."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div

from torch_impl.attacks.directions import cross_entropy_weights
from torch_impl.bias.streams import Streams, differentiating, gradient_of
from torch_impl.modules.forward import fastest_forward
from torch_impl.modules.modes import training_flags_off
from torch_impl.training.ibp import ibp_loss
from torch_impl.training.recipe import Recipe


class Objective(nn.Module):
    """A module, so that DDP can wrap it. It returns the loss of each image."""

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.model, self.recipe = model, recipe

    def forward(self, x: Tensor, y: Tensor, noise: Tensor, eps: float, step: int) -> Tensor:
        """`noise` is uniform on [−1, 1], and is where the inner attack starts."""
        recipe = self.recipe
        if recipe.objective == "plain":
            return cross_entropy(self._output(x), y, reduction="none")
        if recipe.objective == "first-order":
            return self._first_order(x, y, eps)
        if recipe.objective == "ibp":
            return ibp_loss(self.model, x, y, eps, 1 - eps / recipe.eps if recipe.eps else 0)
        if recipe.objective == "trades":
            return self._trades(x, y, noise, eps)
        with training_flags_off(self.model):
            if recipe.objective == "bias":
                x = self._hardest_for_bias(x, y, noise, eps, step)
            else:
                x = self._against_output(fastest_forward(self.model, x), x, y, noise, eps)
        if recipe.objective == "bias":
            return self.bias_loss(x, y)
        return cross_entropy(self._output(x), y, reduction="none")

    def _against_output(
        self, forward: Callable[[Tensor], Tensor], x: Tensor, y: Tensor, noise: Tensor, eps: float
    ) -> Tensor:
        scores = partial(self._in_mixed_precision, forward)
        return self._inner_attack(scores, partial(cross_entropy_weights, y=y), x, noise, eps)

    @torch.no_grad()
    def _hardest_for_bias(
        self, x: Tensor, y: Tensor, noise: Tensor, eps: float, step: int
    ) -> Tensor:
        """Of the points tried, the one where the summand of (6) is largest.

        B is jumpy, so that is often not the last one, and under an attack on F it may be x itself.
        """
        recipe, streams = self.recipe, Streams(self.model, x)
        hardest, most = x, x.new_full((len(x),), -torch.inf)

        def tried(point: Tensor, softness: float = 0.0) -> Tensor:
            nonlocal hardest, most
            output, bias = streams.parts(point, softness=softness)
            loss = self._summands(output.detach(), bias.detach(), y)
            hardest = torch.where(
                (loss > most).view(-1, *[1] * (x.ndim - 1)), point.detach(), hardest
            )
            most = torch.fmax(loss, most)
            return bias

        if recipe.inner == "smoothed" or (recipe.inner == "alternate" and step % 2):
            weigh = partial(cross_entropy_weights, y=y)
            tried(
                self._inner_attack(partial(tried, softness=recipe.softness), weigh, x, noise, eps)
            )
        else:
            tried(self._against_output(streams.output, x, y, noise, eps))
        tried(x)
        return hardest

    def _summands(self, output: Tensor, bias: Tensor, y: Tensor) -> Tensor:
        losses = [cross_entropy(part, y, reduction="none") for part in (bias, output)]
        return losses[0] + self.recipe.gamma * losses[1]

    def bias_loss(self, x: Tensor, y: Tensor) -> Tensor:
        """The summand of (6). It stays in full precision, since its gates are the point."""
        with training_flags_off(self.model):
            streams = Streams(self.model, x, learning=True, training=True)
        softness = self.recipe.softness if self.recipe.gates == "sigmoid" else 0.0
        return self._summands(*streams.parts(x, softness=softness), y)

    def _first_order(self, x: Tensor, y: Tensor, eps: float) -> Tensor:
        """The loss plus ε times the l1 norm of its gradient: (5) expanded to first order."""
        x = x.detach().requires_grad_()
        loss = cross_entropy(self.model(x), y, reduction="none")
        (gradient,) = torch.autograd.grad(loss.sum(), x, create_graph=True)
        return loss + eps * gradient.abs().reshape(len(x), -1).sum(1)

    def _trades(self, x: Tensor, y: Tensor, noise: Tensor, eps: float) -> Tensor:
        with training_flags_off(self.model), torch.no_grad():
            scores = partial(self._in_mixed_precision, fastest_forward(self.model, x))
            chances = scores(x).softmax(1)
            moved = self._inner_attack(scores, lambda s: s.softmax(1) - chances, x, noise, eps)
        clean, attacked = self._output(torch.cat([x, moved])).log_softmax(1).chunk(2)
        divergence = kl_div(attacked, clean, reduction="none", log_target=True).sum(1)
        return cross_entropy(clean, y, reduction="none") + self.recipe.beta * divergence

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
        if self.recipe.dimming:
            dimmed = noise.flatten(1)[:, 0] < 2 * self.recipe.dimming - 1
            ceiling = torch.where(dimmed, low.flatten(1).amax(1), 1)
            high = high.minimum(ceiling.view(-1, *[1] * (x.ndim - 1)))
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


def precision_of(recipe: Recipe, device: torch.device) -> str:
    """What F really runs in. Emulated, bfloat16 would be slower than float32."""
    if recipe.objective in ("first-order", "ibp") or recipe.precision == "float32":
        native = False
    elif device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        asked = device.type == "cpu" and recipe.precision == "bfloat16"
        native = asked and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return "bfloat16" if native else "float32"


def mixed_precision(recipe: Recipe, device: torch.device) -> AbstractContextManager[Any]:
    """For F alone: it is continuous, so a gate that flips near 0 barely moves it."""
    if precision_of(recipe, device) == "bfloat16":
        return torch.autocast(device.type, torch.bfloat16, cache_enabled=False)
    return nullcontext()
