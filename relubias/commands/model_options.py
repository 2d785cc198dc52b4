"""What the commands that take a model and a data set share."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from constructions.typed_input import read_number
from relubias.commands.terminal import say
from theorems.errors import InputError
from theorems.files import reading

if TYPE_CHECKING:
    from torch import nn

    from torch_impl.checkpoints.checkpoint import Run
    from torch_impl.data import Data
    from torch_impl.runtime.ranges import Range

HEAD_NAMES = {"output": "F", "bias": "B_F"}
DATA_HELP = "digits, mnist, fashion-mnist, cifar10, or a path."
CheckpointPath = Annotated[Path, typer.Argument(help="A checkpoint, or bare weights with --model.")]
TestData = Annotated[
    str | None, typer.Option(help=DATA_HELP, metavar="NAME|PATH", show_default="digits")
]
Saturate = Annotated[
    bool, typer.Option("--saturate", help="Add a saturated head, so that B_F has F's labels.")
]
ModelName = Annotated[
    str | None,
    typer.Option(
        "--model",
        help="An architecture or package.module:factory, if the file does not say.",
        metavar="NAME",
        show_default=False,
    ),
]
Key = Annotated[
    str | None,
    typer.Option(help="Where the weights are in the file, if several sets fit.", metavar="NAME"),
]
Bounds = Annotated[
    str | None,
    typer.Option(
        help="The inputs' range, as in 0,255 or -inf,inf.", show_default="0,1", metavar="LOW,HIGH"
    ),
]
Device = Annotated[
    str | None,
    typer.Option(help="cpu, cuda or cuda:N.", show_default="cuda if there is one", metavar="NAME"),
]


def read_bounds(text: str | None) -> "Range | None":
    from torch_impl.runtime.ranges import read_range

    if text is None:
        return None
    if len(ends := entries(text)) != 2:
        raise InputError(f"--bounds takes two numbers, as in 0,255 or -inf,inf, not {text!r}")
    return read_range(
        [end if end.lstrip("+-") == "inf" else read_number(end, "--bounds") for end in ends]
    )


def open_data(source: str, quiet: bool = False, bounds: "Range | None" = None) -> "Data":
    """The data set, after saying what was assumed in reading it."""
    from torch_impl.data import load_data

    data = load_data(source, bounds=bounds)
    for note in () if quiet else data.notes:
        say(f"note: {note}", stderr=True)
    return data


def open_model(
    path: Path, model: str | None, key: str | None, source: str, bounds: "Range | None" = None
) -> "tuple[nn.Module, Data, Run | None]":
    """A checkpoint's model on the CPU, a data set that fits it, and the run that made it."""
    from torch_impl.checkpoints.checkpoint import model_from, read_checkpoint
    from torch_impl.data.matching import require_known_outputs, with_classes
    from torch_impl.modules.classifiers import as_classifier

    checkpoint = read_checkpoint(path)
    if (
        (run := checkpoint.run)
        and bounds
        and bounds != (0, 1)
        and math.isfinite(bounds[1] - bounds[0])
    ):
        raise InputError(f"{path} was trained on inputs in [0, 1], so leave --bounds out")
    data = open_data(source, bounds=bounds)
    shape = tuple(data.test.x.shape[1:])
    if run and shape != run.shape:
        raise InputError(f"{path} takes inputs of shape {run.shape}, and {source} has {shape}")
    network = model_from(checkpoint, path, model, shape, len(data.classes), key)
    with reading(f"{path} on {source}"):
        if run:
            return network, with_classes(data, run.classes), run
        x = data.test.x[:1].to(next(network.parameters(), data.test.x))
        require_known_outputs(data, as_classifier(network, x)(x.new_zeros(2, *shape)).shape[1])
    return network, data, run


def open_for_testing(
    path: Path,
    model: str | None,
    key: str | None,
    source: str | None,
    saturate: bool,
    bounds: "Range | None",
) -> "tuple[nn.Module, Data, Run | None]":
    """The same, where the digits serve unasked only for a model that was trained on them."""
    from torch_impl.bias.saturation import Saturated, with_saturated_head
    from torch_impl.training.runs import split_digest

    network, data, run = open_model(path, model, key, source or "digits", bounds)
    if run and source is None and run.data != split_digest(data.train):
        raise InputError(f"{path} was not trained on the digits; name its data with --data")
    lacks_head = saturate and not isinstance(network, Saturated)
    return with_saturated_head(network) if lacks_head else network, data, run


def radius_of(run: "Run | None") -> float:
    return (run and run.recipe.eps) or 0.1


def entries(text: str, known: Collection[str] = ()) -> list[str]:
    """Those of a list with commas. A `known` name may have commas of its own."""
    whole = "".join(rf"\s*{re.escape(name)}\s*(?=,|$)|" for name in sorted(known, key=len)[::-1])
    return [entry.strip() for entry in re.findall(rf"{whole}[^,]+", text) if entry.strip()]
