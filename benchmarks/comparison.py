"""`compare` on a LeNet-5, beside the bias passes that it makes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import torch
from torch import Tensor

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
    x, y = chosen.x.to(device), chosen.y
    streams, batch = Streams(model, x), x.repeat(FLOOR_BATCH // len(x), 1, 1, 1)

    def floor() -> None:
        with torch.no_grad():
            for _ in range(FLOOR_TRIALS // len(batch)):
                streams.bias(batch)

    bias, sizes = Streams.bias, []

    def counted(self: Streams, points: Tensor) -> Tensor:
        sizes.append(len(points))
        return bias(self, points)

    floor()
    before = seconds(floor)
    with patch.object(Streams, "bias", counted):
        ours = seconds(lambda: relubias.compare(model, x, y, rho=RHO))
    each = (before + seconds(floor)) / 2 / FLOOR_TRIALS
    work = f"`compare`, {len(x)} images of {Path(data).name}"
    yield Row(work, f"{MOST_SECONDS} seconds", MOST_SECONDS / ours, 1, f"{ours:.0f} seconds")
    ratio = sum(sizes) * each / ours
    beside = f"its {sum(sizes):,} bias passes alone"
    yield Row(work, beside, ratio, 1 / 1.5, f"{1 / ratio:.2f} times their time")
