"""Jobs as bytes, for workers that have the toolkit but not the user's own files."""

import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from montecarlo.parallel.jobs import Job, counting_versions
from montecarlo.parallel.runner import count_locally
from montecarlo.parallel.threads import one_thread
from montecarlo.rates.attack_setup import AttackSetup
from theorems.errors import InputError

_OWN_PACKAGES = ("relubias", "montecarlo", "torch_impl", "constructions", "theorems")


class _JobPickler(cloudpickle.Pickler):
    """Leaves the setup out: it is large, and many jobs share it."""

    def persistent_id(self, value: Any) -> str | None:
        return "setup" if isinstance(value, AttackSetup) else None


def serialize(value: Job | AttackSetup) -> bytes:
    stream = io.BytesIO()
    try:
        with _users_modules_by_value():
            (_JobPickler if isinstance(value, Job) else cloudpickle.Pickler)(stream).dump(value)
    except (pickle.PicklingError, TypeError, RuntimeError) as cause:
        raise InputError(f"your law, attack or model cannot be sent to workers: {cause}") from None
    return stream.getvalue()


def count_on_worker(
    expected: dict[str, str], setup: bytes, job: bytes, blocks: range
) -> np.ndarray:
    """What a worker runs."""
    for library, version in counting_versions().items():
        if version != expected[library]:
            raise InputError(
                f"a worker has {library} {version} and this process has {expected[library]}, "
                "so their counts could differ; install the same on both"
            )
    tallies: list[np.ndarray] = []
    with one_thread():
        unpacked = _deserialize(job, _deserialize(setup))
        count_locally(unpacked, blocks, lambda _, tally: tallies.append(tally))
    return np.sum(tallies, axis=0)


@lru_cache(maxsize=4)  # so that a worker's tasks share what the setup and the job compute once
def _deserialize(data: bytes, setup: AttackSetup | None = None) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, _: Any) -> AttackSetup | None:
            return setup

    return Unpickler(io.BytesIO(data)).load()


@contextmanager
def _users_modules_by_value() -> Iterator[None]:
    """Code from a module that is not installed travels with the job, and not as a name."""
    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and name == module.__name__
        and name.partition(".")[0] not in _OWN_PACKAGES
        and name not in already
        and (file := vars(module).get("__file__"))
        and not file.startswith(installed)
        and Path(file).suffix not in (".so", ".pyd")
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
