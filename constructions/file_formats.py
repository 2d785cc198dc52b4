"""The files that users type: networks, scenarios and regions. docs/formats.md describes them."""

from collections.abc import Callable
from fractions import Fraction
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, PlainValidator, field_validator, model_validator

from constructions import typed_input
from constructions.existence.labelling import Label, read_label
from theorems.documents import TypedByHand
from theorems.errors import InputError

MOST_LAYERS, MOST_REGIONS = 1000, 500
_NO_ACTIVATION = ("", "linear", "identity", "none")
# The names under which format 1 may hold two of the attacks.
_STORED_ATTACK_NAMES = {"adaptive": "apgd", "targeted": "apgd-targeted"}


def _read_by(read: Callable[[Any, str], Any]) -> PlainValidator:
    return PlainValidator(lambda value: read(value, ""))


Number = Annotated[Fraction, _read_by(typed_input.read_number)]
Positive = Annotated[
    Fraction, _read_by(typed_input.read_positive), PlainSerializer(typed_input.written)
]
Whole = Annotated[int, _read_by(typed_input.read_whole)]
Vector = Annotated[list[Fraction], _read_by(typed_input.read_vector)]
Matrix = Annotated[list[list[Fraction]], _read_by(typed_input.read_matrix)]
Scales = Annotated[
    list[Fraction],
    _read_by(typed_input.read_scales),
    PlainSerializer(lambda scales: list(map(typed_input.written, scales))),
]


class LayerEntry(TypedByHand):
    weight: Matrix
    bias: Vector
    activation: str | None = None


class Layers(TypedByHand):
    layers: list[LayerEntry] = Field(min_length=1, max_length=MOST_LAYERS, fail_fast=True)

    @field_validator("layers")
    @classmethod
    def _require_relu(cls, layers: list[LayerEntry]) -> list[LayerEntry]:
        for index, layer in enumerate(layers):
            allowed = ("", "relu") if index + 1 < len(layers) else _NO_ACTIVATION
            if (layer.activation or "").strip().lower() not in allowed:
                raise InputError(
                    f"[{index}].activation is {typed_input.describe(layer.activation)}, but ReLU "
                    "follows every layer except the last, and nothing follows that"
                )
        return layers


class RescaleEntry(TypedByHand):
    low: Vector
    span: Vector


class NetworkFile(Layers):
    rescale: RescaleEntry | None = None


class SavedSettings(TypedByHand):
    """What a file may suggest to `relubias rate`, so that a saved witness replays with no flags."""

    law: str | list[str] | None = None
    attack: str | None = None
    steps: Whole | None = None
    queries: Whole | None = None
    step_size: Positive | None = None
    lam: Scales | None = None
    mu: Positive | None = None
    beta: Positive | None = None
    epsilon: Positive | None = None
    bound: str | None = None
    assume: list[str] | None = None

    @field_validator("attack")
    @classmethod
    def _todays_name(cls, name: str | None) -> str | None:
        base, plus, rest = (name or "").partition("+")
        return name and _STORED_ATTACK_NAMES.get(base, base) + plus + rest


class ScenarioFile(SavedSettings, Layers):
    points: Matrix
    labels: list[Whole] = Field(min_length=1, fail_fast=True)
    rho: Number | None = None
    lam_spelt_out: Scales | None = Field(None, alias="lambda")

    @property
    def settings(self) -> SavedSettings:
        lam = self.lam or self.lam_spelt_out
        if self.lam_spelt_out not in (None, lam):
            raise InputError("the scenario has both 'lam' and 'lambda', and they differ")
        own = {name: getattr(self, name) for name in SavedSettings.model_fields}
        return SavedSettings.model_validate(own | {"lam": lam})


class BoxEntry(TypedByHand):
    low: Vector
    high: Vector

    @model_validator(mode="after")
    def _require_volume(self) -> Self:
        ends = zip(self.low, self.high, strict=False)
        if len(self.low) != len(self.high) or any(low >= high for low, high in ends):
            raise InputError(" must have low below high in every coordinate")
        return self


class BallEntry(TypedByHand):
    center: Vector
    radius: Positive


class RegionEntry(TypedByHand):
    label: Annotated[Label, _read_by(read_label)]
    box: BoxEntry | None = None
    ball: BallEntry | None = None

    @model_validator(mode="after")
    def _require_one_shape(self) -> Self:
        if (self.box is None) == (self.ball is None):
            raise InputError(" must have either a 'box' or a 'ball'")
        return self


class RegionsFile(TypedByHand):
    regions: list[RegionEntry] = Field(min_length=1, max_length=MOST_REGIONS, fail_fast=True)
