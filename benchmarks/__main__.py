"""Ours beside each peer, in one run: `python -m benchmarks`. Run it on a quiet machine."""

import argparse
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import torch

from benchmarks.harness import HEADINGS, Row, line, machine, use
from torch_impl import load_data
from torch_impl.training.recipe import Recipe
from torch_impl.training.runs import TrainingRun
from torch_impl.training.world import World

PARTS = ("networks", "rates", "imagenet", "certificates", "comparison", "audits")


def _rows(options: argparse.Namespace, device: torch.device, scratch: Path) -> Iterator[Row]:
    for part in options.only or PARTS:
        module = import_module(f"benchmarks.{part}")
        if part not in ("comparison", "audits"):
            yield from module.rows(device)
            continue
        checkpoints = options.checkpoints
        for objective in () if checkpoints else ("bias", "adversarial"):
            path, recipe = scratch / objective, Recipe(objective=objective, epochs=10)
            TrainingRun(recipe, load_data(options.data), path, World(device)).finish()
            checkpoints = [*checkpoints, path]
        images = [options.images] if part == "audits" else []
        yield from module.rows(device, checkpoints, options.data, *images)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("checkpoints", nargs="*", type=Path, help="to use; else two are trained")
    parser.add_argument("--data", default="digits", help="what the checkpoints were trained on")
    parser.add_argument("--images", type=int, default=100, help="for the audits")
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--device")
    options = parser.parse_args()
    device = use(options.device)
    print(f"{machine(device)}\n\n{HEADINGS}")
    with tempfile.TemporaryDirectory() as scratch:
        for row in _rows(options, device, Path(scratch)):
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
