"""One step at a time. A step's random numbers depend on the seed and its number alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import torch
from torch import Tensor, nn

from theorems.errors import InputError
from theorems.seeds import derive
from torch_impl.data import Split
from torch_impl.runtime.precision import full_precision
from torch_impl.training.architectures import is_factory
from torch_impl.training.augmentation import augmented
from torch_impl.training.ibp_optimiser import as_signed_roots, drawn_by_loss
from torch_impl.training.objectives import Objective
from torch_impl.training.recipe import Recipe
from torch_impl.training.world import World

_WARM_UP, _COOL_DOWN = 0.03, 0.5
# For the objective `ibp`, whose first gradients are huge, and whose roots take longer steps.
_LARGEST_GRADIENT, _WEIGHT_DECAY, _ROOT_RATE = 10.0, 0.02, 5.0
_LOSSES = "losses of the images"
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


@contextmanager
def seeded(device: torch.device, *path: int) -> Iterator[None]:
    """Seeds torch's own generators, which a model's initialisation and dropout use, for a while."""
    seed = derive(*path)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield


class Trainer:
    """`recipe` has been completed by `for_data`. The model and the data move to the device."""

    def __init__(self, model: nn.Module, train: Split, recipe: Recipe, world: World) -> None:
        if recipe.batch_size < world.size:
            raise InputError(
                f"a batch of {recipe.batch_size} is too small for {world.size} processes"
            )
        self.model, self.recipe, self.world = model.to(world.device).train(), recipe, world
        if not is_factory(recipe.model):  # faster, but a user's `view` might fail on it
            model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._parameters = {n: p for n, p in model.named_parameters() if p.requires_grad}
        if not self._parameters:
            raise InputError("the model has no parameters to train")
        dtype = next(iter(self._parameters.values())).dtype
        self._x, self._y = train.x.to(world.device, dtype), train.y.to(world.device)
        self.steps_per_epoch = len(train.y) // recipe.batch_size
        self.total_steps = self.steps_per_epoch * (recipe.epochs or 1)
        self._objective = world.data_parallel(Objective(model, recipe), is_factory(recipe.model))
        is_ibp = recipe.objective == "ibp"
        self._losses = torch.ones(len(self._y), device=world.device) if is_ibp else None
        self._rooted = [p for p in self._parameters.values() if is_ibp and p.ndim > 1]
        self._peak_rate = recipe.learning_rate * (_ROOT_RATE if is_ibp else 1)
        self._optimiser = torch.optim.Adam(
            self._parameters.values(),
            fused=world.device.type in ("cpu", "cuda"),
            weight_decay=_WEIGHT_DECAY * is_ibp,
            decoupled_weight_decay=True,
        )
        self._batches = lru_cache(maxsize=1)(self._shuffled)

    def step(self, number: int) -> Tensor:
        """Returns this process's part of the batch's mean loss, still on the device."""
        recipe, world = self.recipe, self.world
        batch, weights = self._batch(number)
        done = (number + 0.5) / self.total_steps
        rate = self._peak_rate * min(1, done / _WARM_UP, (1 - done) / _COOL_DOWN)
        self._optimiser.param_groups[0]["lr"] = rate
        with seeded(world.device, recipe.seed, 2, number):
            x = augmented(self._x[batch], recipe.augment)
            noise = torch.empty_like(x).uniform_(-1, 1)
        with seeded(world.device, recipe.seed, 3, number, world.rank), full_precision(world.device):
            rows = map(world.shard, (x, self._y[batch], noise))
            losses = self._objective(*rows, self.eps_at(number), number)
            loss = (losses * world.shard(weights)).sum()
            self._optimiser.zero_grad()
            (loss * world.size).backward()  # DDP averages, and the parts must add up
        if self._losses is not None:
            self._losses[batch] = world.whole(losses.detach().float(), len(batch))
        with as_signed_roots(self._rooted):
            if recipe.objective == "ibp":
                nn.utils.clip_grad_norm_(self._parameters.values(), _LARGEST_GRADIENT)
            self._optimiser.step()
        return loss.detach()

    def eps_at(self, number: int) -> float:
        rising = self.recipe.ramp * self.total_steps
        return (self.recipe.eps or 0.0) * (min(1, (number + 1) / rising) if rising else 1)

    def optimiser_state(self) -> dict[str, Tensor]:
        moments = {
            f"{name}/{moment}": value
            for name, parameter in self._parameters.items()
            for moment, value in self._optimiser.state.get(parameter, {}).items()
        }
        return moments if self._losses is None else moments | {_LOSSES: self._losses}

    def restore_optimiser(self, stored: dict[str, Tensor]) -> None:
        state = {}
        for index, (name, parameter) in enumerate(self._parameters.items()):
            found = {m: stored[f"{name}/{m}"] for m in _MOMENTS if f"{name}/{m}" in stored}
            if found and [t.shape for t in found.values()] != [
                (),
                parameter.shape,
                parameter.shape,
            ]:
                raise InputError(f"its optimiser's state for {name} is damaged")
            if found:  # a parameter that the loss never reached has none
                # Fused Adam takes for granted that its moments are laid out as the parameter is.
                moments = {m: torch.empty_like(parameter).copy_(found[m]) for m in _MOMENTS[1:]}
                state[index] = found | moments
        if not state:
            raise InputError("it has no optimiser's state to resume from")
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": state})
        if self._losses is not None:
            if (losses := stored.get(_LOSSES, self._losses)).shape != self._losses.shape:
                raise InputError(f"its {_LOSSES} are damaged")
            self._losses.copy_(losses)

    def _batch(self, number: int) -> tuple[Tensor, Tensor]:
        """Its images, and their weights in the mean loss."""
        size = self.recipe.batch_size
        if self._losses is not None:
            with seeded(self.world.device, self.recipe.seed, 1, number):
                return drawn_by_loss(self._losses, size)
        epoch, within = divmod(number, self.steps_per_epoch)
        return self._batches(epoch)[within], self._x.new_full((size,), 1 / size)

    def _shuffled(self, epoch: int) -> Tensor:
        """Whole batches only; the images left over differ from epoch to epoch."""
        with seeded(self.world.device, self.recipe.seed, 1, epoch):
            order = torch.randperm(len(self._y), device=self.world.device)
        return order[: self.steps_per_epoch * self.recipe.batch_size].view(self.steps_per_epoch, -1)


def train_in_memory(build: Callable[[], nn.Module], train: Split, recipe: Recipe) -> nn.Module:
    """A small model, trained where its data is, with nothing measured or saved on the way."""
    device = train.x.device
    with seeded(device, recipe.seed, 0):
        model = build()
    complete = recipe.for_data(tuple(train.x.shape[1:]), len(train.y))
    trainer = Trainer(model, train, complete, World(device))
    for number in range(trainer.total_steps):
        trainer.step(number)
    return model.eval()
