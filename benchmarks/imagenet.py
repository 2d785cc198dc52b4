"""Rates at ImageNet's size, where one mask takes 600 MB."""

import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import torch
from torch import Tensor, nn

from benchmarks.harness import Row, interleaved, seconds, use
from examples.published_network import resnet18
from montecarlo import U, attack_rate
from montecarlo.laws import masks_at_each_scale
from theorems import built_in, smallest_lambda
from torch_impl.bias.streams import Streams

IMAGES, TRIALS, CLASSES, SHAPE = 8, 64, 1000, torch.Size((3, 224, 224))
MOST_BYTES, MOST_SECONDS = 2e9, 2.0


def _workload(device: torch.device) -> tuple[nn.Module, Tensor, Tensor]:
    """The time does not depend on the weights, so these are random."""
    torch.manual_seed(0)
    x, y = torch.rand(IMAGES, *SHAPE), torch.randint(CLASSES, (IMAGES,))
    return resnet18().eval().to(device), x.to(device), y.to(device)


def _ours(model: nn.Module, x: Tensor, y: Tensor, trials: int = TRIALS) -> None:
    attack_rate(model, x, y, law=U(100), attack="fgsm", rho=2 / 255, trials=trials)


def _parts(streams: Streams, x: Tensor, trials: int) -> None:
    for trial in range(trials):
        next(masks_at_each_scale([U(100)], (1, CLASSES, SHAPE.numel()), trial, x))
        streams.gradient(x[:1], x.new_ones(1, CLASSES))
        streams.bias(x[:1])


def _alone(device: torch.device) -> tuple[float, float]:
    """In a new process: the seconds of the whole run, and its peak memory in bytes."""
    taken = seconds(partial(_ours, *_workload(use(str(device)))))
    return taken, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def rows(device: torch.device) -> Iterator[Row]:
    work = f"`attack_rate`, ResNet-18, {IMAGES} images, {TRIALS} trials"
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        taken, peak = pool.submit(_alone, device).result()
    yield Row(f"{work}: memory", "2 GB", MOST_BYTES / peak, 1, f"{peak / 1e9:.2f} GB")
    model, x, _ = _workload(device)
    some = partial(_parts, Streams(model, x), x, 2)
    parts = interleaved({"parts": some}, rounds=3)["parts"] * TRIALS / 2
    beside = "its masks, backward passes and bias passes"
    yield Row(work, beside, parts / taken, 0.5, f"{taken:.0f} s against {parts:.0f} s")

    loading = seconds(built_in)
    sizes = {"n": SHAPE.numel(), "m": CLASSES, "mu": 1, "beta": 10, "C": 1e-5, "rate": 0.02}
    taken = seconds(partial(smallest_lambda, **sizes))  # type: ignore[arg-type]
    note = f"{taken:.2f} s, after {loading:.2f} s to load the claims"
    yield Row("`smallest_lambda` at that size", "2 s", MOST_SECONDS / taken, 1, note)
