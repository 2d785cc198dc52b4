import pytest
import torch
from torch import nn

import torch_impl
from theorems import InputError, RelubiasWarning


def perceptron(classes=10):
    torch.manual_seed(0)
    return nn.Sequential(nn.Flatten(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, classes))


def test_a_module_is_trained_in_place_and_its_history_is_true():
    model, again, digits = perceptron(), perceptron(), torch_impl.load_data("digits")
    with torch.no_grad():  # as in a notebook that has just evaluated something
        history = torch_impl.train(model, digits, eps=0.05, epochs=8, batch_size=32)
    right = model(digits.test.x).argmax(1) == digits.test.y
    assert [epoch["epoch"] for epoch in history] == list(range(1, 9))
    assert history[-1]["output"] == right.double().mean() > 0.8
    assert not model.training
    assert torch_impl.train(again, "digits", eps=0.05, epochs=8, batch_size=32) == history


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("mlp", {}, "not str"),
        (perceptron(3), {}, "10"),
        (perceptron(), {"batchsize": 8}, "batch_size"),
        (perceptron(), {"objective": "best"}, "unknown objective"),
        (perceptron(), {"epochs": 0}, "epochs"),
    ],
)
def test_bad_arguments_are_named(model, options, cause):
    with pytest.raises(InputError, match=cause):
        torch_impl.train(model, "digits", **options)


def test_a_pair_of_tensors_is_told_how_to_become_data():
    with pytest.raises(InputError, match=r"Data\(Split\(x, y\)"):
        torch_impl.train(perceptron(), (torch.rand(4, 64), torch.arange(4)))


def test_an_option_that_the_objective_ignores_gets_a_warning():
    with pytest.warns(RelubiasWarning, match="gamma has no effect"):
        torch_impl.train(perceptron(), "digits", objective="plain", epochs=1, gamma=0.5)
