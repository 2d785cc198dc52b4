"""A whole run: begun or resumed, watched, and saved as it goes."""

import math
import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from theorems.errors import (
    InputError,
    RelubiasError,
    RelubiasWarning,
    is_out_of_memory,
    unknown_name,
)
from theorems.files import digest, reading
from theorems.progress import working
from torch_impl.bias.saturation import without_saturated_head
from torch_impl.bias.streams import Streams
from torch_impl.certification.lowering import lowered
from torch_impl.checkpoints.checkpoint import Checkpoint, Epoch, Run, save_checkpoint, trust
from torch_impl.checkpoints.weights import fill
from torch_impl.data import Data, Split, load_data
from torch_impl.modules.classifiers import as_classifier
from torch_impl.modules.modes import evaluating
from torch_impl.runtime.devices import using_threads
from torch_impl.runtime.ranges import UNIT_RANGE, outside
from torch_impl.training.architectures import build_model, import_factory, is_factory
from torch_impl.training.monitoring import collapse, measure
from torch_impl.training.objectives import precision_of
from torch_impl.training.recipe import Recipe
from torch_impl.training.trainer import Trainer, seeded
from torch_impl.training.world import World

_STEPS_BETWEEN_CHECKS = 10
_STEPS_TO_START_LEARNING = 100
SECONDS_BETWEEN_SAVES = 30.0


class TrainingStopped(RelubiasError):
    """A run cannot go on. The message names the cause, and says what its checkpoint holds."""


class TrainingRun:
    """`recipe` on `data`, saved to `path`. With `resumed`, it goes on from that checkpoint.

    The recipe's model is built afresh, unless `model` is given.
    """

    def __init__(
        self,
        recipe: Recipe,
        data: Data,
        path: Path | None,
        world: World,
        resumed: Checkpoint | None = None,
        model: nn.Module | None = None,
    ) -> None:
        if len(data.train.y) < 2 or len(data.classes) < 2:
            raise InputError("training needs at least 2 training images and 2 classes")
        for least, most in (map(float, s.x.aminmax()) for s in (data.train, data.test) if len(s.y)):
            if least < 0 or most > 1:
                raise InputError(
                    f"the inputs go {outside(least, most, UNIT_RANGE)}; to train on them, map them "
                    "into that range, and undo that inside the model"
                )
        shape = tuple(data.train.x.shape[1:])
        recipe = recipe.for_data(shape, len(data.train.y))
        self._data, self._path, self._world = data, path, world
        self._saved_step: int | None = None
        if model is None and is_factory(recipe.model):
            import_factory(recipe.model)  # before seeding, since a module's code runs only once
        with self._naming_out_of_memory():
            with seeded(world.device, recipe.seed, 0):
                classes = len(data.classes)
                self.model = build_model(recipe.model, shape, classes) if model is None else model
                classifier = _checked_classifier(self.model, data, recipe)
            self.trainer = Trainer(classifier, data.train, recipe, world)
        threads = torch.get_num_threads()
        self.run = Run(
            recipe, shape, data.classes, split_digest(data.train), self.trainer.total_steps, threads
        )
        if resumed:
            with reading(path or "the checkpoint"):
                self._resume(resumed)
        world.require_same((recipe, self.run.data, self.run.step))
        if model is None:
            trust(recipe.model)

    def _resume(self, checkpoint: Checkpoint) -> None:
        stored = checkpoint.run
        if stored is None:
            raise InputError("it holds weights but no run to resume")
        for name, value in asdict(self.run.recipe).items():
            if (before := getattr(stored.recipe, name)) != value:
                raise InputError(f"its run has {name} = {before}, and cannot go on with {value}")
        if stored.data != self.run.data:
            raise InputError(
                "its run was on other data; give the same --data and --hold-out as before"
            )
        fill(self.model, checkpoint.weights)
        if not stored.finished:
            self.trainer.restore_optimiser(checkpoint.optimiser)
        self.run = replace(stored, total_steps=self.run.total_steps)
        self._saved_step = stored.step

    def finish(
        self,
        on_steps: Callable[[Run], None] = lambda run: None,
        on_epoch: Callable[[Epoch], None] = lambda measured: None,
    ) -> nn.Module:
        """Trains to the end, and returns the model in eval mode."""
        run, per_epoch, saved_at = self.run, self.trainer.steps_per_epoch, time.monotonic()
        # Sums split over another number of threads would round differently.
        with self._naming_out_of_memory(), using_threads(run.threads):
            while not run.finished:
                steps = range(
                    run.step,
                    run.step + min(_STEPS_BETWEEN_CHECKS, per_epoch - run.step % per_epoch),
                )
                loss = self._world.all_reduce(
                    torch.stack([self.trainer.step(n) for n in steps]).sum()
                )
                weights = torch.stack([t.sum().float() for t in self.model.state_dict().values()])
                if not math.isfinite(loss + self._world.all_reduce(weights.sum())):
                    raise self._stopped(
                        f"the loss or a weight became NaN or infinite by step {steps.stop:,}; "
                        "try a lower learning rate"
                    )
                run.step, run.epoch_loss = steps.stop, run.epoch_loss + loss / per_epoch
                ended = run.step % per_epoch == 0
                if self._world.rank > 0:
                    continue
                if ended:
                    self._close_epoch(on_epoch)
                if ended or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                    self._save()
                    saved_at = time.monotonic()
                on_steps(run)
        return self.model.eval()

    def _close_epoch(self, on_epoch: Callable[[Epoch], None]) -> None:
        run = self.run
        held_out = self._data.test if len(self._data.test.y) else self._data.train
        measured: Epoch = {
            "epoch": len(run.history) + 1,
            "loss": run.epoch_loss,
            "eps": self.trainer.eps_at(run.step - 1),
            "precision": self.precision,
            **measure(self.trainer.model, held_out, run.recipe, run.finished),
        }
        run.history.append(measured)
        run.epoch_loss = 0.0
        on_epoch(measured)
        too_early = run.step < min(_STEPS_TO_START_LEARNING, run.total_steps)
        if not too_early and (sign := collapse(run.history, run.recipe, held_out)):
            warnings.warn(sign, RelubiasWarning, stacklevel=1)

    def _save(self) -> None:
        if self._path is None:
            return
        optimiser = {} if self.run.finished else self.trainer.optimiser_state()
        try:
            save_checkpoint(Checkpoint(self.model.state_dict(), self.run, optimiser), self._path)
        except InputError as cause:
            raise self._stopped(str(cause)) from None
        self._saved_step = self.run.step

    def _stopped(self, cause: str) -> TrainingStopped:
        return TrainingStopped(f"training stopped: {cause}. {self.kept}")

    @property
    def precision(self) -> str:
        """What F runs in, whatever the recipe asked for."""
        own = next(self.model.parameters()).dtype
        usual = precision_of(self.run.recipe, self._world.device)
        return usual if own == torch.float32 else str(own).removeprefix("torch.")

    @property
    def kept(self) -> str:
        if self._saved_step is None:
            return "No checkpoint of this run was written"
        return f"{self._path} holds step {self._saved_step:,}, whole"

    @contextmanager
    def _naming_out_of_memory(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, MemoryError) as cause:
            if not is_out_of_memory(cause):
                raise
            raise self._stopped("it ran out of memory; try a smaller batch size") from None


def _checked_classifier(model: nn.Module, data: Data, recipe: Recipe) -> nn.Module:
    """Before any time is spent. The pass also gives lazy modules their weights."""
    x = data.train.x[:2].to(next(model.parameters(), data.train.x))
    model = as_classifier(model, x)
    with evaluating(model), torch.no_grad():
        if (logits := model(x).shape[1]) < (classes := len(data.classes)):
            raise InputError(f"the model must return {classes} logits for each input, not {logits}")
        if recipe.objective == "bias":
            Streams(model, x).warn_if_biasless()
        if recipe.objective == "ibp":
            lowered(model, x)
        drops = any(isinstance(m, nn.modules.dropout._DropoutNd) for m in model.modules())
        if drops and recipe.objective in ("bias", "ibp"):
            message = f"the objective {recipe.objective!r} trains without dropout"
            warnings.warn(message, RelubiasWarning, stacklevel=1)
    return model


def split_digest(split: Split) -> str:
    """Checkpoints store it, so it must never change."""
    return digest(*(tensor.cpu().contiguous().numpy().data for tensor in (split.x, split.y)))


def train(
    model: nn.Module,
    data: Data | str | os.PathLike[str],
    *,
    objective: str = "bias",
    eps: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    **recipe: Any,
) -> list[Epoch]:
    """Trains `model` in place, on its own device, and returns what was measured after each epoch.

    `data` is a name, a path, or `Data(Split(x, y), Split(x_test, y_test))` from `torch_impl.data`.
    The other options of `relubias train`'s recipe, such as `batch_size` and `learning_rate`, are
    given by name too. The model ends in eval mode.
    """
    if not isinstance(model, nn.Module):
        raise InputError(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    if not isinstance(data, Data | str | os.PathLike):
        raise InputError(
            "data must be a name, a path, or Data(Split(x, y), Split(x_test, y_test)) from "
            f"torch_impl.data, not {type(data).__name__}"
        )
    known = [entry.name for entry in fields(Recipe) if entry.name != "model"]
    for name in set(recipe) - set(known):
        raise unknown_name("option", name, known)
    name = f"{type(model).__module__}:{type(model).__qualname__}"
    chosen = Recipe(name, objective, eps, epochs, seed=seed, **recipe)
    for name in sorted(set(recipe) & chosen.unused_choices()):
        message = f"{name} has no effect with the objective {objective}"
        warnings.warn(message, RelubiasWarning, stacklevel=2)
    given, model = model, without_saturated_head(model)  # which would pass no gradient
    world = World(next(model.parameters(), torch.empty(0)).device)
    data = data if isinstance(data, Data) else load_data(data)
    with torch.enable_grad():
        training = TrainingRun(chosen, data, None, world, model=model)
        with working("training", training.run.recipe.epochs) as advance:
            training.finish(on_epoch=lambda _: advance())
    given.eval()
    return training.run.history
