"""What the commands that take a model and a data set share."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relubias.commands.terminal import say
from theorems.errors import InputError, RelubiasWarning

if TYPE_CHECKING:
    from torch import nn

    from torch_impl.checkpoints import Run
    from torch_impl.data import Data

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
Device = Annotated[
    str | None,
    typer.Option(help="cpu, cuda or cuda:N.", show_default="cuda if there is one", metavar="NAME"),
]


def open_data(source: str, quiet: bool = False) -> "Data":
    """The data set, after saying what was assumed in reading it."""
    from torch_impl.data import load_data

    data = load_data(source)
    for note in () if quiet else data.notes:
        say(f"note: {note}", stderr=True)
    return data


def open_model(
    path: Path, model: str | None, key: str | None, source: str
) -> "tuple[nn.Module, Data, Run | None]":
    """A checkpoint's model on the CPU, a data set that fits it, and the run that made it."""
    from torch_impl.checkpoints import model_from, read_checkpoint

    checkpoint = read_checkpoint(path)
    data = open_data(source)
    shape, run = tuple(data.test.x.shape[1:]), checkpoint.run
    if run and shape != run.shape:
        raise InputError(f"{path} takes inputs of shape {run.shape}, and {source} has {shape}")
    if run and len(data.classes) > len(run.classes):
        raise InputError(
            f"{path} has {len(run.classes)} classes, and {source} has {len(data.classes)}"
        )
    named = run and not all(name.isdigit() for name in run.classes)
    if run and named and not all(map(str.isdigit, data.classes)):
        for label, (ours, theirs) in enumerate(zip(run.classes, data.classes, strict=False)):
            if ours != theirs and theirs in run.classes:
                raise InputError(f"label {label} is {ours!r} in {path}, and {theirs!r} in {source}")
    if run and data.classes != run.classes:
        ours, theirs = (", ".join(names[:10]) for names in (run.classes, data.classes))
        message = f"{path} was trained on the classes {ours}, and {source} has {theirs}"
        warnings.warn(message, RelubiasWarning, stacklevel=1)
    return model_from(checkpoint, path, model, shape, len(data.classes), key), data, run


def open_for_testing(
    path: Path, model: str | None, key: str | None, source: str | None, saturate: bool
) -> "tuple[nn.Module, Data, Run | None]":
    """The same, where the digits serve unasked only for a model that was trained on them."""
    from torch_impl.saturation import Saturated, with_saturated_head
    from torch_impl.training.runs import split_digest

    network, data, run = open_model(path, model, key, source or "digits")
    if run and source is None and run.data != split_digest(data.train):
        raise InputError(f"{path} was not trained on the digits; name its data with --data")
    lacks_head = saturate and not isinstance(network, Saturated)
    return with_saturated_head(network) if lacks_head else network, data, run


def radius_of(run: "Run | None") -> float:
    return (run and run.recipe.eps) or 0.1


def entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",") if entry.strip()]
