"""What `rate`, `compare` and `verify` measure on: a scenario, or a model on some test images."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from constructions import typed_input
from relubias.commands.model_options import DATA_HELP, open_model
from relubias.commands.terminal import option
from theorems.errors import InputError
from theorems.files import CHECKPOINT_SUFFIXES

if TYPE_CHECKING:
    from constructions.scenario import Scenario
    from montecarlo.rates.attack_setup import AttackSetup

_USUAL_IMAGES = 500

Data = Annotated[str | None, typer.Option(help=DATA_HELP, metavar="NAME|PATH")]
Images = Annotated[
    int | None, option("How many test images, drawn at random.", _USUAL_IMAGES, "N", min=1)
]
Rho = Annotated[str | None, option("The attack's radius.", "the scenario's")]
Device = Annotated[
    str | None, option("cpu, cuda or cuda:N.", "cuda for a model, if there is one", "NAME")
]


def opener(
    file: Path,
    model: str | None,
    key: str | None,
    data: str | None,
    images: int | None,
    rho: str | None,
    device: str | None,
    seed: int,
) -> Callable[[], "AttackSetup"]:
    """Refuses bad options at once. What it returns loads torch, and the model."""
    radius = None if rho is None else typed_input.read_number(rho, "--rho")
    of_a_model = {"--data": data, "--images": images, "--model": model, "--key": key}
    asked = [flag for flag, value in of_a_model.items() if value is not None]
    suffix = file.suffix.lower()
    if suffix not in CHECKPOINT_SUFFIXES and not asked:
        from constructions.scenario import load_scenario

        return partial(exact_setup, load_scenario(file, radius), device)
    if suffix == ".json":
        raise InputError(f"{asked[0]} is for a model; the scenario {file} has its own points")
    if data is None:
        raise InputError(f"the model {file} needs --data: {DATA_HELP.rstrip('.')}")
    if radius is None:
        raise InputError(f"the model {file} needs --rho, the attack's radius, as in --rho 0.1")
    opened = partial(open_model, file, model, key, data)
    return partial(_on_images, opened, images or _USUAL_IMAGES, radius, device, seed)


def exact_setup(scenario: "Scenario", device: str | None) -> "AttackSetup":
    from montecarlo.rates.exact_setup import ExactSetup
    from torch_impl.runtime.devices import choose_device

    return ExactSetup(scenario, choose_device(device or "cpu"))


def _on_images(
    opened: Callable[[], tuple[Any, Any, Any]],
    count: int,
    rho: Fraction,
    device: str | None,
    seed: int,
) -> "AttackSetup":
    from montecarlo.rates.setups import setup_of
    from montecarlo.robust_accuracy import sample_images
    from torch_impl.runtime.devices import choose_device

    place = choose_device(device)
    network, loaded, _ = opened()
    chosen = sample_images(loaded.test, count, seed)
    setup = setup_of(network.to(place), chosen.x.to(place), chosen.y, rho)
    setup.class_names = loaded.classes
    return setup
