"""A scenario: an exact network, equally likely points, their labels and the attack's radius."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from constructions import parsing
from constructions.network import Network
from constructions.rationals import Rationals
from theorems import files
from theorems.errors import InputError, RelubiasWarning

MOST_LAYERS = 1000
# What a file may suggest to `relubias rate`, so that a saved witness replays with no flags.
_SETTINGS = (
    *("law", "attack", "steps", "queries"),
    *("lam", "mu", "beta", "epsilon", "bound", "assume"),
)


@dataclass(frozen=True, eq=False)
class Scenario:
    network: Network
    points: Rationals
    labels: tuple[int, ...]
    rho: Fraction
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, document: Any, rho: Fraction | None = None) -> "Scenario":
        """From the shape of a scenario file. `rho` overrides the document's own."""
        needed = ("layers", "points", "labels")
        document = parsing.read_object(document, "the scenario", needed, ("rho", *_SETTINGS))
        network = network_from_dict(document)
        if network.classes < 2:
            raise InputError("the last layer has 1 output; a classifier needs at least 2")
        points = parsing.read_matrix(document["points"], "points")
        if len(points[0]) != network.dimension:
            raise InputError(
                f"the points have {len(points[0])} coordinates, "
                f"but the first layer takes {network.dimension}"
            )
        if rho is None:
            if "rho" not in document:
                raise InputError("the scenario has no 'rho'; add it, or pass --rho")
            rho = parsing.read_number(document["rho"], "rho")
        if rho < 0:
            raise InputError(f"rho must not be negative, and is {rho}")
        labels = _read_labels(document["labels"], len(points), network.classes)
        if "lambda" in document and "lam" not in document:
            warnings.warn("the key 'lambda' is ignored; write 'lam'", RelubiasWarning, stacklevel=1)
        settings = {key: document[key] for key in _SETTINGS if key in document}
        return cls(network, Rationals.of(points), labels, rho, settings)

    def to_dict(self) -> dict[str, Any]:
        return {
            **network_to_dict(self.network),
            "points": written_array(self.points),
            "labels": list(self.labels),
            "rho": parsing.written(self.rho),
            **self.settings,
        }

    def only(self, kept: np.ndarray) -> "Scenario":
        """The same scenario on the points where `kept` is true."""
        labels = tuple(label for label, keep in zip(self.labels, kept, strict=True) if keep)
        return replace(self, points=self.points[kept], labels=labels)

    def has_unit_norm(self) -> np.ndarray:
        """For each point, whether |x|∞ = 1."""
        sizes = np.abs(self.points.numerators).max(axis=1)
        return np.array([int(size) == self.points.denominator for size in sizes])

    def moved(self, index: Any, offsets: np.ndarray, steps: int) -> Rationals:
        """The points `index`, moved by whole multiples of rho / steps."""
        return self.points[index] + Rationals.of(offsets) * (self.rho / steps)


def load_scenario(path: str | Path, rho: Fraction | None = None) -> Scenario:
    with files.reading(path):
        return Scenario.from_dict(parsing.read_json(path), rho)


def load_network(path: str | Path) -> Network:
    """The network of a scenario file, or of a file that `relubias construct` wrote.

    One that was built with `--rescale` still takes points of the cube, and a warning says so. To
    fold the map into the first layer would move the origin, and so change the bias part.
    """
    with files.reading(path):
        network = network_from_dict(document := parsing.read_json(path))
    if isinstance(rescale := document.get("rescale"), Mapping):
        low, span = (
            parsing.describe(rescale.get(name)).replace('"', "") for name in ("low", "span")
        )
        warnings.warn(
            f"{path}: its rescale is not applied; give the network (v − low) / span for your "
            f"point v, with low = {low} and span = {span} from the file",
            RelubiasWarning,
            stacklevel=2,
        )
    return network


def network_from_dict(document: Any) -> Network:
    document = parsing.read_object(document, "the file", ("layers",))
    parsing.check_format(document)
    entries, layers = parsing.read_list(document["layers"], "layers"), []
    if len(entries) > MOST_LAYERS:
        raise InputError(f"there are {len(entries):,} layers, and the limit is {MOST_LAYERS:,}")
    for index, entry in enumerate(entries):
        place = f"layers[{index}]"
        layer = parsing.read_object(entry, place, ("weight", "bias"))
        activation = str(layer.get("activation", "")).lower()
        is_hidden = index + 1 < len(entries)
        if activation and (activation == "relu") != is_hidden:
            message = f"{place}.activation is ignored: ReLU follows every layer but the last"
            warnings.warn(message, RelubiasWarning, stacklevel=1)
        weight = parsing.read_matrix(layer["weight"], f"{place}.weight")
        layers.append((weight, parsing.read_vector(layer["bias"], f"{place}.bias")))
    return Network(layers)


def network_to_dict(network: Network) -> dict[str, Any]:
    layers = [
        {"weight": written_array(layer.weight), "bias": written_array(layer.bias)}
        for layer in network.layers
    ]
    return {"format": files.FORMAT, "layers": layers}


def written_array(values: Rationals) -> list[Any]:
    if values.denominator == 1:
        return values.numerators.tolist()
    distinct, positions = np.unique(values.numerators, return_inverse=True)
    texts = [parsing.written(Fraction(int(top), values.denominator)) for top in distinct]
    return np.array(texts, dtype=object)[positions.reshape(values.shape)].tolist()


def _read_labels(given: Any, points: int, classes: int) -> tuple[int, ...]:
    entries = parsing.read_list(given, "labels")
    if len(entries) != points:
        raise InputError(f"there are {points} points but {len(entries)} labels")
    labels = tuple(parsing.read_whole(entry, f"labels[{i}]") for i, entry in enumerate(entries))
    for index, label in enumerate(labels):
        if not 0 <= label < classes:
            raise InputError(
                f"labels[{index}] is {label}, but labels count from 0 to {classes - 1}"
            )
    return labels
