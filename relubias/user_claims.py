"""Loads a researcher's own Python file of claims, laws and attacks."""

import sys
import traceback
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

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


def _run(path: Path) -> ModuleType:
    with reading(path):
        source = read_text(path)
    module = ModuleType(f"relubias_claims_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.absolute().parent))
    try:
        with redirect_stdout(sys.stderr):  # standard output may be a JSON document
            exec(compile(source, str(path), "exec"), vars(module))
    except SyntaxError as cause:
        raise InputError(f"{cause.filename}, line {cause.lineno}: {cause.msg}") from None
    except (Exception, SystemExit) as cause:
        lines = [
            f.lineno for f in traceback.extract_tb(cause.__traceback__) if f.filename == str(path)
        ]
        kind = "" if isinstance(cause, RelubiasError) else f"{type(cause).__name__}: "
        raise InputError(f"{path}, line {lines[-1]}: {kind}{cause}") from None
    finally:
        sys.path.remove(str(path.absolute().parent))
    return module
