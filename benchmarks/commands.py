"""Times each command that has a target, as a user runs it, on a quiet Linux machine.

    python benchmarks/commands.py [--mnist train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz]

Each time is also given as a ratio to a plain `import torch, sympy` in the same run. Run `verify`
once before, so that the Coq proofs are built.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

RELUBIAS = [sys.executable, "-m", "relubias"]
IMPORT = [sys.executable, "-c", "import torch, sympy"]
# In times the import. All but the last are short, and are timed in turns with it.
TARGETS = {
    "--help": 0.25,
    "show theorem-4.5": 0.8,
    "verify bernoulli-inequality": 1.5,
    "verify": 25,
}
ROUNDS = 7
FALSE_BOUNDS = {
    "Theorem 4.1": ["--law", "M", "--attack", "direct", "--classes", "3",
                    "--assume", "lam > mu", "--bound", "C"],
    "Theorem 4.4": ["--attack", "multistep", "--classes", "3", "--bound", "C + n*mu/lam"],
    "a constant 10% too small": ["--classes", "2", "--bound", "exp(0.9*n*mu/lam)*C"],
    "growth with n": ["--classes", "2", "--bound", "C + 2*mu/lam"],
    "growth with m": ["--bound", "3*C + (n*mu + 1)/lam"],
    "several steps": ["--attack", "multistep", "--classes", "2", "--bound", "C + sqrt(n)*mu/lam"],
    "a true bound": ["--attack", "multistep", "--bound", "(m - 1)*C + n*mu/lam"],
}  # fmt: skip


def dozen(shape: tuple[int, ...], kind: str) -> dict:
    """Twelve regions of two classes, in a chequered pattern."""
    regions = []
    for cell in product(*map(range, shape)):
        low, center, high = (
            [f"{2 * c + half}/{2 * s}" for c, s in zip(cell, shape, strict=True)]
            for half in range(3)
        )
        ball = {"center": center, "radius": f"1/{2 * max(shape)}"}
        regions.append(
            {"label": sum(cell) % 2, kind: ball if kind == "ball" else {"low": low, "high": high}}
        )
    return {"regions": regions}


def timed(command: list[str], folder: Path) -> tuple[float, float, int]:
    """Seconds, peak memory in GB, and exit status."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    return time.perf_counter() - start, usage.ru_maxrss / 2**20, os.waitstatus_to_exitcode(status)


def print_row(job: str, baseline: float, seconds: float, memory: float, status: int) -> None:
    cells = f"{seconds:.2f} | {seconds / baseline:.2f} | {TARGETS.get(job, '')} | {memory:.1f}"
    print(f"| {job} | {cells} | {status} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mnist", nargs=2, type=Path, metavar=("IMAGES", "LABELS"))
    mnist = parser.parse_args().mnist
    with tempfile.TemporaryDirectory() as name:
        folder, jobs = Path(name), {"verify": ["verify"]}
        for shape, kind in product(((4, 3), (3, 2, 2)), ("ball", "box")):
            file = folder / f"{kind}-{len(shape)}.json"
            file.write_text(json.dumps(dozen(shape, kind)))
            jobs[f"construct, 12 touching {kind} regions, n = {len(shape)}"] = [
                "construct",
                file.name,
            ]
        if mnist:
            images, labels = (
                np.frombuffer(gzip.decompress(p.read_bytes()), np.uint8) for p in mnist
            )
            table = np.column_stack([images[16:].reshape(-1, 784)[:1000] / 255, labels[8:1008]])
            np.savetxt(folder / "mnist.csv", table, delimiter=",", fmt="%.17g")
            jobs["construct, 1,000 MNIST images"] = ["construct", "mnist.csv"]
        jobs |= {
            f"falsify, {what}": ["falsify", *options] for what, options in FALSE_BOUNDS.items()
        }

        short = {job: [*RELUBIAS, *job.split()] for job in TARGETS if job not in jobs}
        rounds = [
            [timed(line, folder) for line in (IMPORT, *short.values())] for _ in range(ROUNDS)
        ]
        imports, *others = zip(*rounds, strict=True)
        baseline = median(seconds for seconds, _, _ in imports)
        print("| Command | Seconds | Times the import | Target | GB | Exit status |")
        print("|---|---|---|---|---|---|")
        for job, runs in zip(short, others, strict=True):
            print_row(job, baseline, *sorted(runs)[ROUNDS // 2])
        for job, arguments in jobs.items():
            print_row(job, baseline, *timed([*RELUBIAS, *arguments], folder))


if __name__ == "__main__":
    main()
