"""`compare` on a LeNet-5, beside one bias pass for each of its trials."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

import relubias
from benchmarks.harness import Row, seconds
from montecarlo.robust_accuracy import sample_images
from torch_impl import load_data, load_model
from torch_impl.bias.streams import Streams

IMAGES, RHO = 256, 0.2
MOST_SECONDS = 120
FLOOR_TRIALS, FLOOR_BATCH = 2**16, 2048


def rows(device: torch.device, checkpoints: Sequence[Path], data: str) -> Iterator[Row]:
    model = load_model(checkpoints[0]).to(device)
    chosen = sample_images(load_data(data).test, IMAGES, 0)
    x, y, found = chosen.x.to(device), chosen.y, []
    streams, batch = Streams(model, x), x.repeat(FLOOR_BATCH // len(x), 1, 1, 1)

    def floor() -> None:
        with torch.no_grad():
            for _ in range(FLOOR_TRIALS // len(batch)):
                streams.bias(batch)

    floor()
    before = seconds(floor)
    ours = seconds(lambda: found.append(relubias.compare(model, x, y, rho=RHO)))
    each = (before + seconds(floor)) / 2 / FLOOR_TRIALS
    sweeps = found[0].values()
    passes = sum(row.attack_rate.trials + row.blind.trials for s in sweeps for row in s.rows)
    passes += sum({(s.conditions.m, s.chance.estimate): s.chance.trials for s in sweeps}.values())
    work = f"`compare`, {len(x)} images of {Path(data).name}"
    yield Row(work, f"{MOST_SECONDS} seconds", MOST_SECONDS / ours, 1, f"{ours:.0f} seconds")
    ratio = passes * each / ours
    beside = f"a bias pass for each of its {passes:,} trials"
    yield Row(work, beside, ratio, 1 / 1.5, f"{1 / ratio:.2f} times their time")
