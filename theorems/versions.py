"""The code that a result depends on. Stored work is reused only if all of it is the same."""

import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

from theorems.files import digest

_ROOT = Path(__file__).parents[1]
_PACKAGES = ("theorems", "constructions", "torch_impl", "montecarlo", "relubias")
_LIBRARIES = ("torch", "numpy", "scipy", "sympy")


def code_versions(*folders: str) -> dict[str, str]:
    """A digest of these folders of relubias, and the versions of the libraries that compute."""
    libraries = {name: str(import_module(name).__version__) for name in _LIBRARIES}
    return {"relubias": _source_digest(folders), **libraries}


@cache
def _source_digest(folders: tuple[str, ...]) -> str:
    files = sorted(file for folder in folders for file in (_ROOT / folder).rglob("*.py"))
    return digest([file.read_text(encoding="utf-8") for file in files])[:12]


def users_modules(folders: Iterable[Path]) -> list[str]:
    """A digest of each module that has been imported from these folders, libraries aside."""
    roots = [folder.absolute() for folder in folders]
    others = [*map(Path, sysconfig.get_paths().values()), *(_ROOT / name for name in _PACKAGES)]
    others = [other for other in others if not any(root.is_relative_to(other) for root in roots)]
    names = (vars(m).get("__file__") for m in list(sys.modules.values()) if hasattr(m, "__dict__"))
    files = {Path(name).absolute() for name in names if isinstance(name, str)}
    return sorted(
        digest(file.read_bytes())
        for file in files
        if any(map(file.is_relative_to, roots)) and not any(map(file.is_relative_to, others))
        if file.is_file()
    )
