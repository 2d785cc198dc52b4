"""The commands, and how their errors are shown. They import what is heavy only when they run."""

import os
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
    claims,
    construct,
    falsify,
    homework,
    rate,
    reproduce,
    train,
    verify,
)
from theorems.errors import InternalError, RelubiasError, RelubiasWarning, is_out_of_memory

app = typer.Typer(
    help="Verify the theory of bias classifiers: which claims are true, and how tight they are.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("verify")(verify.verify)
app.command("list")(claims.list_claims)
app.command("show")(claims.show)
app.command("rate")(rate.rate)
app.command("falsify")(falsify.falsify)
app.command("construct")(construct.construct)
app.command("homework")(homework.homework)
app.command("train")(train.train)
app.command("audit")(audit.audit)
app.command("certify")(certify.certify)
app.command("reproduce")(reproduce.reproduce)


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


def dispatch(arguments: Sequence[str]) -> int:
    """The exit status of one command line. Typer itself turns Ctrl-C into 130."""
    try:
        with _warnings_as_lines():
            status = app(list(arguments) or ["--help"], prog_name="relubias", standalone_mode=False)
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
    except BrokenPipeError:  # as in `relubias list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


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
