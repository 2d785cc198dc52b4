"""Time and peak memory at ten times the usual trials, images and dimension, on Linux.

    python -m benchmarks.scaling [--device cuda]

Each row runs in a process of its own. Memory is what the work adds to the peak of a process that
already holds torch, the model and the images.
"""

import argparse
import json
import resource
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn

from benchmarks.harness import seconds, use
from montecarlo import U, attack_rate
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.sweeps.experiment import Experiment


class Size(NamedTuple):
    trials: int = 100_000
    images: int = 256
    n: int = 3072


SIZES = {
    "usual": Size(),
    "10 × trials": Size(trials=1_000_000),
    "10 × images": Size(images=2560),
    "10 × dimension": Size(n=30_720),
    "10 × images and dimension": Size(images=2560, n=30_720),
}
RUNS = [
    *(("attack_rate", name) for name in SIZES),
    ("uniformity", "usual"),
    ("uniformity", "10 × dimension"),
]


def prepared(work: str, size: Size, device: torch.device) -> Callable[[], object]:
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Linear(size.n, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 10)
    ).to(device)
    x, y = torch.rand(size.images, size.n, device=device), torch.randint(10, (size.images,))
    options = {"law": U(100), "attack": "fgsm", "rho": 0.1}
    attack_rate(model, x[:1], y[:1], **options, trials=1)  # so that lazy imports are not measured
    if work == "attack_rate":
        return lambda: attack_rate(model, x, y, **options, trials=size.trials)
    experiment = Experiment(AttackSetup(model, x, y, 0.1), U, rate_attack("fgsm"), SamplingPlan(1))
    return lambda: experiment.uniformity(U(100).lam)


def peak_megabytes(device: torch.device) -> float:
    on_gpu = torch.cuda.max_memory_allocated(device) if device.type == "cuda" else 0
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10 + on_gpu / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--run", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    device = use(arguments.device)
    if arguments.run is not None:
        work, name = RUNS[arguments.run]
        run, before = prepared(work, SIZES[name], device), peak_megabytes(device)
        print(json.dumps([seconds(run), peak_megabytes(device) - before]))
        return
    print("| Work | Size | Seconds | Times the usual | MB added |\n|---|---|---|---|---|")
    usual: dict[str, float] = {}
    for number, (work, name) in enumerate(RUNS):
        command = [sys.executable, "-m", "benchmarks.scaling", "--device", arguments.device]
        taken, memory = json.loads(subprocess.check_output([*command, "--run", str(number)]))
        ratio = taken / usual.setdefault(work, taken)
        print(f"| {work} | {name} | {taken:.1f} | {ratio:.1f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
