"""Writes docs/reference.md from the docstrings of the public names. `make docs` runs it."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import MISSING, fields, is_dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
MODULES = (
    "relubias",
    "montecarlo",
    "torch_impl",
    "torch_impl.data",
    "constructions",
    "theorems",
    "theorems.functions",
    "constructions.strategies",
    "montecarlo.strategies",
)
# What those return.
RESULTS = (
    "relubias.verification.result:Result",
    "relubias.rates.curves:Curves",
    "relubias.rates.theorem_curves:TheoremCurves",
    "relubias.verification.counterexamples:Search",
    "montecarlo.intervals:Rate",
    "torch_impl.bias.decomposition:Parts",
    "torch_impl.attacks.audits:Audit",
    "torch_impl.certification.certificates:Certificate",
    "constructions.existence.construction:Construction",
)
_OPENING = """# Reference

The public names, from their docstrings. They and the uses that the other pages show keep working
from release to release, or the [changelog](../CHANGELOG.md) gives the step to take. For the
commands, see `relubias COMMAND --help`."""


def reference() -> str:
    parts, seen = [_OPENING], set()
    for name in MODULES:
        module = import_module(name)
        parts.append(f"## {name}")
        for member in module.__all__:
            if (value := getattr(module, member)) not in seen:
                seen.add(value)
                parts += _entry(f"{member}{_arguments(value)}", value)
    parts.append("## Results")
    for path in RESULTS:
        parts += _entry(path.partition(":")[2], resolve_name(path), with_members=True)
    symbols = import_module("theorems.symbols")
    meanings = (symbols.MEANINGS | symbols.DENSITY).items()
    rows = (f"| `{symbol}` | {meaning.replace('|', '&#124;')} |" for symbol, meaning in meanings)
    parts += ["## theorems.symbols", "\n".join(["| Symbol | Meaning |", "|---|---|", *rows])]
    return "\n\n".join(parts) + "\n"


def _entry(heading: str, value: Any, with_members: bool = False) -> Iterator[str]:
    name = re.split(r"\W", heading)[0]
    yield f"### {name}"
    if heading != name:
        yield f"`{heading}`"
    if value.__module__.startswith("sympy"):
        yield f"SymPy's own `{name}`."
        return
    yield _prose(value)
    if inspect.isclass(value) and (
        with_members or name in ("Verdict", "RandomizedResponse", "Protocol")
    ):
        members = [(n, m) for n, m in vars(value).items() if n[0] != "_" and _is_documented(m)]
        if lines := [f"- `{n}{_arguments(m)}`: {' '.join(_prose(m).split())}" for n, m in members]:
            yield "\n".join(lines)


def _is_documented(member: Any) -> bool:
    is_code = inspect.isfunction(member) or isinstance(member, property | cached_property)
    return is_code and bool(member.__doc__)


def _prose(value: Any) -> str:
    """Its docstring, without the examples, which the tests run."""
    text = inspect.getdoc(value) or ""
    is_a_signature = is_dataclass(value) and text.startswith(f"{value.__name__}(")
    if not text or is_a_signature:
        raise ValueError(f"{value} is public, and has no docstring")
    return text.partition(">>>")[0].strip()


def _arguments(value: Any) -> str:
    if not callable(value) or (inspect.isclass(value) and not _has_own_constructor(value)):
        return ""
    optional = (
        {f.name for f in fields(value) if f.default_factory is not MISSING}
        if is_dataclass(value)
        else ()
    )
    shown = []
    for parameter in inspect.signature(value).parameters.values():
        if parameter.name != "self":
            default = ... if parameter.name in optional else parameter.default
            shown.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(shown)).replace("Ellipsis", "...")


def _has_own_constructor(kind: type) -> bool:
    return not getattr(kind.__init__, "__module__", "enum").startswith(("enum", "sympy"))  # type: ignore[misc]


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
