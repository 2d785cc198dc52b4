"""All that needs a GPU, with its results in one file: `make gpu`. It downloads nothing."""

import argparse
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import torch

from benchmarks import certificates, harness, networks, rates
from relubias.experiments.choices import SHAPES, SIZES
from relubias.experiments.measuring import Evaluator
from relubias.experiments.planning import plan
from relubias.experiments.results import TARGETS
from relubias.experiments.workspace import Workspace
from theorems.files import write_atomically
from torch_impl.data import Data, Split, load_data

ROOT = Path(__file__).parents[1]


def tests(device: torch.device, dry: bool) -> Iterator[str]:
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", "cuda"]
    command += ["tests/test_cuda.py"] if dry else []
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    yield f"```\n{run.stdout}{run.stderr}```"
    if run.returncode:
        raise AssertionError(f"pytest ended with status {run.returncode}")


def benchmarks(device: torch.device, dry: bool) -> Iterator[str]:
    """Those that need no peer. A dry run stops after the first row."""
    parts = (partial(networks.rows, with_peers=False), rates.rows, certificates.rows)
    yield harness.HEADINGS
    rows = (row for part in parts for row in part(device))
    yield from map(harness.line, islice(rows, 1 if dry else None))


def _noise(name: str) -> Data:
    """A step's time depends only on the sizes of a data set."""
    if name not in SIZES:
        return load_data(name)
    return Data(*(Split(torch.rand(n, *SHAPES[name]), torch.arange(n) % 10) for n in SIZES[name]))


def training(device: torch.device, dry: bool) -> Iterator[str]:
    scale = "smoke" if dry else "full"
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(scale, Path(folder), {}, _noise, device, seed=0)
        work = plan(TARGETS, Evaluator(workspace))
    yield "| Data | Network | Objective | ms a step | In all |\n|---|---|---|---|---|"
    for network, seconds in work.training.items():
        recipe, images = workspace.recipe(network), len(workspace.data(network.data).train.y)
        each = 1000 * seconds / (recipe.epochs * (images // recipe.batch_size))
        cells = (network.data, recipe.model, recipe.objective, f"{each:.1f}", _time(seconds))
        yield f"| {' | '.join(cells)} |"
    yield f"\n`relubias reproduce all --scale {scale}` would take about {_time(work.seconds)}."


def _time(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("gpu-results.md"))
    parser.add_argument("--dry-run", action="store_true", help="a little of each part, on the CPU")
    options = parser.parse_args()
    if not options.dry_run and not torch.cuda.is_available():
        built = f"for CUDA {torch.version.cuda}" if torch.version.cuda else "without CUDA"
        print(f"There is no GPU: torch {torch.__version__} is built {built}, and sees none.")
        return 2
    device, failed = harness.use("cpu" if options.dry_run else "cuda"), []
    harness.MOST_ROUNDS = 1 if options.dry_run else harness.MOST_ROUNDS
    lines = [f"# {harness.machine(device)}{(', a dry run' if options.dry_run else '')}"]

    def add(line: str) -> None:  # at once, so that a run that is cut short loses nothing
        print(line, flush=True)
        lines.append(line)
        write_atomically(options.out, "\n".join(lines) + "\n")

    for part in (tests, benchmarks, training):
        add(f"\n## {part.__name__.capitalize()}\n")
        start = time.monotonic()
        try:
            for line in part(device, options.dry_run):
                add(line)
        except Exception:
            failed.append(part.__name__)
            add(f"\n**Failed.**\n\n```\n{traceback.format_exc()}```")
        add(f"\nThis part took {_time(time.monotonic() - start)}.")
    print(f"\nWrote {options.out}." + (f" Failed: {', '.join(failed)}." if failed else ""))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
