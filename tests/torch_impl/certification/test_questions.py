"""Radii, ranges and heads as users of other verifiers give them, on models with known answers."""

import csv

import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.certificates import wong_and_kolters_network
from theorems.errors import InputError, UnsupportedModelError
from torch_impl import audit, certify, load_data, pgd, run_attack

INF = float("inf")
WEIGHT = torch.tensor([1.0, -2.0, 4.0])


def linear(offset):
    """Class 0 leads by WEIGHT · x + offset."""
    model = nn.Linear(3, 2).requires_grad_(False)
    model.weight.copy_(torch.stack([WEIGHT, 0 * WEIGHT]))
    model.bias.copy_(torch.tensor([offset, 0.0]))
    return model


def least_lead(x, eps, low, high, offset):
    worst = (x - eps * WEIGHT.sign()).clamp(low, high)
    return worst @ WEIGHT + offset


@pytest.mark.parametrize("shape", [(), (3,), (60, 1), (60, 3)])
@pytest.mark.parametrize("bounds", [(0, 1), (-3, 5), (0, INF), (-INF, INF)])
def test_each_answer_is_the_exact_one_for_any_radii_and_range(shape, bounds):
    torch.manual_seed(0)
    low, high = max(bounds[0], -9), min(bounds[1], 9)
    x, y = low + (high - low) * torch.rand(60, 3), torch.zeros(60, dtype=torch.long)
    eps = (high - low) / 5 * torch.rand(shape)
    if shape[-1:] == (3,):
        eps[..., 1] = 0
    offset = -float((x @ WEIGHT).quantile(0.2))
    robust = least_lead(x, eps, *bounds, offset) > 0
    assert 5 < robust.sum() < 48

    found = certify(linear(offset), x, y, eps, head="output", bounds=bounds)
    assert found.certified.tolist() == (~found.broken).tolist() == robust.tolist()
    attacked = run_attack(linear(offset), x, y, attack="pgd", eps=eps, head="output", bounds=bounds)
    assert attacked.robust.tolist() == robust.tolist()
    moved = pgd(linear(offset), x, y, eps=eps, bounds=bounds)
    assert (linear(offset)(moved).argmax(1) == 0).tolist() == robust.tolist()
    for point in (found.adversarial, attacked.adversarial, moved):
        assert ((point.double() - x.double()).abs() <= eps.double()).all()
        assert bounds[0] <= point.min() <= point.max() <= bounds[1]


def test_an_audit_keeps_to_the_range():
    x, y = torch.tensor([[-3.0, 5, -3], [0, 0, -2.9]]), torch.zeros(2, dtype=torch.long)
    # The first is at the worst corner of its range, with a lead of 1.
    options = {"eps": 2.0, "head": "output", "attacks": ["pgd"]}
    assert audit(linear(26.0), x, y, bounds=(-3, 5), **options).robust.tolist() == [True, True]
    assert audit(linear(26.0), x, y, bounds=(-9, 9), **options).robust.tolist() == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eps": 0.1}, r"from -1 to 2, outside \[0, 1\].*bounds"),
        ({"eps": 0.1, "bounds": (0, 5)}, r"outside \[0, 5\]"),
        ({"eps": 0.1, "bounds": (5, -5)}, "low < high"),
        ({"eps": torch.ones(2), "bounds": (-5, 5)}, "broadcast"),
        ({"eps": torch.tensor([0.1, -0.1, 0]), "bounds": (-5, 5)}, "0 or more"),
    ],
)
def test_a_bad_radius_or_range_is_named(options, message):
    with pytest.raises(InputError, match=message):
        certify(linear(0.0), torch.tensor([[-1.0, 0, 2]]), [0], head="output", **options)


@pytest.mark.parametrize("last", [nn.Softmax(1), nn.LogSoftmax(-1)])
def test_a_final_softmax_is_looked_through_for_the_output_alone(last):
    torch.manual_seed(0)
    x, y, model = torch.rand(40, 3), torch.zeros(40, dtype=torch.long), linear(-0.5)
    found = certify(nn.Sequential(model, last), x, y, 0.1, head="output")
    assert found.certified.tolist() == (least_lead(x, 0.1, 0, 1, -0.5) > 0).tolist()
    assert not found.undecided.any()
    with pytest.raises(UnsupportedModelError, match="softmax"):
        certify(nn.Sequential(model, last), x, y, 0.1)
    with pytest.raises(UnsupportedModelError, match="softmax"):
        certify(nn.Sequential(model, last, nn.Linear(2, 2)), x, y, 0.1, head="output")


def test_a_lead_that_a_softmax_rounds_away_is_not_certified():
    model = nn.Sequential(linear(-1e-9), nn.Softmax(1))
    model[0].weight.zero_()
    x, y = torch.rand(1, 3), torch.tensor([1])
    assert model(x).argmax(1) != y == model[0](x).argmax(1)
    assert not certify(model, x, y, 0.1, head="output", attacks=[]).certified


def test_the_arithmetic_grows_linearly_with_the_classes():
    def operations(classes):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, classes))
        x = torch.rand(4, 8)
        with FlopCounterMode(display=False) as counter:
            certify(model, x, model(x).argmax(1), 1e-6, head="output", attacks=[])
        return counter.get_total_flops()

    assert 1 < operations(1000) / operations(100) < 11


def test_mipverifys_exact_answers(real_data):
    with (real_data / "mipverify" / "wk17a_answers.csv").open() as file:
        robust = torch.tensor([row["answer"] == "unsat" for row in csv.DictReader(file)])[:40]
    test = load_data(real_data / "mnist").test
    model = wong_and_kolters_network(real_data)
    found = certify(model, test.x[:40], test.y[:40], 0.1, head="output")
    assert not robust.all()
    assert found.certified.tolist() == (~found.broken).tolist() == robust.tolist()
