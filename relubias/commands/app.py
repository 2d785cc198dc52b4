"""The commands, and how their errors are shown. They import what is heavy only when they run."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated, Any

import typer

from relubias.commands import (
    audit,
    certify,
    compare,
    construct,
    falsify,
    homework,
    rate,
    reproduce,
    show,
    train,
    verify,
)
from relubias.commands.base_command import Command
from relubias.commands.pipes import discard, surviving_closed_pipes
from theorems.errors import InternalError, RelubiasError, RelubiasWarning, is_out_of_memory

app = typer.Typer(
    help="Verify the theory of bias classifiers: which claims are true, and how tight they are.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("verify", cls=Command)(verify.verify)
app.command("list", cls=Command)(show.list_claims)
app.command("show", cls=Command)(show.show)
app.command("rate", cls=Command)(rate.rate)
app.command("compare", cls=Command)(compare.compare)
app.command("falsify", cls=Command)(falsify.falsify)
app.command("construct", cls=Command)(construct.construct)
app.command("homework", cls=Command)(homework.homework)
app.command("train", cls=Command)(train.train)
app.command("audit", cls=Command)(audit.audit)
app.command("certify", cls=Command)(certify.certify)
app.command("reproduce", cls=Command)(reproduce.reproduce)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"relubias {version('relubias')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Options that come before the command."""


@surviving_closed_pipes()
def dispatch(arguments: Sequence[str]) -> int:
    """The exit status of one command line. Typer itself turns Ctrl-C into 130."""
    try:
        with _warnings_as_lines():
            status = app(list(arguments) or ["--help"], prog_name="relubias", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except InternalError as cause:
        return _fail(f"INTERNAL ERROR: {cause}. No verdict of this run can be trusted.", 3)
    except RelubiasError as cause:
        return _fail(f"error: {cause}", 2)
    except typer.TyperException as cause:
        return _fail(f"error: {cause.format_message()}", 2)
    except typer.Abort:
        raise KeyboardInterrupt from None
    except (MemoryError, RuntimeError) as cause:
        if not is_out_of_memory(cause):
            raise
        return _fail("error: out of memory; try fewer images, or a smaller model", 2)
    except SystemExit as cause:  # with 1, it would read as "refuted"
        return _fail(f"error: your code called sys.exit({cause.code!r})", 2)
    except OSError as cause:
        try:
            sys.stdout.flush()
        except OSError:
            discard(sys.stdout)
        place = f"{cause.filename}: " if cause.filename else ""
        return _fail(f"error: {place}{cause.strerror or cause}", 2)


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    usual, said = warnings.showwarning, set()

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if not issubclass(category, RelubiasWarning):
            usual(message, category, *place, **more)
        elif str(message) not in said:
            said.add(str(message))
            print(f"warning: {message}", file=sys.stderr)

    with warnings.catch_warnings(action="always", category=RelubiasWarning):
        warnings.showwarning = show
        yield


def _fail(message: str, status: int) -> int:
    print(" ".join(message.split()), file=sys.stderr)
    return status
