"""What a construction returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from constructions.existence.labelling import Label
from constructions.existence.shapes import Region
from constructions.network import Network
from constructions.rationals import Rationals
from constructions.rescaling import Rescaling
from constructions.scenario import network_to_dict, written_array
from theorems import files

MOST_UNITS = 4000


@dataclass(frozen=True, eq=False)
class Construction:
    """A network whose bias part gives output i for the label `classes[i]`.

    For regions, it is right outside a set D of volume at most `wrong_volume`, and `exceptions`
    holds the corners of the boxes that D is made of, bar slivers. For points, it is right on all.
    """

    network: Network
    classes: Sequence[Label]
    wrong_volume: Fraction | None = None
    regions: Sequence[Region] = ()
    exceptions: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 0)))
    points: Rationals | None = None
    labels: Sequence[int] = ()
    rescaling: Rescaling | None = None

    def facts(self) -> dict[str, Any]:
        """What its file says beside the layers and the points."""
        found: dict[str, Any] = {"classes": list(self.classes)}
        if self.wrong_volume is not None:
            bound = float(self.wrong_volume)
            found["wrong_volume"] = math.nextafter(bound, 2) if bound < self.wrong_volume else bound
        if self.rescaling:
            found["rescale"] = self.rescaling.to_dict()
        return found

    def save(self, path: str | Path) -> None:
        """As a scenario file, without the radius that it does not know."""
        document = {"format": files.FORMAT, **self.facts(), **network_to_dict(self.network)}
        if self.points is not None:
            document |= {"points": written_array(self.points), "labels": list(self.labels)}
        files.write_atomically(path, files.json_text(document) + "\n")
