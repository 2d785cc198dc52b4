"""What a certificate costs, in plain forward passes."""

import copy
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn

from benchmarks.harness import Row, interleaved
from torch_impl import gradient_bound, with_saturated_head
from torch_impl.certification.verifier import Verifier
from torch_impl.training.architectures import build_model

IMAGES, EPS, MOST_PASSES = 512, 0.3, 12


@torch.no_grad()
def _forward(model: nn.Module, x: Tensor) -> None:
    for block in x.split(128):
        model(block)


def rows(device: torch.device) -> Iterator[Row]:
    """The time of the intervals does not depend on the weights, so these are random."""
    torch.manual_seed(0)
    x = torch.rand(IMAGES, 1, 28, 28, device=device)
    y = torch.randint(10, (IMAGES,), device=device)
    for name in ("threshold-cnn-wide", "lenet5", "paper-mnist"):
        model = build_model(name, (1, 28, 28), 10).to(device).eval()
        model = with_saturated_head(model) if name.startswith("threshold") else model
        ways = {
            "float64": partial(_forward, copy.deepcopy(model).double(), x.double()),
            "float32": partial(_forward, model, x),
            "gradient": partial(gradient_bound, model, x[:32], EPS),
        }
        for head in ("bias", "output"):
            ways[head] = partial(Verifier(model, x, head).by_intervals, x, y, EPS)
        times = interleaved(ways, rounds=3)
        times["gradient"] *= IMAGES / 32
        for way, work, target in (
            ("bias", "intervals on B_F", 1 / MOST_PASSES),
            ("output", "intervals on F", 1 / MOST_PASSES),
            ("gradient", "`gradient_bound`", None),
        ):
            same, single = (times[way] / times[plain] for plain in ("float64", "float32"))
            each = 1000 * times[way] / IMAGES
            note = f"{same:.1f} passes, or {single:.0f} in float32; {each:.2f} ms"
            yield Row(
                f"{work}, {name}", "a forward pass in float64", 1 / same, target, f"{note} an image"
            )
