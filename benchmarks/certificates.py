"""What a certificate costs, in plain forward passes."""

import copy
import csv
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from benchmarks.harness import Row, interleaved, seconds
from torch_impl import certify, gradient_bound, load_data, load_model, with_saturated_head
from torch_impl.attacks.budgets import Budget
from torch_impl.certification.verifier import Verifier
from torch_impl.training.architectures import build_model, perceptron

IMAGES, EPS, MOST_PASSES = 512, 0.3, 12


@torch.no_grad()
def _forward(model: nn.Module, x: Tensor) -> None:
    for block in x.split(128):
        model(block)


def rows(device: torch.device) -> Iterator[Row]:
    yield from _intervals(device)
    yield _classes(device)
    if folder := os.environ.get("RELUBIAS_TEST_DATA"):
        yield _exact_answers(Path(folder), device)


def wong_and_kolters_network(folder: Path) -> nn.Module:
    layers = nn.Conv2d(1, 16, 4, 2, 1), nn.ReLU(), nn.Conv2d(16, 32, 4, 2, 1), nn.ReLU()
    model = nn.Sequential(*layers, *perceptron(1568, 100, 10))
    return load_model(folder / "mipverify" / "wk17a.pth", model)


def _exact_answers(folder: Path, device: torch.device) -> Row:
    """All 500 images for which MIPVerify's answer is known."""
    with (folder / "mipverify" / "wk17a_answers.csv").open() as file:
        robust = torch.tensor([row["answer"] == "unsat" for row in csv.DictReader(file)])
    model, test = wong_and_kolters_network(folder).to(device), load_data(folder / "mnist").test
    x, y, found = test.x[: len(robust)].to(device), test.y[: len(robust)].to(device), []
    plain = interleaved({"float32": partial(_forward, model, x)}, rounds=9)["float32"]
    taken = seconds(lambda: found.append(certify(model, x, y, 0.1, head="output")))
    certified, broken = found[0].certified.cpu(), found[0].broken.cpu()
    if (certified & ~robust).any() or (broken & robust).any():
        raise AssertionError("an answer conflicts with MIPVerify's")
    note = (
        f"{taken:.0f} s, or {taken / plain:,.0f} passes; certifies {certified.sum()} of "
        f"{robust.sum()} and breaks {broken.sum()} of {(~robust).sum()}"
    )
    work, beside = "`certify`, Wong and Kolter's network", "1,000 forward passes"
    return Row(work, beside, 1000 * plain / taken, None, note)


def _classes(device: torch.device) -> Row:
    x, ways = torch.rand(64, 256, device=device), {}
    for classes in (100, 1000):
        model = nn.Sequential(*perceptron(256, 256, classes)).to(device)
        y = model(x).argmax(1)
        ways[str(classes)] = partial(certify, model, x, y, 1e-6, head="output", attacks=[])
    few, many = interleaved(ways, rounds=3).values()
    note = f"{many:.2f} s against {few:.2f} s"
    return Row("`certify`, 1,000 classes", "100 classes", few / many, 0.1, note)


def _intervals(device: torch.device) -> Iterator[Row]:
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
            ways[head] = partial(Verifier(model, x, head).by_intervals, x, y, Budget("linf", EPS))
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
