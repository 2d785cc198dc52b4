"""The data sets and the trained networks of one scale, each made once."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn

from montecarlo.robust_accuracy import sample_images
from relubias.experiments import choices
from relubias.experiments.choices import SCALES, TITLES
from relubias.experiments.metrics import PaperNetwork
from theorems import files
from theorems.errors import InputError
from theorems.versions import code_versions
from torch_impl.checkpoints.checkpoint import read_checkpoint
from torch_impl.data import Data
from torch_impl.data.contents import counted, dimensions
from torch_impl.training.objectives import precision_of
from torch_impl.training.recipe import Recipe
from torch_impl.training.runs import TrainingRun, split_digest
from torch_impl.training.world import World


class Workspace:
    """`sources` may give a path for either data set, and `open_data` reads one."""

    def __init__(
        self,
        scale: str,
        folder: Path,
        sources: dict[str, str | None],
        open_data: Callable[[str], Data],
        device: torch.device,
        seed: int,
    ) -> None:
        self.scale, self.folder, self.device, self.seed = SCALES[scale], folder, device, seed
        self._sources = {
            name: sources.get(name) or self.scale.sources.get(name, name) for name in TITLES
        }
        self._open_data = open_data
        self.versions = code_versions("torch_impl", "montecarlo", "relubias/experiments")
        self.data, self._digest = cache(self._read_data), cache(self._digest_of)
        self._models: dict[str, nn.Module] = {}

    def _read_data(self, name: str) -> Data:
        data = self._open_data(self._sources[name])
        if (
            len(data.classes) != 10
            or data.test.x.ndim != 4
            or not (len(data.train.y) and len(data.test.y))
        ):
            raise InputError(
                f"{self._sources[name]} cannot stand for {TITLES[name]}: that needs 10 classes, "
                "and images for training and for testing"
            )
        most = self.scale.most_training_images.get(name, len(data.train.y))
        if len(data.train.y) > most:
            data = replace(data, train=sample_images(data.train, most, self.seed))
        return data

    def _digest_of(self, name: str) -> str:
        return split_digest(self.data(name).train) + split_digest(self.data(name).test)

    def recipe(self, network: PaperNetwork) -> Recipe:
        train = self.data(network.data).train
        model = self.scale.stand_ins.get(network.architecture, network.architecture)
        needs_help = network.objective == "bias" and model in choices.DEEP_MODELS
        return Recipe(
            model,
            network.objective,
            gamma=choices.DEEP_GAMMA if needs_help else Recipe.gamma,
            eps=network.eps or choices.TRAINING_EPS[network.data],
            epochs=self.scale.epochs[network.data],
            batch_size=self.scale.batch_sizes[network.data],
            inner_steps=self.scale.inner_steps[network.data],
            precision=self.scale.precisions.get(model, Recipe.precision),
            seed=self.seed,
        ).for_data(tuple(train.x.shape[1:]), len(train.y))

    def name(self, network: PaperNetwork) -> str:
        """The same for networks that this scale does not tell apart, and else different."""
        recipe = self.recipe(network)
        how = [self.versions, self.device.type, precision_of(recipe, self.device)]
        short = files.digest([asdict(recipe), self._digest(network.data), *how])[:12]
        return f"{network.data}-{recipe.model}-{recipe.objective}-{short}"

    def differences(self, network: PaperNetwork) -> list[str]:
        """How this network falls short of the paper's."""
        model = self.recipe(network).model
        stand_in = model != network.architecture and f"{model} stands for {network.architecture}"
        return [note for note in (stand_in, self._data_difference(network.data)) if note]

    def _data_difference(self, name: str) -> str:
        data, title = self.data(name), TITLES[name]
        shape, sizes = tuple(data.test.x.shape[1:]), (len(data.train.y), len(data.test.y))
        if self._sources[name] == "digits":
            return f"the digits stand for {title}"
        if shape != choices.SHAPES[name]:
            return f"images of {dimensions(shape)} stand for {title}"
        if sizes != choices.SIZES[name]:
            return f"{sizes[0]:,} training and {sizes[1]:,} test images stand for all of {title}"
        if name in choices.DIGESTS and self.data_digest(name) != choices.DIGESTS[name]:
            return f"the images are not those of {title}, or not in its order"
        if name not in choices.DIGESTS and self._sources[name] != name:  # a download is checked
            return f"the images are a copy that was not checked against {title}"
        return ""

    def data_digest(self, name: str) -> str:
        return files.digest(self._digest(name))[:16]

    def method(self) -> str:
        """The settings that all results of one document share."""
        scale = self.scale
        training = "; ".join(
            f"on {TITLES[name]}, {epochs} epochs in batches of {scale.batch_sizes[name]}, "
            f"with {counted(scale.inner_steps[name], 'inner step')}"
            for name, epochs in scale.epochs.items()
        )
        for model, asked in {**scale.precisions, "": Recipe.precision}.items():
            used = precision_of(Recipe(precision=asked), self.device)
            others = "the others" if scale.precisions else "all"
            training += f"; {model or others} with F in {used}"
        return (
            f"{scale.caution}"
            f"Seed {self.seed}, torch {torch.__version__} on {self.device.type}. "
            f"Training: {training}. Accuracy, noise and the figures take all test images, attacks "
            f"up to {scale.attacked:,}, and the audit up to {scale.audited:,}."
        )

    def checkpoint(self, network: PaperNetwork) -> Path:
        return self.folder / "models" / f"{self.name(network)}.safetensors"

    def training(self, network: PaperNetwork) -> TrainingRun:
        path = self.checkpoint(network)
        try:
            resumed = read_checkpoint(path) if path.exists() else None
        except InputError as cause:
            raise InputError(f"{cause}; delete it, and it will be trained again") from None
        return TrainingRun(
            self.recipe(network), self.data(network.data), path, World(self.device), resumed
        )

    def model(
        self, network: PaperNetwork, on_steps: Callable[..., None] = lambda run: None
    ) -> nn.Module:
        name = self.name(network)
        if name not in self._models:
            self._models[name] = self.training(network).finish(on_steps)
        return self._models[name]

    def images(self, data: str, count: int) -> tuple[Tensor, Tensor]:
        """A smaller count gives the first of the same images."""
        chosen = sample_images(self.data(data).test, count, self.seed)
        return chosen.x.to(self.device), chosen.y.to(self.device)
