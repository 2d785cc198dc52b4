"""What `torch.save` wrote, read without running any of it."""

import pickle
import re
import warnings
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch

from theorems.errors import InputError

# Of an archive, and of the pickles that came before archives.
STARTS = (b"PK\x03\x04", *(bytes([0x80, protocol]) + b"\x8a\n" for protocol in (2, 3)))
_MOST_FOREIGN_NAMES = 32


class _Foreign:
    """Stands for any class or function that torch does not vouch for, such as NumPy's."""

    def __init__(self, *_: Any) -> None:
        pass

    def __setstate__(self, _: Any) -> None:
        pass


def read_torch_file(path: str | Path) -> Any:
    """Its containers, tensors and plain values. Any other object becomes a mere placeholder."""
    if zipfile.is_zipfile(path):
        _check_archive(path)
    foreign: dict[str, type] = {}
    while True:
        try:
            stand_ins: Any = [(stand_in, name) for name, stand_in in foreign.items()]
            with (
                torch.serialization.safe_globals(stand_ins),
                warnings.catch_warnings(action="ignore"),
            ):
                found = torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as cause:
            if not _add_stand_in(foreign, str(cause)):
                raise _objects([*foreign]) from None
        except Exception as cause:
            if foreign:
                raise _objects([*foreign]) from None
            raise InputError(
                "it is neither a safetensors file nor a whole one from torch.save "
                f"({type(cause).__name__})"
            ) from None
        else:
            if isinstance(found, _Foreign):
                raise _objects([*foreign][:1])
            return found


def _add_stand_in(foreign: dict[str, type], complaint: str) -> bool:
    """For the name that torch refused. One that the file goes on to fill becomes a container."""
    if named := re.search(r"GLOBAL (\S+) was not an allowed global", complaint):
        name = named[1] if "." in named[1] else f"builtins.{named[1]}"
        if name in foreign or len(foreign) == _MOST_FOREIGN_NAMES:
            return False
        foreign[name] = type(f"_Foreign{len(foreign)}", (_Foreign,), {})
        return True
    if filled := re.search(r"Can only (SETITEM|append|extend).*?_Foreign(\d+)", complaint):
        kind = OrderedDict if filled[1] == "SETITEM" else list
        foreign[[*foreign][int(filled[2])]] = type("_Plain", (), {"__new__": lambda *_: kind()})
    return bool(filled)


def _check_archive(path: str | Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as cause:
        raise InputError(f"it is not a whole archive from torch.save ({cause})") from None
    if any(entry.filename.endswith("/constants.pkl") for entry in entries):
        raise InputError(
            "it is a TorchScript archive, which is code and is never run from a file; save "
            "torch.jit.load(path).state_dict() instead"
        )
    if sum(entry.file_size for entry in entries) > 2 * Path(path).stat().st_size:
        raise InputError("it is a compressed archive, which torch.save does not write")


def _objects(names: list[str]) -> InputError:
    which = f" ({names[-1]})" if names else ", or is pickled with a protocol above 3"
    return InputError(f"it holds Python objects{which}; save model.state_dict() instead")
