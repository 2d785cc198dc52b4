"""What a release exports is promised for good: its names, their arguments, and the flags.

`stored/public-names.json` only grows. Add a new name to it on purpose, and never take one out.
"""

import inspect
import json
from enum import Enum
from importlib import import_module
from pathlib import Path

import typer

from relubias.commands.app import app

PROMISED = Path(__file__).parent / "stored" / "public-names.json"
MODULES = (
    *("relubias", "montecarlo", "torch_impl", "constructions", "theorems"),
    *(
        "theorems.symbols",
        "theorems.functions",
        "torch_impl.data",
        "constructions.strategies",
        "montecarlo.strategies",
    ),
)


def arguments(value):
    """In order. A star marks one that is given by name, and an equals sign one with a default."""
    is_class = inspect.isclass(value) and not issubclass(value, Exception | Enum)
    if not (is_class or inspect.isfunction(value)):
        return []
    return [
        "*" * (p.kind is p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
        for p in inspect.signature(value).parameters.values()
    ]


def offered():
    found = {
        f"{module.__name__}.{name}": arguments(getattr(module, name))
        for module in map(import_module, MODULES)
        for name in module.__all__
    }
    for name, command in typer.main.get_command(app).commands.items():
        flags = (flag for p in command.params for flag in (*p.opts, *p.secondary_opts))
        found[f"relubias {name}"] = sorted(flag for flag in flags if flag.startswith("-"))
    return found


def test_what_is_offered_is_just_what_is_promised():
    assert offered() == json.loads(PROMISED.read_text(encoding="utf-8"))
