"""A scenario: an exact network, equally likely points, their labels and the attack's radius."""

from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from constructions import typed_input
from constructions.network import Network
from constructions.rationals import Rationals
from constructions.rescaling import RescaledNetwork, Rescaling
from theorems import files
from theorems.errors import InputError

if TYPE_CHECKING:
    from constructions.file_formats import Layers, SavedSettings


@dataclass(frozen=True, eq=False)
class Scenario:
    """An exact network, equally likely points, their labels, and the radius of the attack."""

    network: Network
    points: Rationals
    labels: tuple[int, ...]
    rho: Fraction
    settings: "SavedSettings | None" = None

    @classmethod
    def from_dict(cls, document: Any, rho: Fraction | None = None) -> "Scenario":
        """From the shape of a scenario file. `rho` overrides the document's own."""
        from constructions.file_formats import ScenarioFile
        from theorems.documents import read_document

        file = read_document(ScenarioFile, document, "the scenario")
        network, points = _network(file), file.points
        if network.classes < 2:
            raise InputError("the last layer has 1 output; a classifier needs at least 2")
        if len(points[0]) != network.dimension:
            raise InputError(
                f"the points have {len(points[0])} coordinates, "
                f"but the first layer takes {network.dimension}"
            )
        if (rho := file.rho if rho is None else rho) is None:
            raise InputError("the scenario has no 'rho'; add it, or pass --rho")
        if rho < 0:
            raise InputError(f"rho must not be negative, and is {rho}")
        _check_labels(file.labels, len(points), network.classes)
        return cls(network, Rationals.of(points), tuple(file.labels), rho, file.settings)

    def to_dict(self) -> dict[str, Any]:
        return {
            **network_to_dict(self.network),
            "points": written_array(self.points),
            "labels": list(self.labels),
            "rho": typed_input.written(self.rho),
            **(self.settings.model_dump(exclude_none=True) if self.settings else {}),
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
    """The scenario in a JSON file. `rho` overrides the file's own."""
    with files.reading(path):
        return Scenario.from_dict(typed_input.read_json(path), rho)


def load_network(path: str | Path) -> Network:
    """The network of a scenario file, or of a file that `relubias construct` wrote.

    It takes points in your own units, also if it was built with `--rescale`.
    """
    from constructions.file_formats import NetworkFile
    from theorems.documents import read_document

    with files.reading(path):
        file = read_document(NetworkFile, typed_input.read_json(path), "the file")
        if (rescale := file.rescale) is None:
            return _network(file)
        return RescaledNetwork(_network(file), Rescaling(tuple(rescale.low), tuple(rescale.span)))


def _network(file: "Layers") -> Network:
    return Network((layer.weight, layer.bias) for layer in file.layers)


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
    texts = [typed_input.written(Fraction(int(top), values.denominator)) for top in distinct]
    return np.array(texts, dtype=object)[positions.reshape(values.shape)].tolist()


def _check_labels(labels: list[int], points: int, classes: int) -> None:
    if len(labels) != points:
        raise InputError(f"there are {points} points but {len(labels)} labels")
    for index, label in enumerate(labels):
        if not 0 <= label < classes:
            raise InputError(
                f"labels[{index}] is {label}, but labels count from 0 to {classes - 1}"
            )
