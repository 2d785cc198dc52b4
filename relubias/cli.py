"""The command line's entry. It imports nothing slow until it can end cleanly on Ctrl-C."""

import _thread
import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

CRASHED, INTERRUPTED = 3, 130  # Python's own 1 would read as "refuted"
_heard_ctrl_c = threading.Event()


def run(arguments: Sequence[str]) -> int:
    """Runs one command line, and returns its exit status."""
    try:
        from relubias.commands.app import dispatch

        status = dispatch(arguments)
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception:
        if not _heard_ctrl_c.is_set():
            _tell(f"{traceback.format_exc()}INTERNAL ERROR: the run crashed, and decided nothing.")
            return CRASHED
        status = INTERRUPTED  # ctypes, and some imports, turn it into another error
    if status == INTERRUPTED:
        _tell("interrupted")
    return status


def _tell(message: str) -> None:
    with suppress(BrokenPipeError):
        print(message, file=sys.stderr)


def _on_ctrl_c(*_: Any) -> None:
    _heard_ctrl_c.set()
    raise KeyboardInterrupt


def _on_unraisable(error: Any) -> None:
    """Python drops an interrupt that lands in a finaliser, and z3 runs a great many of those."""
    if _heard_ctrl_c.is_set():
        again = threading.Timer(0.05, _thread.interrupt_main)
        again.daemon = True
        again.start()
    else:
        sys.__unraisablehook__(error)


def collect_garbage_rarely() -> None:
    """Imports and SymPy make millions of lasting objects, which each collection reads again."""
    gc.set_threshold(100_000)


def main() -> None:
    collect_garbage_rarely()
    for name in ("stdout", "stderr"):  # either may be closed from the start
        setattr(sys, name, stream := getattr(sys, name) or open(os.devnull, "w"))  # noqa: SIM115
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, _on_ctrl_c)
        sys.unraisablehook = _on_unraisable
    status = run(sys.argv[1:])
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # all is written, and unloading takes a moment
    if "--json" in sys.argv:  # a user's code may still print as Python ends
        os.dup2(2, 1)
    gc.freeze()  # or Python would read them all once more as it ends
    sys.exit(status)
