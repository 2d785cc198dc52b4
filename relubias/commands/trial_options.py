"""What `rate` and `verify` share: how long to sample, where, and resuming when cut short."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relubias.commands.terminal import say
from theorems.errors import InputError
from theorems.files import read_text
from theorems.records import Record
from theorems.versions import users_modules

if TYPE_CHECKING:
    from montecarlo.parallel.runner import Executor, Runner

RESUME_FOLDER = Path(".relubias-resume")

Precision = Annotated[
    float | None,
    typer.Option(metavar="WIDTH", help="Sample until each interval is at most this wide."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the trials on this Dask cluster.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Run the trials on so many local Dask workers.")
]
ResumeFolder = Annotated[
    Path,
    typer.Option("--resume-dir", help="Where finished trials are kept until the run ends."),
]


def check_options(precision: float | None, scheduler: str | None, workers: int | None) -> None:
    """Refuses before anything heavy is loaded."""
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"--precision must lie strictly between 0 and 1, not {precision}")
    if scheduler is not None and workers:
        raise InputError("--scheduler and --workers each choose a cluster; give one of them")
    if scheduler is not None and not scheduler.strip():
        raise InputError("--scheduler takes an address, such as tcp://127.0.0.1:8786")
    if (scheduler or workers) and not (find_spec("dask") and find_spec("distributed")):
        option = "--scheduler" if scheduler else "--workers"
        raise InputError(f'{option} needs Dask: pip install "dask[distributed]"')


@contextmanager
def runner(
    settings: Sequence[object],
    claims: Sequence[Path] | None,
    folder: Path,
    scheduler: str | None,
    workers: int | None,
    advance: Callable[[int], None] = lambda _: None,
) -> Iterator["Runner"]:
    """A runner that resumes the last run with these settings and claims files, if it was cut short.

    Where the trials run is no part of the settings, so a run can resume on another cluster.
    """
    from montecarlo.parallel.jobs import counting_versions
    from montecarlo.parallel.journal import Journal
    from montecarlo.parallel.runner import Runner, count_locally

    imported = users_modules([Path(), *(path.parent for path in claims or ())])
    code = [*map(read_text, claims or ()), imported, counting_versions()]
    record = Record.of(folder, [*settings, *code])
    journal, announced = Journal(record), False

    def resumed() -> None:
        nonlocal announced
        if not announced:
            say(f"Resuming from {record.path}", stderr=True)
        announced = True

    with ExitStack() as stack:
        executor: Executor = count_locally
        if scheduler or workers:
            from montecarlo.parallel.cluster import cluster

            executor = stack.enter_context(cluster(scheduler, workers))
        try:
            yield Runner(executor, journal, advance, resumed)
        except InputError:  # the same command would only fail again
            raise
        except BaseException:
            journal.write()
            raise
    record.discard()
