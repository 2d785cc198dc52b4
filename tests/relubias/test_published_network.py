"""ResNet-18 as its makers published it."""

import os

import pytest
import torch

import torch_impl
from examples import published_network as example
from montecarlo.rates.attack_setup import AttackSetup

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    pytest.importorskip("huggingface_hub", reason="`make dev` installs it")
    try:
        return example.published(example.RESNET_18)
    except OSError as cause:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no weights: {cause}")


def test_its_bias_part_is_that_of_equation_4(model):
    model, x = model.double(), example.photographs()[:1].double().requires_grad_()
    output = model(x)
    model_bias = torch_impl.decompose(model, x.detach()).bias
    assert int(output.argmax()) in (442, 698)  # ImageNet's bell cote and palace
    for label in (0, int(output.argmax())):
        (row,) = torch.autograd.grad(output[0, label], x, retain_graph=True)
        torch.testing.assert_close(model_bias[0, label], output[0, label] - (row * x).sum())


def test_the_example_says_why_no_theorem_applies_without_computing_g(model, capsys, monkeypatch):
    monkeypatch.setattr(AttackSetup, "constants", lambda *_: pytest.fail("G was computed"))
    example.main(trials=1)
    printed = capsys.readouterr().out
    assert "theorem-4.5: it needs “two classes”" in printed
    assert "theorem-4.6: C is only known to be below" in printed
