"""Checkpoints: a safetensors file with a model's weights and, in its header, how they were made."""

import importlib.util
import json
import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, NotRequired

import safetensors
import safetensors.torch
import torch
from pydantic import FailFast, Field, FiniteFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from typing_extensions import TypedDict

from constructions import typed_input
from theorems import files
from theorems.documents import read_document
from theorems.errors import InputError, RelubiasWarning
from torch_impl.bias.saturation import with_saturated_head
from torch_impl.checkpoints.torch_files import STARTS, read_torch_file
from torch_impl.checkpoints.weights import Weights, fill
from torch_impl.training.architectures import build_model, call_factory, factory_module, is_factory
from torch_impl.training.recipe import Recipe

_KEY = "relubias"
_OPTIMISER = "optimiser/"
_MOST_ENTRIES = 2**31
_MOST_HEADER_VALUES = 2_000_000


class Accuracies(TypedDict):
    """Those of W_F and B_F are None for a model that is not piecewise affine.

    `output_attacked` is F's under PGD, `bias_attacked` B_F's under the same steps along F's
    gradient, and `bias_smoothed` B_F's under PGD through smoothed gates. The objective `ibp` has
    only `output`, and `certified`, which intervals prove of the bias part under a saturated head.
    """

    output: float
    linear: float | None
    bias: float | None
    output_attacked: float | None
    bias_attacked: float | None
    bias_smoothed: float | None
    certified: NotRequired[float]


class Epoch(Accuracies):
    """`precision` is the one that F really ran in."""

    epoch: int
    loss: float
    eps: NotRequired[float]
    precision: NotRequired[str]


@dataclass
class Run:
    """How far a recipe has got on one data set, which `data` identifies by a digest."""

    recipe: Recipe
    shape: tuple[PositiveInt, ...]
    classes: Annotated[tuple[str, ...], Field(min_length=1)]
    data: str
    total_steps: PositiveInt
    threads: Annotated[int, Field(ge=1, le=4096)]
    step: NonNegativeInt = 0
    epoch_loss: FiniteFloat = 0.0
    history: Annotated[list[Epoch], FailFast()] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.step >= self.total_steps


@dataclass
class Checkpoint:
    """`run` is None for bare weights. Only an unfinished run keeps its optimiser's state."""

    weights: dict[str, Tensor]
    run: Run | None = None
    optimiser: dict[str, Tensor] = field(default_factory=dict)


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    tensors = checkpoint.weights | {_OPTIMISER + k: v for k, v in checkpoint.optimiser.items()}
    # Copies, since safetensors refuses tied weights and other layouts.
    tensors = {
        name: tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
        for name, tensor in tensors.items()
    }
    run = checkpoint.run
    # Sorted, so that a resumed run writes the bytes of an unbroken one.
    document = {"format": files.FORMAT, **asdict(run)} if run else None
    header = {_KEY: json.dumps(document, sort_keys=True)} if run else None
    files.write_atomically(path, safetensors.torch.save(tensors, header))


def read_checkpoint(path: str | Path) -> Checkpoint:
    with files.reading(path):
        with open(path, "rb") as file:
            start = file.read(4)
        if start in STARTS:
            return Checkpoint(Weights.within(read_torch_file(path)))
        try:
            with safetensors.safe_open(path, "pt") as stored:
                header = (stored.metadata() or {}).get(_KEY)
                # Copies, so that nothing stays mapped to a file that may be replaced.
                tensors = {name: stored.get_tensor(name).clone() for name in stored.keys()}  # noqa: SIM118
        except (safetensors.SafetensorError, RuntimeError, ValueError, TypeError) as cause:
            raise InputError(f"it is not a whole safetensors file ({cause})") from None
        kept = {
            k.removeprefix(_OPTIMISER): v for k, v in tensors.items() if k.startswith(_OPTIMISER)
        }
        weights = {k: v for k, v in tensors.items() if not k.startswith(_OPTIMISER)}
        return Checkpoint(weights, None if header is None else _read_run(header), kept)


def _read_run(header: str) -> Run:
    typed_input.require_few_values(header, _MOST_HEADER_VALUES)
    try:
        document = json.loads(header)
    except ValueError:
        raise InputError("its recipe is not valid JSON") from None
    run = read_document(Run, document, "its header")
    if run.recipe.eps is None or run.recipe.epochs is None:
        raise InputError("its recipe has no 'eps' or no 'epochs'")
    if not 0 < len(run.shape) <= 8 or math.prod(run.shape) > _MOST_ENTRIES:
        raise InputError("its shape is too large")
    return run


def load_model(
    path: str | Path, model: str | Callable[..., Any] | None = None, *, key: str | None = None
) -> nn.Module:
    """The model in a checkpoint, in eval mode.

    `model` is a factory, its name as `package.module:factory`, or a module to fill. It is needed
    for bare weights, and for a factory that you have not trained with yourself: a file never
    decides by itself what code is imported. A model that was trained with the objective `ibp`
    comes under a saturated head, as the `.model` of a bias classifier.

    If several sets of weights in the file fit the model, `key` says which to take.
    """
    return model_from(read_checkpoint(path), path, model, key=key)


def model_from(
    checkpoint: Checkpoint,
    path: str | Path,
    model: str | Callable[..., Any] | None = None,
    shape: tuple[int, ...] | None = None,
    classes: int | None = None,
    key: str | None = None,
) -> nn.Module:
    """`shape` and `classes` serve where the checkpoint does not say."""
    run = checkpoint.run
    with files.reading(path):
        if run:
            shape, classes = run.shape, len(run.classes)
        if model is None:
            model = trusted_model(run)
        if isinstance(model, str):
            # On no device at first, so that a header alone cannot ask for memory.
            with torch.random.fork_rng([]), torch.device("cpu" if is_factory(model) else "meta"):
                model = build_model(model, shape, classes)
        elif not isinstance(model, nn.Module):
            with torch.random.fork_rng([]):
                model = call_factory(model, getattr(model, "__name__", "model"), shape, classes)
        fill(model, checkpoint.weights, key)
    if run and not run.finished:
        message = f"{path} is from an unfinished run, at step {run.step:,} of {run.total_steps:,}"
        warnings.warn(message, RelubiasWarning, stacklevel=3)
    return (with_saturated_head(model) if run and run.recipe.objective == "ibp" else model).eval()


def trusted_model(run: Run | None) -> str:
    """The name of the run's model, unless building it would run code on a file's word."""
    if run is None:
        raise InputError("it holds weights but no recipe; name the model too (--model)")
    name = run.recipe.model
    if is_factory(name) and _identity(name) not in _trusted():
        raise InputError(
            f"its model is built by the code {name!r}, which is not imported on a file's word; "
            "to allow it, name it yourself (--model)"
        )
    return name


def trust(name: str) -> None:
    """Remembers a factory that the user trained with, so that its checkpoints load unasked."""
    if is_factory(name) and _identity(name) not in _trusted():
        with suppress(InputError):  # without a cache, the user names it again
            lines = [*_trusted(), _identity(name)]
            files.write_atomically(files.cache_folder() / "factories.txt", "\n".join(lines))


def _trusted() -> list[str]:
    try:
        return (files.cache_folder() / "factories.txt").read_text(encoding="utf-8").splitlines()
    except (OSError, ValueError):
        return []


def _identity(name: str) -> str:
    """The name, and where its outermost package is. Finding that imports nothing."""
    try:
        spec = importlib.util.find_spec(factory_module(name).partition(".")[0])
    except (ImportError, ValueError):
        spec = None
    return json.dumps([name, spec and (spec.origin or [*(spec.submodule_search_locations or ())])])
