"""From what a user gives, a module or a scenario, to the setup on which rates are measured."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from torch import Tensor, nn

from constructions.scenario import Scenario, load_scenario
from constructions.typed_input import read_number
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact_setup import ExactSetup
from theorems.errors import InputError
from theorems.files import CHECKPOINT_SUFFIXES


def setup_of(model: Any, x: Tensor | None, y: Tensor | None, rho: Any) -> AttackSetup:
    """From a module with its points, or from a scenario or the path of one."""
    if isinstance(model, nn.Module):
        for name, value in {"x": x, "y": y, "rho": rho}.items():
            if value is None:
                raise InputError(f"a module needs x, y and rho, and {name} is not given")
        setup = AttackSetup(model, cast(Tensor, x), y, rho)
        setup.streams.warn_if_biasless()
        return setup
    if not isinstance(model, Scenario | str | os.PathLike):
        raise InputError(
            f"model must be a torch.nn.Module or a scenario, not {type(model).__name__}"
        )
    if x is not None or y is not None:
        raise InputError("a scenario has its own points and labels; x and y are for a module")
    radius = None if rho is None else read_number(rho, "rho")
    if not isinstance(model, Scenario):
        if Path(model).suffix.lower() in CHECKPOINT_SUFFIXES:
            raise InputError(f"{model} is a checkpoint; give torch_impl.load_model of it")
        return ExactSetup(load_scenario(Path(model), radius))
    return ExactSetup(model if radius is None else replace(model, rho=radius))
