"""A scenario: an exact network, equally likely points, their labels and the attack's radius."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from constructions import parsing
from constructions.network import Network
from constructions.rationals import Rationals
from constructions.rescaling import RescaledNetwork, Rescaling
from theorems import files
from theorems.errors import InputError

MOST_LAYERS = 1000
_NO_ACTIVATION = ("", "linear", "identity", "none")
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
        settings = {key: document[key] for key in _SETTINGS if document.get(key) is not None}
        if (spelt_out := document.get("lambda")) is not None:
            scales = parsing.read_scales(spelt_out, "lambda")
            if parsing.read_scales(settings.setdefault("lam", spelt_out), "lam") != scales:
                raise InputError("the scenario has both 'lam' and 'lambda', and they differ")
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

    It takes points in your own units, also if it was built with `--rescale`.
    """
    with files.reading(path):
        network = network_from_dict(document := parsing.read_json(path))
        if document.get("rescale") is None:
            return network
        return RescaledNetwork(network, Rescaling.from_dict(document["rescale"], network.dimension))


def network_from_dict(document: Any) -> Network:
    document = parsing.read_object(document, "the file", ("layers",))
    parsing.check_format(document)
    entries, layers = parsing.read_list(document["layers"], "layers"), []
    if len(entries) > MOST_LAYERS:
        raise InputError(f"there are {len(entries):,} layers, and the limit is {MOST_LAYERS:,}")
    for index, entry in enumerate(entries):
        place = f"layers[{index}]"
        layer = parsing.read_object(entry, place, ("weight", "bias"), ("activation",))
        activation = str(layer.get("activation") or "").strip().lower()
        if activation not in (("", "relu") if index + 1 < len(entries) else _NO_ACTIVATION):
            raise InputError(
                f"{place}.activation is {parsing.describe(layer['activation'])}, but ReLU follows "
                "every layer except the last, and nothing follows that"
            )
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
