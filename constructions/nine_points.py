"""How well a network answers Problem 1(b) of the problem set, in exact arithmetic."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from constructions.boundary import Boundary, boundary_of
from constructions.hinge import hinge_loss, of_units
from constructions.network import Network
from theorems.errors import InputError
from theorems.ledger.homework_1 import LABELS, POINTS, WIDEST

# The work grows as the cube of this.
MOST_UNITS = 256


@dataclass(frozen=True)
class Assessment:
    """`outputs` are in the order of POINTS. Only a network that gets all right has a margin."""

    units: int
    output_bias: Fraction
    outputs: list[Fraction]
    wrong: list[tuple[int, ...]]
    loss: Fraction
    squared_margin: Fraction | None
    boundary: Boundary

    @property
    def solves(self) -> bool:
        """The problem asks for zero loss from a sum of units, and for no margin or size."""
        return self.loss == 0 and self.output_bias == 0


def assess(network: Network) -> Assessment:
    _require_shape(network)
    outputs = [row[0] for row in network.outputs(POINTS).fractions()]
    wrong = [p for p, y, output in zip(POINTS, LABELS, outputs, strict=True) if y * output <= 0]
    # With every label right, the boundary passes within 1/2 of a point, and so in this square.
    boundary = boundary_of(network, -1, 3)
    return Assessment(
        units=network.hidden_units,
        output_bias=network.layers[-1].bias.fractions()[0],
        outputs=outputs,
        wrong=wrong,
        loss=hinge_loss(network, POINTS, LABELS),
        squared_margin=None if wrong else min(map(boundary.squared_distance, POINTS)),
        boundary=boundary,
    )


@cache
def model_answer() -> Assessment:
    """The network of homework-1b, which has the largest margin and the fewest units."""
    return assess(of_units(WIDEST))


def _require_shape(network: Network) -> None:
    for what, found, wanted in (
        ("inputs", network.dimension, 2),
        ("hidden layers", len(network.layers) - 1, 1),
        ("outputs", network.classes, 1),
    ):
        if found != wanted:
            raise InputError(f"the number of {what} is {found}, but Problem 1 asks for {wanted}")
    if network.hidden_units > MOST_UNITS:
        raise InputError(f"it has {network.hidden_units:,} units, and the limit is {MOST_UNITS}")
