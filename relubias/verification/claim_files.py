"""Loads a researcher's own Python file of claims, laws and attacks."""

import sys
import traceback
from collections.abc import Iterable
from contextlib import redirect_stdout
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from theorems.claims import Claim
from theorems.errors import InputError, RelubiasError
from theorems.files import read_text, reading
from theorems.ledger import Ledger, built_in
from theorems.steps import Uses


def load_ledger(paths: Iterable[Path] | None) -> tuple[Ledger, list[Claim]]:
    """The built-in ledger with the files' claims added, and those claims alone."""
    ledger = built_in()
    for path in paths or ():
        found = _claims_in(path)
        with reading(path):
            ledger = ledger.with_claims(found)
    return ledger, [claim for claim in ledger.values() if claim.id not in built_in()]


def _claims_in(path: Path) -> list[Claim]:
    """Every claim that the file gives a name to, alone or in a list, and any that those use."""
    found = []
    for value in vars(_run(path)).values():
        entries = value if isinstance(value, list | tuple) else [value]
        found += [entry for entry in entries if isinstance(entry, Claim)]
    seen = set(found)
    for claim in found:  # which grows as it goes
        for step in claim.proof:
            if isinstance(step, Uses) and isinstance(step.claim, Claim) and step.claim not in seen:
                seen.add(step.claim)
                found.append(step.claim)
    return found


class _SavedFile(SourceFileLoader):
    """In any encoding that an editor saves, and with no bytecode left beside it."""

    def get_code(self, fullname: str) -> CodeType:
        with reading(self.path):
            return self.source_to_code(read_text(self.path), self.path)


def _run(path: Path) -> ModuleType:
    loader = _SavedFile(f"relubias_claims_{path.stem}", str(path))
    spec = spec_from_file_location(loader.name, path, loader=loader)
    assert spec
    module = sys.modules[loader.name] = module_from_spec(spec)
    sys.path.insert(0, str(path.absolute().parent))
    try:
        with redirect_stdout(sys.stderr):  # standard output may be a JSON document
            loader.exec_module(module)
    except SyntaxError as cause:
        raise InputError(f"{cause.filename}, line {cause.lineno}: {cause.msg}") from None
    except (Exception, SystemExit) as cause:
        lines = [
            f.lineno for f in traceback.extract_tb(cause.__traceback__) if f.filename == str(path)
        ]
        if not lines:  # it could not be read
            raise
        kind = "" if isinstance(cause, RelubiasError) else f"{type(cause).__name__}: "
        raise InputError(f"{path}, line {lines[-1]}: {kind}{cause}") from None
    finally:
        sys.path.remove(str(path.absolute().parent))
    return module
