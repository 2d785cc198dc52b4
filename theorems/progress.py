"""Progress on standard error: a bar on a terminal, and elsewhere a line now and then."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

PATIENCE, _LONGEST_SILENCE = 3.0, 60.0
_shown: list[Progress] = []


@contextmanager
def display(time_left: bool = False, at_once: bool = True) -> Iterator[Progress]:
    """What `working` does meanwhile is shown here. RELUBIAS_PROGRESS=0 keeps it silent."""
    console, wanted = Console(stderr=True), os.environ.get("RELUBIAS_PROGRESS") != "0"
    live = wanted and (sys.stderr.isatty() or console.is_jupyter)
    left = (TimeRemainingColumn(), TextColumn("left,")) if time_left else ()
    bar = Progress(
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        *left,
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not live,
    )
    done = threading.Event()

    def later() -> None:
        start, wait = time.monotonic(), PATIENCE
        while wanted and not done.wait(wait):
            if live:
                return bar.start()
            _print_line(bar, time.monotonic() - start)
            wait = min(2 * wait, _LONGEST_SILENCE)

    watcher = threading.Thread(target=later, daemon=True)
    _shown.append(bar)
    try:
        bar.start() if live and at_once else watcher.start()
        yield bar
    finally:
        done.set()
        _shown.remove(bar)
        if watcher.is_alive():
            watcher.join()
        if bar.live.is_started:
            bar.stop()


def _print_line(bar: Progress, seconds: float) -> None:
    for task in bar.tasks[-1:]:
        share = f", {task.percentage:.0f}%" if task.total else ""
        elapsed = timedelta(seconds=round(seconds))
        print(f"[{elapsed}] {task.description or 'working'}{share}", file=sys.stderr, flush=True)


@contextmanager
def working(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Yields what advances it. Outside a `display`, it is shown once it has taken 3 seconds."""
    with ExitStack() as stack:
        bar = _shown[-1] if _shown else stack.enter_context(display(at_once=False))
        task = bar.add_task(description, total=total)
        stack.callback(bar.remove_task, task)
        yield lambda count=1: bar.advance(task, count)
