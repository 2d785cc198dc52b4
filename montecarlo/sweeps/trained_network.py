"""The networks on real images that every bound is measured on."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

import torch
from torch import nn

from constructions.rationals import Rationals
from constructions.scenario import Scenario
from montecarlo.parallel.jobs import counting_versions
from theorems.errors import InputError
from theorems.files import cache_folder, digest, json_text
from theorems.records import Record
from theorems.seeds import derive
from torch_impl.bias.conversion import rounded_to_exact
from torch_impl.data import Split, load_data
from torch_impl.runtime.devices import using_threads
from torch_impl.runtime.digests import tensor_digest
from torch_impl.training.architectures import perceptron
from torch_impl.training.recipe import Recipe
from torch_impl.training.trainer import train_in_memory

RHO = Fraction(1, 10)
_RECIPE = Recipe("mlp", "bias", float(RHO), epochs=60, learning_rate=0.01, inner_steps=1, gamma=0.2)


@dataclass(frozen=True)
class _Cached:
    checksum: str
    scenario: str


@lru_cache(maxsize=4)
def trained_scenario(classes: int, seed: int) -> Scenario:
    """A perceptron trained with loss (6) on the digits, with the held-out images as its points.

    The labels are the digits modulo `classes`. Its weights are rounded to thousandths, so
    that it is an exact network like any other and G and B are exact too. It is kept in the cache.
    """
    key = [classes, seed, counting_versions(), _arithmetic()]
    record = Record.of(cache_folder() / "networks", key)
    if cached := record.read(_Cached, lambda file: file.checksum == digest(key, file.scenario)):
        return Scenario.from_dict(json.loads(cached.scenario))
    scenario = _train(classes, seed)
    text = json_text(scenario.to_dict())
    with suppress(InputError):  # a cache that cannot be written only costs time
        record.write(_Cached(digest(key, text), text))
    return scenario


def _arithmetic() -> str:
    """A sample of how torch computes here: its default type, autocast and kernels all show."""
    with using_threads(1):
        square = torch.linspace(0, 1, 64 * 64).view(64, 64)
        return tensor_digest([square @ square])


def _train(classes: int, seed: int) -> Scenario:
    digits = load_data("digits")
    train = Split(digits.train.x, digits.train.y % classes)
    recipe = replace(_RECIPE, seed=derive(seed, "training", classes))
    # Sums split over threads round differently, and training magnifies the difference.
    with using_threads(1):
        model = train_in_memory(lambda: nn.Sequential(*perceptron(64, 64, classes)), train, recipe)
    points = Rationals.of(digits.test.x.flatten(1).numpy())
    labels = tuple((digits.test.y % classes).tolist())
    return Scenario(rounded_to_exact(model, 1000), points, labels, RHO)
